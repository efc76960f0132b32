package jcuhash.tests.operators;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static jcuhash.DataType.DATE;
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.STRING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.List;
import jcuhash.Aggregate;
import jcuhash.DataType;
import jcuhash.Options;
import jcuhash.Recency;
import org.junit.jupiter.api.Test;

/** What describes a table or a query can travel, and opens in later releases. */
class SerializedPlanTest {
  private static final List<Object> PLAN =
      List.of(
          Aggregate.count(),
          Aggregate.quantile("v", 0.9).as("p90"),
          Aggregate.correlation("x", "y"),
          DataType.frame(
              List.of("city", "day", "at", "price", "embedding"),
              List.of(
                  STRING,
                  DATE,
                  DataType.timestamp(NANOSECONDS, "Asia/Tokyo"),
                  DataType.decimal(12, -2),
                  DataType.vector(FLOAT, 768))),
          Options.defaults().expectedSize(5).fixedCapacity().seed(0).hashFunctions(3),
          Options.defaults().maximumSize(9).recency(Recency.ACCESS).spaceUsage(1.5));

  @Test
  void itComesBackEqual() throws Exception {
    assertEquals(PLAN, copy(PLAN));
    assertSame(STRING, copy(STRING));
    assertNotEquals(Aggregate.quantile("v", 0.9).as("p"), Aggregate.quantile("v", 0.8).as("p"));
  }

  @Test
  void theFirstFormOpens() throws Exception {
    assertEquals(PLAN, read(getClass().getResourceAsStream("plan-v1.ser")));
  }

  private static Object copy(Object original) throws Exception {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(original);
    }
    return read(new ByteArrayInputStream(bytes.toByteArray()));
  }

  private static Object read(InputStream bytes) throws Exception {
    try (var in = new ObjectInputStream(bytes)) {
      return in.readObject();
    }
  }
}
