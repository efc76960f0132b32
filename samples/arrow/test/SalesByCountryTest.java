import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class SalesByCountryTest {
  @Test
  void printsEachCountrysTotals() throws IOException {
    var printed = new ByteArrayOutputStream();
    PrintStream original = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      SalesByCountry.main(new String[0]);
    } finally {
      System.setOut(original);
    }
    List<String> lines =
        printed.toString(UTF_8).replaceAll(" +", " ").lines().skip(3).sorted().toList();
    assertEquals(
        List.of(
            "(3 rows)",
            "Italy | 412500 | 16.5 | 25000",
            "Norway | 825000 | 16.5 | 50000",
            "null | 137500 | 5.5 | 25000"),
        lines);
  }
}
