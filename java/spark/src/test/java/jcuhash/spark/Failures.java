package jcuhash.spark;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

/** Assertions on the exception of a call, and on the cause that it names. */
final class Failures {
  private Failures() {}

  static void assertRefused(String cause, Executable call) {
    assertNames(cause, assertThrows(IllegalArgumentException.class, call));
  }

  /** Spark wraps what a task throws, and repeats its message. */
  static void assertActionFails(String cause, Executable action) {
    assertNames(cause, assertThrows(Exception.class, action));
  }

  private static void assertNames(String cause, Exception thrown) {
    assertTrue(thrown.getMessage().contains(cause), () -> "no \"" + cause + "\" in: " + thrown);
  }
}
