package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/** The property that chooses the device. */
public final class DeviceProperty {
  private DeviceProperty() {}

  /** {@return the value of {@code jcuhash.device}; null leaves the choice to JCUHASH_DEVICE} */
  public static @Nullable String value() {
    return System.getProperty(Settings.DEVICE);
  }
}
