import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.xxhash64;

import jcuhash.spark.SparkTables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Gives the customers of some orders dense ids, and then looks up the id of each order's customer.
 *
 * <pre>{@code
 * make spark-sample-jars
 * spark-submit --master 'local[2]' --jars 'build/spark-sample/lib/jcuhash*' \
 *   --class NumberCustomers build/spark-sample/spark-sample.jar
 * }</pre>
 */
public final class NumberCustomers {
  private static final int ORDERS = 200_000;
  private static final int CUSTOMERS = 50_000;

  private NumberCustomers() {}

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().appName("NumberCustomers").getOrCreate();
    try {
      // The default of 200 is for far more rows.
      spark.conf().set("spark.sql.shuffle.partitions", 4);
      Dataset<Row> orders =
          spark
              .range(ORDERS)
              .select(col("id").as("order"), xxhash64(col("id").mod(CUSTOMERS)).as("customer"));

      Dataset<Row> ids = SparkTables.index(orders, "customer");
      Dataset<Row> numbered = SparkTables.lookup(orders, "customer", ids, "customer", "id");
      numbered.show(5);

      requireSameRows(ids.select("id"), spark.range(CUSTOMERS).toDF(), "the ids are not dense");
      requireSameRows(
          numbered,
          orders.join(ids, "customer", "left").select("order", "customer", "id"),
          "the lookup differs from Spark's join");
    } finally {
      spark.stop();
    }
    System.out.println("PASSED");
  }

  private static void requireSameRows(Dataset<Row> actual, Dataset<Row> expected, String failure) {
    if (actual.count() != expected.count() || !expected.except(actual).isEmpty()) {
      throw new AssertionError(failure);
    }
  }
}
