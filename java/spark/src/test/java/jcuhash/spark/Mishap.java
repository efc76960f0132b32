package jcuhash.spark;

import static org.apache.spark.sql.functions.udf;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;

/** Something that befalls a task in the middle of its rows. A marker file tells that it has. */
final class Mishap implements Serializable {
  static final String MESSAGE = "a planned failure";

  private static final long serialVersionUID = 1;

  enum Kind {
    /** One task fails, and its next attempt succeeds. */
    FAIL_ONCE,
    /** Tasks fail until {@link Mishap#end}. */
    FAIL,
    /** One executor's process ends without warning. */
    HALT_ONCE,
    /** Tasks stand still until they are killed. */
    HANG
  }

  private final Kind kind;
  private final File marker;
  private final File ended;
  private final int afterRows;

  /** Each task counts in a copy of its own. */
  private int rows;

  Mishap(Kind kind, int afterRows, Path folder) {
    this.kind = kind;
    this.afterRows = afterRows;
    this.marker = folder.resolve("happened").toFile();
    this.ended = folder.resolve("ended").toFile();
  }

  /** The same rows. Spark moves no filter that it takes for random. */
  Dataset<Row> in(Dataset<Row> dataset) {
    UDF0<Boolean> pass = this::pass;
    return dataset.where(udf(pass, DataTypes.BooleanType).asNondeterministic().apply());
  }

  boolean happened() {
    return marker.exists();
  }

  void end() throws IOException {
    Files.createFile(ended.toPath());
  }

  private boolean pass() throws IOException {
    if (rows++ != afterRows || ended.exists()) {
      return true;
    }
    boolean first = marker.createNewFile();
    if (kind == Kind.FAIL || kind == Kind.FAIL_ONCE && first) {
      throw new IOException(MESSAGE);
    } else if (kind == Kind.HALT_ONCE && first) {
      Runtime.getRuntime().halt(1);
    } else if (kind == Kind.HANG) {
      Polling.until("the task to be killed", TaskContext.get()::isInterrupted);
      TaskContext.get().killTaskIfInterrupted();
    }
    return true;
  }
}
