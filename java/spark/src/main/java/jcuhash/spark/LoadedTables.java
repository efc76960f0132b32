package jcuhash.spark;

import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The broadcast tables that an executor's tasks share, each loaded once. */
final class LoadedTables {
  /** A table outlives its last task by this long, which bridges the gap to the stage's next. */
  private static final long LINGER_SECONDS = 2;

  /** Guards the counts of its entries too. */
  private static final Map<UUID, Entry> LOADED = new HashMap<>();

  private static final class Entry {
    int users;
    long uses;
    private @Nullable BroadcastTable table;

    synchronized BroadcastTable load(Supplier<BroadcastTable> build) {
      if (table == null) {
        table = build.get();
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

  /** The table with this key, until the running task ends. The first task to ask builds it. */
  static BroadcastTable borrow(UUID key, Supplier<BroadcastTable> build) {
    Entry entry;
    synchronized (LOADED) {
      entry = LOADED.computeIfAbsent(key, absent -> new Entry());
      entry.users++;
    }
    Tasks.atEnd(() -> giveBack(key, entry));
    return entry.load(build);
  }

  private static void giveBack(UUID key, Entry entry) {
    long use;
    synchronized (LOADED) {
      entry.users--;
      use = ++entry.uses;
    }
    CompletableFuture.delayedExecutor(LINGER_SECONDS, TimeUnit.SECONDS, Runnable::run)
        .execute(() -> closeIfIdle(key, entry, use));
  }

  private static void closeIfIdle(UUID key, Entry entry, long lastUse) {
    synchronized (LOADED) {
      if (entry.users > 0 || entry.uses != lastUse) {
        return;
      }
      LOADED.remove(key);
    }
    entry.close();
  }
}
