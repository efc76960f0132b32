package jcuhash.tests.containers;

import static jcuhash.tests.fixtures.Numbers.assertElements;
import static jcuhash.tests.fixtures.Numbers.list;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jcuhash.Column;
import jcuhash.Matches;

/** What a multimap should answer. */
record Join(List<Integer> counts, List<Long> rows, List<Object> values) {
  static Join of(Column<?> keys, Column<?> values, Column<?> queries) {
    Map<Object, List<Object>> runs = new HashMap<>();
    var nextValue = list(values).iterator();
    for (Object key : list(keys)) {
      runs.computeIfAbsent(key, absent -> new ArrayList<>()).add(nextValue.next());
    }
    Join join = new Join(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (Object query : list(queries)) {
      List<Object> run = runs.getOrDefault(query, List.of());
      join.rows.addAll(Collections.nCopies(run.size(), (long) join.counts.size()));
      join.values.addAll(run);
      join.counts.add(run.size());
    }
    return join;
  }

  void assertMatches(Matches<?> matches) {
    assertElements(rows, matches.rows());
    assertElements(values, matches.values());
  }
}
