package jcuhash.tests.containers;

import static jcuhash.tests.fixtures.Numbers.array;
import static jcuhash.tests.fixtures.Numbers.assertElements;
import static jcuhash.tests.fixtures.Numbers.list;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Entries;
import jcuhash.KeyIndex;
import jcuhash.Merge;
import jcuhash.tests.fixtures.Numbers;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded sequences of batches from arrays, for every type, against the JDK's collections. */
class ModelTest {
  private static final int STEPS = 28;
  private static final int DISTINCT = 3000;

  @AutoClose private final Scope scope = new Scope();
  private final Random random = new Random(4);

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#pairTypes")
  <K, V> void map(DataType<K> keyType, DataType<V> valueType) {
    Model.settings()
        .forEach(
            (options, capacity) ->
                exercise(scope.map(keyType, valueType, options), keyType, valueType, capacity));
  }

  private <K, V> void exercise(
      BulkMap<K, V> map, DataType<K> keyType, DataType<V> valueType, long capacity) {
    Model model = new Model(capacity);
    for (int step = 0; step < STEPS; step++) {
      K keys = batch(keyType);
      long[] numbers = Numbers.values(random, Array.getLength(keys));
      V values = array(valueType, numbers);
      switch (step % 7) {
        case 0 -> assertEquals(model.write(keys, numbers, (a, b) -> b), map.put(keys, values));
        case 1 -> assertEquals(model.remove(keys), map.remove(keys));
        case 2 ->
            assertEquals(model.write(keys, numbers, (a, b) -> a), map.putIfAbsent(keys, values));
        case 3 ->
            assertEquals(model.write(keys, numbers, Long::sum), map.merge(keys, values, Merge.SUM));
        case 4 ->
            assertEquals(model.write(keys, numbers, Math::min), map.merge(keys, values, Merge.MIN));
        case 5 ->
            assertEquals(model.write(keys, numbers, Math::max), map.merge(keys, values, Merge.MAX));
        default -> {
          Arrays.fill(numbers, 1);
          assertEquals(model.write(keys, numbers, Long::sum), map.increment(keys));
        }
      }
      assertEquals(model.pairs.size(), map.size());
      K queries = batch(keyType);
      assertElements(array(valueType, model.get(queries, -777)), map.get(queries, -777));
      assertElements(model.contains(queries), map.contains(queries));
    }
    Entries<K, V> entries = scope.own(map.entries());
    assertKeys(model, entries.keys());
    assertElements(array(valueType, model.get(entries.keys(), 0)), entries.values());
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#keyTypes")
  <K> void set(DataType<K> keyType) {
    for (var setting : Model.settings().entrySet()) {
      BulkSet<K> set = scope.set(keyType, setting.getKey());
      Model model = new Model(setting.getValue());
      for (int step = 0; step < STEPS; step++) {
        K keys = batch(keyType);
        switch (step % 3) {
          case 0 -> assertEquals(model.add(keys), set.add(keys));
          case 1 -> assertEquals(model.remove(keys), set.remove(keys));
          default -> {
            boolean[] isNew = new boolean[Array.getLength(keys)];
            Arrays.fill(isNew, step % 2 == 0);
            assertEquals(model.add(keys), set.add(keys, isNew));
            assertElements(model.isNew, isNew);
          }
        }
        assertEquals(model.pairs.size(), set.size());
        K queries = batch(keyType);
        assertElements(model.contains(queries), set.contains(queries));
      }
      assertKeys(model, scope.own(set.keys()));
    }
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#keyTypes")
  <K> void index(DataType<K> keyType) {
    for (var setting : Model.settings().entrySet()) {
      KeyIndex<K> index = scope.index(keyType, setting.getKey());
      Model model = new Model(setting.getValue());
      for (int step = 0; step < STEPS; step++) {
        if (step % 10 == 9) {
          index.clear();
          model.pairs.clear();
        } else if (step % 10 == 4) {
          index.rehash(700);
        }
        K keys = batch(keyType);
        model.add(keys);
        assertElements(model.idsOf(keys), index.add(keys));
        K queries = batch(keyType);
        assertElements(model.idsOf(queries), index.idsOf(queries));
        List<Object> byId = List.copyOf(model.pairs.keySet());
        assertElements(byId, scope.own(index.keys()));
        int[] ids = byId.isEmpty() ? new int[0] : random.ints(100, 0, byId.size()).toArray();
        assertElements(Arrays.stream(ids).mapToObj(byId::get).toList(), index.keysOf(ids));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#pairTypes")
  <K, V> void multimap(DataType<K> keyType, DataType<V> valueType) {
    for (int distinct : new int[] {1, 40, DISTINCT}) {
      Column<K> keys = Place.ARRAY.column(scope, keyType, Numbers.keys(random, 2000, distinct));
      Column<V> values = Place.ARRAY.column(scope, valueType, random.longs(2000).toArray());
      BulkMultimap<K, V> multimap = scope.own(BulkMultimap.build(scope.device, keys, values));
      assertEquals(2000, multimap.size());
      Column<K> queries =
          Place.ARRAY.column(scope, keyType, Numbers.keys(random, 50, 2 * distinct));
      Join join = Join.of(keys, values, queries);
      assertElements(join.counts(), multimap.count(queries.toArray()));
      join.assertMatches(scope.own(multimap.getAll(queries)));
    }
  }

  /** From 0 to 4095 rows, with every magnitude as likely. */
  private <K> K batch(DataType<K> keyType) {
    int rows = random.nextInt(1 << random.nextInt(4, 13));
    return array(keyType, Numbers.keys(random, rows, DISTINCT));
  }

  private static void assertKeys(Model model, Column<?> keys) {
    assertEquals(model.pairs.size(), keys.length());
    assertEquals(model.pairs.keySet(), new HashSet<>(list(keys)));
  }
}
