package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetValuesSize;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CompactingTableTest {
  private static final int[] KEYS = {50, -1, 50, 7};

  @AutoClose private final Workbench bench = new Workbench();
  private final CUDPPHandle table = bench.table(TableType.COMPACTING, 4, 2f);
  private final Pointer keys = bench.upload(KEYS);

  @Test
  void theValuesAreIgnoredAndMayBeNull() {
    for (Pointer values :
        Arrays.asList(null, new Pointer(), Pointer.to(new int[1]), keys.withByteOffset(15))) {
      assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, values, 0));
      assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, values, KEYS.length));
      TableType.COMPACTING.assertHolds(bench, table, KEYS, KEYS, new int[] {7, 8, 50});
    }
  }

  @Test
  void retrievesInPlace() {
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, null, KEYS.length));
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, keys, KEYS.length));
    assertArrayEquals(bench.retrieve(table, KEYS), Workbench.download(keys, KEYS.length));
  }

  @Test
  void aRefusedCallChangesNothing() {
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, null, KEYS.length));
    int[] ids = bench.retrieve(table, KEYS);
    int[] size = {7};
    List<IntSupplier> calls =
        List.of(
            () -> cudppHashInsert(table, new Pointer(), null, 1),
            () -> cudppHashInsert(table, keys.withByteOffset(2), null, 1),
            () -> cudppHashInsert(table, keys, null, KEYS.length + 1),
            () -> cudppHashRetrieve(table, keys, keys.withByteOffset(4), 2),
            () -> cudppMultivalueHashGetValuesSize(table, size),
            () -> cudppMultivalueHashGetAllValues(table, keys));
    calls.forEach(call -> assertEquals(CUDPP_ERROR_ILLEGAL_CONFIGURATION, call.getAsInt()));
    assertEquals(7, size[0]);
    assertArrayEquals(KEYS, Workbench.download(keys, KEYS.length));
    assertArrayEquals(ids, bench.retrieve(table, KEYS));
  }
}
