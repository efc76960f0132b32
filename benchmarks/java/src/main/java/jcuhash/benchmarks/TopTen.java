package jcuhash.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.Aggregate;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The ten groups with the largest sums. */
record TopTen(String name, int rows, Drawn key, Drawn amount) implements Question {
  private static final int COUNT = 10;

  @Override
  public List<VectorSchemaRoot> inputs(BufferAllocator allocator) {
    return List.of(Question.batch(Stream.of(key, amount), rows, allocator));
  }

  @Override
  public void ask(Device device, List<Frame> inputs, Consumer<Frame> use) {
    Aggregate total = Aggregate.sum(amount.name()).as("total");
    try (Frame groups = GroupBy.run(device, inputs.get(0), List.of(key.name()), total);
        Frame best = groups.largest(COUNT, "total")) {
      use.accept(best);
    }
  }

  @Override
  public long countWrong(VectorSchemaRoot answer) {
    long[] totals = new long[(int) key.range() + 1];
    IntToLongFunction groups = key.numbers(rows);
    IntToLongFunction amounts = amount.numbers(rows);
    for (int row = 0; row < rows; row++) {
      totals[(int) groups.applyAsLong(row)] += amounts.applyAsLong(row);
    }
    long[] ascending = totals.clone();
    Arrays.parallelSort(ascending);
    return IntStream.range(0, COUNT)
        .filter(
            place -> {
              long found = amount.numberAt(answer.getVector(1), place);
              return found != ascending[totals.length - 1 - place]
                  || found != totals[(int) key.numberAt(answer.getVector(0), place)];
            })
        .count();
  }
}
