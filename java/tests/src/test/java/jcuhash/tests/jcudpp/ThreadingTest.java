package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_INVALID_HANDLE;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.CUDPP_HASH_KEY_NOT_FOUND;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.runtime.JCuda.cudaFree;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.JCuda.cudaMemset;
import static jcuda.runtime.cudaError.cudaErrorInvalidValue;
import static jcuda.runtime.cudaError.cudaSuccess;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPResult;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Threads;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ThreadingTest {
  private static final int ROWS = 50_000;
  private static final int ROUNDS = 30;

  @AutoClose private final Workbench bench = new Workbench();
  private final int[] keyArray = IntStream.range(0, ROWS).toArray();
  private final Pointer keys = bench.upload(keyArray);

  @Test
  void eachStepMayRunOnAnotherThread() throws Exception {
    CUDPPHandle table = new CUDPPHandle();
    Pointer out = bench.upload(new int[ROWS]);
    List<IntSupplier> steps =
        List.of(
            () -> cudppHashTable(bench.library, table, Workbench.config(ROWS, 1.25f)),
            () -> cudppHashInsert(table, keys, keys, ROWS),
            () -> cudppHashRetrieve(table, keys, out, ROWS),
            () -> cudppDestroyHashTable(bench.library, table));
    for (IntSupplier step : steps) {
      Threads.runElsewhere(() -> assertEquals(CUDPP_SUCCESS, step.getAsInt()));
    }
    assertArrayEquals(keyArray, Workbench.download(out, ROWS));
  }

  @Test
  void retrievesSeeWholeInserts() throws Exception {
    CUDPPHandle table = bench.table(ROWS, 1.25f);
    int[] zeros = new int[ROWS];
    Pointer[] versions = {keys, bench.upload(zeros)};
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, keys, ROWS));
    Runnable writer =
        () -> {
          for (int round = 0; round < ROUNDS; round++) {
            assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, versions[round % 2], ROWS));
          }
        };
    Runnable reader =
        () -> {
          Pointer out = bench.upload(zeros);
          for (int round = 0; round < ROUNDS; round++) {
            assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, out, ROWS));
            int[] seen = Workbench.download(out, ROWS);
            assertArrayEquals(seen[1] == 0 ? zeros : keyArray, seen);
          }
        };
    Threads.race(List.of(writer, writer, reader, reader, reader));
  }

  @ParameterizedTest
  @EnumSource(TableType.class)
  void eightThreadsRetrieveWhileOthersInsertAndDestroy(TableType type) throws Exception {
    // Either half of the keys is in the table, never some of both.
    int half = ROWS / 2;
    Pointer[] halves = {keys, keys.withByteOffset(4L * half)};
    Supplier<CUDPPHandle> filledTable =
        () -> {
          CUDPPHandle table = bench.table(type, half, 1.25f);
          assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, keys, half));
          return table;
        };
    AtomicReference<CUDPPHandle> current = new AtomicReference<>(filledTable.get());
    Runnable reader =
        () -> {
          Pointer out = bench.allocate((long) ROWS * type.intsPerAnswer);
          for (int answered = 0; answered < ROUNDS; ) {
            if (succeedsOrIsDestroyed(cudppHashRetrieve(current.get(), keys, out, ROWS))) {
              assertOneHalfIsFound(type, Workbench.download(out, ROWS * type.intsPerAnswer));
              answered++;
            }
          }
        };
    Runnable writer =
        () -> {
          for (int round = 0; round < ROUNDS; round++) {
            succeedsOrIsDestroyed(cudppHashInsert(current.get(), halves[round % 2], keys, half));
          }
        };
    Runnable destroyer =
        () -> {
          for (int round = 0; round < ROUNDS; round++) {
            CUDPPHandle old = current.getAndSet(filledTable.get());
            assertEquals(CUDPP_SUCCESS, cudppDestroyHashTable(bench.library, old));
          }
        };
    List<Runnable> tasks = new ArrayList<>(Collections.nCopies(8, reader));
    tasks.addAll(List.of(writer, writer, destroyer, destroyer));
    Threads.race(tasks);
  }

  @Test
  void aDestroyMayRaceWithCalls() throws Exception {
    Pointer out = bench.upload(new int[ROWS]);
    for (int round = 0; round < ROUNDS; round++) {
      CUDPPHandle table = bench.table(ROWS, 1.25f);
      Threads.race(
          List.of(
              repeatUntil(
                  CUDPP_ERROR_INVALID_HANDLE, () -> cudppHashInsert(table, keys, keys, ROWS)),
              repeatUntil(
                  CUDPP_ERROR_INVALID_HANDLE, () -> cudppHashRetrieve(table, keys, out, ROWS)),
              () -> assertEquals(CUDPP_SUCCESS, cudppDestroyHashTable(bench.library, table))));
    }
  }

  @Test
  void aFreeMayRaceWithCalls() throws Exception {
    CUDPPHandle table = bench.table(ROWS, 1.25f);
    bench.insert(table, keyArray, keyArray);
    for (int round = 0; round < ROUNDS; round++) {
      Pointer out = new Pointer();
      assertEquals(cudaSuccess, cudaMalloc(out, 4L * ROWS));
      Threads.race(
          List.of(
              repeatUntil(
                  CUDPP_ERROR_ILLEGAL_CONFIGURATION,
                  () -> cudppHashRetrieve(table, keys, out, ROWS)),
              repeatUntil(cudaErrorInvalidValue, () -> cudaMemset(out, 0, 4L * ROWS)),
              () -> assertEquals(cudaSuccess, cudaFree(out))));
    }
    assertArrayEquals(keyArray, bench.retrieve(table, keyArray));
  }

  private static boolean succeedsOrIsDestroyed(int code) {
    assertTrue(
        code == CUDPP_SUCCESS || code == CUDPP_ERROR_INVALID_HANDLE, CUDPPResult.stringFor(code));
    return code == CUDPP_SUCCESS;
  }

  /** In every type, the found keys' values, ids or offsets are the numbers below half the rows. */
  private static void assertOneHalfIsFound(TableType type, int[] answers) {
    IntPredicate found =
        row ->
            type == TableType.MULTIVALUE
                ? answers[2 * row + 1] == 1
                : answers[row] != CUDPP_HASH_KEY_NOT_FOUND;
    int[] rows = IntStream.range(0, ROWS).filter(found).toArray();
    int first = found.test(0) ? 0 : ROWS / 2;
    assertArrayEquals(IntStream.range(first, first + ROWS / 2).toArray(), rows);
    assertArrayEquals(
        IntStream.range(0, ROWS / 2).toArray(),
        Arrays.stream(rows).map(row -> answers[row * type.intsPerAnswer]).sorted().toArray());
  }

  /** Calls while that succeeds, and then expects a refusal. */
  private static Runnable repeatUntil(int refusal, IntSupplier call) {
    return () ->
        assertEquals(
            refusal, IntStream.generate(call).filter(code -> code != 0).findFirst().orElseThrow());
  }
}
