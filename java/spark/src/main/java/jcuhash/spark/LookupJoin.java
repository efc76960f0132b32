package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.collection.immutable.Seq;

/**
 * The parts of an optimized join that our operators can run.
 *
 * <p>The optimizer changes the join that {@link Lookup} built. For {@code where("value > 5")} it
 * makes it an inner join and puts the filter above {@link UniqueKeys}. It also copies filters on
 * the rows' key to there, and drops a value that nothing uses.
 *
 * @param rowKeys what each of the table's keys must equal
 * @param filters what makes the join's rows of a left join with the whole table
 */
record LookupJoin(Seq<Expression> rowKeys, UniqueKeys table, List<Expression> filters) {
  /** Empty if the join is no lookup, or if the optimizer has changed it in some other way. */
  static Optional<LookupJoin> of(Join join) {
    boolean inner = join.joinType() == Inner$.MODULE$;
    if (!inner && join.joinType() != LeftOuter$.MODULE$ || join.condition().isEmpty()) {
      return Optional.empty();
    }
    List<Expression> filters = new ArrayList<>();
    if (!(beneathFilters(join.right(), filters) instanceof UniqueKeys table)) {
      return Optional.empty();
    }
    List<Expression> conditions = new ArrayList<>(conjuncts(join.condition().get()));
    List<Expression> rowKeys = new ArrayList<>();
    for (Attribute key : list(table.keys)) {
      takeEquality(conditions, key, join.left()).ifPresent(rowKeys::add);
    }
    if (rowKeys.size() < table.keys.length() || !inner && !conditions.isEmpty()) {
      return Optional.empty();
    }
    // Beneath a left join, the optimizer puts only filters that every match passes.
    if (!inner) {
      return Optional.of(new LookupJoin(seq(rowKeys), table, List.of()));
    }
    filters.add(0, new IsNotNull(table.keys.head().withNullability(true)));
    filters.addAll(conditions);
    return Optional.of(new LookupJoin(seq(rowKeys), table, filters));
  }

  /** Whether the join is a lookup, whichever operator will run it. */
  static boolean hasTable(Join join) {
    return Stream.of(join.left(), join.right())
        .anyMatch(side -> beneathFilters(side, new ArrayList<>()) instanceof UniqueKeys);
  }

  /** The parts of a condition that are joined by AND. */
  static List<Expression> conjuncts(Expression condition) {
    return condition instanceof And and
        ? Stream.concat(conjuncts(and.left()).stream(), conjuncts(and.right()).stream()).toList()
        : List.of(condition);
  }

  /** Skips filters and choices of columns, and collects the filters, the lowest first. */
  private static LogicalPlan beneathFilters(LogicalPlan plan, List<Expression> filters) {
    if (plan instanceof Filter filter && filter.condition().deterministic()) {
      filters.add(0, filter.condition());
      return beneathFilters(filter.child(), filters);
    }
    if (plan instanceof Project project
        && list(project.projectList()).stream().allMatch(Attribute.class::isInstance)) {
      return beneathFilters(project.child(), filters);
    }
    return plan;
  }

  /** Removes the condition {@code x = key} whose x comes from the rows, and returns that x. */
  private static Optional<Expression> takeEquality(
      List<Expression> conditions, Attribute key, LogicalPlan rows) {
    for (int at = 0; at < conditions.size(); at++) {
      if (conditions.get(at) instanceof EqualTo equality
          && equality.right().semanticEquals(key)
          && equality.left().deterministic()
          && equality.left().references().subsetOf(rows.outputSet())) {
        conditions.remove(at);
        return Optional.of(equality.left());
      }
    }
    return Optional.empty();
  }
}
