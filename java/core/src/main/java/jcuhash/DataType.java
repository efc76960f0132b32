package jcuhash;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.lang.reflect.Array;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.Operand;
import org.jspecify.annotations.Nullable;

/**
 * The type of a batch's elements.
 *
 * @param <A> the Java array that holds such a batch, or {@link Frame}
 */
@SuppressWarnings("exports") // Users need not have the annotation Nullable.
public final class DataType<A> {
  /** What a device holds for each text. Only a long one takes more. */
  private static final int RECORD_BYTES = 16;

  /** 32-bit integers: keys, values, ids and counts. */
  public static final DataType<int[]> INT = new DataType<>(Type.INT, Integer.BYTES, int[].class);

  /** 64-bit integers: keys, values and row numbers. */
  public static final DataType<long[]> LONG = new DataType<>(Type.LONG, Long.BYTES, long[].class);

  /** 32-bit floating-point values. */
  public static final DataType<float[]> FLOAT =
      new DataType<>(Type.FLOAT, Float.BYTES, float[].class);

  /** 64-bit floating-point values. */
  public static final DataType<double[]> DOUBLE =
      new DataType<>(Type.DOUBLE, Double.BYTES, double[].class);

  /** Flags of one byte, 0 or 1. */
  public static final DataType<boolean[]> BOOLEAN =
      new DataType<>(Type.BOOLEAN, Byte.BYTES, boolean[].class);

  /** 8-bit integers. */
  public static final DataType<byte[]> BYTE = new DataType<>(Type.BYTE, Byte.BYTES, byte[].class);

  /** 16-bit integers. */
  public static final DataType<short[]> SHORT =
      new DataType<>(Type.SHORT, Short.BYTES, short[].class);

  /** Text, of up to 2^31 - 1 bytes as UTF-8. It is never altered: no case or form is folded. */
  public static final DataType<String[]> STRING =
      new DataType<>(Type.STRING, RECORD_BYTES, String[].class);

  /** Strings of up to 2^31 - 1 bytes. */
  public static final DataType<byte[][]> BYTES =
      new DataType<>(Type.BYTES, RECORD_BYTES, byte[][].class);

  /** UUIDs. On a device each is 16 bytes, in the order in which it is printed. */
  public static final DataType<UUID[]> UUIDS =
      new DataType<>(Type.UUIDS, 2 * Long.BYTES, UUID[].class);

  final Type code;

  /** The bytes of one element on a device. */
  final int width;

  private final Class<A> arrayClass;

  /** Both are empty unless this is a frame's type. */
  private final List<String> names;

  private final List<DataType<?>> types;

  private DataType(Type code, int width, Class<A> arrayClass) {
    this(code, width, arrayClass, List.of(), List.of());
  }

  private DataType(
      Type code, int width, Class<A> arrayClass, List<String> names, List<DataType<?>> types) {
    this.code = code;
    this.width = width;
    this.arrayClass = arrayClass;
    this.names = names;
    this.types = types;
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
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < ownNames.size(); i++) {
      if (!seen.add(ownNames.get(i))) {
        throw new IllegalArgumentException(
            "the name \"%s\" comes twice among %s".formatted(ownNames.get(i), ownNames));
      }
      if (ownTypes.get(i).isFrame()) {
        throw new IllegalArgumentException(
            "the column \"%s\" is a frame, which a frame cannot hold".formatted(ownNames.get(i)));
      }
    }
    return new DataType<>(Type.FRAME, 0, Frame.class, ownNames, ownTypes);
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
        && code == type.code
        && names.equals(type.names)
        && types.equals(type.types);
  }

  @Override
  public int hashCode() {
    return Objects.hash(code.ordinal(), names, types);
  }

  /** {@return the constant's name, or a frame's names and types} */
  @Override
  public String toString() {
    return isFrame()
        ? IntStream.range(0, names.size())
            .mapToObj(i -> names.get(i) + " " + types.get(i))
            .collect(joining(", ", "FRAME(", ")"))
        : code.name();
  }

  boolean isFrame() {
    return code == Type.FRAME;
  }

  /** Whether its array holds numbers or flags. */
  boolean isPrimitive() {
    return arrayClass.isArray() && arrayClass.componentType().isPrimitive();
  }

  /** Refuses text, bytes and frames. {@code call} is for the message. */
  void checkFixedSize(String call) {
    if (!isPrimitive() && code != Type.UUIDS) {
      throw new IllegalArgumentException(
          "%s takes no column of type %s, whose size is not known: use copyTo or take"
              .formatted(call, this));
    }
  }

  /** Its own code, and then those of a frame's columns. */
  int[] codes() {
    return Stream.concat(Stream.of(this), types.stream()).mapToInt(t -> t.code.ordinal()).toArray();
  }

  /** The position of a frame's column. */
  int indexOf(String name) {
    int index = names.indexOf(requireNonNull(name, "name"));
    if (index < 0) {
      throw new IllegalArgumentException(
          "there is no column \"%s\" among %s".formatted(name, names));
    }
    return index;
  }

  A newArray(long length) {
    if (length > Operand.MAX_ARRAY_LENGTH) {
      throw new IllegalStateException(
          length + " elements are too many for an array: copy slices of the column");
    }
    return cast(Array.newInstance(arrayClass.componentType(), (int) length));
  }

  A cast(Object array) {
    return arrayClass.cast(array);
  }

  /** Checks the argument {@code argument}, which through a raw type may be any object. */
  Operand operandOf(A array, String argument) {
    if (requireNonNull(array, argument).getClass() != arrayClass) {
      throw new IllegalArgumentException(
          "%s must be of type %s, not %s"
              .formatted(argument, arrayClass.getTypeName(), array.getClass().getTypeName()));
    }
    return array instanceof Frame frame
        ? frame.operand(argument)
        : Operand.ofArray(array, code, width);
  }
}
