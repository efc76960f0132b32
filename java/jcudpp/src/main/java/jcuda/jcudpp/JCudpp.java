package jcuda.jcudpp;

import static java.util.Objects.requireNonNull;
import static jcuhash.internal.PointerNatives.base;
import static jcuhash.internal.PointerNatives.byteOffset;

import jcuda.CudaException;
import jcuda.LogLevel;
import jcuda.Pointer;
import jcuhash.internal.CudppNatives;
import jcuhash.internal.DeviceProperty;
import jcuhash.internal.LogNatives;
import jcuhash.internal.NativeLibrary;
import jcuhash.internal.PointerNatives;
import jcuhash.internal.StatusException;
import org.jspecify.annotations.Nullable;

/**
 * CUDPP's hash tables, on the GPU or the CPU. Keys and values are 32 bits wide, and every key is
 * legal.
 *
 * <p>Each function returns a {@link CUDPPResult}, or throws if {@linkplain #setExceptionsEnabled
 * exceptions are on}. A call refused for its arguments changes nothing. A null argument always
 * throws {@link NullPointerException}.
 *
 * <p>Pointers lead to device, managed or pinned memory, at a multiple of 4 bytes. On the CPU that
 * memory must come from jcuhash-runtime.
 *
 * <p>Any thread may use any handle. Retrieves run side by side and see whole inserts, and a destroy
 * may race with a call.
 */
@SuppressWarnings("exports") // Programs need not have JSpecify.
public final class JCudpp {
  /** What a basic or a compacting table gives for an absent key. */
  public static final int CUDPP_HASH_KEY_NOT_FOUND = 0xFFFFFFFF;

  private static volatile boolean exceptionsEnabled;

  private JCudpp() {}

  /**
   * Loads the native library now. Otherwise the first call that needs it does.
   *
   * @throws UnsatisfiedLinkError if it cannot be loaded
   */
  public static void initialize() {
    NativeLibrary.load();
  }

  /**
   * Chooses how failures are reported. At first they are returned.
   *
   * @param enabled whether to throw a {@link CudaException}, whose message is the code's name and
   *     then the cause
   */
  public static void setExceptionsEnabled(boolean enabled) {
    exceptionsEnabled = enabled;
  }

  /**
   * Sets how much is logged to standard error, within the filter {@code JCUHASH_LOG} if that is
   * set. {@link LogLevel#LOG_INFO} shows the cause of each failure.
   *
   * @param logLevel the most detailed level to write
   */
  public static void setLogLevel(LogLevel logLevel) {
    requireNonNull(logLevel, "logLevel");
    initialize();
    LogNatives.setLevel(logLevel.ordinal());
  }

  /**
   * Creates a library instance on the device that the property {@code jcuhash.device} chooses, else
   * the variable {@code JCUHASH_DEVICE}: {@code auto}, {@code cpu}, {@code cuda} or {@code cuda:N}.
   * On a GPU it works in the calling thread's current context, else in the primary one, on the
   * legacy default stream.
   *
   * @param theCudpp receives the instance
   * @return a {@link CUDPPResult}
   */
  public static int cudppCreate(CUDPPHandle theCudpp) {
    requireNonNull(theCudpp, "theCudpp");
    return status(() -> theCudpp.id = CudppNatives.create(DeviceProperty.value()));
  }

  /**
   * Destroys a library instance. Its tables live on.
   *
   * @param theCudpp the instance
   * @return a {@link CUDPPResult}
   */
  public static int cudppDestroy(CUDPPHandle theCudpp) {
    requireNonNull(theCudpp, "theCudpp");
    return status(() -> CudppNatives.destroy(theCudpp.id));
  }

  /**
   * Creates an empty table.
   *
   * @param theCudpp a library instance
   * @param plan receives the table
   * @param config the table's type and size
   * @return a {@link CUDPPResult}
   */
  public static int cudppHashTable(
      CUDPPHandle theCudpp, CUDPPHandle plan, CUDPPHashTableConfig config) {
    requireNonNull(theCudpp, "theCudpp");
    requireNonNull(plan, "plan");
    int type = requireNonNull(config, "config").type;
    return status(
        () -> {
          plan.id =
              CudppNatives.createTable(theCudpp.id, type, config.kInputSize, config.space_usage);
          plan.compacting = type == CUDPPHashTableType.CUDPP_COMPACTING_HASH_TABLE;
        });
  }

  /**
   * Destroys a table. Calls that are using it finish first.
   *
   * @param theCudpp a library instance; the table's own may already be destroyed
   * @param plan the table
   * @return a {@link CUDPPResult}
   */
  public static int cudppDestroyHashTable(CUDPPHandle theCudpp, CUDPPHandle plan) {
    requireNonNull(theCudpp, "theCudpp");
    requireNonNull(plan, "plan");
    return status(() -> CudppNatives.destroyTable(theCudpp.id, plan.id));
  }

  /**
   * Replaces a table's contents, and waits until that is done. The table grows as needed. Of a
   * repeated key a basic table keeps the last value, and a multivalue table all. An insert that
   * runs out of memory leaves the old contents, so a repeated insert needs memory for the old and
   * the new contents at once.
   *
   * @param plan the table
   * @param d_keys the keys
   * @param d_vals a value for each key; a compacting table ignores it, and accepts null
   * @param num the number of keys; 0 empties the table, whatever the pointers hold
   * @return a {@link CUDPPResult}
   */
  public static int cudppHashInsert(
      CUDPPHandle plan, Pointer d_keys, @Nullable Pointer d_vals, long num) {
    requireNonNull(plan, "plan");
    requireNonNull(d_keys, "d_keys");
    Pointer values = plan.compacting ? d_keys : requireNonNull(d_vals, "d_vals");
    return status(
        () ->
            CudppNatives.insert(
                plan.id, base(d_keys), byteOffset(d_keys), base(values), byteOffset(values), num));
  }

  /**
   * Looks keys up. On a GPU this may return before it is done; a later {@code cudaMemcpy} waits.
   *
   * <p>For each key, a basic table writes the value and a compacting table the id, or else {@link
   * #CUDPP_HASH_KEY_NOT_FOUND}. A multivalue table writes two ints: the offset and the count of the
   * key's run in {@linkplain #cudppMultivalueHashGetAllValues the array of all values}, or (0, 0).
   *
   * @param plan the table
   * @param d_keys the keys
   * @param d_vals the output, which must not overlap the keys; except for a multivalue table, it
   *     may be {@code d_keys} itself
   * @param num the number of keys
   * @return a {@link CUDPPResult}
   */
  public static int cudppHashRetrieve(CUDPPHandle plan, Pointer d_keys, Pointer d_vals, long num) {
    requireNonNull(plan, "plan");
    requireNonNull(d_keys, "d_keys");
    requireNonNull(d_vals, "d_vals");
    return status(
        () ->
            CudppNatives.retrieve(
                plan.id, base(d_keys), byteOffset(d_keys), base(d_vals), byteOffset(d_vals), num));
  }

  /**
   * Counts the values in a multivalue table.
   *
   * @param plan the table
   * @param size receives the count in its first element
   * @return a {@link CUDPPResult}
   */
  public static int cudppMultivalueHashGetValuesSize(CUDPPHandle plan, int[] size) {
    requireNonNull(plan, "plan");
    requireNonNull(size, "size");
    return status(
        () -> {
          if (size.length == 0) {
            throw new StatusException(
                CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION, "the array size is empty");
          }
          size[0] = CudppNatives.valuesSize(plan.id);
        });
  }

  /**
   * Finds the array of all values of a multivalue table. Its runs are in ascending unsigned key
   * order, and each run is in input order. It is the table's own device memory, valid until the
   * next insert or the table's end: do not free it.
   *
   * @param plan the table
   * @param d_vals receives the array's address, which is null for an empty table
   * @return a {@link CUDPPResult}
   */
  public static int cudppMultivalueHashGetAllValues(CUDPPHandle plan, Pointer d_vals) {
    requireNonNull(plan, "plan");
    requireNonNull(d_vals, "d_vals");
    return status(() -> PointerNatives.assign(d_vals, CudppNatives.allValues(plan.id), null));
  }

  private static int status(Runnable call) {
    initialize();
    try {
      call.run();
      return CUDPPResult.CUDPP_SUCCESS;
    } catch (StatusException e) {
      String message = CUDPPResult.stringFor(e.code()) + ": " + e.getMessage();
      LogNatives.failure(message);
      if (exceptionsEnabled) {
        throw new CudaException(message);
      }
      return e.code();
    }
  }
}
