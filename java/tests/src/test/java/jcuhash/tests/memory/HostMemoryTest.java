package jcuhash.tests.memory;

import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.condition.OS.LINUX;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import jcuda.Pointer;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaError;
import jcuhash.Aggregate;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.DeviceMemoryException;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.Options;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Refusals;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;

/** The CPU back end at the limits that the system sets for its process. */
@Tag("slow")
@EnabledOnOs(LINUX)
class HostMemoryTest {
  private static final long LIMIT_BYTES = 400 << 20;

  /** Uses all memory in several ways. Each must end with an error, after which all is well. */
  static final class Exhaust {
    private static final Device CPU = Device.cpu();
    private static final long[] KEYS = LongStream.range(0, 1_000_000).toArray();

    public static void main(String[] args) throws Exception {
      fillTablesThatWereAllMadeFirst();
      makeUntilRefused(() -> Column.allocate(CPU, LONG, 1000));
      readUntilRefused();
      growUntilRefused();
      repeatARefusedIncrement();
      refuseAnExplodingJoin();
      groupMoreRowsThanFit();
      mallocUntilRefused();
      dropUnclosedColumns();
      System.out.println("survived");
    }

    /** The system counts none of their memory until it is written. */
    private static void fillTablesThatWereAllMadeFirst() throws Exception {
      List<BulkSet<long[]>> sets = new ArrayList<>();
      Options large = Options.defaults().expectedSize(4_000_000);
      assertRefused(() -> sets.add(BulkSet.create(CPU, LONG, large)));
      assertTrue(sets.size() >= 2);
      sets.remove(0).close();
      for (BulkSet<long[]> set : sets) {
        set.add(Column.of(KEYS).slice(0, 100_000));
      }
      sets.forEach(BulkSet::close);
    }

    private static void makeUntilRefused(Supplier<AutoCloseable> maker) throws Exception {
      List<AutoCloseable> made = new ArrayList<>();
      assertRefused(() -> made.add(maker.get()));
      for (AutoCloseable each : made) {
        each.close();
      }
    }

    private static void readUntilRefused() throws Exception {
      ByteArrayOutputStream stored = new ByteArrayOutputStream(9_000_000);
      try (var set = BulkSet.create(CPU, LONG)) {
        set.add(KEYS);
        set.writeTo(stored);
      }
      byte[] bytes = stored.toByteArray();
      makeUntilRefused(
          () -> {
            try {
              return BulkSet.readFrom(CPU, LONG, new ByteArrayInputStream(bytes));
            } catch (IOException e) {
              throw new AssertionError(e);
            }
          });
    }

    private static void growUntilRefused() {
      try (var set = BulkSet.create(CPU, LONG)) {
        long[] keys = new long[KEYS.length];
        assertRefused(
            () -> {
              long first = set.size();
              Arrays.setAll(keys, row -> first + row);
              set.add(keys);
            });
        assertTrue(set.contains(new long[] {0})[0]);
      }
    }

    private static void repeatARefusedIncrement() {
      try (var counts = BulkMap.create(CPU, LONG, LONG)) {
        long[] first = Arrays.copyOf(KEYS, 1000);
        counts.increment(first);
        List<Column<long[]>> ballast = new ArrayList<>();
        assertRefused(() -> ballast.add(Column.allocate(CPU, LONG, 500_000)));
        // Each attempt has more room than the last, and so fails at a later step.
        int refusals = 0;
        while (true) {
          try {
            counts.increment(KEYS);
            break;
          } catch (DeviceMemoryException e) {
            refusals++;
            assertEquals(first.length, counts.size());
            ballast.remove(ballast.size() - 1).close();
          }
        }
        ballast.forEach(Column::close);
        assertTrue(refusals > 0);
        assertEquals(KEYS.length + first.length, Arrays.stream(counts.get(KEYS, 0)).sum());
      }
    }

    /** Its row numbers would fit, but not its columns. */
    private static void refuseAnExplodingJoin() {
      Frame left = Frame.of("key", Column.of(new int[4000])).with("a", Column.of(new long[4000]));
      Frame right = left.rename("a", "b").with("c", Column.of(new long[4000]));
      try (Join join = Join.build(CPU, right, "key")) {
        Refusals.assertFails(
            DeviceMemoryException.class, "16000000 rows", () -> join.probe(left, JoinType.INNER));
        try (Frame joined = join.probe(left.slice(0, 100), JoinType.INNER)) {
          assertEquals(400_000, joined.length());
        }
      }
    }

    /** On a device, these rows would take 560 MB. */
    private static void groupMoreRowsThanFit() {
      String[] words = new String[2_000_000];
      Arrays.fill(words, "w".repeat(264));
      Frame rows = Frame.of("word", Column.of(words));
      try (Frame counts = GroupBy.run(Device.cpu(1), rows, List.of("word"), Aggregate.count())) {
        assertEquals(words.length, counts.column("count", LONG).toArray()[0]);
      }
    }

    private static void mallocUntilRefused() {
      List<Pointer> blocks = new ArrayList<>();
      int status;
      for (Pointer block; (status = JCuda.cudaMalloc(block = new Pointer(), 16 << 20)) == 0; ) {
        blocks.add(block);
      }
      assertEquals(cudaError.cudaErrorMemoryAllocation, status);
      blocks.forEach(block -> JCuda.cudaMemset(block, 1, 16 << 20));
      blocks.forEach(JCuda::cudaFree);
    }

    /** They make too little garbage on the heap to start a collection. */
    private static void dropUnclosedColumns() {
      try (var map = BulkMap.create(CPU, LONG, LONG)) {
        map.put(KEYS, KEYS);
        for (long bytes = 0; bytes < 4 * LIMIT_BYTES; bytes += 16L * KEYS.length) {
          assertEquals(KEYS.length, map.entries().keys().length());
        }
      }
    }

    private static void assertRefused(Runnable takeMore) {
      DeviceMemoryException refusal =
          assertThrows(
              DeviceMemoryException.class,
              () -> {
                while (true) {
                  takeMore.run();
                }
              });
      assertTrue(refusal.bytesFree() < refusal.bytesWanted(), refusal.getMessage());
    }
  }

  /**
   * Freeing every other one of many mappings would split them into more than a process may have.
   */
  static final class Fragment {
    private static final int COUNT = 140_000;

    public static void main(String[] args) throws IOException {
      Device cpu = Device.cpu();
      List<Runnable> frees = new ArrayList<>();
      for (int made = 0; made < COUNT; made++) {
        frees.add(
            switch (args[0]) {
              case "sets" -> BulkSet.create(cpu, LONG)::close;
              case "columns" -> Column.allocate(cpu, LONG, made < 40_000 ? 4096 : 1)::close;
              default -> malloc();
            });
      }
      for (int index = 0; index < COUNT; index += 2) {
        frees.get(index).run();
      }
      int mappings = Files.readAllLines(Path.of("/proc/self/maps")).size();
      assertTrue(mappings < 10_000, mappings + " mappings");
      frees.forEach(Runnable::run);
      System.out.println("survived");
    }

    private static Runnable malloc() {
      Pointer block = new Pointer();
      assertEquals(0, JCuda.cudaMalloc(block, 100));
      return () -> JCuda.cudaFree(block);
    }
  }

  @Test
  void aContainersLimitGivesErrorsAndNoKill() throws IOException {
    Path group = limitedControlGroup();
    try {
      List<String> joining =
          List.of("sh", "-c", "echo $$ >\"$0/cgroup.procs\" && exec \"$@\"", group.toString());
      smallJvm().under(joining).run(Exhaust.class).assertPrinted("survived");
    } finally {
      Files.delete(group);
    }
  }

  @Test
  void aLimitOnDataGivesErrorsThatSayWhatIsLeftOfIt() {
    smallJvm().under(ulimit("-d", LIMIT_BYTES)).run(Exhaust.class).assertPrinted("survived");
  }

  @Test
  void aLimitOnAddressesGivesErrorsThatSayWhatIsLeftOfIt() {
    smallJvm()
        .options("-XX:CompressedClassSpaceSize=32m", "-XX:ReservedCodeCacheSize=32m")
        .variable("MALLOC_ARENA_MAX", "1")
        .under(ulimit("-v", 2 * LIMIT_BYTES))
        .run(Exhaust.class)
        .assertPrinted("survived");
  }

  @Test
  void veryManySmallObjectsNeedFewMappings() {
    for (String objects : List.of("sets", "columns", "cudaMalloc")) {
      onCpu().withoutJniChecks().run(Fragment.class, objects).assertPrinted("survived");
    }
  }

  private static Jvm onCpu() {
    return new Jvm().property("jcuhash.device", "cpu").variable("JCUHASH_LOG", "off");
  }

  private static Jvm smallJvm() {
    return onCpu().options("-Xms96m", "-Xmx96m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC");
  }

  private static List<String> ulimit(String option, long bytes) {
    return List.of("sh", "-c", "ulimit %s %d && exec \"$@\"".formatted(option, bytes >> 10), "sh");
  }

  /** A new group below this process's own. */
  private static Path limitedControlGroup() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/cgroup"))) {
      String[] fields = line.split(":", 3);
      boolean version1 = fields[1].equals("memory");
      Path own = Path.of("/sys/fs/cgroup", version1 ? "memory" : "", fields[2]);
      boolean controlsMemory =
          version1 || fields[1].isEmpty() && Files.exists(own.resolve("memory.stat"));
      if (controlsMemory && Files.isWritable(own)) {
        Path group = Files.createTempDirectory(own, "jcuhash-test-");
        Path limit = group.resolve(version1 ? "memory.limit_in_bytes" : "memory.max");
        if (Files.exists(limit)) {
          Files.writeString(limit, Long.toString(LIMIT_BYTES));
          return group;
        }
        Files.delete(group);
      }
    }
    return abort("skipped: it needs the right to make a memory control group");
  }
}
