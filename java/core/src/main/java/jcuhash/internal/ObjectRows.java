package jcuhash.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A {@code String[]}, {@code byte[][]}, {@code UUID[]} or {@code BigDecimal[]}, which crosses to
 * the native library and back in blocks. A block is the rows' bytes one after another, and their
 * lengths.
 */
public final class ObjectRows {
  /** What stands for a length, as in the bridge's {@code object_rows.rs}. */
  private static final int NULL = -1;

  private static final int LONE_SURROGATE = -2;
  private static final int END = -3;
  private static final int UNFIT_DECIMAL = -4;

  private static final int UUID_BYTES = 16;
  private static final int DECODED_ROWS = 1 << 16;

  private final @Nullable Object[] array;
  private final TypeCode type;

  ObjectRows(@Nullable Object[] array, TypeCode type) {
    this.array = array;
    this.type = type;
  }

  /** Overwrites the rows of an operand over such an array with those of another, from any place. */
  public static void copy(Operand source, Operand target) {
    ObjectRows rows = (ObjectRows) target.memory();
    int[] lengths = new int[(int) Math.min(source.length(), DECODED_ROWS) + 1];
    for (int row = 0; row < source.length(); ) {
      byte[] bytes = ColumnNatives.readRows(source, row, lengths);
      for (int i = 0, at = 0; lengths[i] != END; at += Math.max(lengths[i++], 0)) {
        rows.array[(int) target.start() + row++] =
            lengths[i] == NULL ? null : rows.decode(bytes, at, lengths[i]);
      }
    }
  }

  private Object decode(byte[] bytes, int at, int length) {
    if (array instanceof String[]) {
      return new String(bytes, at, length, UTF_8);
    }
    if (array instanceof UUID[]) {
      ByteBuffer bits = ByteBuffer.wrap(bytes, at, length);
      return new UUID(bits.getLong(), bits.getLong());
    }
    if (array instanceof BigDecimal[]) {
      return Decimals.decode(bytes, at, type);
    }
    return length > 0 && length == bytes.length
        ? bytes
        : Arrays.copyOfRange(bytes, at, at + length);
  }

  /**
   * Encodes as many rows as fit, and at least one. The native library calls this on several
   * threads.
   *
   * @param characters scratch, as long as {@code room}
   * @return {@code room}, or the bytes of one row that is longer than that
   */
  private byte[] encode(int from, int end, int[] lengths, byte[] room, char[] characters) {
    int rows = Math.min(end - from, lengths.length - 1);
    if (array instanceof String[] strings
        && encodeAscii(strings, from, rows, lengths, room, characters)) {
      lengths[rows] = END;
      return room;
    }
    int at = 0;
    for (int i = 0; i < rows; i++) {
      Object row = array[from + i];
      if (row instanceof String text && copyAscii(text, room, at)) {
        at += lengths[i] = text.length();
      } else if (row == null || row instanceof String text && hasLoneSurrogate(text)) {
        lengths[i] = row == null ? NULL : LONE_SURROGATE;
      } else if (row instanceof BigDecimal number && !Decimals.fits(number, type)) {
        lengths[i] = UNFIT_DECIMAL;
      } else {
        byte[] bytes = bytesOf(row);
        lengths[i] = bytes.length;
        if (bytes.length > room.length - at) {
          lengths[Math.max(i, 1)] = END;
          return i == 0 ? bytes : room;
        }
        System.arraycopy(bytes, 0, room, at, bytes.length);
        at += bytes.length;
      }
    }
    lengths[rows] = END;
    return room;
  }

  /** As {@link #encode}, for the listed rows. */
  private byte[] encodeListed(int[] rows, int[] lengths, byte[] room, char[] characters) {
    var listed =
        (@Nullable Object[]) Array.newInstance(array.getClass().componentType(), rows.length);
    Arrays.setAll(listed, at -> array[rows[at]]);
    return new ObjectRows(listed, type).encode(0, rows.length, lengths, room, characters);
  }

  /** Encodes all these rows, if they fit and are ASCII. That is faster than one by one. */
  private static boolean encodeAscii(
      @Nullable String[] strings,
      int from,
      int rows,
      int[] lengths,
      byte[] room,
      char[] characters) {
    long total = 0;
    int lastCharacters = 0;
    // No branch in this loop depends on a string, so the processor fetches many at once. Reading
    // the last character also fetches the end of each.
    for (int i = 0; i < rows; i++) {
      String text = strings[from + i];
      int length = lengths[i] = text == null ? NULL : text.length();
      if (length > 0) {
        total += length;
        lastCharacters |= text.charAt(length - 1);
      }
    }
    if (total > room.length || lastCharacters >= 0x80) {
      return false;
    }
    for (int i = 0, at = 0; i < rows; at += Math.max(lengths[i++], 0)) {
      String text = strings[from + i];
      if (text != null) {
        text.getChars(0, lengths[i], characters, at);
      }
    }
    return US_ASCII
        .newEncoder()
        .encode(CharBuffer.wrap(characters, 0, (int) total), ByteBuffer.wrap(room), true)
        .isUnderflow();
  }

  /** Whether the text fits and is ASCII. Such text needs no array of its own. */
  private static boolean copyAscii(String text, byte[] room, int at) {
    if (text.length() > room.length - at) {
      return false;
    }
    int bits = 0;
    for (int i = 0; i < text.length(); i++) {
      bits |= text.charAt(i);
      room[at + i] = (byte) text.charAt(i);
    }
    return bits < 0x80;
  }

  private static boolean hasLoneSurrogate(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && Character.isBmpCodePoint(text.codePointAt(i++))) {
        return true;
      }
    }
    return false;
  }

  private byte[] bytesOf(Object row) {
    if (row instanceof BigDecimal number) {
      return Decimals.encode(number, type);
    }
    if (row instanceof UUID id) {
      ByteBuffer bits = ByteBuffer.allocate(UUID_BYTES).putLong(id.getMostSignificantBits());
      return bits.putLong(id.getLeastSignificantBits()).array();
    }
    return row instanceof String text ? text.getBytes(UTF_8) : (byte[]) row;
  }
}
