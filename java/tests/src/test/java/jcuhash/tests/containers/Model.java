package jcuhash.tests.containers;

import static jcuhash.tests.fixtures.Numbers.list;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import jcuhash.Inserted;
import jcuhash.Options;

/** What a table should hold, by the rules of the API, in order of first appearance. */
final class Model {
  final Map<Object, Long> pairs = new LinkedHashMap<>();

  /** For each row of the latest write, whether it added its key. */
  final List<Boolean> isNew = new ArrayList<>();

  private final long capacity;

  Model(long capacity) {
    this.capacity = capacity;
  }

  /** Options, and the most keys that they admit: tables that grow, are tight, and are fixed. */
  static Map<Options, Long> settings() {
    Options seeded = Options.defaults().seed(1);
    Map<Options, Long> settings = new LinkedHashMap<>();
    settings.put(seeded, Long.MAX_VALUE);
    settings.put(seeded.spaceUsage(1.02).hashFunctions(5), Long.MAX_VALUE);
    settings.put(seeded.expectedSize(700).fixedCapacity(), 700L);
    return settings;
  }

  Inserted write(Object keys, long[] values, BinaryOperator<Long> rule) {
    int before = pairs.size();
    int failed = 0;
    isNew.clear();
    for (Object key : list(keys)) {
      boolean known = pairs.containsKey(key);
      boolean admitted = known || pairs.size() < capacity;
      if (admitted) {
        pairs.merge(key, values[isNew.size()], rule);
      } else {
        failed++;
      }
      isNew.add(admitted && !known);
    }
    int added = pairs.size() - before;
    return new Inserted(added, values.length - added - failed, failed);
  }

  Inserted add(Object keys) {
    return write(keys, new long[Array.getLength(keys)], (old, next) -> old);
  }

  long remove(Object keys) {
    return list(keys).stream().filter(key -> pairs.remove(key) != null).count();
  }

  long[] get(Object keys, long missing) {
    return list(keys).stream().mapToLong(key -> pairs.getOrDefault(key, missing)).toArray();
  }

  List<Boolean> contains(Object keys) {
    return list(keys).stream().map(pairs::containsKey).toList();
  }

  List<Integer> idsOf(Object keys) {
    Map<Object, Integer> ids = new HashMap<>();
    pairs.keySet().forEach(key -> ids.put(key, ids.size()));
    return list(keys).stream().map(key -> ids.getOrDefault(key, -1)).toList();
  }
}
