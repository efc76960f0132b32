package jcuhash.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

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
      byte[] chunk = new byte[CHUNK_BYTES];
      for (int wanted; (wanted = Math.min(wanted(sink), chunk.length)) > 0; ) {
        int count = in.read(chunk, 0, wanted);
        if (count <= 0) {
          break;
        }
        if (count > wanted) {
          throw new IOException(
              "the stream claims " + count + " bytes, but was asked for " + wanted);
        }
        feed(sink, chunk, count);
      }
      return finish(sink);
    }
  }

  /** Writes all that a writer has, flushes, and releases the writer. */
  public static void write(long writer, OutputStream out) throws IOException {
    try (Resource source = Resource.borrowing(writer, Streams::releaseSource)) {
      byte[] chunk = new byte[CHUNK_BYTES];
      for (int count; (count = fetch(source, chunk)) > 0; ) {
        out.write(chunk, 0, count);
      }
    }
    out.flush();
  }

  private static native int wanted(Resource sink);

  private static native void feed(Resource sink, byte[] chunk, int count) throws IOException;

  private static native long finish(Resource sink) throws IOException;

  private static native void releaseSink(long sink);

  private static native int fetch(Resource source, byte[] chunk);

  private static native void releaseSource(long source);
}
