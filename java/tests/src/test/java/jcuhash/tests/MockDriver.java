package jcuhash.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds {@code mock_driver.c}, which tells what it can pretend, for a child JVM to load. */
final class MockDriver {
  private final Path folder;

  MockDriver(Path folder) {
    this.folder = folder;
  }

  /** A JVM that sees these GPUs, and finds the given folders on its library path first. */
  Jvm jvm(String gpus, Path... earlierFolders) {
    Path driver = build("driver", "libcuda.so.1");
    try {
      Files.copy(driver.resolve("libcuda.so.1"), driver.resolve("libnvidia-ml.so.1"));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
    String path =
        Stream.concat(Stream.of(earlierFolders), Stream.of(driver))
            .map(Path::toString)
            .collect(Collectors.joining(":"));
    // A container may set CUDA_VISIBLE_DEVICES for its real GPUs.
    return new Jvm()
        .under(List.of("env", "-u", "CUDA_VISIBLE_DEVICES"))
        .variable("LD_LIBRARY_PATH", path)
        .variable("MOCK_GPUS", gpus)
        .variable("JCUHASH_DEVICE", "auto");
  }

  /** A folder with a toolkit's stub under this name. */
  Path stub(String name) {
    return build("stubs", name, "-DSTUB");
  }

  private Path build(String subfolder, String name, String... options) {
    try (InputStream source = MockDriver.class.getResourceAsStream("mock_driver.c")) {
      Path target = Files.createTempDirectory(folder, subfolder);
      // As in NVIDIA's libraries, the driver and its stub have one soname.
      List<String> command = new ArrayList<>(List.of("cc", "-shared", "-fPIC", "-xc", "-"));
      command.addAll(List.of("-Wl,-soname,libcuda.so.1", "-o", target.resolve(name).toString()));
      command.addAll(List.of(options));
      Process compiler = new ProcessBuilder(command).redirectErrorStream(true).start();
      try (OutputStream input = compiler.getOutputStream()) {
        source.transferTo(input);
      }
      String output = new String(compiler.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertEquals(0, compiler.waitFor(), output);
      return target;
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
