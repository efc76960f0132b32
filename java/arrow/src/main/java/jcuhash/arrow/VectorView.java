package jcuhash.arrow;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import jcuhash.DataType;
import jcuhash.internal.ArrowNatives;
import jcuhash.internal.Codes.Layout;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import jcuhash.internal.TypeCode;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.ExtensionTypeVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Describes a vector's buffers to the native library, and retains them while that has the view. */
final class VectorView {
  private static final int VIEW_BYTES = 16;

  private final LongStream.Builder description = LongStream.builder();
  private final List<ArrowBuf> buffers = new ArrayList<>();

  private VectorView() {}

  /** An operand of the first {@code rows}, whose {@link Resource} the caller must close. */
  static Operand of(
      FieldVector vector, int rows, DataType<?> type, DictionaryProvider dictionaries) {
    TypeCode code = ArrowTypes.CORE.code(type);
    if (code.type() == Type.NULL || code.type() == Type.UNREADABLE) {
      // No call looks at such a vector, so none of its buffers is retained.
      return Operand.ofNulls(Resource.empty(), rows);
    }
    var view = new VectorView();
    try {
      if (vector.getValueCount() < rows) {
        throw new IllegalArgumentException(
            "it has %d of the batch's %d rows".formatted(vector.getValueCount(), rows));
      }
      if (vector instanceof FixedSizeListVector lists) {
        view.describeLists(lists, rows, code);
      } else if (vector.getField().getDictionary() == null) {
        view.describeValues(vector, rows);
      } else {
        FieldVector dictionary = ArrowTypes.dictionary(vector.getField(), dictionaries).getVector();
        view.describeIndexes(vector, rows);
        view.describeValues(dictionary, dictionary.getValueCount());
      }
      return Operand.ofArrow(view.open(code), code, rows);
    } catch (IllegalArgumentException refused) {
      throw new IllegalArgumentException(
          "the column \"%s\" is refused: %s".formatted(vector.getName(), refused.getMessage()),
          refused);
    }
  }

  private Resource open(TypeCode code) {
    long handle = ArrowNatives.view(code.packed(), description.build().toArray());
    buffers.forEach(buffer -> buffer.getReferenceManager().retain());
    return Resource.owning(handle, this::release, "view of an Arrow vector");
  }

  private void release(long handle) {
    ArrowNatives.release(handle);
    buffers.forEach(ArrowBuf::close);
  }

  private void describeIndexes(FieldVector vector, int rows) {
    if (!(vector.getField().getType() instanceof ArrowType.Int index)) {
      throw new IllegalArgumentException("its indexes are of type " + vector.getField().getType());
    }
    Layout layout = index.getIsSigned() ? Layout.SIGNED_INDEXES : Layout.UNSIGNED_INDEXES;
    describe(
        layout, index.getBitWidth() / Byte.SIZE, rows, vector, List.of(vector.getDataBuffer()));
  }

  private void describeLists(FixedSizeListVector lists, int rows, TypeCode code) {
    FieldVector elements = lists.getDataVector();
    describe(Layout.FIXED, code.width(), rows, lists, List.of(elements.getDataBuffer()));
    describeValues(elements, Math.multiplyExact(rows, lists.getListSize()));
  }

  private void describeValues(FieldVector vector, int rows) {
    if (vector instanceof ExtensionTypeVector<?> extension) {
      describeValues(extension.getUnderlyingVector(), rows);
      return;
    }
    List<ArrowBuf> data = new ArrayList<>(List.of(vector.getDataBuffer()));
    if (vector instanceof BitVector) {
      describe(Layout.BITS, 1, rows, vector, data);
    } else if (vector instanceof BaseFixedWidthVector fixed) {
      describe(Layout.FIXED, fixed.getTypeWidth(), rows, vector, data);
    } else if (vector instanceof BaseVariableWidthViewVector views) {
      data.addAll(views.getDataBuffers());
      describe(Layout.VIEWS, VIEW_BYTES, rows, vector, data);
    } else {
      data.add(0, vector.getOffsetBuffer());
      describe(
          Layout.OFFSETS,
          vector instanceof BaseLargeVariableWidthVector ? Long.BYTES : Integer.BYTES,
          rows,
          vector,
          data);
    }
  }

  private void describe(
      Layout layout, int width, int rows, FieldVector vector, List<ArrowBuf> data) {
    description.add(layout.ordinal()).add(width).add(rows).add(1 + data.size());
    describeBuffer(vector.getValidityBuffer());
    data.forEach(this::describeBuffer);
  }

  private void describeBuffer(ArrowBuf buffer) {
    description.add(buffer.memoryAddress()).add(buffer.capacity());
    buffers.add(buffer);
  }
}
