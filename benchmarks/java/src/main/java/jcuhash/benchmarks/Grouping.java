package jcuhash.benchmarks;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.Aggregate;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * A group-by. Its check needs no table of the groups unless there is a mean, minimum or maximum.
 */
record Grouping(String name, int rows, List<Drawn> keys, List<Grouping.Of> aggregates)
    implements Question {
  enum How {
    SUM(Aggregate::sum),
    COUNT(Aggregate::count),
    MEAN(Aggregate::mean),
    MIN(Aggregate::min),
    MAX(Aggregate::max);

    private final Function<String, Aggregate> aggregate;

    How(Function<String, Aggregate> aggregate) {
      this.aggregate = aggregate;
    }

    Of of(Drawn column) {
      return new Of(this, column);
    }
  }

  record Of(How how, Drawn column) {}

  @Override
  public List<VectorSchemaRoot> inputs(BufferAllocator allocator) {
    return List.of(
        Question.batch(
            Stream.concat(keys.stream(), aggregates.stream().map(Of::column)), rows, allocator));
  }

  @Override
  public void ask(Device device, List<Frame> inputs, Consumer<Frame> use) {
    Aggregate[] wanted =
        aggregates.stream()
            .map(each -> each.how.aggregate.apply(each.column.name()))
            .toArray(Aggregate[]::new);
    try (Frame groups =
        GroupBy.run(device, inputs.get(0), keys.stream().map(Drawn::name).toList(), wanted)) {
      use.accept(groups);
    }
  }

  @Override
  public long countWrong(VectorSchemaRoot answer) {
    long wrong = keys.size() == 1 ? Math.abs(answer.getRowCount() - distinctKeys()) : 0;
    for (int at = 0; at < aggregates.size(); at++) {
      Of aggregate = aggregates.get(at);
      FieldVector found = answer.getVector(keys.size() + at);
      boolean adds = aggregate.how == How.SUM || aggregate.how == How.COUNT;
      wrong +=
          adds
              ? checksumDiffers(aggregate, answer, found)
              : countWrongByGroup(aggregate, answer, found);
    }
    return wrong;
  }

  private long distinctKeys() {
    boolean[] seen = new boolean[(int) keys.get(0).range() + 1];
    IntStream.range(0, rows)
        .parallel()
        .mapToLong(keys.get(0).numbers(rows))
        .filter(key -> !seen[(int) key])
        .forEach(key -> seen[(int) key] = true);
    return IntStream.range(0, seen.length).parallel().filter(key -> seen[key]).count();
  }

  /** Weighs each value by a hash of its key. The rows then have the same total as the groups. */
  private long checksumDiffers(Of aggregate, VectorSchemaRoot answer, FieldVector found) {
    IntToLongFunction values = aggregate.column.numbers(rows);
    long ofRows =
        checksum(
            rows,
            keys.stream().map(key -> key.numbers(rows)),
            aggregate.how == How.SUM ? values : row -> Long.signum(values.applyAsLong(row)));
    long ofGroups =
        checksum(
            answer.getRowCount(),
            keys.stream().map(key -> numbers(key, answer.getVector(key.name()))),
            numbers(aggregate.column, found));
    return ofRows == ofGroups ? 0 : 1;
  }

  private static IntToLongFunction numbers(Drawn column, FieldVector vector) {
    return row -> column.numberAt(vector, row);
  }

  private static long checksum(int rows, Stream<IntToLongFunction> keys, IntToLongFunction values) {
    IntToLongFunction[] fields = keys.toArray(IntToLongFunction[]::new);
    return IntStream.range(0, rows)
        .parallel()
        .mapToLong(
            row -> {
              long weight = 1;
              for (IntToLongFunction field : fields) {
                weight = Drawn.mix(weight + field.applyAsLong(row));
              }
              return weight * values.applyAsLong(row);
            })
        .sum();
  }

  /** For one key. */
  private long countWrongByGroup(Of aggregate, VectorSchemaRoot answer, FieldVector found) {
    Drawn key = keys.get(0);
    long[] totals = new long[(int) key.range() + 1];
    int[] counts = new int[totals.length];
    IntToLongFunction groups = key.numbers(rows);
    IntToLongFunction values = aggregate.column.numbers(rows);
    for (int row = 0; row < rows; row++) {
      int group = (int) groups.applyAsLong(row);
      long value = values.applyAsLong(row);
      if (value != Drawn.NULL) {
        long before = totals[group];
        totals[group] =
            switch (aggregate.how) {
              case MIN -> counts[group] == 0 ? value : Math.min(before, value);
              case MAX -> Math.max(before, value);
              default -> before + value;
            };
        counts[group]++;
      }
    }
    double unit = aggregate.column.form() == Drawn.Form.AMOUNT ? Drawn.STEPS_PER_UNIT : 1;
    return IntStream.range(0, answer.getRowCount())
        .filter(
            row -> {
              int group = (int) key.numberAt(answer.getVector(0), row);
              return found instanceof Float8Vector means && counts[group] > 0
                  ? means.get(row) != totals[group] / unit / counts[group]
                  : aggregate.column.numberAt(found, row) != totals[group];
            })
        .count();
  }
}
