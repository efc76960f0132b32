package jcuhash.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.KeyIndex;
import jcuhash.Options;

/**
 * The device of a test of the Java API. At the end it closes what it owns, and checks for leaks.
 */
final class Scope implements AutoCloseable {
  final Device device = Device.best();

  private final long bytesBefore = device.bytesInUse();
  private final List<AutoCloseable> owned = new ArrayList<>();

  synchronized <T extends AutoCloseable> T own(T resource) {
    owned.add(resource);
    return resource;
  }

  <K, V> BulkMap<K, V> map(DataType<K> keyType, DataType<V> valueType) {
    return own(BulkMap.create(device, keyType, valueType));
  }

  <K, V> BulkMap<K, V> map(DataType<K> keyType, DataType<V> valueType, Options options) {
    return own(BulkMap.create(device, keyType, valueType, options));
  }

  <K> BulkSet<K> set(DataType<K> keyType, Options options) {
    return own(BulkSet.create(device, keyType, options));
  }

  <K> KeyIndex<K> index(DataType<K> keyType, Options options) {
    return own(KeyIndex.create(device, keyType, options));
  }

  @Override
  public void close() {
    try {
      for (AutoCloseable resource : owned) {
        resource.close();
      }
    } catch (Exception e) {
      throw new AssertionError(e);
    }
    assertEquals(bytesBefore, device.bytesInUse(), "bytes in use");
  }
}
