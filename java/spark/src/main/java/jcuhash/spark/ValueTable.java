package jcuhash.spark;

import static jcuhash.spark.Seqs.list;

import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Predicate$;
import scala.collection.immutable.Seq;

/**
 * A lookup's table in an executor. A map on the device gives each key's entry number, and the
 * entries' values lie on the heap. Once it is built, any number of tasks may read it.
 */
final class ValueTable implements AutoCloseable {
  /** The entry number of a key that is absent, or whose row fails a filter. */
  private static final int NO_MATCH = -1;

  /** The columns of the table's rows, which of them to keep, and the filters that a match meets. */
  @SuppressWarnings("serial")
  record Layout(
      Seq<Attribute> columns, Attribute key, Seq<Attribute> values, Seq<Expression> filters)
      implements Serializable {}

  private final BulkMap<long[], int[]> entries;
  private final Field key;
  private final Field[] values;

  /** Value v of entry e is at {@code e * values.length + v}, here and in {@code nulls}. */
  private long[] bits = new long[0];

  private final BitSet nulls = new BitSet();
  private int entryCount;

  private ValueTable(Device device, Layout layout) {
    this.key = Field.of(layout.key(), layout.columns());
    this.values =
        list(layout.values()).stream()
            .map(value -> Field.of(value, layout.columns()))
            .toArray(Field[]::new);
    this.entries = BulkMap.create(device, DataType.LONG, DataType.INT);
  }

  /** Takes rows whose key is not null, and throws if two have the same. */
  static ValueTable of(Device device, Layout layout, Iterator<InternalRow> rows) {
    ValueTable table = new ValueTable(device, layout);
    boolean built = false;
    try {
      table.addAll(rows, matches(layout));
      built = true;
      return table;
    } finally {
      if (!built) {
        table.close();
      }
    }
  }

  /** A batch of keys and what the table has for them. Each task needs its own. */
  final class Batch {
    private final long[] keys = new long[Tasks.BATCH_ROWS];
    private final boolean[] keyIsNull = new boolean[Tasks.BATCH_ROWS];
    private final int[] found = new int[Tasks.BATCH_ROWS];
    private final long[][] foundBits = new long[values.length][Tasks.BATCH_ROWS];

    /** Takes the key from a row that has no other column. */
    void setKey(int at, InternalRow keyRow) {
      keys[at] = key.type().read(keyRow, 0);
      keyIsNull[at] = keyRow.isNullAt(0);
    }

    /** Looks up the first {@code length} keys. */
    void find(int length) {
      entries.get(Column.of(keys).slice(0, length), NO_MATCH, Column.of(found).slice(0, length));
      // In a loop this short the processor overlaps the cache misses, which row by row it cannot.
      for (int value = 0; value < values.length && entryCount > 0; value++) {
        for (int at = 0; at < length; at++) {
          foundBits[value][at] = bits[Math.max(found[at], 0) * values.length + value];
        }
      }
    }

    boolean hasMatch(int at) {
      return found[at] != NO_MATCH && !keyIsNull[at];
    }

    /** Sets {@code row} to the match's key and then its values, or to nulls if there is none. */
    void readMatch(int at, InternalRow row) {
      if (!hasMatch(at)) {
        for (int place = 0; place <= values.length; place++) {
          row.setNullAt(place);
        }
        return;
      }
      key.type().write(row, 0, keys[at]);
      for (int value = 0; value < values.length; value++) {
        if (nulls.get(found[at] * values.length + value)) {
          row.setNullAt(1 + value);
        } else {
          values[value].type().write(row, 1 + value, foundBits[value][at]);
        }
      }
    }
  }

  /** Drops the values too, since Spark keeps what a task's listeners refer to until it ends. */
  @Override
  public void close() {
    entries.close();
    bits = new long[0];
  }

  private static BasePredicate matches(Layout layout) {
    List<Expression> filters = list(layout.filters());
    Expression all = filters.stream().reduce(And::new).orElse(Literal.TrueLiteral());
    BasePredicate predicate = Predicate$.MODULE$.create(all, layout.columns());
    predicate.initialize(0);
    return predicate;
  }

  /** The key of a row that fails a filter goes into the map too, so that a repeat of it shows. */
  private void addAll(Iterator<InternalRow> rows, BasePredicate matches) {
    long[] keys = new long[Tasks.BATCH_ROWS];
    int[] numbers = new int[Tasks.BATCH_ROWS];
    while (rows.hasNext()) {
      int length = 0;
      for (; length < keys.length && rows.hasNext(); length++) {
        InternalRow row = rows.next();
        keys[length] = key.read(row);
        numbers[length] = matches.eval(row) ? addEntry(row) : NO_MATCH;
      }
      addKeys(Arrays.copyOf(keys, length), Arrays.copyOf(numbers, length));
    }
  }

  private int addEntry(InternalRow row) {
    int start = Math.multiplyExact(entryCount, values.length);
    int end = Math.addExact(start, values.length);
    if (end > bits.length) {
      bits = Arrays.copyOf(bits, Math.max(end, start + start / 2));
    }
    for (int value = 0; value < values.length; value++) {
      if (row.isNullAt(values[value].place())) {
        nulls.set(start + value);
      } else {
        bits[start + value] = values[value].read(row);
      }
    }
    entryCount = Math.incrementExact(entryCount);
    return entryCount - 1;
  }

  private void addKeys(long[] keys, int[] numbers) {
    boolean[] known = entries.contains(keys);
    if (entries.put(keys, numbers).existing() > 0) {
      Set<Long> seen = new HashSet<>();
      int row = 0;
      while (!known[row] && seen.add(keys[row])) {
        row++;
      }
      throw UniqueKeys.repeated(keys[row], key.name());
    }
  }
}
