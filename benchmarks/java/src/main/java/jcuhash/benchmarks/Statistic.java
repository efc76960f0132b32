package jcuhash.benchmarks;

import java.util.Arrays;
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
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * A group-by of two keys whose answers are not sums. A few of its groups are checked.
 *
 * @param model from one group's numbers in each of the values, its aggregates; NaN for a null
 */
record Statistic(
    String name,
    int rows,
    List<Drawn> keys,
    List<Drawn> values,
    List<Aggregate> aggregates,
    Function<List<double[]>, double[]> model)
    implements Question {
  private static final int CHECKED_GROUPS = 3;

  static Statistic medianAndDeviation(String name, int rows, List<Drawn> keys, Drawn amount) {
    return new Statistic(
        name,
        rows,
        keys,
        List.of(amount),
        List.of(Aggregate.median(amount.name()), Aggregate.stddev(amount.name())),
        group -> {
          double[] all =
              Arrays.stream(group.get(0)).map(n -> n / Drawn.STEPS_PER_UNIT).sorted().toArray();
          double median = (all[(all.length - 1) / 2] + all[all.length / 2]) / 2;
          return new double[] {median, Math.sqrt(comoment(all, all) / (all.length - 1))};
        });
  }

  static Statistic correlation(String name, int rows, List<Drawn> keys, Drawn x, Drawn y) {
    return new Statistic(
        name,
        rows,
        keys,
        List.of(x, y),
        List.of(Aggregate.correlation(x.name(), y.name())),
        group -> {
          double[] xs = group.get(0);
          double[] ys = group.get(1);
          return new double[] {comoment(xs, ys) / Math.sqrt(comoment(xs, xs) * comoment(ys, ys))};
        });
  }

  @Override
  public List<VectorSchemaRoot> inputs(BufferAllocator allocator) {
    return List.of(Question.batch(Stream.concat(keys.stream(), values.stream()), rows, allocator));
  }

  @Override
  public void ask(Device device, List<Frame> inputs, Consumer<Frame> use) {
    List<String> by = keys.stream().map(Drawn::name).toList();
    try (Frame groups =
        GroupBy.run(device, inputs.get(0), by, aggregates.toArray(Aggregate[]::new))) {
      use.accept(groups);
    }
  }

  @Override
  public long countWrong(VectorSchemaRoot answer) {
    long wrong = 0;
    for (int part = 0; part < CHECKED_GROUPS; part++) {
      int group = part * answer.getRowCount() / CHECKED_GROUPS;
      double[] right = model.apply(valuesOf(answer, group));
      for (int at = 0; at < right.length; at++) {
        Double found = ((Float8Vector) answer.getVector(keys.size() + at)).getObject(group);
        boolean isRight =
            found == null ? Double.isNaN(right[at]) : Math.abs(found - right[at]) < 1e-9;
        wrong += isRight ? 0 : 1;
      }
    }
    return wrong;
  }

  private List<double[]> valuesOf(VectorSchemaRoot answer, int group) {
    IntStream members = IntStream.range(0, rows).parallel();
    for (Drawn key : keys) {
      IntToLongFunction numbers = key.numbers(rows);
      long wanted = key.numberAt(answer.getVector(key.name()), group);
      members = members.filter(row -> numbers.applyAsLong(row) == wanted);
    }
    int[] ownRows = members.toArray();
    return values.stream()
        .map(
            value ->
                Arrays.stream(ownRows).mapToLong(value.numbers(rows)).asDoubleStream().toArray())
        .toList();
  }

  private static double comoment(double[] xs, double[] ys) {
    double meanX = Arrays.stream(xs).average().orElseThrow();
    double meanY = Arrays.stream(ys).average().orElseThrow();
    return IntStream.range(0, xs.length)
        .mapToDouble(at -> (xs[at] - meanX) * (ys[at] - meanY))
        .sum();
  }
}
