package jcuhash.benchmarks;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.RowPairs;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * A join that gives only the row numbers. The right side has each of its keys equally often, in
 * ascending order, and nine of ten left rows have one of them.
 */
record Joining(String name, int rows, Drawn key, int rowsPerKey, JoinType type)
    implements Question {
  @Override
  public List<VectorSchemaRoot> inputs(BufferAllocator allocator) {
    return List.of(
        Question.batch(Stream.of(left()), rows, allocator),
        Question.batch(
            Stream.of(key.by(Drawn.Draw.SORTED)), (int) key.range() * rowsPerKey, allocator));
  }

  @Override
  public void ask(Device device, List<Frame> inputs, Consumer<Frame> use) {
    try (Join join = Join.build(device, inputs.get(1), key.name());
        RowPairs pairs = join.rows(inputs.get(0), type)) {
      use.accept(Frame.of("left", pairs.left()).with("right", pairs.right()));
    }
  }

  /** The pairs must ascend, each must be right, and there must be enough. */
  @Override
  public long countWrong(VectorSchemaRoot answer) {
    IntToLongFunction keys = left().numbers(rows);
    var left = (IntVector) answer.getVector(0);
    var right = (IntVector) answer.getVector(1);
    long matched =
        IntStream.range(0, rows)
            .parallel()
            .mapToLong(keys)
            .filter(each -> each <= key.range())
            .count();
    long expected = matched * rowsPerKey + (type == JoinType.LEFT ? rows - matched : 0);
    IntToLongFunction pair = row -> ((long) left.get(row) << 32) + right.get(row);
    IntPredicate isWrong =
        row -> {
          long number = keys.applyAsLong(left.get(row));
          return Math.floorDiv(right.get(row), rowsPerKey)
                  != (number <= key.range() ? number - 1 : -1)
              || (row > 0 && pair.applyAsLong(row) <= pair.applyAsLong(row - 1));
        };
    return Math.abs(answer.getRowCount() - expected)
        + IntStream.range(0, answer.getRowCount()).parallel().filter(isWrong).count();
  }

  private Drawn left() {
    return new Drawn(
        key.name(), key.draw(), key.range() * 10 / 9, key.form(), key.textBytes(), false);
  }
}
