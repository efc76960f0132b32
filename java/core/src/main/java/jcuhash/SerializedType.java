package jcuhash;

import java.io.Serial;
import java.io.Serializable;
import java.util.List;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.TypeCode;
import org.jspecify.annotations.Nullable;

/**
 * What is serialized of a {@link DataType}: the parts of its {@link TypeCode}, and a frame's
 * columns. Later releases read it, so its names must stay.
 *
 * @param element the name of the type of a vector's numbers
 */
record SerializedType(
    String type,
    @Nullable String element,
    int detail,
    int scale,
    @Nullable String zone,
    @Nullable String arrowType,
    boolean hasDictionaryOrder,
    List<String> names,
    List<DataType<?>> types)
    implements Serializable {
  static SerializedType of(DataType<?> type) {
    TypeCode code = type.code;
    return new SerializedType(
        code.type().name(),
        type.isVector() ? code.element().type().name() : null,
        type.isVector() ? 0 : code.detail(),
        code.scale(),
        code.zone(),
        code.arrowType(),
        type.hasDictionaryOrder,
        type.names(),
        type.types());
  }

  @Serial
  private Object readResolve() {
    DataType<?> resolved =
        switch (Type.valueOf(type)) {
          case FRAME -> DataType.frame(names, types);
          case VECTOR -> DataType.vector(DataType.of(TypeCode.of(Type.valueOf(element))), scale);
          case DECIMAL -> DataType.decimal(detail, scale);
          default -> DataType.of(new TypeCode(Type.valueOf(type), detail, scale, zone, arrowType));
        };
    return resolved.withDictionaryOrder(hasDictionaryOrder);
  }
}
