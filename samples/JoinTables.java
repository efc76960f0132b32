import java.util.Random;
import java.util.stream.IntStream;
import jcuhash.BulkMultimap;
import jcuhash.Column;
import jcuhash.Device;

/** Joins the customers of a campaign with their orders, on the customer's id. */
public final class JoinTables {
  private static final int ORDERS = 200_000;
  private static final int CUSTOMERS = 50_000;
  private static final int CAMPAIGN = 500;

  private JoinTables() {}

  public static void main(String[] args) {
    Random random = new Random(3);
    int[] orderCustomers = random.ints(ORDERS, 0, CUSTOMERS).toArray();
    int[] orderRows = IntStream.range(0, ORDERS).toArray();
    int[] campaign = random.ints(CAMPAIGN, 0, CUSTOMERS).toArray();

    Device device = Device.best();
    System.out.println("Device: " + device.name());
    // With row numbers as values, a match leads to every column of both tables.
    try (var orders = BulkMultimap.build(device, Column.of(orderCustomers), Column.of(orderRows));
        var matches = orders.getAll(Column.of(campaign))) {
      long[] left = matches.rows().toArray();
      int[] right = matches.values().toArray();
      System.out.println(CAMPAIGN + " customers have " + right.length + " orders");

      check(campaign, orderCustomers, left, right);
    }
    System.out.println("PASSED");
  }

  private static void check(int[] campaign, int[] orderCustomers, long[] left, int[] right) {
    int match = 0;
    for (int row = 0; row < CAMPAIGN; row++) {
      for (int order = 0; order < ORDERS; order++) {
        if (orderCustomers[order] == campaign[row]) {
          if (left[match] != row || right[match] != order) {
            throw new AssertionError("match " + match + " differs from that of nested loops");
          }
          match++;
        }
      }
    }
    if (match != left.length) {
      throw new AssertionError("nested loops find only " + match + " matches");
    }
  }
}
