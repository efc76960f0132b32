package jcuhash.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;
import jcuhash.Aggregate;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;

/**
 * A line of {@code peers/tpch_cases.tsv}.
 *
 * @param kind {@code group}, or the type of a join
 * @param aggregates each a function, a colon and a column
 */
record TpchCase(String name, String kind, List<Side> sides, List<String> aggregates) {
  record Side(List<String> keys, List<String> others) {
    List<String> columns() {
      return Stream.concat(keys.stream(), others.stream()).toList();
    }

    String[] keyArray() {
      return keys.toArray(String[]::new);
    }
  }

  static TpchCase parse(String line) {
    List<List<String>> cells =
        Stream.of((line + "\t").split("\t", -1))
            .map(cell -> cell.isEmpty() ? List.<String>of() : List.of(cell.split(" ")))
            .toList();
    String name = cells.get(0).get(0);
    String kind = cells.get(1).get(0);
    if (!kind.equals("group")) {
      Side left = new Side(cells.get(3), cells.get(4));
      return new TpchCase(
          name, kind, List.of(left, new Side(cells.get(6), cells.get(7))), List.of());
    }
    List<String> values = cells.get(4).stream().map(each -> each.split(":")[1]).distinct().toList();
    return new TpchCase(name, kind, List.of(new Side(cells.get(3), values)), cells.get(4));
  }

  boolean isGroupBy() {
    return kind.equals("group");
  }

  JoinType joinType() {
    return JoinType.valueOf(kind.toUpperCase(Locale.ROOT));
  }

  Aggregate[] parsedAggregates() {
    return aggregates.stream().map(TpchCase::aggregate).toArray(Aggregate[]::new);
  }

  /** Lends {@code use} the answer for a frame of each side. */
  void ask(Device device, List<Frame> frames, Consumer<Frame> use) {
    if (isGroupBy()) {
      try (Frame answer =
          GroupBy.run(device, frames.get(0), sides.get(0).keys(), parsedAggregates())) {
        use.accept(answer);
      }
      return;
    }
    try (Join join = Join.build(device, frames.get(1), sides.get(1).keyArray());
        Frame answer = join.probe(frames.get(0), joinType(), sides.get(0).keyArray())) {
      use.accept(answer);
    }
  }

  /**
   * The same for a join that is built on its left side, which a program would do where that is the
   * smaller one.
   */
  void askMirrored(Device device, List<Frame> frames, Consumer<Frame> use) {
    Side left = sides.get(0);
    Side right = sides.get(1);
    String[] inOrder =
        Stream.of(right.keys(), left.others(), right.others())
            .flatMap(List::stream)
            .toArray(String[]::new);
    try (Join join = Join.build(device, frames.get(0), left.keyArray());
        Frame answer = join.probe(frames.get(1), mirroredType(), right.keyArray())) {
      boolean givesOneSide = joinType() == JoinType.SEMI || joinType() == JoinType.ANTI;
      use.accept(givesOneSide ? answer : answer.select(inOrder));
    }
  }

  private JoinType mirroredType() {
    return switch (joinType()) {
      case INNER -> JoinType.INNER;
      case LEFT -> JoinType.RIGHT;
      case SEMI -> JoinType.RIGHT_SEMI;
      case ANTI -> JoinType.RIGHT_ANTI;
      default -> throw new IllegalArgumentException("no case is a join of the kind " + kind);
    };
  }

  private static Aggregate aggregate(String written) {
    String column = written.split(":")[1];
    return switch (written.split(":")[0]) {
      case "sum" -> Aggregate.sum(column);
      case "mean" -> Aggregate.mean(column);
      case "count" -> Aggregate.count(column);
      case "countDistinct" -> Aggregate.countDistinct(column);
      case "variance" -> Aggregate.variance(column);
      case "min" -> Aggregate.min(column);
      case "max" -> Aggregate.max(column);
      default -> throw new IllegalArgumentException("no such aggregate: " + written);
    };
  }
}
