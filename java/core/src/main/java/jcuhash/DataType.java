package jcuhash;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.Serial;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.Operand;
import jcuhash.internal.TypeCode;
import org.jspecify.annotations.Nullable;

/**
 * The type of a batch's elements.
 *
 * <p>The array of a decimal is a {@code BigDecimal[]}, and that of a date or a timestamp the array
 * of integers that has its width. So it is for Arrow's unsigned integers, times and durations,
 * whose types {@code jcuhash-arrow} makes. Arrow's Null type is one too, whose array is a {@code
 * Void[]}. Any other type of Arrow's is unreadable: a frame may have such a column, but a call that
 * would read it refuses it by name.
 *
 * @param <A> the Java array that holds such a batch, or {@link Frame}
 * @serial exclude
 */
@SuppressWarnings("exports") // Users need not have the annotation Nullable.
public final class DataType<A> implements Serializable {
  @Serial private static final long serialVersionUID = 1;

  /** 32-bit integers: keys, values, ids and counts. */
  public static final DataType<int[]> INT = new DataType<>(Type.INT, int[].class);

  /** 64-bit integers: keys, values and row numbers. */
  public static final DataType<long[]> LONG = new DataType<>(Type.LONG, long[].class);

  /** 32-bit floating-point values. */
  public static final DataType<float[]> FLOAT = new DataType<>(Type.FLOAT, float[].class);

  /** 64-bit floating-point values. */
  public static final DataType<double[]> DOUBLE = new DataType<>(Type.DOUBLE, double[].class);

  /** Flags of one byte, 0 or 1. */
  public static final DataType<boolean[]> BOOLEAN = new DataType<>(Type.BOOLEAN, boolean[].class);

  /** 8-bit integers. */
  public static final DataType<byte[]> BYTE = new DataType<>(Type.BYTE, byte[].class);

  /** 16-bit integers. */
  public static final DataType<short[]> SHORT = new DataType<>(Type.SHORT, short[].class);

  /** Text, of up to 2^31 - 1 bytes as UTF-8. It is never altered: no case or form is folded. */
  public static final DataType<String[]> STRING = new DataType<>(Type.STRING, String[].class);

  /** Strings of up to 2^31 - 1 bytes. */
  public static final DataType<byte[][]> BYTES = new DataType<>(Type.BYTES, byte[][].class);

  /** UUIDs. On a device each is 16 bytes, in the order in which it is printed. */
  public static final DataType<UUID[]> UUIDS = new DataType<>(Type.UUIDS, UUID[].class);

  /** Dates, as days since 1970-01-01: what {@code LocalDate.toEpochDay} gives. */
  public static final DataType<int[]> DATE = new DataType<>(Type.DATE, int[].class);

  private static final List<DataType<?>> CONSTANTS =
      List.of(INT, LONG, FLOAT, DOUBLE, BOOLEAN, BYTE, SHORT, STRING, BYTES, UUIDS, DATE);

  final transient TypeCode code;

  /**
   * Whether such a column comes from an ordered dictionary of Arrow's, whose order is not that of
   * its values. It has its values' type all the same, so {@link #equals} ignores this.
   */
  final transient boolean hasDictionaryOrder;

  private final transient Class<A> arrayClass;

  /** Both are empty unless this is a frame's type. */
  private final transient List<String> names;

  private final transient List<DataType<?>> types;

  /** The position of each name. */
  private final transient Map<String, Integer> positions;

  private DataType(Type type, Class<A> arrayClass) {
    this(TypeCode.of(type), arrayClass, List.of(), List.of());
  }

  private DataType(
      TypeCode code, Class<A> arrayClass, List<String> names, List<DataType<?>> types) {
    this(code, false, arrayClass, names, types);
  }

  private DataType(
      TypeCode code,
      boolean hasDictionaryOrder,
      Class<A> arrayClass,
      List<String> names,
      List<DataType<?>> types) {
    this.code = code;
    this.hasDictionaryOrder = hasDictionaryOrder;
    this.arrayClass = arrayClass;
    this.names = names;
    this.types = types;
    this.positions = names.isEmpty() ? Map.of() : new HashMap<>();
    names.forEach(name -> positions.put(name, positions.size()));
  }

  /**
   * {@return the type of a frame} Two are equal where their names and types are.
   *
   * @param names the columns' names, at least one and none twice
   * @param types the columns' types, none of them a frame's
   */
  public static DataType<Frame> frame(List<String> names, List<DataType<?>> types) {
    List<String> ownNames = List.copyOf(requireNonNull(names, "names"));
    List<DataType<?>> ownTypes = List.copyOf(requireNonNull(types, "types"));
    if (ownNames.isEmpty() || ownNames.size() != ownTypes.size()) {
      throw new IllegalArgumentException(
          "a frame needs at least one name, and a type for each, but has the names %s and the types %s"
              .formatted(ownNames, ownTypes));
    }
    checkDistinct(ownNames);
    for (int i = 0; i < ownNames.size(); i++) {
      if (ownTypes.get(i).isFrame()) {
        throw new IllegalArgumentException(
            "the column \"%s\" is a frame, which a frame cannot hold".formatted(ownNames.get(i)));
      }
    }
    return new DataType<>(TypeCode.of(Type.FRAME), Frame.class, ownNames, ownTypes);
  }

  /**
   * {@return the type of points in time, as so many units since 1970-01-01T00:00} With a zone they
   * count from that time in UTC. Without one they are readings of a clock, which never equal such.
   *
   * @param unit seconds, milliseconds, microseconds or nanoseconds
   * @param zone its name as Arrow would have it, such as {@code "UTC"}, or null
   */
  public static DataType<long[]> timestamp(TimeUnit unit, @Nullable String zone) {
    TypeCode code = TypeCode.timestamp(requireNonNull(unit, "unit").toChronoUnit(), zone);
    return new DataType<>(code, long[].class, List.of(), List.of());
  }

  /**
   * {@return the type of decimal numbers}
   *
   * @param precision the most digits, from 1 to 38
   * @param scale how many of them follow the point, from -128 to 127
   * @see Column#ofDecimals
   */
  public static DataType<BigDecimal[]> decimal(int precision, int scale) {
    if (!TypeCode.isDecimal(precision, scale)) {
      throw new IllegalArgumentException(
          "a decimal has 1 to 38 digits and a scale from -128 to 127, not %d and %d"
              .formatted(precision, scale));
    }
    TypeCode code = new TypeCode(Type.DECIMAL, precision, scale, null);
    return new DataType<>(code, BigDecimal[].class, List.of(), List.of());
  }

  /**
   * {@return the type of rows that each hold so many numbers} Its array is flat: one row follows
   * the other.
   *
   * @param <A> the array type of the numbers
   * @param element a type of integers or floats
   * @param length 1 to 65,536
   */
  public static <A> DataType<A> vector(DataType<A> element, int length) {
    if (!requireNonNull(element, "element").code.isNumber()) {
      throw new IllegalArgumentException("a vector holds integers or floats, not " + element);
    }
    if (length < 1 || length > TypeCode.MOST_VECTOR_LENGTH) {
      throw new IllegalArgumentException(
          "a vector has 1 to %d numbers, not %d".formatted(TypeCode.MOST_VECTOR_LENGTH, length));
    }
    TypeCode code = TypeCode.vector(element.code.type(), length);
    return new DataType<>(code, element.arrayClass, List.of(), List.of());
  }

  /** {@return the names of a frame's columns; none for any other type} */
  public List<String> names() {
    return names;
  }

  /** {@return the types of a frame's columns; none for any other type} */
  public List<DataType<?>> types() {
    return types;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DataType<?> type
        && code.equals(type.code)
        && names.equals(type.names)
        && types.equals(type.types);
  }

  @Override
  public int hashCode() {
    return Objects.hash(code.packed(), names, types);
  }

  /** {@return its name, with any unit, precision and scale, or a frame's names and types} */
  @Override
  public String toString() {
    return isFrame()
        ? IntStream.range(0, names.size())
            .mapToObj(i -> names.get(i) + " " + types.get(i))
            .collect(joining(", ", "FRAME(", ")"))
        : code.toString();
  }

  /** Refuses the names of a frame's columns if one comes twice. */
  static void checkDistinct(List<String> names) {
    Set<String> seen = new HashSet<>();
    for (String name : names) {
      if (!seen.add(name)) {
        throw new IllegalArgumentException(
            "the name \"%s\" comes twice among %s".formatted(name, names));
      }
    }
  }

  /** Any type but a frame's. */
  static DataType<?> of(TypeCode code) {
    for (DataType<?> constant : CONSTANTS) {
      if (constant.code.equals(code)) {
        return constant;
      }
    }
    return new DataType<>(code, arrayClassOf(code), List.of(), List.of());
  }

  /** For a type that has no constant. */
  private static Class<?> arrayClassOf(TypeCode code) {
    if (code.type() == Type.NULL || code.type() == Type.UNREADABLE) {
      return Void[].class;
    }
    if (code.type() == Type.VECTOR) {
      return of(code.element()).arrayClass;
    }
    return switch (code.width()) {
      case 1 -> byte[].class;
      case 2 -> short[].class;
      case 4 -> int[].class;
      case 8 -> long[].class;
      default -> BigDecimal[].class;
    };
  }

  /** An equal type, of a column that has an ordered dictionary's order or lacks it. */
  DataType<?> withDictionaryOrder(boolean has) {
    if (has == hasDictionaryOrder) {
      return this;
    }
    return has ? new DataType<>(code, true, arrayClass, names, types) : of(code);
  }

  /** An equal frame's type, whose columns also have a dictionary's order where the other's do. */
  DataType<Frame> withDictionaryOrdersOf(DataType<Frame> other) {
    List<DataType<?>> merged = new ArrayList<>(types);
    for (int i = 0; i < names.size(); i++) {
      if (other.typeOf(names.get(i)).hasDictionaryOrder) {
        merged.set(i, types.get(i).withDictionaryOrder(true));
      }
    }
    return frame(names, merged);
  }

  /** Whether any column of a frame has a dictionary's order. */
  boolean hasDictionaryOrders() {
    for (DataType<?> type : types) {
      if (type.hasDictionaryOrder) {
        return true;
      }
    }
    return false;
  }

  /** Refuses {@code call}, which orders by value, if {@code column} has a dictionary's order. */
  void checkOrderedByValue(String call, String column) {
    if (hasDictionaryOrder) {
      throw new IllegalArgumentException(
          "%s is refused: %s comes from an ordered dictionary, whose order is not that of its values"
              .formatted(call, column));
    }
  }

  boolean isFrame() {
    return code.type() == Type.FRAME;
  }

  boolean isVector() {
    return code.type() == Type.VECTOR;
  }

  boolean isNull() {
    return code.type() == Type.NULL;
  }

  boolean isUnreadable() {
    return code.type() == Type.UNREADABLE;
  }

  /** Refuses the column of this name and type, if no call can read it. */
  void checkReadable(String column) {
    if (isUnreadable()) {
      throw unreadable(column);
    }
  }

  /** The refusal of the column of this name, whose type is unreadable. */
  IllegalArgumentException unreadable(String column) {
    return new IllegalArgumentException(
        "the column \"%s\" is of Arrow's type %s, which JCuHash cannot read: select the other columns"
            .formatted(column, code.arrowType()));
  }

  boolean hasArrayOf(DataType<?> other) {
    return arrayClass == other.arrayClass;
  }

  /** Whether its array holds numbers or flags. */
  boolean isPrimitive() {
    return arrayClass.isArray() && arrayClass.componentType().isPrimitive();
  }

  /** Refuses a type whose rows are no elements of one size. {@code call} is for the message. */
  void checkFixedSize(String call) {
    if (isNull() || isUnreadable()) {
      throw new IllegalArgumentException(
          "%s takes no column of type %s, which has no elements".formatted(call, this));
    }
    if (isFrame() || equals(STRING) || equals(BYTES)) {
      throw new IllegalArgumentException(
          "%s takes no column of type %s, whose size is not known: use copyTo or take"
              .formatted(call, this));
    }
  }

  /** Its own code, and then those of a frame's columns. */
  int[] codes() {
    for (int i = 0; i < names.size(); i++) {
      types.get(i).checkReadable(names.get(i));
    }
    return Stream.concat(Stream.of(this), types.stream()).mapToInt(t -> t.code.packed()).toArray();
  }

  /** The position of a frame's column. */
  int indexOf(String name) {
    Integer index = positions.get(requireNonNull(name, "name"));
    if (index == null) {
      throw new IllegalArgumentException(
          "there is no column \"%s\" among %s".formatted(name, names));
    }
    return index;
  }

  /** The type of a frame of these columns. */
  DataType<Frame> select(List<String> columns) {
    return frame(columns, columns.stream().<DataType<?>>map(this::typeOf).toList());
  }

  /** The positions of a frame's columns, none of which may come twice. */
  int[] indexesOf(List<String> columns) {
    checkDistinct(columns);
    return columns.stream().mapToInt(this::indexOf).toArray();
  }

  /** The type of a frame's column. */
  DataType<?> typeOf(String name) {
    return types.get(indexOf(name));
  }

  /** Refuses a frame's column of another type, also if only its time zone differs. */
  void checkTypeOf(String name, DataType<?> wanted) {
    if (!typeOf(name).equals(wanted)) {
      throw new IllegalArgumentException(
          "the column \"%s\" is of type %s, not %s".formatted(name, typeOf(name), wanted));
    }
  }

  A newArray(long rows) {
    long length = rows * code.vectorLength();
    if (length > Operand.MAX_ARRAY_LENGTH) {
      throw new IllegalStateException(
          length + " elements are too many for an array: copy slices of the column");
    }
    return cast(Array.newInstance(arrayClass.componentType(), (int) length));
  }

  A cast(Object array) {
    return arrayClass.cast(array);
  }

  /**
   * Checks the array {@code argument}, which through a raw type may be any object. Not for frames.
   */
  Operand operandOf(A array, String argument) {
    if (requireNonNull(array, argument).getClass() != arrayClass) {
      throw new IllegalArgumentException(
          "%s must be of type %s, not %s"
              .formatted(argument, arrayClass.getTypeName(), array.getClass().getTypeName()));
    }
    Operand elements = Operand.ofArray(array, code.element());
    return isVector() ? elements.asVectors(code, argument) : elements;
  }

  @Serial
  private Object writeReplace() {
    return SerializedType.of(this);
  }
}
