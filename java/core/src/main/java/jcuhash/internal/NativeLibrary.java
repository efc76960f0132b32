package jcuhash.internal;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import jcuhash.DeviceMemoryException;

/**
 * Loads libjcuhash: the file that {@code jcuhash.library.path} names, else the bundled one. The
 * library finds the package of its classes by this one's name, so a shaded jar may move them all.
 */
public final class NativeLibrary {
  /** Native code looks these up. Naming them here keeps them in a minimized jar. */
  @SuppressWarnings("unused")
  private static final List<Class<?>> LOOKED_UP =
      List.of(DeviceMemoryException.class, StatusException.class, Resource.class, Operand.class);

  private static final String FILE_NAME = System.mapLibraryName(Unshaded.text("<jcuhash>"));

  /** The jar holds these once, and a library that has them as the parts before and after them. */
  private static final String KERNELS = "kernels.fatbin";

  /** How the name of an unpacked file starts. It ends as {@link #FILE_NAME} does. */
  private static final String UNPACKED = Unshaded.text("<jcuhash-unpacked->");

  /** A file that has been unpacked for this long is not about to be loaded. */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  /**
   * The encoding in which the JVM hands a library's path to the system. On Windows it is the ANSI
   * code page, though all other file operations take any character there.
   */
  private static final String PATH_ENCODING = System.getProperty("sun.jnu.encoding", "UTF-8");

  private static volatile boolean loaded;

  private NativeLibrary() {}

  /**
   * Loads the library unless it is loaded. After a failure, the next call tries again.
   *
   * @throws UnsatisfiedLinkError with the cause and how to fix it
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
    int threads = Settings.threads();
    String path = System.getProperty(Settings.LIBRARY_PATH, "");
    if (path.isEmpty()) {
      loadBundled();
    } else {
      loadNamed(path);
    }
    Call.setMostThreads(threads);
    loaded = true;
  }

  private static void loadNamed(String path) {
    String library = path + ", which the property " + Settings.LIBRARY_PATH + " names";
    try {
      link(Path.of(path), library, Settings.LIBRARY_PATH);
    } catch (InvalidPathException e) {
      throw failure(library, "That is no file name", e);
    }
  }

  private static void loadBundled() {
    Platform platform = new Platform();
    String resource = platform.name() + "/" + FILE_NAME;
    List<String> parts =
        isBundled(resource)
            ? List.of(resource)
            : List.of(resource + ".before", KERNELS, resource + ".after");
    if (!parts.stream().allMatch(NativeLibrary::isBundled)) {
      throw new UnsatisfiedLinkError(
          ("The jcuhash jar holds no native library for %s: %s/%s is not whole. If the jar was"
               + " repacked, keep all files of that package. If it is for other platforms, take one"
               + " for this, or build the library and name it with -D%s=FILE")
              .formatted(
                  platform,
                  NativeLibrary.class.getPackageName().replace('.', '/'),
                  platform.name(),
                  Settings.LIBRARY_PATH));
    }
    String chosen = System.getProperty(Settings.TMPDIR, "");
    String folder = chosen.isEmpty() ? defaultFolder() : chosen;
    try {
      unpackAndLink(parts, Path.of(folder));
    } catch (IOException | InvalidPathException e) {
      throw failure(
          "libjcuhash",
          "It cannot be unpacked into %s, so name another folder with -D%s=FOLDER"
              .formatted(folder, Settings.TMPDIR),
          e);
    }
  }

  /**
   * On Windows the temporary folder has the user's name in its path, which need not be in the code
   * page. Then ProgramData serves: every user may add files to it, which no other user can change.
   */
  private static String defaultFolder() {
    String temporary = System.getProperty("java.io.tmpdir");
    String programData = System.getenv("ProgramData");
    return programData == null || isEncodable(new File(temporary)) ? temporary : programData;
  }

  /** The JVM loads by the canonical path, so neither a link nor a short name of Windows helps. */
  private static boolean isEncodable(File file) {
    try {
      return Charset.forName(PATH_ENCODING).newEncoder().canEncode(file.getCanonicalPath());
    } catch (IOException | IllegalArgumentException e) {
      // The path or the encoding is unknown, so the attempt to load has to tell.
      return true;
    }
  }

  private static boolean isBundled(String resource) {
    return NativeLibrary.class.getResource(resource) != null;
  }

  /**
   * Each load unpacks a file of its own, so JVMs that share the folder do not collide. Neither do
   * class loaders, of which the JVM lets only one load a given file. The file is deleted at once,
   * since a library that is mapped no longer needs it. Windows refuses that for as long as the
   * process lives, so there a later load deletes it.
   */
  private static void unpackAndLink(List<String> parts, Path folder) throws IOException {
    Path file = Files.createTempFile(folder, UNPACKED, "-" + FILE_NAME);
    try {
      try (OutputStream out = Files.newOutputStream(file)) {
        for (String part : parts) {
          try (InputStream in = NativeLibrary.class.getResourceAsStream(part)) {
            in.transferTo(out);
          }
        }
      }
      if (file.toFile().setExecutable(true) && !Files.isExecutable(file)) {
        throw new IOException("the folder is mounted noexec");
      }
      link(file, "the jar's libjcuhash", Settings.TMPDIR);
    } finally {
      if (!file.toFile().delete()) {
        deleteAbandoned(folder);
      }
    }
  }

  /** The files of JVMs that still run cannot be deleted, and stay. */
  private static void deleteAbandoned(Path folder) {
    long before = System.currentTimeMillis() - ABANDONED_AFTER.toMillis();
    File[] unpacked =
        folder
            .toFile()
            .listFiles((in, name) -> name.startsWith(UNPACKED) && name.endsWith(FILE_NAME));
    Stream.ofNullable(unpacked)
        .flatMap(Stream::of)
        .filter(file -> file.lastModified() < before)
        .forEach(File::delete);
  }

  /** {@code property} is the one with which the user can change the file's path. */
  private static void link(Path file, String library, String property) {
    try {
      System.load(file.toAbsolutePath().toString());
    } catch (IllegalCallerException e) {
      Module module = NativeLibrary.class.getModule();
      String name = module.isNamed() ? module.getName() : "ALL-UNNAMED";
      throw failure(library, "The JVM needs the option --enable-native-access=" + name, e);
    } catch (UnsatisfiedLinkError e) {
      if (!isEncodable(file.toFile())) {
        String reason = "The JVM cannot load from %s, a path outside %s, so name another with -D%s";
        throw failure(library, reason.formatted(file, PATH_ENCODING, property), e);
      }
      throw failure(library, "The system refuses the file", e);
    } catch (IncompatibleClassChangeError e) {
      throw mismatch(library, e);
    }
    try {
      LogNatives.start();
    } catch (UnsatisfiedLinkError e) {
      throw mismatch(library, e);
    }
  }

  private static UnsatisfiedLinkError mismatch(String library, Throwable cause) {
    return failure(
        library,
        "It does not fit the classes: it is another library or version, or they were renamed"
            + " other than by moving their whole package",
        cause);
  }

  private static UnsatisfiedLinkError failure(String library, String reason, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError("Cannot load %s. %s (%s)".formatted(library, reason, cause));
    error.initCause(cause);
    return error;
  }
}
