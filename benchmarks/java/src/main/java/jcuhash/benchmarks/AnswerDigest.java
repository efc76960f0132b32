package jcuhash.benchmarks;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * What two answers share if they have the same rows in any order. {@code peers/duckdb_tpch.py}
 * computes the same in SQL.
 *
 * <p>Each cell but a double counts as an integer: text by its MD5, a decimal unscaled, and a null
 * as 1. A row's <em>weight</em> is the square of the sum of those, each times a factor of its
 * column, all modulo a prime.
 *
 * @param weights the sum of the rows' weights
 * @param floats for each column of doubles, the sum of its values times their rows' weights
 */
record AnswerDigest(long rows, long weights, List<Double> floats) {
  private static final long PRIME = Integer.MAX_VALUE;
  private static final long COLUMN_FACTOR = 48_271;
  private static final double TOLERANCE = 1e-9;
  private static final ThreadLocal<MessageDigest> MD5 = ThreadLocal.withInitial(AnswerDigest::md5);

  static AnswerDigest of(VectorSchemaRoot answer) {
    List<FieldVector> columns = answer.getFieldVectors();
    int[] weights = allRows(answer).map(row -> weight(columns, row)).toArray();
    List<Double> floats =
        columns.stream()
            .filter(Float8Vector.class::isInstance)
            .map(Float8Vector.class::cast)
            .map(column -> allRows(answer).mapToDouble(row -> weights[row] * column.get(row)).sum())
            .toList();
    return new AnswerDigest(weights.length, IntStream.of(weights).asLongStream().sum(), floats);
  }

  /** The digest of both answers' rows together. */
  AnswerDigest plus(AnswerDigest other) {
    List<Double> sums =
        IntStream.range(0, floats.size())
            .mapToObj(i -> floats.get(i) + other.floats.get(i))
            .toList();
    return new AnswerDigest(rows + other.rows, weights + other.weights, sums);
  }

  boolean matches(AnswerDigest right) {
    return rows == right.rows
        && weights == right.weights
        && floats.size() == right.floats.size()
        && IntStream.range(0, floats.size())
            .allMatch(i -> Math.abs(floats.get(i) / right.floats.get(i) - 1) <= TOLERANCE);
  }

  private static IntStream allRows(VectorSchemaRoot answer) {
    return IntStream.range(0, answer.getRowCount()).parallel();
  }

  private static int weight(List<FieldVector> columns, int row) {
    long mixed = 0;
    long factor = 1;
    for (FieldVector column : columns) {
      factor = factor * COLUMN_FACTOR % PRIME;
      if (!(column instanceof Float8Vector)) {
        mixed = (mixed + (column.isNull(row) ? 1 : residue(column, row)) * factor) % PRIME;
      }
    }
    return (int) (mixed * mixed % PRIME);
  }

  private static long residue(FieldVector column, int row) {
    if (column instanceof VarCharVector text) {
      ByteBuffer hash = ByteBuffer.wrap(MD5.get().digest(text.get(row)));
      return Long.remainderUnsigned(hash.order(ByteOrder.LITTLE_ENDIAN).getLong(), PRIME);
    }
    long width = ((BaseFixedWidthVector) column).getTypeWidth();
    var elements = column.getDataBuffer();
    // The decimals of these cases fit their low eight bytes.
    return Math.floorMod(
        width == Integer.BYTES ? elements.getInt(row * width) : elements.getLong(row * width),
        PRIME);
  }

  private static MessageDigest md5() {
    try {
      return MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException missing) {
      throw new IllegalStateException(missing);
    }
  }
}
