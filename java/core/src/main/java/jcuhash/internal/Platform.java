package jcuhash.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * What decides which native library a JVM can load. The build reads this file as Groovy, to name
 * the folder of the library that it packs, so it keeps to what both languages have.
 */
final class Platform {
  private final String system = System.getProperty("os.name");
  private final String processor = System.getProperty("os.arch");
  private final boolean isLinux = system.equals("Linux");
  private final boolean hasMusl = isLinux && mapsMusl();

  /** The library's folder in the jar, and its classifier, such as {@code linux-x86_64-musl}. */
  String name() {
    String family = system.replaceFirst("^Windows.*", "windows").replace("Mac OS X", "macos");
    String name = family + "-" + processor.replace("amd64", "x86_64") + (hasMusl ? "-musl" : "");
    return name.toLowerCase(Locale.ROOT);
  }

  @Override
  public String toString() {
    String library = hasMusl ? "musl" : isLinux ? "glibc" : "the system's own C library";
    return system + " on " + processor + " with " + library;
  }

  /** It is the JVM's own C library that counts, since a system may have both. */
  private static boolean mapsMusl() {
    try {
      String maps = Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1);
      return maps.contains("/ld-musl-") || maps.contains("-musl/libc.so");
    } catch (IOException e) {
      return false;
    }
  }
}
