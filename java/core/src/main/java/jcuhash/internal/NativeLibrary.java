package jcuhash.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Locale;

/** Loads libjcuhash: the file that {@code jcuhash.library.path} names, else the bundled one. */
public final class NativeLibrary {
  private static final String PATH_PROPERTY = "jcuhash.library.path";
  private static final String TMPDIR_PROPERTY = "jcuhash.tmpdir";

  private static volatile boolean loaded;

  private NativeLibrary() {}

  /**
   * Loads the library unless it is loaded. After a failure, the next call tries again.
   *
   * @throws UnsatisfiedLinkError with the cause and the property that mends it
   */
  public static void load() {
    if (!loaded) {
      loadOnce();
    }
  }

  private static synchronized void loadOnce() {
    if (loaded) {
      return;
    }
    String path = System.getProperty(PATH_PROPERTY, "");
    if (path.isEmpty()) {
      loadBundled();
    } else {
      loadNamed(path);
    }
    loaded = true;
  }

  private static void loadNamed(String path) {
    try {
      link(Path.of(path));
    } catch (InvalidPathException | UnsatisfiedLinkError e) {
      throw failure("Cannot load " + path + ", which the property " + PATH_PROPERTY + " names", e);
    }
  }

  private static void loadBundled() {
    String platform =
        (System.getProperty("os.name") + "-" + System.getProperty("os.arch"))
            .toLowerCase(Locale.ROOT);
    InputStream library = NativeLibrary.class.getResourceAsStream(platform + "/libjcuhash.so");
    if (library == null) {
      throw new UnsatisfiedLinkError(
          "The jcuhash jar holds no native library for %s. Build one and name it with -D%s=FILE"
              .formatted(platform, PATH_PROPERTY));
    }
    String chosen = System.getProperty(TMPDIR_PROPERTY, "");
    String folder = chosen.isEmpty() ? System.getProperty("java.io.tmpdir") : chosen;
    try (library) {
      unpackAndLink(library, Path.of(folder));
    } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
      throw failure(
          ("Cannot unpack and load libjcuhash in %s. If that folder is absent, read-only or mounted"
                  + " noexec, name another with -D%s=FOLDER")
              .formatted(folder, TMPDIR_PROPERTY),
          e);
    }
  }

  /**
   * Each load has a file of its own. So JVMs that share the folder cannot meet, and neither can
   * class loaders, of which the JVM lets only one load a given file. A mapped library needs no
   * name, so nothing is left behind.
   */
  private static void unpackAndLink(InputStream library, Path folder) throws IOException {
    Path file = Files.createTempFile(folder, "libjcuhash-", ".so");
    try {
      try (OutputStream out = Files.newOutputStream(file)) {
        library.transferTo(out);
      }
      link(file);
    } finally {
      Files.deleteIfExists(file);
    }
  }

  private static void link(Path file) {
    System.load(file.toAbsolutePath().toString());
    LogNatives.start();
    Fields.learn();
  }

  private static UnsatisfiedLinkError failure(String message, Throwable cause) {
    UnsatisfiedLinkError error = new UnsatisfiedLinkError(message + " (" + cause + ")");
    error.initCause(cause);
    return error;
  }
}
