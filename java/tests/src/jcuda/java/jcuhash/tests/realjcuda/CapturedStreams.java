package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuGraphDestroy;
import static jcuda.driver.JCudaDriver.cuGraphGetNodes;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemsetD32Async;
import static jcuda.driver.JCudaDriver.cuStreamBeginCapture;
import static jcuda.driver.JCudaDriver.cuStreamCreate;
import static jcuda.driver.JCudaDriver.cuStreamEndCapture;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuhash.DataType.INT;
import static jcuhash.tests.realjcuda.DriverCalls.KERNELS_RUN;
import static jcuhash.tests.realjcuda.DriverCalls.address;
import static jcuhash.tests.realjcuda.DriverCalls.check;
import static jcuhash.tests.realjcuda.DriverCalls.enterPrimaryContext;
import static jcuhash.tests.realjcuda.DriverCalls.fails;
import static jcuhash.tests.realjcuda.DriverCalls.gives;
import static jcuhash.tests.realjcuda.DriverCalls.newLibrary;
import static jcuhash.tests.realjcuda.DriverCalls.newTable;
import static jcuhash.tests.realjcuda.DriverCalls.succeeds;

import java.util.Arrays;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUgraph;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstream_flags;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.Device;

/** A program for real JCuda that calls the library while it captures a stream into a graph. */
final class CapturedStreams {
  private static final int[] KEYS = {1, 2, 3};
  private static final int[] VALUES = {10, 20, 30};

  private final Device plain = Device.best();
  private final BulkMap<int[], int[]> map = BulkMap.create(plain, INT, INT);
  private final CUDPPHandle table = newTable(newLibrary());
  private final CUdeviceptr memory = new CUdeviceptr();

  private CapturedStreams() {
    succeeds(cuMemAlloc(memory, 4));
    map.put(KEYS, VALUES);
  }

  public static void main(String[] args) {
    enterPrimaryContext();
    CapturedStreams program = new CapturedStreams();
    program.callsOnACapturedStreamAreRefused();
    program.callsOnOtherStreamsWork();
    program.aBlockingCaptureRulesOutTheLegacyStream();
    System.out.println("PASSED");
  }

  private void callsOnACapturedStreamAreRefused() {
    CUstream stream = newStream(CUstream_flags.CU_STREAM_NON_BLOCKING);
    Device onStream = plain.withStream(address(stream));
    try (var keys = Column.of(KEYS).copyTo(onStream);
        var out = Column.allocate(onStream, INT, KEYS.length);
        var set = BulkSet.create(onStream, INT)) {
      long bytes = plain.bytesInUse();
      whileCapturing(
          stream,
          () -> {
            refusedForCapture(() -> plain.withStream(address(stream)));
            refusedForCapture(() -> map.get(keys, -1, out));
            refusedForCapture(() -> map.put(keys, keys));
            refusedForCapture(() -> set.add(KEYS));
            refusedForCapture(out::toArray);
            refusedForCapture(() -> Column.allocate(onStream, INT, 1));
            refusedForCapture(onStream::synchronize);
            check(onStream.bytesInUse() == bytes, "the bytes in use are still known");
          });
      map.get(keys, -1, out);
      check(Arrays.equals(VALUES, out.toArray()) || !KERNELS_RUN, "the stream works afterwards");
    }
  }

  private void callsOnOtherStreamsWork() {
    whileCapturing(
        newStream(CUstream_flags.CU_STREAM_NON_BLOCKING),
        () -> {
          try (var other = BulkMap.create(plain, INT, INT)) {
            other.put(KEYS, VALUES);
            check(Arrays.equals(VALUES, other.get(KEYS, -1)) || !KERNELS_RUN, "the answers");
          }
        });
  }

  private void aBlockingCaptureRulesOutTheLegacyStream() {
    var keys = Column.of(KEYS).copyTo(plain);
    var out = Column.allocate(plain, INT, KEYS.length);
    map.get(keys, -1, out);
    whileCapturing(
        newStream(CUstream_flags.CU_STREAM_DEFAULT),
        () -> {
          refusedForCapture(() -> map.get(KEYS, -1));
          refusedForCapture(map::clear);
          refusedForCapture(out::toArray);
          gives(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashRetrieve(table, memory, memory, 1));
          gives(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashInsert(table, memory, memory, 1));
          // The garbage collector may do this at any time.
          keys.close();
        });
    check(Arrays.equals(VALUES, out.toArray()) || !KERNELS_RUN, "the earlier lookup is done");
    gives(CUDPP_SUCCESS, cudppHashRetrieve(table, memory, memory, 1));
  }

  /** Checks that the capture, in CUDA's strictest mode, ends well and with only its own work. */
  private void whileCapturing(CUstream stream, Runnable calls) {
    CUgraph graph = new CUgraph();
    succeeds(cuStreamBeginCapture(stream, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL));
    succeeds(cuMemsetD32Async(memory, 7, 1, stream));
    calls.run();
    succeeds(cuStreamEndCapture(stream, graph));
    long[] nodes = {0};
    succeeds(cuGraphGetNodes(graph, null, nodes));
    check(nodes[0] == 1, "the graph has " + nodes[0] + " nodes");
    succeeds(cuGraphDestroy(graph));
  }

  private static CUstream newStream(int flags) {
    CUstream stream = new CUstream();
    succeeds(cuStreamCreate(stream, flags));
    return stream;
  }

  private static void refusedForCapture(Runnable call) {
    fails(IllegalStateException.class, "is being captured", call);
  }
}
