package jcuhash.spark;

import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import jcuhash.Device;
import org.jspecify.annotations.Nullable;

/** The broadcast tables that an executor's tasks share, each loaded once for each device. */
final class LoadedTables {
  /** A table outlives its last task by this long, which bridges the gap to the stage's next. */
  private static final long LINGER_SECONDS = 2;

  /** Guards the counts of its entries too. */
  private static final Map<Key, Entry> LOADED = new HashMap<>();

  private record Key(UUID table, Device device) {}

  private static final class Entry {
    int users;
    long uses;
    private @Nullable ValueTable table;

    synchronized ValueTable load(Device device, Function<Device, ValueTable> build) {
      if (table == null) {
        table = build.apply(device);
      }
      return table;
    }

    synchronized void close() {
      if (table != null) {
        table.close();
      }
    }
  }

  private LoadedTables() {}

  /** The table with this id, until the running task ends. The first task to ask builds it. */
  static ValueTable borrow(UUID table, Function<Device, ValueTable> build) {
    Key key = new Key(table, Tasks.device());
    Entry entry;
    synchronized (LOADED) {
      entry = LOADED.computeIfAbsent(key, absent -> new Entry());
      entry.users++;
    }
    Tasks.atEnd(() -> giveBack(key, entry));
    return entry.load(key.device(), build);
  }

  private static void giveBack(Key key, Entry entry) {
    long use;
    synchronized (LOADED) {
      entry.users--;
      use = ++entry.uses;
    }
    CompletableFuture.delayedExecutor(LINGER_SECONDS, TimeUnit.SECONDS, Runnable::run)
        .execute(() -> closeIfIdle(key, entry, use));
  }

  private static void closeIfIdle(Key key, Entry entry, long lastUse) {
    synchronized (LOADED) {
      if (entry.users > 0 || entry.uses != lastUse) {
        return;
      }
      LOADED.remove(key);
    }
    entry.close();
  }
}
