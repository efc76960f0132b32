package jcuhash.benchmarks;

import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jcuhash.BulkMap;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.benchmarks.Fill.Totals;

/**
 * Counts the words of a {@code String[]} in a growing map: {@code increment} beside {@code addTo}.
 */
final class HeapWords {
  private static final int ROWS_PER_WORD = 20;
  private static final int RUNS = 3;

  private final String strings;
  private final String[] words;
  private final double[] countByWord;
  private final String[] rows;

  /** With {@code shared}, all rows of a word are one object. Else each is its own, as parsed. */
  private HeapWords(int rowCount, boolean shared) {
    var random = new SplittableRandom(1);
    var distinct = new Workload(Math.max(rowCount / ROWS_PER_WORD, 1));
    strings = shared ? "shared" : "separate";
    // 6 to 14 letters and digits, of which the last six or seven tell the words apart.
    words = new String[distinct.keys()];
    Arrays.setAll(
        words,
        word -> "ABCDEFG".substring(word % 8) + Integer.toUnsignedString(distinct.key(word), 36));
    countByWord = new double[words.length];
    rows = new String[rowCount];
    for (int row = 0; row < rowCount; row++) {
      int word = random.nextInt(words.length);
      rows[row] = shared ? words[word] : String.valueOf(words[word].toCharArray());
      countByWord[word]++;
    }
  }

  static void measure(Workload workload, Consumer<Measurement> report) {
    for (boolean shared : new boolean[] {false, true}) {
      var text = new HeapWords(workload.keys(), shared);
      report.accept(text.time("fastutil", text::addTo));
      report.accept(
          text.time(Measurement.OURS + ", one thread", () -> text.increment(Device.cpu(1))));
      report.accept(text.time(Measurement.OURS, () -> text.increment(Device.best())));
    }
  }

  private Measurement time(String contender, Supplier<Totals> count) {
    return new Fill(count, countByWord)
        .measure(contender, "count", rows.length, RUNS)
        .at("strings", strings);
  }

  private Totals increment(Device device) {
    var map = BulkMap.create(device, DataType.STRING, DataType.LONG);
    map.increment(rows);
    return new Totals(
        map.size(), () -> Arrays.stream(map.get(words, 0)).asDoubleStream().toArray(), map::close);
  }

  private Totals addTo() {
    var map = new Object2LongOpenHashMap<String>();
    for (String word : rows) {
      map.addTo(word, 1);
    }
    return new Totals(
        map.size(), () -> Arrays.stream(words).mapToDouble(map::getLong).toArray(), () -> {});
  }
}
