package jcuhash.spark;

import jcuhash.Device;
import jcuhash.DeviceException;
import jcuhash.internal.Access;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.util.TaskCompletionListener;

/** What the running task has from Spark. */
final class Tasks {
  private Tasks() {}

  /** On the CPU, a task keeps to the cores that Spark has given it. */
  static Device device() {
    ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
    if (gpus == null || gpus.addresses().length == 0) {
      return Device.best().isGpu() ? Device.best() : Device.cpu(TaskContext.get().cpus());
    }
    // Spark's discovery script lists nvidia-smi's indices, and others list UUIDs.
    String address = gpus.addresses()[0];
    try {
      return Access.gpuNamedByNvidiaSmi(address);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Spark gave this task a GPU with a bad address: " + e.getMessage(), e);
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
