import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.DataType;
import jcuhash.Device;

/** Counts the words of the UTF-8 file that is named, or else of a sentence. */
public final class CountWords {
  private static final String SENTENCE = "A key is a key, and a table of keys is a table.";

  private CountWords() {}

  public static void main(String[] args) throws IOException {
    String text = args.length > 0 ? Files.readString(Path.of(args[0])) : SENTENCE;
    String[] words =
        Arrays.stream(text.toLowerCase(Locale.ROOT).split("[^\\p{L}\\p{M}\\p{N}]+"))
            .filter(word -> !word.isEmpty())
            .toArray(String[]::new);

    Device device = Device.best();
    System.out.println("Device: " + device.name());
    try (var counts = BulkMap.create(device, DataType.STRING, DataType.LONG)) {
      counts.increment(words);
      try (var entries = counts.entries()) {
        String[] distinct = entries.keys().toArray();
        long[] times = entries.values().toArray();
        System.out.println(
            distinct.length + " words; the commonest: " + commonest(distinct, times));
        check(words, distinct, times);
      }
    }
    System.out.println("PASSED");
  }

  private static String commonest(String[] distinct, long[] times) {
    return IntStream.range(0, distinct.length)
        .boxed()
        .sorted(Comparator.<Integer>comparingLong(i -> -times[i]).thenComparing(i -> distinct[i]))
        .limit(5)
        .map(i -> distinct[i] + " " + times[i])
        .collect(Collectors.joining(", "));
  }

  private static void check(String[] words, String[] distinct, long[] times) {
    Map<String, Long> expected =
        Arrays.stream(words).collect(Collectors.groupingBy(word -> word, Collectors.counting()));
    Map<String, Long> found =
        IntStream.range(0, times.length)
            .boxed()
            .collect(Collectors.toMap(i -> distinct[i], i -> times[i]));
    if (!found.equals(expected)) {
      throw new AssertionError("the counts differ from a HashMap's");
    }
  }
}
