package jcuhash.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.LongSupplier;

/**
 * Moves bytes between a stream and a native reader or writer. The stream is called from here and
 * not from native code, so that a virtual thread which waits for it frees its carrier.
 */
public final class Streams {
  /** Large enough that a native call costs little beside it, and small for a small table. */
  private static final int CHUNK_BYTES = 1 << 16;

  private Streams() {}

  /**
   * Feeds a native reader, without reading past the bytes that it wants, and releases it.
   *
   * @return the handle of the object that it has built
   */
  public static long read(long reader, InputStream in) throws IOException {
    try (Resource sink = Resource.borrowing(reader, Streams::releaseSink)) {
      return Call.get(0, () -> feedAll(sink, in));
    }
  }

  /** Opens a native writer, writes all that it has, flushes, and releases the writer. */
  public static void write(LongSupplier openWriter, OutputStream out) throws IOException {
    Call.get(
        0,
        () -> {
          try (Resource source =
              Resource.borrowing(openWriter.getAsLong(), Streams::releaseSource)) {
            byte[] chunk = new byte[CHUNK_BYTES];
            while (writeChunk(source, chunk, out)) {
              continue;
            }
            return null;
          }
        });
    out.flush();
  }

  private static long feedAll(Resource sink, InputStream in) throws IOException {
    byte[] chunk = new byte[CHUNK_BYTES];
    while (true) {
      int wanted = Math.min(wanted(sink), chunk.length);
      int count = wanted == 0 ? 0 : Call.outside(() -> in.read(chunk, 0, wanted));
      if (count <= 0) {
        return finish(sink);
      }
      if (count > wanted) {
        throw new IOException("the stream claims " + count + " bytes, but was asked for " + wanted);
      }
      feed(sink, chunk, count);
    }
  }

  /** Returns false at the end. */
  private static boolean writeChunk(Resource source, byte[] chunk, OutputStream out)
      throws IOException {
    int count = fetch(source, chunk);
    return count > 0
        && Call.outside(
            () -> {
              out.write(chunk, 0, count);
              return true;
            });
  }

  private static native int wanted(Resource sink);

  private static native void feed(Resource sink, byte[] chunk, int count) throws IOException;

  private static native long finish(Resource sink) throws IOException;

  private static native void releaseSink(long sink);

  private static native int fetch(Resource source, byte[] chunk);

  private static native void releaseSource(long source);
}
