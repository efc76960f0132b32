package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuMemAddressReserve;
import static jcuda.driver.JCudaDriver.cuMemCreate;
import static jcuda.driver.JCudaDriver.cuMemGetAllocationGranularity;
import static jcuda.driver.JCudaDriver.cuMemMap;
import static jcuda.driver.JCudaDriver.cuMemSetAccess;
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
import static jcuhash.tests.realjcuda.DriverCalls.refused;
import static jcuhash.tests.realjcuda.DriverCalls.succeeds;

import java.util.Arrays;
import java.util.stream.IntStream;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUmemAccessDesc;
import jcuda.driver.CUmemAccess_flags;
import jcuda.driver.CUmemAllocationGranularity_flags;
import jcuda.driver.CUmemAllocationProp;
import jcuda.driver.CUmemAllocationType;
import jcuda.driver.CUmemGenericAllocationHandle;
import jcuda.driver.CUmemLocation;
import jcuda.driver.CUmemLocationType;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Device;

/**
 * A program for real JCuda that maps memory by hand. Its reserved range has seven pages: two that
 * can be written, a hole, one that can be written, one without access, one that can only be read,
 * and a hole.
 */
final class MappedMemory {
  private static final int PAGES = 7;

  private final Device device = Device.best();
  private final CUmemLocation gpu =
      new CUmemLocation(CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, 0);
  private final CUmemAllocationProp properties = new CUmemAllocationProp();
  private final CUdeviceptr range = new CUdeviceptr();
  private final long pageBytes;
  private final int pageInts;

  private MappedMemory() {
    properties.type = CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = gpu;
    long[] granularity = {0};
    succeeds(
        cuMemGetAllocationGranularity(
            granularity,
            properties,
            CUmemAllocationGranularity_flags.CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    pageBytes = granularity[0];
    pageInts = (int) (pageBytes / 4);
    succeeds(cuMemAddressReserve(range, PAGES * pageBytes, 0, new CUdeviceptr(), 0));
    for (int page : new int[] {0, 1, 3, 4, 5}) {
      map(page);
    }
    for (int page : new int[] {0, 1, 3}) {
      allow(page, CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
    allow(5, CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READ);
  }

  public static void main(String[] args) {
    enterPrimaryContext();
    MappedMemory program = new MappedMemory();
    program.holesAndPagesWithoutAccessAreRefused();
    program.aReadOnlyPageIsNoOutput();
    program.adjacentMappingsAreOneArray();
    System.out.println("PASSED");
  }

  private void holesAndPagesWithoutAccessAreRefused() {
    CUDPPHandle table = newTable(newLibrary());
    // Each is a first page and a number of ints.
    int[][] cases = {
      {0, 2 * pageInts + 1}, {1, 3 * pageInts}, {2, 1}, {3, pageInts + 1}, {4, 1}, {6, 1}
    };
    for (int[] bad : cases) {
      CUdeviceptr start = page(bad[0]);
      refused(() -> wrap(bad[0], bad[1]));
      gives(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashInsert(table, start, start, bad[1]));
      gives(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashRetrieve(table, start, start, bad[1]));
    }
  }

  private void aReadOnlyPageIsNoOutput() {
    CUDPPHandle table = newTable(newLibrary());
    gives(CUDPP_SUCCESS, cudppHashRetrieve(table, page(5), page(3), 1));
    gives(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashRetrieve(table, page(3), page(5), 1));
    try (var map = BulkMap.create(device, INT, INT);
        var readOnly = wrap(5, 1);
        var writable = wrap(3, 1)) {
      map.get(readOnly, 8, writable);
      check(writable.toArray()[0] == 8, "a read-only column is an input");
      fails(IllegalArgumentException.class, "only read", () -> map.get(writable, 8, readOnly));
      fails(IllegalArgumentException.class, "only read", () -> readOnly.copyFrom(writable));
    }
  }

  private void adjacentMappingsAreOneArray() {
    int[] numbers = IntStream.range(0, 2 * pageInts).toArray();
    try (var map = BulkMap.create(device, INT, INT);
        var column = wrap(0, numbers.length)) {
      column.copyFrom(Column.of(numbers));
      if (KERNELS_RUN) {
        map.put(column, column);
        check(Arrays.equals(numbers, map.get(numbers, -1)), "all rows are stored");
      }
      check(Arrays.equals(numbers, column.toArray()), "all rows are copied");
    }
  }

  private Column<int[]> wrap(int page, int ints) {
    return Column.wrap(device, INT, address(range) + page * pageBytes, ints);
  }

  private CUdeviceptr page(int page) {
    return range.withByteOffset(page * pageBytes);
  }

  private void map(int page) {
    CUmemGenericAllocationHandle memory = new CUmemGenericAllocationHandle();
    succeeds(cuMemCreate(memory, pageBytes, properties, 0));
    succeeds(cuMemMap(page(page), pageBytes, 0, memory, 0));
  }

  private void allow(int page, int access) {
    CUmemAccessDesc[] rights = {new CUmemAccessDesc(gpu, access)};
    succeeds(cuMemSetAccess(page(page), pageBytes, rights, 1));
  }
}
