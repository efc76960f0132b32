package jcuhash.benchmarks;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import jcuhash.Device;
import jcuhash.Frame;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** A group-by or a join of drawn columns, and the check of its answer. */
interface Question {
  String name();

  /** The rows that it reads, or for a join those of the left side. */
  int rows();

  /** Its inputs, for the caller to close. */
  List<VectorSchemaRoot> inputs(BufferAllocator allocator);

  /** Makes the call that a user would write, and lends its result to {@code use}. */
  void ask(Device device, List<Frame> inputs, Consumer<Frame> use);

  long countWrong(VectorSchemaRoot answer);

  static VectorSchemaRoot batch(Stream<Drawn> columns, int rows, BufferAllocator allocator) {
    return new VectorSchemaRoot(
        columns.distinct().map(column -> column.toArrow(rows, allocator)).toList());
  }
}
