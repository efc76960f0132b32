package jcuhash.tests.containers;

import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.Stream;
import jcuhash.BulkMultimap;
import jcuhash.Column;
import jcuhash.Options;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The four containers as Java objects. */
class ContainerTest {
  @AutoClose private final Scope scope = new Scope();

  /** The lambda would not compile if they had a hidden superclass in common. */
  @Test
  void theyMixInOneStreamAndDescribeThemselves() {
    var map = scope.map(INT, DOUBLE);
    var set = scope.set(LONG, Options.defaults());
    var index = scope.index(INT, Options.defaults());
    var multimap =
        scope.own(BulkMultimap.build(scope.device, Column.of(new long[1]), Column.of(new int[1])));
    String place = ", on " + scope.device + "]";
    assertEquals(
        List.of(
            "BulkMap[INT to DOUBLE" + place,
            "BulkSet[LONG" + place,
            "KeyIndex[INT" + place,
            "BulkMultimap[LONG to INT" + place),
        Stream.of(map, set, index, multimap).map(container -> container.toString()).toList());
  }
}
