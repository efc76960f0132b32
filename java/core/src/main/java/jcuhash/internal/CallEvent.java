package jcuhash.internal;

import java.lang.StackWalker.StackFrame;
import java.lang.reflect.Modifier;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Threshold;

/** Flight Recorder's event for a {@link Call}. It is loaded only once that recorder runs. */
@Name("jcuhash.Call")
@Label("JCuHash Call")
@Category("JCuHash")
@Threshold("10 ms")
final class CallEvent extends Event {
  @Label("Operation")
  String operation = "";

  @Label("Device")
  String device = "";

  @Label("Rows")
  @Description("Those that the call was given")
  long rows;

  @Label("Bytes to the GPU")
  @DataAmount
  long bytesToDevice;

  @Label("Bytes from the GPU")
  @DataAmount
  long bytesFromDevice;

  @Label("Table Grew")
  boolean grew;

  void describe(long rows, long[] state) {
    this.operation = calledMethod();
    this.device = state[Call.GPU] < 0 ? "cpu" : "cuda:" + state[Call.GPU];
    this.rows = rows;
    this.bytesToDevice = state[Call.BYTES_TO_GPU];
    this.bytesFromDevice = state[Call.BYTES_FROM_GPU];
    this.grew = state[Call.HAS_GROWN] != 0;
  }

  /**
   * Such as "BulkMap.put": the method by which the stack has entered its innermost public class.
   */
  private static String calledMethod() {
    List<StackFrame> stack =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
            .walk(frames -> frames.dropWhile(frame -> !isPublic(frame)).limit(16).toList());
    Class<?> called = stack.get(0).getDeclaringClass();
    StackFrame entry =
        stack.stream()
            .takeWhile(frame -> frame.getDeclaringClass() == called)
            .reduce((inner, outer) -> outer)
            .orElseThrow();
    String name = called.getName().substring(called.getPackageName().length() + 1);
    return name.replace('$', '.') + "." + entry.getMethodName();
  }

  private static boolean isPublic(StackFrame frame) {
    Class<?> type = frame.getDeclaringClass();
    return Modifier.isPublic(type.getModifiers())
        && !type.getPackageName().equals(CallEvent.class.getPackageName());
  }
}
