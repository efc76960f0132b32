package jcuhash.spark;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * A caller's dataset, whose columns go by their place. So no name is ever parsed, and columns that
 * share one stay apart.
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

  SQLConf settings() {
    return dataset.sparkSession().sessionState().conf();
  }

  StructField field(int place) {
    return dataset.schema().fields()[place];
  }

  /** Whether Spark takes two names for the same. */
  boolean sameName(String one, String other) {
    return (Boolean) settings().resolver().apply(one, other);
  }

  int[] placesOf(String name) {
    String[] names = dataset.columns();
    return IntStream.range(0, names.length).filter(at -> sameName(names[at], name)).toArray();
  }

  /** The place of a key column. */
  int key(String name) {
    int place = only(name);
    if (!List.of(DataTypes.IntegerType, DataTypes.LongType).contains(field(place).dataType())) {
      throw unsupported(place, "a key must be int or long");
    }
    return place;
  }

  /** The place of a value column. */
  int value(String name) {
    int place = only(name);
    if (ValueType.of(field(place).dataType()).isEmpty()) {
      throw unsupported(place, "a value must be int, long, float or double");
    }
    return place;
  }

  /** The dataset with names that {@link #column} knows. */
  Dataset<Row> byPlace() {
    int columns = dataset.schema().length();
    return dataset.toDF(IntStream.range(0, columns).mapToObj(Source::name).toArray(String[]::new));
  }

  /** The rows whose key is not null, with names that {@link #column} knows. */
  Dataset<Row> withKey(int place) {
    return byPlace().where(column(place).isNotNull());
  }

  static Column column(int place) {
    return functions.col(name(place));
  }

  /** Keys of both widths are worked on as longs. */
  static Column wideKey(int place) {
    return column(place).cast(DataTypes.LongType);
  }

  static String name(int place) {
    return "c" + place;
  }

  private int only(String name) {
    int[] places = placesOf(name);
    if (places.length != 1) {
      throw new IllegalArgumentException(
          "%s has %s named \"%s\"; its columns are %s"
              .formatted(
                  argument,
                  places.length == 0 ? "no column" : "several columns",
                  name,
                  Arrays.toString(dataset.columns())));
    }
    return places[0];
  }

  private IllegalArgumentException unsupported(int place, String rule) {
    return new IllegalArgumentException(
        "the column \"%s\" of %s has the type %s, but %s"
            .formatted(
                field(place).name(), argument, field(place).dataType().simpleString(), rule));
  }
}
