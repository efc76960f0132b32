package jcuhash.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.arrow.ArrowFrames;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** One of TPC-H's cases, with each side cut into a reader's batches. */
final class TpchInBatches implements AutoCloseable {
  private static final RunBudget BUDGET = new RunBudget(1, 5, 400);

  private final BufferAllocator allocator;
  private final TpchCase question;
  private final List<DataType<Frame>> types = new ArrayList<>();
  private final List<List<VectorSchemaRoot>> sides = new ArrayList<>();

  TpchInBatches(
      BufferAllocator allocator, TpchCase question, List<VectorSchemaRoot> whole, int batchRows) {
    this.allocator = allocator;
    this.question = question;
    for (VectorSchemaRoot side : whole) {
      List<VectorSchemaRoot> batches = new ArrayList<>();
      for (int from = 0; from < side.getRowCount(); from += batchRows) {
        batches.add(side.slice(from, Math.min(batchRows, side.getRowCount() - from)));
      }
      types.add(ArrowFrames.type(side.getSchema()));
      sides.add(batches);
    }
  }

  /** A first run warms up. It checks all of the answer if asked to, and the others its length. */
  Measurement measure(
      String contender, Device device, Readers readers, AnswerDigest right, boolean checksAll) {
    var digest = new AtomicReference<AnswerDigest>();
    ask(
        device,
        readers,
        part -> {
          if (checksAll) {
            digest.accumulateAndGet(
                AnswerDigest.of(part), (sum, more) -> sum == null ? more : sum.plus(more));
          }
        });
    var wrong = new AtomicLong(!checksAll || digest.get().matches(right) ? 0 : 1);
    Timing timing =
        BUDGET.median(
            () -> {
              var rows = new AtomicLong();
              long start = System.nanoTime();
              ask(device, readers, part -> rows.addAndGet(part.getRowCount()));
              double ms = (System.nanoTime() - start) / 1e6;
              wrong.addAndGet(rows.get() == right.rows() ? 0 : 1);
              return ms;
            });
    long rows = sides.get(0).stream().mapToLong(VectorSchemaRoot::getRowCount).sum();
    return new Measurement(contender, "batches", rows, timing)
        .at("threads", readers.threads)
        .wrong(wrong.get());
  }

  /** Lends {@code use} each part of the answer, on any of the threads. */
  private void ask(Device device, Readers readers, Consumer<VectorSchemaRoot> use) {
    TpchCase.Side first = question.sides().get(0);
    if (question.isGroupBy()) {
      try (GroupBy groups =
          GroupBy.create(device, types.get(0), first.keys(), question.parsedAggregates())) {
        read(readers, 0, groups::add);
        lendAndClose(groups.result(), use);
      }
      return;
    }
    try (Join.Builder builder =
        Join.builder(device, types.get(1), question.sides().get(1).keyArray())) {
      read(readers, 1, builder::add);
      try (Join join = builder.build();
          Join.Probe probe = join.probing(types.get(0), question.joinType(), first.keyArray())) {
        read(readers, 0, batch -> lendAndClose(probe.next(batch), use));
        lendAndClose(probe.finish(), use);
      }
    }
  }

  private void read(Readers readers, int side, Consumer<Frame> use) {
    readers.read(
        sides.get(side),
        batch -> {
          try (Frame view = ArrowFrames.view(batch)) {
            use.accept(view);
          }
        });
  }

  private void lendAndClose(Frame answer, Consumer<VectorSchemaRoot> use) {
    try (answer;
        VectorSchemaRoot copy = ArrowFrames.toArrow(answer, allocator)) {
      use.accept(copy);
    }
  }

  @Override
  public void close() {
    sides.forEach(batches -> batches.forEach(VectorSchemaRoot::close));
  }
}
