package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.datasources.v2.FileScan;

/**
 * Refuses to overwrite a path whose files a lookup or an index has yet to read. Spark checks this
 * for a table, but a path it empties without a check, and the query then fails with its input gone.
 */
final class Overwrites {
  private Overwrites() {}

  /** Throws the {@code AnalysisException} that Spark has for this mistake. */
  static void check(InsertIntoHadoopFsRelationCommand write) {
    // A dynamic overwrite deletes only after the query has run. Static partitions need a table.
    if (write.mode() != SaveMode.Overwrite
        || write.dynamicPartitionOverwrite()
        || write.staticPartitions().nonEmpty()) {
      return;
    }
    Path output = write.outputPath();
    if (calls(write.query()).flatMap(Overwrites::files).anyMatch(file -> within(file, output))) {
      throw Unchecked.raise(
          QueryCompilationErrors.cannotOverwritePathBeingReadFromError(output.toString()));
    }
  }

  /** The topmost lookups and indexes of a plan. */
  private static Stream<LogicalPlan> calls(LogicalPlan plan) {
    return plan instanceof LogicalNode || plan instanceof Join join && LookupJoin.hasTable(join)
        ? Stream.of(plan)
        : inputs(plan).flatMap(Overwrites::calls);
  }

  private static Stream<Path> files(LogicalPlan plan) {
    if (plan instanceof Filter filter
        && filter.child() instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation relation) {
      return Stream.concat(
          files(relation.location(), LookupJoin.conjuncts(filter.condition())),
          list(filter.subqueries()).stream().flatMap(Overwrites::files));
    }
    if (plan instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation relation) {
      return files(relation.location(), List.of());
    }
    if (plan instanceof DataSourceV2ScanRelation relation
        && relation.scan() instanceof FileScan scan) {
      return files(scan.fileIndex(), list(scan.partitionFilters()));
    }
    return inputs(plan).flatMap(Overwrites::files);
  }

  /** Leaves out the partitions that the filters rule out, which the query may well replace. */
  private static Stream<Path> files(FileIndex index, List<Expression> filters) {
    Set<String> columns = Set.of(index.partitionSchema().fieldNames());
    List<Expression> onPartitions =
        filters.stream()
            .filter(filter -> filter.deterministic() && !SubqueryExpression.hasSubquery(filter))
            .filter(filter -> filter.references().forall(column -> columns.contains(column.name())))
            .toList();
    return list(index.listFiles(seq(onPartitions), seq(List.of()))).stream()
        .flatMap(partition -> list(partition.files()).stream())
        .map(file -> file.getPath());
  }

  /** What Spark must run to run this node. A cache that is not yet filled needs its own plan. */
  private static Stream<LogicalPlan> inputs(LogicalPlan plan) {
    if (plan instanceof InMemoryRelation cache
        && !cache.cacheBuilder().isCachedColumnBuffersLoaded()) {
      return Stream.of(cache.cacheBuilder().logicalPlan());
    }
    return Stream.concat(list(plan.children()).stream(), list(plan.subqueries()).stream());
  }

  private static boolean within(Path file, Path folder) {
    return Stream.iterate(file, path -> path != null, Path::getParent).anyMatch(folder::equals);
  }
}
