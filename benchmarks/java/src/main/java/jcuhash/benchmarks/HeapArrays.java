package jcuhash.benchmarks;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import jcuda.Pointer;
import jcuda.Sizeof;
import jcuhash.Device;

/** A lookup from an int[] to an int[], beside copying there and back. */
final class HeapArrays {
  private final Workload workload;
  private final int[] queries;
  private int[] answers;

  private HeapArrays(Workload workload) {
    this.workload = workload;
    queries = workload.tabulate(workload::presentQuery);
    answers = new int[workload.keys()];
  }

  static void measure(Workload workload, Consumer<Measurement> report) {
    new HeapArrays(workload).measure(report);
  }

  private void measure(Consumer<Measurement> report) {
    IntUnaryOperator inAnswers = row -> answers[row];
    int rows = workload.keys();
    try (var onDevice = DeviceInts.allocate(rows);
        var ours =
            IntMap.Ours.build(
                Device.best(), workload.tabulate(workload::key), workload.tabulate(row -> row))) {
      Runnable copy = () -> onDevice.copyFrom(Pointer.to(queries)).copyTo(Pointer.to(answers));
      report.accept(time("cudaMemcpy of arrays", copy, inAnswers, workload::presentQuery));

      // The driver's own rate for pageable memory, without the staging that a Java array needs.
      IntBuffer there = directInts(rows).put(0, queries);
      IntBuffer back = directInts(rows);
      copy = () -> onDevice.copyFrom(Pointer.to(there)).copyTo(Pointer.to(back));
      report.accept(time("cudaMemcpy of buffers", copy, back::get, workload::presentQuery));

      Runnable get = () -> ours.get(queries, answers);
      report.accept(time("get", get, inAnswers, workload::presentAnswer));
      get = () -> answers = ours.map().get(queries, IntMap.MISSING);
      report.accept(time("get into a new array", get, inAnswers, workload::presentAnswer));
    }
  }

  private Measurement time(
      String name, Runnable call, IntUnaryOperator found, IntUnaryOperator right) {
    call.run();
    Arrays.fill(answers, IntMap.UNANSWERED);
    return new Measurement(name, "there and back", workload.keys(), Timing.byEvents(call))
        .at("keys", workload.keys())
        .wrong(workload.countWrong(found, right));
  }

  private static IntBuffer directInts(int length) {
    return ByteBuffer.allocateDirect(length * Sizeof.INT)
        .order(ByteOrder.nativeOrder())
        .asIntBuffer();
  }
}
