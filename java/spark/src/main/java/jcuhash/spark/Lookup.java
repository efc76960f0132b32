package jcuhash.spark;

import static org.apache.spark.sql.functions.lit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import jcuhash.Device;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;

/** The plan of {@link SparkTables#lookup}. */
final class Lookup extends Relation {
  private final int key;
  private final StructField value;
  private final String tableKeyName;

  /** The rows, in a dataset of our own: asking the caller's for its size would fix its plan. */
  private final Dataset<Row> input;

  /** The table's keys that are not null, as longs, and their values. */
  private final Dataset<Row> pairs;

  private Lookup(
      Source rows, int key, Source table, int tableKey, int tableValue, StructField value) {
    super(rows, append(List.of(rows.dataset().schema().fields()), value));
    this.key = key;
    this.value = value;
    this.tableKeyName = table.field(tableKey).name();
    this.input = rows.byPlace();
    this.pairs =
        table
            .withKey(tableKey)
            .select(Source.wideKey(tableKey), Source.column(tableValue))
            .toDF(Source.name(0), Source.name(1));
  }

  static Lookup of(Source rows, String key, Source table, String tableKey, String tableValue) {
    int keyPlace = rows.key(key);
    int tableKeyPlace = table.key(tableKey);
    int valuePlace = table.value(tableValue);
    if (rows.placesOf(tableValue).length > 0) {
      throw new IllegalArgumentException(
          "rows already has a column named \"%s\", as the result's new one would be: rename either"
              .formatted(tableValue));
    }
    StructField given = table.field(valuePlace);
    var value = new StructField(tableValue, given.dataType(), true, given.metadata());
    return new Lookup(rows, keyPlace, table, tableKeyPlace, valuePlace, value);
  }

  @Override
  public long sizeInBytes() {
    return (long) (bytesOf(input) * (1 + 8.0 / input.schema().defaultSize()));
  }

  @Override
  JavaRDD<InternalRow> scan(int[] places) {
    // The table is built even where its values are not asked for, since it may hold a key twice.
    int last = rows.dataset().schema().length();
    List<Integer> wanted = Arrays.stream(places).boxed().toList();
    wanted = wanted.contains(last) ? wanted : append(wanted, last);
    Column noValue = lit(null).cast(value.dataType());
    List<Column> columns =
        wanted.stream().map(at -> at == last ? noValue : Source.column(at)).toList();
    Column[] layout = append(columns, Source.wideKey(key)).toArray(Column[]::new);
    ValueType type = ValueType.of(value.dataType()).orElseThrow();
    var shape = new Probe.Shape(layout.length, wanted.indexOf(last), type);

    Dataset<Row> table = unplanned(pairs);
    if (bytesOf(table) <= rows.settings().autoBroadcastJoinThreshold()) {
      return throughBroadcast(internalRows(input.select(layout)), internalRows(table), shape);
    }
    int partitions = partitions(bytesOf(table) + bytesOf(input.select(layout)));
    return throughPartitions(
        exactly(partitions, input.repartition(partitions, Source.wideKey(key)).select(layout)),
        exactly(partitions, table.repartition(partitions, Source.column(0))),
        shape,
        tableKeyName);
  }

  private JavaRDD<InternalRow> throughBroadcast(
      JavaRDD<InternalRow> input, JavaRDD<InternalRow> pairs, Probe.Shape shape) {
    // Kryo may be set to refuse classes that were not registered, so a batch travels as its arrays.
    Iterator<long[]> arrays =
        pairs
            .mapPartitions(part -> ValueTable.batches(part, shape.type()))
            .flatMap(batch -> List.of(batch.keys(), batch.values(), batch.notNull()).iterator())
            .collect()
            .iterator();
    Broadcast<byte[]> stored;
    try (ValueTable table = ValueTable.empty(Device.cpu())) {
      while (arrays.hasNext()) {
        table.add(new ValueTable.Batch(arrays.next(), arrays.next(), arrays.next()), tableKeyName);
      }
      stored = context().broadcast(table.store());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    UUID id = UUID.randomUUID();
    return input.mapPartitions(
        part -> new Probe(part, shape, LoadedTables.borrow(id, stored), () -> {}));
  }

  private static JavaRDD<InternalRow> throughPartitions(
      JavaRDD<InternalRow> input, JavaRDD<InternalRow> pairs, Probe.Shape shape, String keyName) {
    return input.zipPartitions(
        pairs,
        (part, itsPairs) -> {
          ValueTable table = ValueTable.empty(Tasks.device());
          Tasks.atEnd(table::close);
          ValueTable.batches(itsPairs, shape.type())
              .forEachRemaining(batch -> table.add(batch, keyName));
          // After a coalesce, one task goes through many partitions.
          return new Probe(part, shape, table, table::close);
        });
  }

  /** Spark keeps a stated number of partitions, unless it finds that there are no rows. */
  private JavaRDD<InternalRow> exactly(int partitions, Dataset<Row> repartitioned) {
    JavaRDD<InternalRow> all = internalRows(repartitioned);
    if (all.getNumPartitions() == partitions) {
      return all;
    }
    if (all.count() > 0) {
      throw new IllegalStateException(
          "Spark made %d partitions where %d were asked for"
              .formatted(all.getNumPartitions(), partitions));
    }
    return context().parallelize(List.of(), partitions);
  }

  private static <T> List<T> append(List<T> list, T last) {
    List<T> longer = new ArrayList<>(list);
    longer.add(last);
    return longer;
  }

  @Override
  public String toString() {
    return "JCuHashLookup";
  }
}
