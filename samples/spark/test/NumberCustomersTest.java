import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class NumberCustomersTest {
  @Test
  void passesInLocalMode() {
    var printed = new ByteArrayOutputStream();
    PrintStream console = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      NumberCustomers.main(new String[0]);
    } finally {
      System.setOut(console);
    }
    assertTrue(printed.toString(UTF_8).lines().anyMatch("PASSED"::equals), printed::toString);
  }
}
