package jcuhash.spark;

import jcuhash.Device;
import jcuhash.DeviceException;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.util.TaskCompletionListener;

/** What the running task has from Spark. */
final class Tasks {
  /**
   * A batch has this many rows: enough for a call on the GPU to pay, and few enough for a cache.
   */
  static final int BATCH_ROWS = 1 << 15;

  private Tasks() {}

  static Device device() {
    ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
    if (gpus == null || gpus.addresses().length == 0) {
      return Device.best();
    }
    String address = gpus.addresses()[0];
    if (!address.matches("\\d{1,9}")) {
      throw new IllegalArgumentException(
          "Spark gave this task the GPU \"%s\", but its discovery script must give CUDA's device numbers"
              .formatted(address));
    }
    try {
      return Device.cuda(Integer.parseInt(address));
    } catch (DeviceException e) {
      throw new IllegalStateException(
          "Spark gave this task the GPU %s, which it cannot use: %s"
              .formatted(address, e.getMessage()),
          e);
    }
  }

  /** Runs {@code action} when the task ends, fails or is killed. */
  static void atEnd(Runnable action) {
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> action.run());
  }
}
