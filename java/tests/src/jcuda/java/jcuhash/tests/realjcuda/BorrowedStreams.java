package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuCtxGetCurrent;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemFree;
import static jcuda.driver.JCudaDriver.cuMemcpyDtoH;
import static jcuda.driver.JCudaDriver.cuMemsetD32Async;
import static jcuda.driver.JCudaDriver.cuStreamCreate;
import static jcuda.driver.JCudaDriver.cuStreamDestroy;
import static jcuda.driver.JCudaDriver.cuStreamQuery;
import static jcuda.driver.JCudaDriver.cuStreamSynchronize;
import static jcuhash.DataType.INT;
import static jcuhash.tests.realjcuda.DriverCalls.address;
import static jcuhash.tests.realjcuda.DriverCalls.check;
import static jcuhash.tests.realjcuda.DriverCalls.enterPrimaryContext;
import static jcuhash.tests.realjcuda.DriverCalls.refused;
import static jcuhash.tests.realjcuda.DriverCalls.succeeds;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstream_flags;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Device;

/** A program for real JCuda that lends its memory and its non-blocking streams to the Java API. */
final class BorrowedStreams {
  private static final int ROWS = 1 << 20;

  /** Fills of a gigabyte that keep a stream busy, so that work in the wrong order shows. */
  private static final int DELAY_FILLS = 100;

  private static final int BALLAST_INTS = 1 << 28;

  private final CUstream stream = new CUstream();
  private final CUstream otherStream = new CUstream();
  private final CUdeviceptr keyMemory = new CUdeviceptr();
  private final CUdeviceptr outMemory = new CUdeviceptr();
  private final CUdeviceptr ballast = new CUdeviceptr();
  private final Device plain;
  private final Device onStream;
  private final Column<int[]> keys;
  private final Column<int[]> out;

  private BorrowedStreams() {
    enterPrimaryContext();
    succeeds(cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING));
    succeeds(cuStreamCreate(otherStream, CUstream_flags.CU_STREAM_NON_BLOCKING));
    succeeds(cuMemAlloc(keyMemory, 4L * ROWS));
    succeeds(cuMemAlloc(outMemory, 4L * ROWS));
    succeeds(cuMemAlloc(ballast, 4L * BALLAST_INTS));
    plain = Device.best();
    onStream = plain.withStream(address(stream));
    keys = Column.wrap(onStream, INT, address(keyMemory), ROWS);
    out = Column.wrap(onStream, INT, address(outMemory), ROWS);
  }

  public static void main(String[] args) throws Exception {
    BorrowedStreams program = new BorrowedStreams();
    program.wrappedMemoryIsCheckedAndStaysTheCallers();
    program.callsRunOnTheStreamOfTheirColumns();
    program.writesAndCloseWaitForLookups();
    program.aTableWorksOnItsOwnStreamFromAnyThread();
    System.out.println("PASSED");
  }

  private void wrappedMemoryIsCheckedAndStaysTheCallers() {
    check(onStream.equals(plain) && onStream.hashCode() == plain.hashCode(), "equal devices");
    long at = address(outMemory);
    check(out.address() == at && plain.bytesInUse() == 0, "a wrapped column owns nothing");
    CUdeviceptr freed = new CUdeviceptr();
    succeeds(cuMemAlloc(freed, 1 << 24));
    long stale = address(freed);
    succeeds(cuMemFree(freed));
    refused(() -> Column.wrap(plain, INT, stale, 1));
    refused(() -> Column.wrap(plain, INT, 0, 1));
    refused(() -> Column.wrap(plain, INT, at + 2, 1));
    refused(() -> Column.wrap(plain, INT, at, -1));
    refused(() -> Column.wrap(plain, INT, at, ROWS + 1));
    refused(() -> Column.wrap(plain, INT, at, (1L << 62) + 1));
    try (Column<int[]> view = Column.wrap(plain, INT, at, ROWS)) {
      view.copyFrom(Column.of(filled(6)));
    }
    checkOutput(6, "closing a view frees nothing");
  }

  private void callsRunOnTheStreamOfTheirColumns() {
    try (var map = BulkMap.create(plain, INT, INT)) {
      setKeysLate(1);
      map.increment(keys);
      map.put(new int[] {2, 3, 4}, new int[] {20, 30, 40});
      check(map.get(new int[] {1}, 0)[0] == ROWS, "a write follows the stream's work");

      setKeysLate(2);
      map.get(keys, -1, out);
      check(Arrays.equals(filled(20), out.toArray()), "toArray follows a lookup");
      setKeysLate(3);
      int[] answers = new int[ROWS];
      map.get(keys, -1, Column.of(answers));
      check(Arrays.equals(filled(30), answers), "a lookup into the host follows the stream's work");
      // A pause of this thread can hide that a lookup returned early, so it has several chances.
      boolean returnedEarly = false;
      for (int chance = 0; chance < 20 && !returnedEarly; chance++) {
        setKeysLate(4);
        map.get(keys, -1, out);
        returnedEarly = cuStreamQuery(stream) == CUresult.CUDA_ERROR_NOT_READY;
      }
      check(returnedEarly, "a lookup does not wait");
      onStream.synchronize();
      checkOutput(40, "synchronize waits for the stream");

      try (var elsewhere = Column.allocate(plain.withStream(address(otherStream)), INT, ROWS)) {
        refused(() -> map.get(keys, -1, elsewhere));
        refused(() -> map.put(keys, elsewhere));
      }
    }
  }

  private void writesAndCloseWaitForLookups() {
    int[] key = {5};
    try (var map = BulkMap.create(plain, INT, INT)) {
      map.put(key, new int[] {50});
      setKeysLate(5);
      map.get(keys, -1, out);
      map.put(key, new int[] {51});
      checkOutput(50, "a write waits for a lookup on another stream");
      setKeysLate(5);
      map.get(keys, -1, out);
    }
    checkOutput(51, "close waits for a lookup on another stream");
  }

  private void aTableWorksOnItsOwnStreamFromAnyThread() throws Exception {
    int[] numbers = IntStream.range(0, ROWS).toArray();
    Runnable life =
        () -> {
          try (var map = BulkMap.create(onStream, INT, INT)) {
            map.put(numbers, numbers);
            try (var entries = map.entries()) {
              map.get(entries.keys(), -1, out);
              check(Arrays.equals(entries.values().toArray(), out.toArray()), "entries");
            }
          }
          CUcontext current = new CUcontext();
          succeeds(cuCtxGetCurrent(current));
          check(current.equals(new CUcontext()), "the thread still has no context");
        };
    CompletableFuture.runAsync(life, task -> new Thread(task).start()).get();
    succeeds(cuStreamSynchronize(stream));
    succeeds(cuStreamDestroy(stream));
    check(plain.bytesInUse() == 0, "all memory is free");
  }

  /** Sets every key, after much other work on the stream. */
  private void setKeysLate(int key) {
    for (int fill = 0; fill < DELAY_FILLS; fill++) {
      succeeds(cuMemsetD32Async(ballast, fill, BALLAST_INTS, stream));
    }
    succeeds(cuMemsetD32Async(keyMemory, key, ROWS, stream));
  }

  /** Reads on the legacy stream, which does not wait for a non-blocking one. */
  private void checkOutput(int expected, String claim) {
    int[] answers = new int[ROWS];
    succeeds(cuMemcpyDtoH(Pointer.to(answers), outMemory, 4L * ROWS));
    check(Arrays.equals(filled(expected), answers), claim);
  }

  private static int[] filled(int value) {
    int[] array = new int[ROWS];
    Arrays.fill(array, value);
    return array;
  }
}
