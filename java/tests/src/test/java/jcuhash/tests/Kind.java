package jcuhash.tests;

import static jcuhash.DataType.LONG;
import static jcuhash.tests.Numbers.list;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.Inserted;
import jcuhash.KeyIndex;
import jcuhash.Options;

/** The four containers with long keys, for the tests of what they have in common. */
enum Kind {
  MAP,
  SET,
  INDEX,
  MULTIMAP;

  /**
   * One container. Its shared methods are called by reflection, as a dynamic language would call
   * them.
   */
  record Table(AutoCloseable container) implements AutoCloseable {
    Inserted add(long... keys) {
      Column<long[]> column = Column.of(keys);
      if (container instanceof BulkMap) {
        return call("put", column, column);
      }
      return container instanceof BulkSet
          ? call("add", column)
          : call("add", column, Column.of(new int[keys.length]));
    }

    /** A map's values, a set's flags, an index's ids or a multimap's counts. */
    List<Object> answers(long... keys) {
      if (container instanceof BulkMap) {
        return list(call("get", keys, -1));
      }
      boolean isIndex = container instanceof KeyIndex;
      return list(
          call(
              container instanceof BulkSet ? "contains" : isIndex ? "idsOf" : "count",
              (Object) keys));
    }

    long size() {
      return call("size");
    }

    long bytes() {
      return call("bytes");
    }

    long capacity() {
      return call("capacity");
    }

    Table copyTo(Device device) {
      return new Table(call("copyTo", device));
    }

    byte[] stored() {
      var out = new ByteArrayOutputStream();
      call("writeTo", out);
      return out.toByteArray();
    }

    @Override
    public void close() {
      call("close");
    }

    /** Throws what the method throws. */
    @SuppressWarnings("unchecked")
    <T, E extends Throwable> T call(String name, Object... arguments) throws E {
      boolean takesColumns = arguments.length > 0 && arguments[0] instanceof Column;
      for (Method method : container.getClass().getMethods()) {
        if (method.getName().equals(name)
            && method.getParameterCount() == arguments.length
            && takesColumns == List.of(method.getParameterTypes()).contains(Column.class)) {
          try {
            return (T) method.invoke(container, arguments);
          } catch (ReflectiveOperationException e) {
            throw (E) (e.getCause() == null ? e : e.getCause());
          }
        }
      }
      throw new AssertionError("no method " + name);
    }
  }

  /** A table of these keys, which are also its values. A multimap ignores the options. */
  Table create(Device device, Options options, long... keys) {
    Table table =
        new Table(
            switch (this) {
              case MAP -> BulkMap.create(device, LONG, LONG, options);
              case SET -> BulkSet.create(device, LONG, options);
              case INDEX -> KeyIndex.create(device, LONG, options);
              case MULTIMAP -> BulkMultimap.build(device, Column.of(keys), Column.of(keys));
            });
    if (this != MULTIMAP) {
      table.add(keys);
    }
    return table;
  }

  Table create(Scope scope, Options options, long... keys) {
    return scope.own(create(scope.device, options, keys));
  }

  Table read(Device device, InputStream in) throws IOException {
    return new Table(
        switch (this) {
          case MAP -> BulkMap.readFrom(device, LONG, LONG, in);
          case SET -> BulkSet.readFrom(device, LONG, in);
          case INDEX -> KeyIndex.readFrom(device, LONG, in);
          case MULTIMAP -> BulkMultimap.readFrom(device, LONG, LONG, in);
        });
  }

  static Stream<Kind> mutable() {
    return Stream.of(MAP, SET, INDEX);
  }
}
