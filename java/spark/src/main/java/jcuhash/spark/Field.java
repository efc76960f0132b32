package jcuhash.spark;

import static jcuhash.spark.Seqs.list;

import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import scala.collection.immutable.Seq;

/** Where a task finds a key or a value in its rows. */
record Field(String name, ValueType type, int place) implements Serializable {
  static Field of(Attribute column, Seq<Attribute> columns) {
    int place = list(columns).stream().map(Attribute::exprId).toList().indexOf(column.exprId());
    return new Field(column.name(), ValueType.of(column.dataType()).orElseThrow(), place);
  }

  long read(InternalRow row) {
    return type.read(row, place);
  }
}
