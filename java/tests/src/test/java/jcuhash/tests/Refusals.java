package jcuhash.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

/** Assertions on the exception of a call, and on the cause that it names. */
final class Refusals {
  private Refusals() {}

  static <T extends Throwable> T assertFails(Class<T> type, String cause, Executable call) {
    T thrown = assertThrows(type, call);
    assertTrue(thrown.getMessage().contains(cause), () -> "no \"" + cause + "\" in: " + thrown);
    return thrown;
  }

  static void assertRefused(String cause, Executable call) {
    assertFails(IllegalArgumentException.class, cause, call);
  }

  static void assertNamed(String name, Executable... calls) {
    for (Executable call : calls) {
      assertEquals(name, assertThrows(NullPointerException.class, call).getMessage());
    }
  }

  static void assertClosed(Executable... calls) {
    for (Executable call : calls) {
      assertFails(IllegalStateException.class, "is closed", call);
    }
  }
}
