package jcuhash.spark;

import static jcuhash.spark.Datasets.attributes;
import static jcuhash.spark.Datasets.column;
import static jcuhash.spark.Seqs.seq;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * Builds the logical plan of {@link SparkTables#lookup}, which is Spark's own left join. So Spark
 * analyzes, optimizes and caches a lookup as it does any join.
 *
 * <pre>
 * Project [the rows' columns, value]
 * +- Join LeftOuter, key = tableKey
 *    :- rows
 *    +- UniqueKeys [tableKey]
 *       +- Project [tableKey, value]
 *          +- Filter tableKey is not null
 *             +- table
 * </pre>
 *
 * {@link LookupJoin} finds this shape again once the optimizer is done with it.
 */
final class Lookup {
  private Lookup() {}

  static Dataset<Row> of(
      Source rows, String keyName, Source table, String tableKeyName, String valueName) {
    Attribute key = rows.key(keyName);
    Attribute tableKey = table.key(tableKeyName);
    Attribute value = table.value(valueName);
    if (!rows.columnsNamed(valueName).isEmpty()) {
      throw new IllegalArgumentException(
          "rows already has a column named \"%s\", as the result's new one would be: rename either"
              .formatted(valueName));
    }
    DataType keyType =
        key.dataType().equals(tableKey.dataType()) ? key.dataType() : DataTypes.LongType;

    // The aliases are new columns, so they differ from the rows' even if both have one source.
    Dataset<Row> pairs =
        table
            .withKey(tableKey)
            .select(
                column(tableKey).cast(keyType).as(tableKey.name()), column(value).as(valueName));
    Attribute pairKey = attributes(pairs).get(0);
    Dataset<Row> unique =
        Datasets.above(pairs, child -> new UniqueKeys(seq(List.of(pairKey)), child));
    Dataset<Row> joined =
        rows.dataset().join(unique, column(key).cast(keyType).equalTo(column(pairKey)), "left");

    List<Attribute> result = new ArrayList<>(attributes(joined));
    result.remove(attributes(rows.dataset()).size()); // The table's key.
    return joined.select(result.stream().map(Datasets::column).toArray(Column[]::new));
  }
}
