package jcuhash.arrow;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toUnmodifiableMap;
import static org.apache.arrow.vector.types.pojo.ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA;
import static org.apache.arrow.vector.types.pojo.ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME;

import java.util.List;
import java.util.Map;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.internal.Access;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.TypeCode;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.ArrowType.ExtensionType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Which of Arrow's types is which of JCuHash's. */
final class ArrowTypes {
  static final Access CORE = Access.through(Device.cpu());

  /** The one size of Arrow's decimals that a frame can read. */
  private static final int DECIMAL_BITS = 128;

  /** Arrow's extension type for UUIDs, and the type that holds its bytes. */
  private static final String UUID_EXTENSION = "arrow.uuid";

  private static final ArrowType UUID_STORAGE = new ArrowType.FixedSizeBinary(16);

  /** The types that have no parameter, each with the form in which it goes to Arrow. */
  private static final Map<Type, ArrowType> PLAIN =
      Map.ofEntries(
          Map.entry(Type.NULL, ArrowType.Null.INSTANCE),
          Map.entry(Type.BOOLEAN, ArrowType.Bool.INSTANCE),
          Map.entry(Type.BYTE, new ArrowType.Int(8, true)),
          Map.entry(Type.SHORT, new ArrowType.Int(16, true)),
          Map.entry(Type.INT, new ArrowType.Int(32, true)),
          Map.entry(Type.LONG, new ArrowType.Int(64, true)),
          Map.entry(Type.UBYTE, new ArrowType.Int(8, false)),
          Map.entry(Type.USHORT, new ArrowType.Int(16, false)),
          Map.entry(Type.UINT, new ArrowType.Int(32, false)),
          Map.entry(Type.ULONG, new ArrowType.Int(64, false)),
          Map.entry(Type.FLOAT, new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE)),
          Map.entry(Type.DOUBLE, new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE)),
          Map.entry(Type.STRING, ArrowType.Utf8.INSTANCE),
          Map.entry(Type.BYTES, ArrowType.Binary.INSTANCE),
          Map.entry(Type.UUIDS, UUID_STORAGE));

  private static final Map<ArrowType, TypeCode> CODES_OF_PLAIN =
      PLAIN.keySet().stream().collect(toUnmodifiableMap(PLAIN::get, TypeCode::of));

  private ArrowTypes() {}

  static DataType<?> of(Field field, DictionaryProvider dictionaries) {
    if (field.getDictionary() == null) {
      return ofValues(field, field);
    }
    Dictionary dictionary = dictionary(field, dictionaries);
    Field values = dictionary.getVector().getField();
    if (values.getDictionary() != null) {
      return CORE.type(TypeCode.unreadable("Dictionary of a dictionary"));
    }
    DataType<?> type = ofValues(field, values);
    boolean isOrdered = field.getDictionary().isOrdered() || dictionary.getEncoding().isOrdered();
    return isOrdered ? CORE.withDictionaryOrder(type) : type;
  }

  /** The two fields are the same, unless the column is encoded. */
  private static DataType<?> ofValues(Field column, Field values) {
    if (holdsUuids(column, values)) {
      return DataType.UUIDS;
    }
    TypeCode code =
        column.getDictionary() == null && values.getType() instanceof ArrowType.FixedSizeList list
            ? vectorCode(list.getListSize(), values.getChildren())
            : code(values.getType());
    return CORE.type(code == null ? TypeCode.unreadable(nameOf(values.getType())) : code);
  }

  /** Null unless the lists hold plain numbers, and as many as a vector can. */
  private static @Nullable TypeCode vectorCode(int length, List<Field> children) {
    if (children.size() != 1 || children.get(0).getDictionary() != null) {
      return null;
    }
    TypeCode element = code(children.get(0).getType());
    boolean fits = length >= 1 && length <= TypeCode.MOST_VECTOR_LENGTH;
    return fits && element != null && element.isNumber()
        ? TypeCode.vector(element.type(), length)
        : null;
  }

  /** The dictionary of a column that is encoded. */
  static Dictionary dictionary(Field field, DictionaryProvider dictionaries) {
    Dictionary dictionary = dictionaries.lookup(field.getDictionary().getId());
    if (dictionary == null) {
      throw new IllegalArgumentException(
          "the column \"%s\" needs dictionary %d: pass a DictionaryProvider that has it"
              .formatted(field.getName(), field.getDictionary().getId()));
    }
    return dictionary;
  }

  /**
   * The field that describes a vector. A vector may report only the type that stores its extension
   * type, and then the schema's field has the extension.
   */
  static Field describing(FieldVector vector, Field inSchema) {
    Field own = vector.getField();
    boolean hasLostExtension =
        extensionName(own) == null
            && extensionName(inSchema) != null
            && own.getDictionary() == null
            && storageType(inSchema).equals(own.getType());
    return hasLostExtension
        ? new Field(own.getName(), inSchema.getFieldType(), own.getChildren())
        : own;
  }

  /** The metadata of a field that goes to Arrow. */
  static Map<String, String> metadata(TypeCode code) {
    return code.type() == Type.UUIDS
        ? Map.of(EXTENSION_METADATA_KEY_NAME, UUID_EXTENSION, EXTENSION_METADATA_KEY_METADATA, "")
        : Map.of();
  }

  static ArrowType toArrow(TypeCode code) {
    return switch (code.type()) {
      case DATE -> new ArrowType.Date(DateUnit.values()[code.detail()]);
      case TIME -> new ArrowType.Time(TimeUnit.values()[code.detail()], Byte.SIZE * code.width());
      case TIMESTAMP -> new ArrowType.Timestamp(TimeUnit.values()[code.detail()], code.zone());
      case DURATION -> new ArrowType.Duration(TimeUnit.values()[code.detail()]);
      case DECIMAL -> new ArrowType.Decimal(code.detail(), code.scale(), DECIMAL_BITS);
      case VECTOR -> new ArrowType.FixedSizeList(code.vectorLength());
      default -> requireNonNull(PLAIN.get(code.type()));
    };
  }

  /** In a column that is encoded, either its own field or its dictionary's may have the mark. */
  private static boolean holdsUuids(Field column, Field values) {
    return storageType(values).equals(UUID_STORAGE)
        && (UUID_EXTENSION.equals(extensionName(column))
            || UUID_EXTENSION.equals(extensionName(values)));
  }

  /** The metadata has this name whether or not Arrow has the extension type registered. */
  private static @Nullable String extensionName(Field field) {
    return field.getMetadata().get(EXTENSION_METADATA_KEY_NAME);
  }

  private static ArrowType storageType(Field field) {
    return field.getType() instanceof ExtensionType extension
        ? extension.storageType()
        : field.getType();
  }

  /** A nested type is named without its parameters, in which a schema and its vector may differ. */
  private static String nameOf(ArrowType type) {
    if (type instanceof ExtensionType extension) {
      return extension.extensionName();
    }
    return type.isComplex() ? type.getTypeID().name() : type.toString();
  }

  /** Null if there is none. Arrow numbers its units as a {@link TypeCode} does. */
  private static @Nullable TypeCode code(ArrowType type) {
    if (type instanceof ExtensionType) {
      return null;
    }
    return switch (type.getTypeID()) {
      case Utf8, LargeUtf8, Utf8View -> TypeCode.of(Type.STRING);
      case Binary, LargeBinary, BinaryView, FixedSizeBinary -> TypeCode.of(Type.BYTES);
      case Date -> new TypeCode(Type.DATE, ((ArrowType.Date) type).getUnit().ordinal(), 0, null);
      case Time -> new TypeCode(Type.TIME, ((ArrowType.Time) type).getUnit().ordinal(), 0, null);
      case Duration ->
          new TypeCode(Type.DURATION, ((ArrowType.Duration) type).getUnit().ordinal(), 0, null);
      case Timestamp -> {
        var timestamp = (ArrowType.Timestamp) type;
        yield new TypeCode(
            Type.TIMESTAMP, timestamp.getUnit().ordinal(), 0, timestamp.getTimezone());
      }
      case Decimal -> {
        var decimal = (ArrowType.Decimal) type;
        int digits = decimal.getPrecision();
        int scale = decimal.getScale();
        yield TypeCode.isDecimal(digits, scale) && decimal.getBitWidth() == DECIMAL_BITS
            ? new TypeCode(Type.DECIMAL, digits, scale, null)
            : null;
      }
      default -> CODES_OF_PLAIN.get(type);
    };
  }
}
