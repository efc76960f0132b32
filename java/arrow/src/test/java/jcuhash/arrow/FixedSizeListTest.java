package jcuhash.arrow;

import static jcuhash.arrow.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Frame;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.types.Types.MinorType;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.util.ValueVectorUtility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Fixed-size lists of numbers are vectors. */
class FixedSizeListTest {
  private static final DataType<float[]> PAIR = DataType.vector(DataType.FLOAT, 2);

  private final RootAllocator allocator = new RootAllocator();
  private final Batches batches = new Batches();

  @AfterEach
  void close() throws Exception {
    batches.close();
    allocator.close();
  }

  /** Two numbers make a row, and a row of two nulls is null itself. */
  private VectorSchemaRoot pairs(Float... numbers) {
    FixedSizeListVector lists = FixedSizeListVector.empty("v", 2, allocator);
    Float4Vector elements =
        lists
            .<Float4Vector>addOrGetVector(FieldType.nullable(MinorType.FLOAT4.getType()))
            .getVector();
    lists.allocateNew();
    for (int at = 0; at < numbers.length; at++) {
      if (numbers[at] != null) {
        lists.setNotNull(at / 2);
        elements.setSafe(at, numbers[at]);
      }
    }
    lists.setValueCount(numbers.length / 2);
    return batches.own(VectorSchemaRoot.of(lists));
  }

  @Test
  void theyGoThroughAMapAndComeBack() {
    VectorSchemaRoot batch = pairs(null, null, 1f, 2f, 3f, 4f);
    assertEquals(List.of(PAIR), ArrowFrames.type(batch.getSchema()).types());
    Column<float[]> vectors = batches.own(ArrowFrames.view(batch)).column("v", PAIR);
    assertArrayEquals(new float[] {9, 9, 1, 2, 3, 4}, vectors.toArray(9));
    var map = batches.own(BulkMap.create(batches.device, DataType.INT, PAIR));
    assertRefused("null", () -> map.put(Column.of(new int[3]), vectors));
    map.put(Column.of(new int[] {5, 6}), vectors.slice(1, 2));

    Frame found = Frame.of("v", batches.own(map.get(Column.of(new int[] {6, 7, 5}))));
    VectorSchemaRoot back = batches.own(ArrowFrames.toArrow(found, allocator));
    // Arrow's full validation cannot read any fixed-size list.
    ValueVectorUtility.validate(back);
    FieldVector lists = back.getVector(0);
    assertEquals(
        Arrays.asList(List.of(3f, 4f), null, List.of(1f, 2f)),
        IntStream.range(0, 3).mapToObj(lists::getObject).toList());
    assertEquals(found.toString(), batches.own(ArrowFrames.view(back)).toString());
    assertEquals(0, batches.own(ArrowFrames.toArrow(found.slice(0, 0), allocator)).getRowCount());
  }

  @Test
  void aNullElementIsRefusedWhereItIsRead() {
    Column<float[]> vectors =
        batches.own(ArrowFrames.view(pairs(1f, 2f, 3f, null))).column("v", PAIR);
    assertArrayEquals(new float[] {1, 2}, vectors.slice(0, 1).toArray());
    assertRefused(
        "row 1 is refused: element 1 of its list is null", () -> vectors.copyTo(batches.device));
  }

  @Test
  void aColumnOfNumbersIsViewedAsVectors() {
    Frame numbers = Frame.of("n", Column.of(new float[] {0, 1, 2, 3, 4}));
    Frame view =
        batches.own(ArrowFrames.view(batches.own(ArrowFrames.toArrow(numbers, allocator))));
    assertArrayEquals(
        new float[] {3, 4},
        view.column("n", DataType.FLOAT).slice(1, 4).asVectors(2).slice(1, 1).toArray());
  }
}
