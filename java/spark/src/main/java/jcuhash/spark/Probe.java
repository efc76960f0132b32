package jcuhash.spark;

import static jcuhash.spark.Seqs.seq;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeRowJoiner;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowJoiner;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.unsafe.Platform;
import scala.collection.immutable.Seq;

/**
 * Streams a partition's rows through a table. It copies a batch of rows aside, looks up all their
 * keys in one call, and then hands on each row, followed by the key and values of its match.
 */
final class Probe implements Iterator<InternalRow> {
  /** A batch of wide rows ends once it has this many bytes. */
  private static final int BATCH_BYTES = 4 << 20;

  /**
   * The columns of a row and of its match, which go out side by side.
   *
   * @param key an expression of the input, with the type of the table's key
   * @param keepsUnmatched whether a row without a match goes out with nulls, or is dropped
   */
  @SuppressWarnings("serial")
  record Shape(Seq<Attribute> input, Expression key, Seq<Attribute> match, boolean keepsUnmatched)
      implements Serializable {}

  private final Iterator<InternalRow> input;
  private final boolean keepsUnmatched;
  private final Runnable afterLastRow;
  private final UnsafeProjection toKey;
  private final UnsafeRowJoiner joiner;

  // The batch. Row i lies in the page from starts[i] to starts[i + 1].
  private byte[] page = new byte[0];
  private final int[] starts = new int[Tasks.BATCH_ROWS + 1];
  private final ValueTable.Batch lookups;
  private final FileBlock[] files = new FileBlock[Tasks.BATCH_ROWS];
  private int length;
  private int next;

  /** The file at which the input stands, which is ahead of the rows being handed on. */
  private FileBlock inputFile = FileBlock.current();

  /** The file that the thread has now. */
  private FileBlock shownFile = inputFile;

  private final UnsafeRow row;
  private final UnsafeRow match;

  Probe(Iterator<InternalRow> input, Shape shape, ValueTable table, Runnable afterLastRow) {
    this.input = input;
    this.lookups = table.new Batch();
    this.keepsUnmatched = shape.keepsUnmatched();
    this.afterLastRow = afterLastRow;
    this.toKey = UnsafeProjection.create(seq(List.of(shape.key())), shape.input());
    this.joiner =
        GenerateUnsafeRowJoiner.create(
            DataTypeUtils.fromAttributes(shape.input()),
            DataTypeUtils.fromAttributes(shape.match()));
    this.row = new UnsafeRow(shape.input().length());
    int fields = shape.match().length();
    int bytes = UnsafeRow.calculateBitSetWidthInBytes(fields) + Long.BYTES * fields;
    this.match = UnsafeRow.createFromByteArray(bytes, fields);
  }

  @Override
  public boolean hasNext() {
    do {
      for (; next < length; next++) {
        if (keepsUnmatched || lookups.hasMatch(next)) {
          return true;
        }
      }
    } while (takeBatch());
    afterLastRow.run();
    return false;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    show(files[next]);
    row.pointTo(page, Platform.BYTE_ARRAY_OFFSET + starts[next], starts[next + 1] - starts[next]);
    lookups.readMatch(next, match);
    next++;
    return joiner.join(row, match);
  }

  /** Returns false if the input has no more rows. */
  private boolean takeBatch() {
    show(inputFile);
    next = 0;
    for (length = 0;
        length < Tasks.BATCH_ROWS && starts[length] < BATCH_BYTES && input.hasNext();
        length++) {
      UnsafeRow taken = (UnsafeRow) input.next();
      copyToPage(taken);
      lookups.setKey(length, toKey.apply(taken));
      inputFile = inputFile.refreshed();
      files[length] = inputFile;
    }
    inputFile = inputFile.refreshed();
    shownFile = inputFile;
    if (length > 0) {
      lookups.find(length);
    }
    return length > 0;
  }

  private void copyToPage(UnsafeRow taken) {
    int end = Math.addExact(starts[length], taken.getSizeInBytes());
    if (end > page.length) {
      page = Arrays.copyOf(page, Math.max(end, Math.min(2 * end, BATCH_BYTES)));
    }
    taken.writeToMemory(page, Platform.BYTE_ARRAY_OFFSET + starts[length]);
    starts[length + 1] = end;
  }

  private void show(FileBlock file) {
    if (file != shownFile) {
      file.makeCurrent();
      shownFile = file;
    }
  }
}
