package jcuhash.tests.loader;

import static jcuda.jcudpp.JCudpp.cudppDestroy;

import jcuda.LogLevel;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.JCudpp;
import jcuhash.tests.fixtures.Jvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class LogTest {
  private static final String CAUSE = "CUDPP_ERROR_INVALID_HANDLE: the library handle is unused";

  /** Makes one call that fails, after setting the level that its argument names. */
  static final class Failure {
    public static void main(String[] args) {
      if (args.length > 0) {
        JCudpp.setLogLevel(LogLevel.valueOf(args[0]));
      }
      cudppDestroy(new CUDPPHandle());
    }
  }

  @Test
  void aFailurePrintsNothingUnasked() {
    new Jvm().run(Failure.class).assertPrinted("");
  }

  @Test
  void theVariableAsksForTheCause() {
    new Jvm().variable("JCUHASH_LOG", "info").run(Failure.class).assertMentions(CAUSE);
  }

  @Test
  void theLogLevelAsksForTheCause() {
    new Jvm().run(Failure.class, "LOG_INFO").assertMentions(CAUSE);
  }

  @Test
  void theQuietLevelSilencesTheVariable() {
    new Jvm().variable("JCUHASH_LOG", "info").run(Failure.class, "LOG_QUIET").assertPrinted("");
  }
}
