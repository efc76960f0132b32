import static jcuhash.Aggregate.sum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;

/**
 * Joins orders with their customers and totals them by customer, where the device would not hold
 * all customers. Both tables are split by customer on the host, and the device takes one part at a
 * time. A larger job would keep its parts in files.
 */
public final class MoreThanFits {
  private static final int PARTS = 8;
  private static final int BATCH_ROWS = 50_000;
  private static final int CUSTOMER_BATCHES = 4;
  private static final int ORDER_BATCHES = 20;
  private static final long CUSTOMERS = (long) CUSTOMER_BATCHES * BATCH_ROWS;

  private MoreThanFits() {}

  public static void main(String[] args) {
    Device device = Device.best();
    System.out.println("Device: " + device.name());
    List<List<Frame>> customers = split(CUSTOMER_BATCHES, MoreThanFits::customers, "id");
    List<List<Frame>> orders = split(ORDER_BATCHES, MoreThanFits::orders, "customer");
    long groups = 0;
    for (int part = 0; part < PARTS; part++) {
      // A customer's rows all lie in one part, so the parts' groups need no merging.
      try (Frame totals = totalsOf(device, customers.get(part), orders.get(part))) {
        check(totals);
        groups += totals.length();
      }
      customers.get(part).forEach(Frame::close);
      orders.get(part).forEach(Frame::close);
    }
    System.out.println(groups + " customers have been totalled in " + PARTS + " parts");
    if (groups != CUSTOMERS) {
      throw new AssertionError("there are " + CUSTOMERS + " customers");
    }
    System.out.println("PASSED");
  }

  /** For each part, its rows of each batch. */
  private static List<List<Frame>> split(int batches, IntFunction<Frame> read, String key) {
    List<List<Frame>> parts = Stream.<List<Frame>>generate(ArrayList::new).limit(PARTS).toList();
    for (int batch = 0; batch < batches; batch++) {
      List<Frame> ofBatch = read.apply(batch).partition(PARTS, key);
      for (int part = 0; part < PARTS; part++) {
        parts.get(part).add(ofBatch.get(part));
      }
    }
    return parts;
  }

  private static Frame totalsOf(Device device, List<Frame> customers, List<Frame> orders) {
    var joined =
        DataType.frame(
            List.of("customer", "country", "cents"),
            List.of(DataType.LONG, DataType.STRING, DataType.LONG));
    try (Join.Builder builder = Join.builder(device, customers.get(0).type(), "id")) {
      customers.forEach(builder::add);
      try (Join join = builder.build();
          Join.Probe probe = join.probing(orders.get(0).type(), JoinType.INNER, "customer");
          GroupBy totals =
              GroupBy.create(device, joined, List.of("customer", "country"), sum("cents"))) {
        for (Frame batch : orders) {
          try (Frame withCountry = probe.next(batch)) {
            totals.add(withCountry);
          }
        }
        return totals.result();
      }
    }
  }

  private static Frame customers(int batch) {
    long[] ids = rowNumbers(batch).toArray();
    return Frame.of("id", Column.of(ids))
        .with(
            "country",
            Column.of(Arrays.stream(ids).mapToObj(MoreThanFits::country).toArray(String[]::new)));
  }

  /** The customers take turns. */
  private static Frame orders(int batch) {
    long[] customers = rowNumbers(batch).map(row -> row % CUSTOMERS).toArray();
    return Frame.of("customer", Column.of(customers))
        .with("cents", Column.of(Arrays.stream(customers).map(id -> id % 1000).toArray()));
  }

  private static LongStream rowNumbers(int batch) {
    return LongStream.range((long) batch * BATCH_ROWS, (batch + 1L) * BATCH_ROWS);
  }

  private static String country(long customer) {
    return customer % 3 == 0 ? "Norway" : "Italy";
  }

  private static void check(Frame totals) {
    long[] ids = totals.column("customer", DataType.LONG).toArray();
    String[] countries = totals.column("country", DataType.STRING).toArray();
    long[] cents = totals.column("sum(cents)", DataType.LONG).toArray();
    for (int row = 0; row < ids.length; row++) {
      long rightCents = ids[row] % 1000 * (ORDER_BATCHES / CUSTOMER_BATCHES);
      if (cents[row] != rightCents || !countries[row].equals(country(ids[row]))) {
        throw new AssertionError("customer " + ids[row] + " has a wrong total or country");
      }
    }
  }
}
