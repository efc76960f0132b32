package jcuhash.tests.containers;

import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.assertElements;
import static jcuhash.tests.fixtures.Numbers.range;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Inserted;
import jcuhash.KeyIndex;
import jcuhash.Options;
import jcuhash.tests.fixtures.Kind;
import jcuhash.tests.fixtures.Numbers;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code writeTo} and {@code readFrom}, with sound, damaged and misbehaving streams. */
class StoredFormTest {
  /** Where the header's version, row count and checksum lie. */
  private static final int VERSION_AT = 8;

  private static final int ROWS_AT = 16;
  private static final int CHECKSUM_AT = 24;

  @AutoClose private final Scope scope = new Scope();

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#pairTypes")
  <K, V> void tablesFollowOneAnotherInAStreamThatStaysOpen(
      DataType<K> keyType, DataType<V> valueType) throws IOException {
    Random random = new Random(6);
    Column<K> keys = Place.ARRAY.column(scope, keyType, Numbers.keys(random, 3000, 1000));
    Column<V> values = Place.ARRAY.column(scope, valueType, random.longs(3000).toArray());
    var map = scope.map(keyType, valueType);
    var set = scope.set(keyType, Options.defaults());
    var index = scope.index(keyType, Options.defaults());
    map.put(keys, values);
    set.add(keys.slice(0, 500));
    int[] ids = index.add(keys.toArray());
    var out =
        new ByteArrayOutputStream() {
          @Override
          public void close() {
            throw new AssertionError("closed");
          }
        };
    map.writeTo(out);
    set.writeTo(out);
    index.writeTo(out);
    scope.own(BulkMultimap.build(scope.device, keys, values)).writeTo(out);
    out.write(42);

    for (Device device : List.of(scope.device, Device.cpu())) {
      var in =
          new ByteArrayInputStream(out.toByteArray()) {
            @Override
            public synchronized int read(byte[] to, int at, int length) {
              return super.read(to, at, Math.min(length, 1 + random.nextInt(300)));
            }

            @Override
            public void close() {
              throw new AssertionError("closed");
            }
          };
      K all = keys.toArray();
      assertElements(
          map.get(all, 0), scope.own(BulkMap.readFrom(device, keyType, valueType, in)).get(all, 1));
      assertArrayEquals(
          set.contains(all), scope.own(BulkSet.readFrom(device, keyType, in)).contains(all));
      assertArrayEquals(ids, scope.own(KeyIndex.readFrom(device, keyType, in)).idsOf(all));
      var multimap = scope.own(BulkMultimap.readFrom(device, keyType, valueType, in));
      Join.of(keys, values, keys).assertMatches(scope.own(multimap.getAll(keys)));
      assertArrayEquals(new byte[] {42}, in.readAllBytes());
    }
  }

  @ParameterizedTest
  @EnumSource
  void emptyAndLargeTablesSurviveWithoutTheirOptions(Kind kind) throws IOException {
    for (int size : new int[] {0, 150_000}) {
      Options options = Options.defaults().expectedSize(size).fixedCapacity().spaceUsage(3);
      Kind.Table table = kind.create(scope, options, range(0, size));
      Kind.Table read = read(kind, table.stored());
      assertEquals(size, read.size());
      assertEquals(table.answers(range(-1, size + 1)), read.answers(range(-1, size + 1)));
      if (kind != Kind.MULTIMAP) {
        assertEquals(new Inserted(1000, 0, 0), read.add(range(-1000, 0)));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyCutAndEveryAlteredByteIsReported(Kind kind) {
    byte[] stored = small(kind).stored();
    for (int at = 0; at < stored.length; at++) {
      byte[] cut = Arrays.copyOf(stored, at);
      assertFails(IOException.class, "cut short", () -> read(kind, cut));
      byte[] altered = stored.clone();
      altered[at] ^= (byte) (1 << at % 8);
      assertFails(IOException.class, "altered", () -> read(kind, altered));
    }
  }

  @ParameterizedTest
  @EnumSource
  void anotherKindOrTypeIsReported(Kind kind) {
    byte[] stored = small(kind).stored();
    for (Kind other : Kind.values()) {
      if (other != kind) {
        assertFails(IOException.class, "wrong type", () -> read(other, stored));
      }
    }
    assertFails(
        IOException.class,
        "wrong type",
        () -> BulkMap.readFrom(scope.device, LONG, DOUBLE, new ByteArrayInputStream(stored)));
  }

  @Test
  void aNewerVersionIsReported() {
    byte[] newer = withHeader(header -> header.putInt(VERSION_AT, 4));
    assertFails(IOException.class, "newer", () -> read(Kind.MAP, newer));
  }

  @ParameterizedTest
  @ValueSource(longs = {1L << 36, Long.MAX_VALUE, -1})
  void aRowCountThatNoBytesBackAllocatesNothing(long rows) {
    byte[] boastful = withHeader(header -> header.putLong(ROWS_AT, rows));
    assertFails(IOException.class, "cut short", () -> read(Kind.MAP, boastful));
  }

  @ParameterizedTest
  @EnumSource
  void whatAStreamThrowsComesThroughUnchanged(Kind kind) {
    Kind.Table table = small(kind);
    byte[] stored = table.stored();
    for (Throwable fault : List.of(new IOException(), new IllegalStateException(), new Error())) {
      for (int at : new int[] {0, 30, stored.length - 1}) {
        InputStream in = reading(stored, at, () -> sneak(fault));
        assertSame(fault, assertThrows(Throwable.class, () -> kind.read(scope.device, in)));
        OutputStream out = writing(new ByteArrayOutputStream(), at, () -> sneak(fault));
        assertSame(fault, assertThrows(Throwable.class, () -> table.call("writeTo", out)));
      }
    }
    assertEquals(3, table.size());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, -7, 9, Integer.MAX_VALUE})
  void aStreamThatMiscountsIsAnError(int count) {
    var in =
        new ByteArrayInputStream(new byte[0]) {
          @Override
          public synchronized int read(byte[] to, int at, int length) {
            return count;
          }
        };
    assertThrows(IOException.class, () -> Kind.SET.read(scope.device, in));
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Kind#mutable")
  void aStreamMayChangeAndCloseTheTable(Kind kind) throws IOException {
    Kind.Table table = small(kind);
    List<Object> answers = table.answers(range(0, 9));
    var bytes = new ByteArrayOutputStream();
    Runnable meddle =
        () -> {
          table.add(range(0, 9));
          assertTrue(table.stored().length > 0);
          table.close();
        };
    table.call("writeTo", writing(bytes, 1, meddle));
    assertClosed(table::size);

    Kind.Table other = small(kind);
    InputStream in = reading(bytes.toByteArray(), 30, () -> other.add(77));
    assertEquals(answers, scope.own(kind.read(scope.device, in)).answers(range(0, 9)));
    assertEquals(4, other.size());
  }

  private Kind.Table small(Kind kind) {
    return kind.create(scope, Options.defaults(), 7, -1, 3);
  }

  private Kind.Table read(Kind kind, byte[] stored) throws IOException {
    return scope.own(kind.read(scope.device, new ByteArrayInputStream(stored)));
  }

  /** A stored map whose header is changed and has the right checksum. */
  private byte[] withHeader(Consumer<ByteBuffer> change) {
    ByteBuffer stored = ByteBuffer.wrap(small(Kind.MAP).stored()).order(ByteOrder.LITTLE_ENDIAN);
    change.accept(stored);
    CRC32 checksum = new CRC32();
    checksum.update(stored.array(), 0, CHECKSUM_AT);
    return stored.putInt(CHECKSUM_AT, (int) checksum.getValue()).array();
  }

  /** Runs the action when byte {@code at} is asked for. */
  private static InputStream reading(byte[] bytes, int at, Runnable action) {
    return new ByteArrayInputStream(bytes) {
      @Override
      public synchronized int read(byte[] to, int offset, int length) {
        if (pos <= at && at < pos + length) {
          action.run();
        }
        return super.read(to, offset, length);
      }
    };
  }

  /** Runs the action when byte {@code at} comes. */
  private static OutputStream writing(ByteArrayOutputStream bytes, int at, Runnable action) {
    return new OutputStream() {
      @Override
      public void write(int next) {
        if (bytes.size() == at) {
          action.run();
        }
        bytes.write(next);
      }
    };
  }

  @SuppressWarnings("unchecked")
  private static <E extends Throwable> void sneak(Throwable fault) throws E {
    throw (E) fault;
  }
}
