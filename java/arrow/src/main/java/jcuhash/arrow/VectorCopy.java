package jcuhash.arrow;

import java.util.ArrayList;
import java.util.List;
import jcuhash.Column;
import jcuhash.internal.ArrowNatives;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.Operand;
import jcuhash.internal.TypeCode;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** Has the native library fill new buffers from a column, and makes a vector of them. */
final class VectorCopy implements AutoCloseable {
  private final BufferAllocator allocator;
  private final List<ArrowBuf> buffers = new ArrayList<>();

  private VectorCopy(BufferAllocator allocator) {
    this.allocator = allocator;
  }

  static FieldVector of(String name, Column<?> column, BufferAllocator allocator) {
    Operand source = ArrowTypes.CORE.input(column, "the column");
    TypeCode code = ArrowTypes.CORE.code(column.type());
    if (code.type() == Type.NULL) {
      return new NullVector(name, (int) column.length());
    }
    if (column.length() * code.vectorLength() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "the column \"%s\" has too many numbers for one of Arrow's batches: copy slices of the frame"
              .formatted(name));
    }
    try (var copy = new VectorCopy(allocator)) {
      ArrowBuf validity = copy.allocateBitmap(column.length());
      long nulls = ArrowNatives.copyValidity(source, validity.memoryAddress());
      ArrowType type = ArrowTypes.toArrow(code);
      if (code.type() == Type.STRING || code.type() == Type.BYTES) {
        type = copy.copyText(source, type);
      } else {
        ArrowBuf elements =
            code.type() == Type.BOOLEAN
                ? copy.allocateBitmap(column.length())
                : copy.allocate(column.length() * code.width());
        ArrowNatives.copyElements(source, elements.memoryAddress());
      }
      var nullable = new FieldType(true, type, null, ArrowTypes.metadata(code));
      var rows = new ArrowFieldNode(column.length(), nulls);
      if (code.type() == Type.VECTOR) {
        return copy.asLists(name, nullable, code, rows);
      }
      FieldVector vector = new Field(name, nullable, null).createVector(allocator);
      vector.loadFieldBuffers(rows, copy.buffers);
      return vector;
    }
  }

  /** The lists get the validity, and their child the numbers. */
  private FieldVector asLists(String name, FieldType type, TypeCode code, ArrowFieldNode rows) {
    Field element = Field.nullable("item", ArrowTypes.toArrow(code.element()));
    FieldVector lists = new Field(name, type, List.of(element)).createVector(allocator);
    try {
      var numbers = new ArrowFieldNode((long) rows.getLength() * code.vectorLength(), 0);
      lists
          .getChildrenFromFields()
          .get(0)
          .loadFieldBuffers(numbers, List.of(allocator.getEmpty(), buffers.get(1)));
      lists.loadFieldBuffers(rows, buffers.subList(0, 1));
      return lists;
    } catch (RuntimeException failed) {
      lists.close();
      throw failed;
    }
  }

  /** Returns the type: {@code plain}, or its large form. */
  private ArrowType copyText(Operand source, ArrowType plain) {
    long bytes = ArrowNatives.textBytes(source);
    boolean isLarge = bytes > Integer.MAX_VALUE;
    TypeCode offset = TypeCode.of(isLarge ? Type.LONG : Type.INT);
    ArrowBuf offsets = allocate((source.length() + 1) * offset.width()).setZero(0, offset.width());
    long ends = offsets.memoryAddress() + offset.width();
    ArrowNatives.copyText(source, ends, offset.packed(), allocate(bytes).memoryAddress(), bytes);
    if (!isLarge) {
      return plain;
    }
    return plain instanceof ArrowType.Utf8
        ? ArrowType.LargeUtf8.INSTANCE
        : ArrowType.LargeBinary.INSTANCE;
  }

  /**
   * The allocator may give more bytes than the rows need. Those are cleared, since a vector that
   * grows into them takes each set bit for a row with a value.
   */
  private ArrowBuf allocateBitmap(long rows) {
    long bytes = (rows + Byte.SIZE - 1) / Byte.SIZE;
    ArrowBuf bitmap = allocate(bytes);
    return bitmap.setZero(bytes, bitmap.capacity() - bytes);
  }

  private ArrowBuf allocate(long bytes) {
    buffers.add(PooledAllocation.buffer(allocator, bytes));
    return buffers.get(buffers.size() - 1);
  }

  /** A vector that has loaded the buffers retains them. */
  @Override
  public void close() {
    buffers.forEach(ArrowBuf::close);
  }
}
