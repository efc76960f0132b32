package jcuhash.benchmarks;

import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/** Our map. */
record BulkIntMap(BulkMap<int[], int[]> map) implements IntMap {
  static Builder on(Device device) {
    return (keys, values) -> {
      Options options = Options.defaults().expectedSize(keys.length);
      var map = BulkMap.create(device, DataType.INT, DataType.INT, options);
      map.put(keys, values);
      return new BulkIntMap(map);
    };
  }

  @Override
  public void get(int[] keys, int[] answers) {
    map.get(Column.of(keys), MISSING, Column.of(answers));
  }

  @Override
  public long size() {
    return map.size();
  }

  @Override
  public void close() {
    map.close();
  }
}
