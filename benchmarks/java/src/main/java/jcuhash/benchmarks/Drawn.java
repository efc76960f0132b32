package jcuhash.benchmarks;

import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;

/**
 * A column whose every row is computed from its number, so that a check needs no copy of it. {@code
 * peers/operator_cases.py} computes the same.
 *
 * @param name it also seeds the draw
 * @param range each row's number is from 1 to this
 * @param textBytes for {@link Form#TEXT}: "id", and the number with zeros in front
 * @param hasNulls whether every twentieth row, by chance, is null
 */
record Drawn(String name, Draw draw, long range, Form form, int textBytes, boolean hasNulls) {
  enum Draw {
    UNIFORM,
    ZIPF,
    /** Equally often, in ascending order. */
    SORTED
  }

  enum Form {
    INT,
    /** An int, multiplied by a large odd number. */
    SCATTERED,
    /** A double: the number of {@link #STEPS_PER_UNIT}, so that sums are exact in any order. */
    AMOUNT,
    TEXT
  }

  static final double STEPS_PER_UNIT = 1 << 16;

  /** The number of a null. */
  static final long NULL = 0;

  private static final int SCATTER = (int) 2_654_435_761L;
  private static final int UNSCATTER = 244_002_641;
  private static final int NULL_SHARE = 20;

  static Drawn of(String name, Form form, long range) {
    return new Drawn(name, Draw.UNIFORM, Math.max(range, 1), form, 0, false);
  }

  static Drawn text(String name, int bytes, long range) {
    return new Drawn(name, Draw.UNIFORM, Math.max(range, 1), Form.TEXT, bytes, false);
  }

  /** SplitMix64. */
  static long mix(long number) {
    long bits = number * 0x9E3779B97F4A7C15L;
    bits = (bits ^ bits >>> 30) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ bits >>> 27) * 0x94D049BB133111EBL;
    return bits ^ bits >>> 31;
  }

  Drawn by(Draw other) {
    return new Drawn(name, other, range, form, textBytes, hasNulls);
  }

  Drawn withNulls() {
    return new Drawn(name, draw, range, form, textBytes, true);
  }

  /** Gives each row's number, or {@link #NULL}. */
  IntToLongFunction numbers(int rows) {
    long first = ((long) name.hashCode() << 32) + 1;
    double logRange = Math.log(range + 1.0);
    return row -> {
      long bits = mix(first + row);
      if (hasNulls && (bits & 0xffffffffL) % NULL_SHARE == 0) {
        return NULL;
      }
      return switch (draw) {
        case UNIFORM -> ((bits >>> 32) * range >>> 32) + 1;
        case ZIPF -> (long) Math.exp((bits >>> 32) / 0x1p32 * logRange);
        case SORTED -> row * range / rows + 1;
      };
    };
  }

  FieldVector toArrow(int rows, BufferAllocator allocator) {
    IntToLongFunction numbers = numbers(rows);
    FieldVector vector =
        switch (form) {
          case AMOUNT -> new Float8Vector(name, allocator);
          case TEXT -> new VarCharVector(name, allocator);
          default -> new IntVector(name, allocator);
        };
    if (vector instanceof VarCharVector text) {
      text.allocateNew((long) rows * textBytes, rows);
      text.setLastSet(rows - 1);
    } else {
      ((BaseFixedWidthVector) vector).allocateNew(rows);
    }
    // A task has whole bytes of the validity.
    IntStream.range(0, (rows + 7) / 8)
        .parallel()
        .forEach(
            part -> {
              int valid = 0;
              for (int row = 8 * part; row < Math.min(8 * part + 8, rows); row++) {
                long number = numbers.applyAsLong(row);
                valid |= (number == NULL ? 0 : 1) << row % 8;
                write(vector, row, number);
              }
              vector.getValidityBuffer().setByte(part, valid);
            });
    vector.setValueCount(rows);
    return vector;
  }

  /** The way back, for a column of a result that holds such values. */
  long numberAt(FieldVector vector, int row) {
    if (vector.isNull(row)) {
      return NULL;
    }
    if (vector instanceof VarCharVector text) {
      long number = 0;
      for (int at = text.getStartOffset(row) + 2; at < text.getEndOffset(row); at++) {
        number = 10 * number + text.getDataBuffer().getByte(at) - '0';
      }
      return number;
    }
    if (vector instanceof Float8Vector amounts) {
      return Math.round(amounts.get(row) * STEPS_PER_UNIT);
    }
    long number = ((BaseIntVector) vector).getValueAsLong(row);
    return form == Form.SCATTERED ? (int) number * UNSCATTER : number;
  }

  private void write(FieldVector vector, int row, long number) {
    ArrowBuf data = vector.getDataBuffer();
    switch (form) {
      case INT -> data.setInt(4L * row, (int) number);
      case SCATTERED -> data.setInt(4L * row, (int) number * SCATTER);
      case AMOUNT -> data.setDouble(8L * row, number / STEPS_PER_UNIT);
      case TEXT -> {
        long start = (long) row * textBytes;
        data.setByte(start, 'i');
        data.setByte(start + 1, 'd');
        for (int at = textBytes - 1, rest = (int) number; at >= 2; at--, rest /= 10) {
          data.setByte(start + at, '0' + rest % 10);
        }
        vector.getOffsetBuffer().setInt(4L * row + 4, (int) start + textBytes);
      }
    }
  }
}
