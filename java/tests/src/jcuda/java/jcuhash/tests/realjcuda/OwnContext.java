package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuCtxCreate;
import static jcuda.driver.JCudaDriver.cuCtxDestroy;
import static jcuda.driver.JCudaDriver.cuCtxGetCurrent;
import static jcuda.driver.JCudaDriver.cuCtxPopCurrent;
import static jcuda.driver.JCudaDriver.cuCtxSetCurrent;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxGetState;
import static jcuda.driver.JCudaDriver.cuInit;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemcpyDtoH;
import static jcuda.driver.JCudaDriver.cuMemcpyHtoD;
import static jcuda.driver.JCudaDriver.cuMemsetD32;
import static jcuda.jcudpp.CUDPPHashTableType.CUDPP_MULTIVALUE_HASH_TABLE;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_UNKNOWN;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.JCudaDriver;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;

/**
 * A program for real JCuda that makes its context with {@code cuCtxCreate}, as JCuda's own samples
 * do.
 */
final class OwnContext {
  private static final int[] KEYS = {5, 3, 5};
  private static final int[] VALUES = {50, 30, 51};
  private static final int ROWS = KEYS.length;

  private final CUdevice device = new CUdevice();
  private final CUcontext context;
  private final CUDPPHandle library = new CUDPPHandle();
  private final CUDPPHandle table = new CUDPPHandle();
  private final CUDPPHashTableConfig config = new CUDPPHashTableConfig();
  private final CUdeviceptr keys;
  private final CUdeviceptr values;
  private final CUdeviceptr out;

  private OwnContext() {
    JCudaDriver.setExceptionsEnabled(true);
    cuInit(0);
    cuDeviceGet(device, 0);
    context = newContext();
    keys = upload(KEYS);
    values = upload(VALUES);
    out = upload(new int[2 * ROWS]);
    config.type = CUDPP_MULTIVALUE_HASH_TABLE;
    config.kInputSize = ROWS;
    config.space_usage = 2;
    succeeds(() -> cudppCreate(library));
  }

  public static void main(String[] args) throws Exception {
    // Shows the cause of a wrong code.
    JCudpp.setExceptionsEnabled(true);
    OwnContext program = new OwnContext();
    switch (args[0]) {
      case "sample" ->
          Class.forName("JCudppHashSample")
              .getMethod("main", String[].class)
              .invoke(null, (Object) args);
      case "threads" -> program.shareBetweenThreads();
      case "destroyed" -> program.destroyTheContextFirst();
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private void shareBetweenThreads() {
    buildAndCheck(Runnable::run);
    buildAndCheck(OwnContext::onNewThread);
    CUcontext other = newContext();
    cuCtxPopCurrent(new CUcontext());
    buildAndCheck(
        call ->
            onNewThread(
                () -> {
                  cuCtxSetCurrent(other);
                  call.run();
                }));
    onNewThread(() -> succeeds(() -> cudppDestroy(library)));

    int[] active = {-1};
    cuDevicePrimaryCtxGetState(device, new int[1], active);
    expect("the primary context is active", 0, active[0]);
    System.out.println("PASSED");
  }

  private void destroyTheContextFirst() {
    succeeds(() -> cudppHashTable(library, table, config));
    succeeds(() -> cudppHashInsert(table, keys, values, ROWS));
    succeeds(() -> cudppHashRetrieve(table, keys, out, ROWS));
    cuCtxDestroy(context);
    expectRefusals();
    // The driver may give the new context the old one's address.
    newContext();
    expectRefusals();
    succeeds(() -> cudppDestroyHashTable(library, table));
    succeeds(() -> cudppDestroy(library));
    new OwnContext().buildAndCheck(Runnable::run);
    System.out.println("PASSED");
  }

  private void expectRefusals() {
    JCudpp.setExceptionsEnabled(false);
    gives(CUDPP_ERROR_UNKNOWN, () -> cudppHashInsert(table, keys, values, ROWS));
    gives(CUDPP_ERROR_UNKNOWN, () -> cudppHashRetrieve(table, keys, out, ROWS));
    gives(CUDPP_ERROR_UNKNOWN, () -> cudppHashTable(library, new CUDPPHandle(), config));
    JCudpp.setExceptionsEnabled(true);
  }

  /** Makes each call of JCudpp through {@code caller}, and reads the results on this thread. */
  private void buildAndCheck(Executor caller) {
    Consumer<IntSupplier> call = function -> caller.execute(() -> succeeds(function));
    CUdeviceptr all = new CUdeviceptr();
    cuMemsetD32(out, 9, 2 * ROWS);
    call.accept(() -> cudppHashTable(library, table, config));
    call.accept(() -> cudppHashInsert(table, keys, values, ROWS));
    call.accept(() -> cudppHashRetrieve(table, keys, out, ROWS));
    call.accept(() -> cudppMultivalueHashGetAllValues(table, all));
    expect("the answers", List.of(1, 2, 0, 1, 1, 2), download(out, 2 * ROWS));
    expect("the values", List.of(30, 50, 51), download(all, ROWS));
    call.accept(() -> cudppDestroyHashTable(library, table));
  }

  /** The new context becomes this thread's current one. */
  private CUcontext newContext() {
    CUcontext created = new CUcontext();
    cuCtxCreate(created, 0, device);
    return created;
  }

  private static CUcontext currentContext() {
    CUcontext current = new CUcontext();
    cuCtxGetCurrent(current);
    return current;
  }

  private static void succeeds(IntSupplier call) {
    gives(CUDPP_SUCCESS, call);
  }

  private static void gives(int code, IntSupplier call) {
    CUcontext before = currentContext();
    expect("the code", code, call.getAsInt());
    expect("the current context", before, currentContext());
  }

  private static void expect(String what, Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError(what + ": expected " + expected + ", not " + actual);
    }
  }

  private static void onNewThread(Runnable task) {
    CompletableFuture.runAsync(task, runnable -> new Thread(runnable).start()).join();
  }

  private static CUdeviceptr upload(int[] array) {
    CUdeviceptr memory = new CUdeviceptr();
    cuMemAlloc(memory, 4L * array.length);
    cuMemcpyHtoD(memory, Pointer.to(array), 4L * array.length);
    return memory;
  }

  private static List<Integer> download(CUdeviceptr memory, int length) {
    int[] array = new int[length];
    cuMemcpyDtoH(Pointer.to(array), memory, 4L * length);
    return Arrays.stream(array).boxed().toList();
  }
}
