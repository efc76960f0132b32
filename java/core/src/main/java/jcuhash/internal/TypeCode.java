package jcuhash.internal;

import java.time.temporal.ChronoUnit;
import java.util.List;
import jcuhash.internal.Codes.Type;
import org.jspecify.annotations.Nullable;

/**
 * All that tells one {@link jcuhash.DataType} from another, but for a frame's columns.
 *
 * @param type its kind
 * @param detail a decimal's precision, or the number of a unit: 0 for seconds, or a date's days, up
 *     to 3 for nanoseconds; for a vector, the ordinal of its elements' type
 * @param scale a decimal's; for a vector, its length
 * @param zone a timestamp's, if it has one; "" is none, as in Arrow. The native library never sees
 *     it
 * @param arrowType for a type that is unreadable, what Arrow calls it
 */
public record TypeCode(
    Type type, int detail, int scale, @Nullable String zone, @Nullable String arrowType) {
  public static final int MOST_VECTOR_LENGTH = 1 << 16;

  private static final int MOST_DECIMAL_DIGITS = 38;

  private static final List<ChronoUnit> UNITS =
      List.of(ChronoUnit.SECONDS, ChronoUnit.MILLIS, ChronoUnit.MICROS, ChronoUnit.NANOS);

  public TypeCode {
    if ("".equals(zone)) {
      zone = null;
    }
  }

  public TypeCode(Type type, int detail, int scale, @Nullable String zone) {
    this(type, detail, scale, zone, null);
  }

  public static TypeCode of(Type type) {
    return new TypeCode(type, 0, 0, null);
  }

  /** Stands for one of Arrow's types that a frame can name, but that no call can read. */
  public static TypeCode unreadable(String arrowType) {
    return new TypeCode(Type.UNREADABLE, 0, 0, null, arrowType);
  }

  public static TypeCode timestamp(ChronoUnit unit, @Nullable String zone) {
    if (!UNITS.contains(unit)) {
      throw new IllegalArgumentException("a timestamp counts one of " + UNITS + ", not " + unit);
    }
    return new TypeCode(Type.TIMESTAMP, UNITS.indexOf(unit), 0, zone);
  }

  /** Whether there is such a type of decimals. */
  public static boolean isDecimal(int precision, int scale) {
    return precision >= 1 && precision <= MOST_DECIMAL_DIGITS && scale == (byte) scale;
  }

  /** The caller has checked both. */
  public static TypeCode vector(Type element, int length) {
    return new TypeCode(Type.VECTOR, element.ordinal(), length, null);
  }

  /** The way back from {@link #packed}. */
  public static TypeCode unpack(int packed) {
    Type type = Type.values()[packed & 0xff];
    int scale = type == Type.VECTOR ? (packed >>> 16) + 1 : (byte) (packed >> 16);
    return new TypeCode(type, packed >> 8 & 0xff, scale, null);
  }

  /** As the native library takes it. */
  public int packed() {
    return type.ordinal() | detail << 8 | (type == Type.VECTOR ? scale - 1 : scale & 0xff) << 16;
  }

  /** Whether it is a plain integer or float. */
  public boolean isNumber() {
    return switch (type) {
      case BYTE, SHORT, INT, LONG, UBYTE, USHORT, UINT, ULONG, FLOAT, DOUBLE -> true;
      default -> false;
    };
  }

  /** Whether it is a date, a time, a timestamp or a duration. */
  public boolean isTemporal() {
    return switch (type) {
      case DATE, TIME, TIMESTAMP, DURATION -> true;
      default -> false;
    };
  }

  /** The type of a vector's numbers. Any other type is its own. */
  public TypeCode element() {
    return type == Type.VECTOR ? of(Type.values()[detail]) : this;
  }

  /** How many numbers a vector has; 1 for any other type. */
  public int vectorLength() {
    return type == Type.VECTOR ? scale : 1;
  }

  /** What a date, time, timestamp or duration counts. */
  public ChronoUnit unit() {
    return type == Type.DATE && detail == 0 ? ChronoUnit.DAYS : UNITS.get(detail);
  }

  /**
   * The bytes of one element on a device, as the native library has them. Only a long text takes
   * more.
   */
  public int width() {
    NativeLibrary.load();
    return ColumnNatives.width(packed());
  }

  @Override
  public String toString() {
    return switch (type) {
      case DECIMAL -> "DECIMAL(%d, %d)".formatted(detail, scale);
      case DATE -> detail == 0 ? "DATE" : "DATE(MILLIS)";
      case TIME, TIMESTAMP, DURATION ->
          "%s(%s%s)".formatted(type, unit().name(), zone == null ? "" : ", " + zone);
      case VECTOR -> "VECTOR(%s, %d)".formatted(element(), scale);
      case UNREADABLE -> "UNREADABLE(" + arrowType + ")";
      default -> type.name();
    };
  }
}
