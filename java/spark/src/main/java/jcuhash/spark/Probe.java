package jcuhash.spark;

import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeRowJoiner;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowJoiner;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/**
 * Streams rows through a table. It looks up a batch's keys in one call, and then hands on each row,
 * followed by its match or by nulls.
 */
final class Probe implements Iterator<InternalRow> {
  private final Iterator<RowBuffer> batches;
  private final KeyedRows table;
  private final KeyBatch keys;
  private final UnsafeRowJoiner joiner;
  private final UnsafeRow nulls;

  private RowBuffer batch;
  private int[] matches = new int[0];
  private int next;

  Probe(BlockShuffle rows, CodeRange range, KeyedRows table, Seq<Attribute> tableColumns) {
    this.batches = rows.read(range);
    this.table = table;
    this.keys = new KeyBatch(rows.input);
    this.batch = rows.input.newBuffer();
    StructType ofTable = DataTypeUtils.fromAttributes(tableColumns).asNullable();
    this.joiner =
        GenerateUnsafeRowJoiner.create(DataTypeUtils.fromAttributes(rows.input.columns()), ofTable);
    this.nulls = UnsafeProjection.create(ofTable).apply(new GenericInternalRow(ofTable.length()));
  }

  @Override
  public boolean hasNext() {
    while (next >= batch.size() && batches.hasNext()) {
      batch = batches.next();
      matches = table.find(keys.of(batch.size(), batch::get));
      next = 0;
    }
    return next < batch.size();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    int match = matches[next];
    return joiner.join(batch.get(next++), match < 0 ? nulls : table.rows().get(match));
  }
}
