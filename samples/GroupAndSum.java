import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import jcuhash.BulkMap;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Merge;

/** Totals a million orders by customer. */
public final class GroupAndSum {
  private static final int ORDERS = 1_000_000;
  private static final int CUSTOMERS = 50_000;

  private GroupAndSum() {}

  public static void main(String[] args) {
    Random random = new Random(1);
    long[] customers = random.longs(ORDERS, 0, CUSTOMERS).toArray();
    long[] cents = random.longs(ORDERS, 1, 20_000).toArray();
    long[] asked = {7, 42, CUSTOMERS + 1};

    Device device = Device.best();
    System.out.println("Device: " + device.name());
    try (var totals = BulkMap.create(device, DataType.LONG, DataType.LONG)) {
      totals.merge(customers, cents, Merge.SUM);
      long[] spent = totals.get(asked, 0);
      System.out.println(
          "Customers " + Arrays.toString(asked) + " spent " + Arrays.toString(spent));

      try (var entries = totals.entries()) {
        check(customers, cents, entries.keys().toArray(), entries.values().toArray());
      }
    }
    System.out.println("PASSED");
  }

  private static void check(long[] customers, long[] cents, long[] groups, long[] sums) {
    if (groups.length != Arrays.stream(customers).distinct().count()
        || !sumByKey(customers, cents).equals(sumByKey(groups, sums))) {
      throw new AssertionError("the totals differ from a HashMap's");
    }
  }

  private static Map<Long, Long> sumByKey(long[] keys, long[] values) {
    Map<Long, Long> sums = new HashMap<>();
    for (int row = 0; row < keys.length; row++) {
      sums.merge(keys[row], values[row], Long::sum);
    }
    return sums;
  }
}
