package jcuhash.tests.containers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static jcuhash.DataType.BYTES;
import static jcuhash.DataType.STRING;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.KeyIndex;
import jcuhash.Options;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keys whose size is out of the ordinary take memory in proportion to it. */
@Tag("slow")
class LongKeyTest {
  @AutoClose private final Scope scope = new Scope();

  @Test
  void oneKeyOf100MegabytesAmongShortOnes() {
    byte[][] keys = new byte[200_000][];
    Arrays.setAll(keys, row -> Integer.toString(row % 100_000).getBytes(UTF_8));
    keys[7] = keys[100_007] = new byte[100_000_000];
    KeyIndex<byte[][]> index = scope.index(BYTES, Options.defaults());
    assertArrayEquals(
        IntStream.range(0, keys.length).map(row -> row % 100_000).toArray(), index.add(keys));
    assertTrue(index.bytes() < 160_000_000, () -> index.bytes() + " bytes");
    assertArrayEquals(Arrays.copyOfRange(keys, 6, 9), index.keysOf(new int[] {6, 7, 8}));
    keys[7][99_999_999] = 1;
    assertArrayEquals(new int[] {6, -1}, index.idsOf(new byte[][] {keys[6], keys[7]}));
  }

  @Test
  void aMillionKeysWithACommonKilobyte() {
    String prefix = "x".repeat(1000);
    BulkSet<String[]> set = scope.set(STRING, Options.defaults());
    for (int first = 0; first < 1_000_000; first += 100_000) {
      String[] keys =
          IntStream.range(first - 10, first + 100_000)
              .mapToObj(n -> prefix + n)
              .toArray(String[]::new);
      assertEquals(first == 0 ? 100_010 : 100_000, set.add(keys).added());
    }
    assertTrue(set.bytes() < 1_700_000_000, () -> set.bytes() + " bytes");
  }

  @Test
  void textOutgrows32BitOffsets() {
    int rows = 2100;
    // Row i is the mebibyte from byte i on, which has its one 1 in a place of its own.
    byte[] bytes = new byte[(1 << 20) + rows];
    bytes[rows] = 1;
    KeyIndex<byte[][]> index = scope.index(BYTES, Options.defaults().expectedSize(rows));
    IntFunction<byte[]> key = row -> Arrays.copyOfRange(bytes, row, row + (1 << 20));
    for (int first = 0; first < rows; first += 150) {
      index.add(IntStream.range(first, first + 150).mapToObj(key).toArray(byte[][]::new));
    }
    try (Column<byte[][]> keys = index.keys()) {
      int[] ids = new int[rows];
      index.idsOf(keys, Column.of(ids));
      assertArrayEquals(IntStream.range(0, rows).toArray(), ids);
      assertArrayEquals(new byte[][] {key.apply(rows - 1)}, keys.slice(rows - 1, 1).toArray());
    }
  }
}
