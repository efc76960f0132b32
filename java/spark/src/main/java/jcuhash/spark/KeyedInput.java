package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * The columns of some rows, and their keys. The two sides of a lookup have keys of the same types.
 *
 * @param keys expressions of the columns
 */
@SuppressWarnings("serial")
record KeyedInput(Seq<Attribute> columns, Seq<Expression> keys) implements Serializable {
  private static final long SEED = 42;
  private static final long FACTOR = 0xd6e8_feb8_6659_fd93L;

  static KeyedInput of(Seq<Attribute> columns, Seq<? extends Expression> keys) {
    return new KeyedInput(columns, seq(list(keys)));
  }

  RowBuffer newBuffer() {
    return new RowBuffer(columns.length());
  }

  /** Gives a row of the keys alone. Equal keys have equal bytes there. */
  UnsafeProjection toKeys() {
    return UnsafeProjection.create(keys, columns);
  }

  /**
   * Gives a row's <i>code</i>, a hash of its keys. An index's ids follow from it, so it must never
   * change. That of one integer does not depend on its width.
   */
  ToLongFunction<InternalRow> toCode() {
    boolean isInteger = keys.length() == 1 && KeyTypes.isInteger(keys.head().dataType());
    Expression bits =
        isInteger
            ? new Cast(keys.head(), DataTypes.LongType, Option.empty())
            : new XxHash64(keys, SEED);
    UnsafeProjection toBits = UnsafeProjection.create(seq(List.of(bits)), columns);
    return row -> fold(fold(fold(toBits.apply(row).getLong(0)) * FACTOR) * FACTOR);
  }

  private static long fold(long bits) {
    return bits ^ bits >>> Integer.SIZE;
  }

  /** The error for a table that has the key of this row twice. */
  IllegalArgumentException repeated(InternalRow row) {
    InternalRow values = toKeys().apply(row);
    List<String> shown = new ArrayList<>();
    List<String> names = new ArrayList<>();
    for (Expression key : list(keys)) {
      shown.add(new Literal(values.get(shown.size(), key.dataType()), key.dataType()).toString());
      names.add('"' + ((Attribute) key).name() + '"');
    }
    String form =
        keys.length() == 1
            ? "table holds the key %s twice in its column %s"
            : "table holds the key (%s) twice in its columns %s";
    return new IllegalArgumentException(
        form.formatted(String.join(", ", shown), String.join(", ", names)));
  }
}
