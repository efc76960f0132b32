package jcuhash.spark;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.types.DataTypes;

/**
 * A caller's dataset. It finds the columns that the caller names, and refuses those that won't do.
 *
 * @param argument the parameter's name, for errors
 */
record Source(Dataset<Row> dataset, String argument) {
  static Source of(Dataset<Row> dataset, String argument) {
    if (requireNonNull(dataset, argument).isStreaming()) {
      throw new IllegalArgumentException(
          argument + " is a streaming dataset: make this call within foreachBatch");
    }
    return new Source(dataset, argument);
  }

  /** Whether Spark takes two names for the same. */
  boolean sameName(String one, String other) {
    return (Boolean) dataset.sparkSession().sessionState().conf().resolver().apply(one, other);
  }

  List<Attribute> columnsNamed(String name) {
    return Datasets.attributes(dataset).stream()
        .filter(column -> sameName(column.name(), name))
        .toList();
  }

  Attribute key(String name) {
    Attribute column = only(name);
    if (!List.of(DataTypes.IntegerType, DataTypes.LongType).contains(column.dataType())) {
      throw unsupported(column, "a key must be int or long");
    }
    return column;
  }

  Attribute value(String name) {
    Attribute column = only(name);
    if (ValueType.of(column.dataType()).isEmpty()) {
      throw unsupported(column, "a value must be int, long, float or double");
    }
    return column;
  }

  /** The rows whose key is not null. */
  Dataset<Row> withKey(Attribute key) {
    return dataset.where(Datasets.column(key).isNotNull());
  }

  private Attribute only(String name) {
    List<Attribute> columns = columnsNamed(name);
    if (columns.size() != 1) {
      throw new IllegalArgumentException(
          "%s has %s named \"%s\"; its columns are %s"
              .formatted(
                  argument,
                  columns.isEmpty() ? "no column" : "several columns",
                  name,
                  Arrays.toString(dataset.columns())));
    }
    return columns.get(0);
  }

  private IllegalArgumentException unsupported(Attribute column, String rule) {
    return new IllegalArgumentException(
        "the column \"%s\" of %s has the type %s, but %s"
            .formatted(column.name(), argument, column.dataType().simpleString(), rule));
  }
}
