package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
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
   * Gives a row of one long, the <i>code</i>: a hash of the keys, in which integers go by value.
   */
  UnsafeProjection toCode() {
    List<Expression> widened = list(keys).stream().map(KeyedInput::widened).toList();
    return UnsafeProjection.create(seq(List.of(new XxHash64(seq(widened), SEED))), columns);
  }

  private static Expression widened(Expression key) {
    return KeyTypes.isInteger(key.dataType())
        ? new Cast(key, DataTypes.LongType, Option.empty())
        : key;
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
