package jcuhash.arrow;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import jcuhash.DataType;
import jcuhash.Frame;
import jcuhash.internal.Call;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Between Arrow's batches and frames.
 *
 * <pre>{@code
 * try (Frame sales = ArrowFrames.view(batch);
 *     Frame totals = GroupBy.run(device, sales, List.of("country"), sum("amount"));
 *     VectorSchemaRoot result = ArrowFrames.toArrow(totals, allocator)) {
 *   System.out.println(result.contentToTSVString());
 * }
 * }</pre>
 *
 * <p>Calls read signed and unsigned integers, floats of 32 and 64 bits, booleans, text and binary
 * (plain, large, view and fixed), dates, times, timestamps, durations, decimals of 128 bits, the
 * Null type, and dictionaries of these. Fixed-size lists of numbers are {@linkplain DataType#vector
 * vectors}, which refuse a null element. A view may have columns of any other type too. A call that
 * would read one throws an {@link IllegalArgumentException} with its name, so {@linkplain
 * Frame#select select} the others first.
 *
 * <p>Every form of text is {@code STRING}, and of binary {@code BYTES}, but a column that is marked
 * {@code arrow.uuid} is {@code UUIDS}. A dictionary has its values' type. If it is ordered, {@code
 * min} and {@code max} refuse it. Every other column keeps its Arrow type.
 *
 * <p>Arrow itself needs the JVM flag {@code --add-opens=java.base/java.nio=ALL-UNNAMED}.
 */
public final class ArrowFrames {
  private static final DictionaryProvider NO_DICTIONARIES =
      new DictionaryProvider.MapDictionaryProvider();

  private ArrowFrames() {}

  /**
   * {@return the type of the views of such batches}
   *
   * @param schema one without dictionaries
   */
  public static DataType<Frame> type(Schema schema) {
    return type(schema, NO_DICTIONARIES);
  }

  /**
   * {@return the type of the views of such batches}
   *
   * @param schema the columns
   * @param dictionaries those that the schema names, such as the reader of a file
   */
  public static DataType<Frame> type(Schema schema, DictionaryProvider dictionaries) {
    return typeOf(requireNonNull(schema, "schema").getFields(), dictionaries);
  }

  private static DataType<Frame> typeOf(List<Field> fields, DictionaryProvider dictionaries) {
    requireNonNull(dictionaries, "dictionaries");
    List<String> names = new ArrayList<>();
    List<DataType<?>> types = new ArrayList<>();
    for (Field field : fields) {
      names.add(Objects.toString(field.getName(), ""));
      types.add(ArrowTypes.of(field, dictionaries));
    }
    return DataType.frame(names, types);
  }

  /**
   * {@return a view of a batch, for the caller to close} It copies nothing, and retains the
   * buffers, so it outlives the batch and a reader's next one. Their contents must not change until
   * it is closed.
   *
   * @param batch one without dictionaries
   */
  public static Frame view(VectorSchemaRoot batch) {
    return view(batch, NO_DICTIONARIES);
  }

  /**
   * {@return a view of a batch and its dictionaries, for the caller to close} It is like {@link
   * #view(VectorSchemaRoot)} in all else.
   *
   * @param batch the rows
   * @param dictionaries those that its columns name, such as the reader of a file
   */
  public static Frame view(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
    List<FieldVector> vectors = requireNonNull(batch, "batch").getFieldVectors();
    List<Field> fields = new ArrayList<>();
    for (FieldVector vector : vectors) {
      fields.add(ArrowTypes.describing(vector, batch.getSchema().getFields().get(fields.size())));
    }
    DataType<Frame> type = typeOf(fields, dictionaries);
    List<Operand> views = new ArrayList<>();
    try {
      for (FieldVector vector : vectors) {
        views.add(
            VectorView.of(
                vector, batch.getRowCount(), type.types().get(views.size()), dictionaries));
      }
    } catch (RuntimeException refused) {
      views.forEach(view -> ((Resource) view.memory()).close());
      throw refused;
    }
    return ArrowTypes.CORE.owningReadOnly(type, views);
  }

  /**
   * {@return a copy of a frame, for the caller to close} Text and binary come in their large form
   * if they pass 2 GB, and {@code UUIDS} as fixed binary of 16 that is marked {@code arrow.uuid}.
   * Every field is nullable. Waits.
   *
   * @param frame on any device, with up to 2^31 - 1 rows
   * @param allocator where the copy's memory comes from
   */
  public static VectorSchemaRoot toArrow(Frame frame, BufferAllocator allocator) {
    requireNonNull(allocator, "allocator");
    if (requireNonNull(frame, "frame").length() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          frame.length()
              + " rows are too many for one of Arrow's batches: copy slices of the frame");
    }
    return Call.get(frame.length(), () -> copy(frame, allocator));
  }

  private static VectorSchemaRoot copy(Frame frame, BufferAllocator allocator) {
    List<FieldVector> vectors = new ArrayList<>();
    List<Field> fields = new ArrayList<>();
    try {
      for (String name : frame.names()) {
        FieldVector vector = VectorCopy.of(name, frame.column(name), allocator);
        vectors.add(vector);
        fields.add(vector.getField());
      }
    } catch (RuntimeException failed) {
      vectors.forEach(FieldVector::close);
      throw failed;
    }
    return new VectorSchemaRoot(fields, vectors, (int) frame.length());
  }
}
