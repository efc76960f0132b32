package jcuhash.tests.jvm;

import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.condition.OS.LINUX;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import jcuhash.BulkSet;
import jcuhash.Device;
import jcuhash.tests.fixtures.Jvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.parallel.Execution;

/** How many threads the library starts, and that they end. Linux lists them all by name. */
@Execution(CONCURRENT)
@Tag("slow")
@EnabledOnOs(LINUX)
class ThreadsTest {
  /** Only a thread that never ends takes this long. */
  private static final long PATIENCE_MILLIS = 120_000;

  /** It is loaded anew for each deployment, and keeps its device as a service would. */
  public static final class Application implements Runnable {
    private static final Device DEVICE = Device.best();

    @Override
    public void run() {
      try (var set = BulkSet.create(DEVICE, LONG)) {
        set.add(LongStream.range(0, 3_000_000).toArray());
      }
    }
  }

  static final class CountHelpers {
    public static void main(String[] args) throws IOException {
      new Application().run();
      System.out.println(threadsNamed("jcuhash-[0-9]+").size());
    }
  }

  static final class Redeploy {
    public static void main(String[] args) throws Exception {
      List<WeakReference<ClassLoader>> loaders = List.of(deploy(), deploy());
      long deadline = System.currentTimeMillis() + PATIENCE_MILLIS;
      while (!threadsNamed("jcuhash.*").isEmpty()
          || loaders.stream().anyMatch(loader -> !loader.refersTo(null))) {
        assertTrue(System.currentTimeMillis() < deadline, "left: " + threadsNamed("jcuhash.*"));
        Thread.sleep(200);
        System.gc();
      }
      assertEquals(List.of(), threadsNamed("Cleaner-.*"));
      System.out.println("gone");
    }

    private static WeakReference<ClassLoader> deploy() throws Exception {
      URL[] jars = {
        Path.of(Jvm.jar(Device.class)).toUri().toURL(),
        Path.of(Jvm.jar(Application.class)).toUri().toURL()
      };
      try (var loader = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader())) {
        Class<?> application = loader.loadClass(Application.class.getName());
        ((Runnable) application.getConstructor().newInstance()).run();
        return new WeakReference<>(loader);
      }
    }
  }

  @Test
  void theJvmsCountOfProcessorsHolds() {
    new Jvm().options("-XX:ActiveProcessorCount=1").run(CountHelpers.class).assertPrinted("0");
    new Jvm().options("-XX:ActiveProcessorCount=3").run(CountHelpers.class).assertPrinted("2");
  }

  @Test
  void thePropertyComesFirst() {
    new Jvm().property("jcuhash.threads", 1).run(CountHelpers.class).assertPrinted("0");
    new Jvm()
        .options("-XX:ActiveProcessorCount=1")
        .property("jcuhash.threads", 2)
        .run(CountHelpers.class)
        .assertPrinted("1");
    new Jvm()
        .property("jcuhash.threads", "all")
        .run(CountHelpers.class)
        .assertMentions(
            "the property jcuhash.threads must be a number from 1 to 9999, not \"all\"");
  }

  @Test
  void aRedeploymentLeavesNoThreadAndNoClassLoader() {
    new Jvm().run(Redeploy.class).assertPrinted("gone");
  }

  private static List<String> threadsNamed(String pattern) throws IOException {
    List<String> names = new ArrayList<>();
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      for (Path thread : threads.toList()) {
        try {
          names.add(Files.readString(thread.resolve("comm")).strip());
        } catch (IOException ended) {
          continue;
        }
      }
    }
    return names.stream().filter(name -> name.matches(pattern)).toList();
  }
}
