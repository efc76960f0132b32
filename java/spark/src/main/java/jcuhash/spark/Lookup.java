package jcuhash.spark;

import static jcuhash.spark.Datasets.attributes;
import static jcuhash.spark.Datasets.column;
import static jcuhash.spark.Seqs.seq;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.types.DataType;

/**
 * Builds the logical plan of {@link SparkTables#lookup}, which is Spark's own left join. So Spark
 * analyzes, optimizes and caches a lookup as it does any join.
 *
 * <pre>
 * Project [the rows' columns, values]
 * +- Join LeftOuter, keys = tableKeys
 *    :- rows
 *    +- UniqueKeys [tableKeys]
 *       +- Project [tableKeys, values]
 *          +- Filter no table key is null
 *             +- table
 * </pre>
 *
 * {@link LookupJoin} finds this shape again once the optimizer is done with it.
 */
final class Lookup {
  private Lookup() {}

  static Dataset<Row> of(
      Source rows,
      List<String> keyNames,
      Source table,
      List<String> tableKeyNames,
      List<String> valueNames) {
    List<Attribute> keys = rows.keys(keyNames);
    List<Attribute> tableKeys = table.keys(tableKeyNames);
    List<DataType> keyTypes = commonTypes(keys, tableKeys);
    table.checkDistinct(valueNames);

    // The aliases are new columns, so they differ from the rows' even if both have one source.
    List<Column> ofTable = new ArrayList<>();
    for (Attribute key : tableKeys) {
      ofTable.add(column(key).cast(keyTypes.get(ofTable.size())).as(key.name()));
    }
    for (String name : valueNames) {
      ofTable.add(column(table.only(name)).as(name));
      if (!rows.columnsNamed(name).isEmpty()) {
        throw new IllegalArgumentException(
            ("rows already has a column named \"%s\", as the result's new one would be: rename"
                    + " either")
                .formatted(name));
      }
    }
    Dataset<Row> pairs = table.withKeys(tableKeys).select(ofTable.toArray(Column[]::new));
    List<Attribute> pairKeys = attributes(pairs).subList(0, keys.size());
    Dataset<Row> unique = Datasets.above(pairs, child -> new UniqueKeys(seq(pairKeys), child));
    Column matches =
        IntStream.range(0, keys.size())
            .mapToObj(
                at -> column(keys.get(at)).cast(keyTypes.get(at)).equalTo(column(pairKeys.get(at))))
            .reduce(Column::and)
            .orElseThrow();
    Dataset<Row> joined = rows.dataset().join(unique, matches, "left");

    List<Attribute> result = new ArrayList<>(attributes(joined));
    int rowColumns = attributes(rows.dataset()).size();
    result.subList(rowColumns, rowColumns + keys.size()).clear();
    return Datasets.select(joined, result);
  }

  private static List<DataType> commonTypes(List<Attribute> keys, List<Attribute> tableKeys) {
    if (keys.size() != tableKeys.size()) {
      throw new IllegalArgumentException(
          "rows has %d keys, and table %d".formatted(keys.size(), tableKeys.size()));
    }
    List<DataType> types = new ArrayList<>();
    for (Attribute key : keys) {
      Attribute other = tableKeys.get(types.size());
      String refusal =
          "the column \"%s\" of rows, of type %s, cannot be matched with \"%s\" of table, of type %s"
              .formatted(
                  key.name(),
                  key.dataType().simpleString(),
                  other.name(),
                  other.dataType().simpleString());
      types.add(
          KeyTypes.common(key.dataType(), other.dataType())
              .orElseThrow(() -> new IllegalArgumentException(refusal)));
    }
    return types;
  }
}
