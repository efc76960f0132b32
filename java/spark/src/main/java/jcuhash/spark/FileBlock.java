package jcuhash.spark;

import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * What {@code input_file_name()}, {@code input_file_block_start()} and {@code
 * input_file_block_length()} return. Spark keeps it for each thread, and a scan sets it as it moves
 * from file to file. So an operator that reads ahead must set it back for each row that it hands
 * on.
 */
record FileBlock(UTF8String path, long start, long length) {
  static FileBlock current() {
    return new FileBlock(
        InputFileBlockHolder.getInputFilePath(),
        InputFileBlockHolder.getStartOffset(),
        InputFileBlockHolder.getLength());
  }

  /**
   * This object if the thread's block has not been set since, else the new block. Spark makes a new
   * path object each time, so one comparison of references tells.
   */
  FileBlock refreshed() {
    return InputFileBlockHolder.getInputFilePath() == path ? this : current();
  }

  void makeCurrent() {
    if (start < 0) {
      InputFileBlockHolder.unset();
    } else {
      InputFileBlockHolder.set(path.toString(), start, length);
    }
  }
}
