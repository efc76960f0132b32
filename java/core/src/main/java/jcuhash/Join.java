package jcuhash;

import static java.util.Objects.requireNonNull;

import java.nio.LongBuffer;
import java.util.List;
import java.util.function.Function;
import jcuhash.internal.Call;
import jcuhash.internal.JoinNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;

/**
 * The right side of joins: built once, and probed any number of times, from any threads.
 *
 * <pre>{@code
 * try (Join customers = Join.build(device, customerRows, "id");
 *     Frame joined = customers.probe(sales, JoinType.LEFT, "customer")) {
 *   System.out.println(joined);
 * }
 * }</pre>
 *
 * <p>Keys are matched by position, and one with a null matches nothing, unless {@link
 * Builder#nullsMatch}. -0.0 matches 0.0, and NaN matches NaN. Integers of different widths or signs
 * match by value; timestamps may differ in time zone, and decimals in precision. Any other pair of
 * different types is an {@link IllegalArgumentException} with both names, and so is a timestamp
 * without a zone beside one that has a zone.
 *
 * <p>Each side has up to 2^31 - 1 rows, and the result any number. One that does not fit is a
 * {@link DeviceMemoryException} at once, with its number of rows. Every call waits. A join that is
 * dropped unclosed is freed after a garbage collection, with a warning.
 */
public final class Join implements AutoCloseable {
  private final DataType<Frame> right;
  private final List<String> rightKeys;
  private final Resource resource;

  private Join(DataType<Frame> right, List<String> rightKeys, long handle) {
    this.right = right;
    this.rightKeys = rightKeys;
    this.resource = Resource.owning(handle, JoinNatives::releaseJoin, "Join");
  }

  /**
   * {@return a join that keeps a copy of these rows}
   *
   * @param device where it lives
   * @param right the rows
   * @param keys the names of 1 to 64 of their columns
   */
  public static Join build(Device device, Frame right, String... keys) {
    Resource target = Device.resource(device);
    Operand rows = requireNonNull(right, "right").operand("right");
    List<String> names = List.of(requireNonNull(keys, "keys"));
    long handle =
        Call.get(
            rows.length(),
            () -> JoinNatives.buildJoin(target, rows, names(right), right.type().indexesOf(names)));
    return new Join(right.type(), names, handle);
  }

  /**
   * {@return a builder, for a right side that comes in batches or whose nulls should match}
   *
   * @param device where the join lives
   * @param right the type of the right side
   * @param keys the names of 1 to 64 of its columns
   */
  public static Builder builder(Device device, DataType<Frame> right, String... keys) {
    Resource target = Device.resource(device);
    var type = new BatchType(requireNonNull(right, "right"));
    List<String> names = List.of(requireNonNull(keys, "keys"));
    long handle =
        JoinNatives.createBuilder(target, type.codes(), type.names(), right.indexesOf(names));
    return new Builder(type, names, handle);
  }

  /**
   * {@return one join, of a left side that comes in batches} It keeps the right side alive until it
   * is closed.
   *
   * @param left the type of the left side
   * @param type which rows to give
   * @param keys the names of its keys, in the order of the right's; none for the same names
   * @throws IllegalArgumentException if the result would have a name twice
   */
  public Probe probing(DataType<Frame> left, JoinType type, String... keys) {
    boolean readsOnlyKeys = readsOnlyKeys(type);
    List<String> names = readsOnlyKeys ? leftKeyNames(keys) : requireNonNull(left, "left").names();
    var read = new BatchType(requireNonNull(left, "left").select(names));
    int[] leftKeys = leftKeys(read.type(), keys);
    JoinResult.of(read.type(), leftKeys, right, rightKeys, type);
    long handle = JoinNatives.startProbe(resource, read.codes(), read.names(), leftKeys, type.code);
    return new Probe(read, now -> JoinResult.of(now, leftKeys, right, rightKeys, type), handle);
  }

  /**
   * {@return the joined rows, for the caller to close} They have the left columns, and then the
   * right ones less their keys; or only one side's, as the {@link JoinType} says. In the last rows
   * of {@code FULL} and {@code RIGHT} the left key columns hold the right's keys, so there they
   * always have a type that holds both.
   *
   * @param left on the host or on the join's device
   * @param type which rows to give
   * @param keys the names of its keys, in the order of the right's; none for the same names
   * @throws IllegalArgumentException if the result would have a name twice
   */
  public Frame probe(Frame left, JoinType type, String... keys) {
    Frame read = readsOnlyKeys(type) ? onlyKeys(left, keys) : requireNonNull(left, "left");
    Operand rows = read.operand("left");
    int[] leftKeys = leftKeys(read.type(), keys);
    JoinResult result = JoinResult.of(read.type(), leftKeys, right, rightKeys, type);
    return result.takeOver(
        Call.get(
            rows.length(),
            () -> JoinNatives.probe(resource, rows, names(read), leftKeys, type.code)));
  }

  /**
   * {@return only the row numbers, for the caller to close} For {@code SEMI} and {@code ANTI} every
   * right one is -1, and for {@code RIGHT_SEMI} and {@code RIGHT_ANTI} every left one. Only the
   * keys are read.
   *
   * @param left on the host or on the join's device
   * @param type which rows to give
   * @param keys the names of its keys, in the order of the right's; none for the same names
   */
  public RowPairs rows(Frame left, JoinType type, String... keys) {
    Frame read = onlyKeys(left, keys);
    int how = requireNonNull(type, "type").code;
    LongBuffer made =
        LongBuffer.wrap(
            Call.get(
                read.length(),
                () ->
                    JoinNatives.rows(
                        resource,
                        read.operand("left"),
                        names(read),
                        leftKeys(read.type(), keys),
                        how)));
    return new RowPairs(OwnedColumns.of(DataType.INT, made), OwnedColumns.of(DataType.INT, made));
  }

  /**
   * {@return how many rows the join would have, without making them} Only the keys are read.
   *
   * @param left on the host or on the join's device
   * @param type which rows to give
   * @param keys the names of its keys, in the order of the right's; none for the same names
   */
  public long count(Frame left, JoinType type, String... keys) {
    Frame read = onlyKeys(left, keys);
    int how = requireNonNull(type, "type").code;
    return Call.get(
        read.length(),
        () ->
            JoinNatives.count(
                resource, read.operand("left"), names(read), leftKeys(read.type(), keys), how));
  }

  /** {@return the memory that it holds on its device} */
  public long bytes() {
    return JoinNatives.joinBytes(resource);
  }

  /** Frees its memory. It may be repeated, and may race with a call. */
  @Override
  public void close() {
    resource.close();
  }

  @Override
  public String toString() {
    return "Join[" + right + ", keys=" + rightKeys + (resource.isClosed() ? ", closed]" : "]");
  }

  private List<String> leftKeyNames(String... keys) {
    return requireNonNull(keys, "keys").length == 0 ? rightKeys : List.of(keys);
  }

  /** A view without the other columns, which then need not be readable. */
  private Frame onlyKeys(Frame left, String... keys) {
    requireNonNull(left, "left").checkOpen("left");
    return left.select(leftKeyNames(keys).stream().distinct().toArray(String[]::new));
  }

  /** Checks the time zones of the left keys, and returns their positions. */
  private int[] leftKeys(DataType<Frame> left, String... keys) {
    List<String> names = leftKeyNames(keys);
    for (int i = 0; i < Math.min(names.size(), rightKeys.size()); i++) {
      TimeZones.checkKeys(left, names.get(i), right, rightKeys.get(i));
    }
    return names.stream().mapToInt(left::indexOf).toArray();
  }

  private static boolean readsOnlyKeys(JoinType type) {
    return requireNonNull(type, "type") == JoinType.RIGHT_SEMI || type == JoinType.RIGHT_ANTI;
  }

  private static String[] names(Frame frame) {
    return frame.names().toArray(String[]::new);
  }

  /**
   * Collects a join's right side in batches, from any threads at once. Each call counts as a whole,
   * before or after each other one, and that decides the order of the right rows. A call that fails
   * changes nothing.
   */
  public static final class Builder implements AutoCloseable {
    private final BatchType type;
    private final List<String> keys;
    private final Resource resource;

    private Builder(BatchType type, List<String> keys, long handle) {
      this.type = type;
      this.keys = keys;
      this.resource = Resource.owning(handle, JoinNatives::releaseBuilder, "Join.Builder");
    }

    /**
     * {@return this builder, in whose join a null equals a null in every key}
     *
     * @throws IllegalStateException once rows have been added
     */
    public Builder nullsMatch() {
      JoinNatives.letNullsMatch(resource);
      return this;
    }

    /**
     * Copies more rows. When it returns, the batch's memory may be reused.
     *
     * @param batch it has the right side's columns, by name and with their exact types, and may
     *     have others
     */
    public void add(Frame batch) {
      Operand rows = type.operand(batch);
      Call.run(rows.length(), () -> JoinNatives.add(resource, rows));
      type.noteOrders(batch);
    }

    /** {@return the join of all rows} That ends this builder, and the join outlives it. */
    public Join build() {
      Join join = new Join(type.type(), keys, Call.get(0, () -> JoinNatives.build(resource)));
      close();
      return join;
    }

    /**
     * Frees the rows, unless they have become a join's. It may be repeated, and may race with a
     * call.
     */
    @Override
    public void close() {
      resource.close();
    }
  }

  /**
   * One join, of a left side that comes in batches, from any threads at once. Both of its calls
   * give frames of the type that {@link Join#probe} would. A call that fails changes nothing.
   */
  public static final class Probe implements AutoCloseable {
    private final BatchType left;
    private final Function<DataType<Frame>, JoinResult> resultFor;
    private final Resource resource;

    private Probe(BatchType left, Function<DataType<Frame>, JoinResult> resultFor, long handle) {
      this.left = left;
      this.resultFor = resultFor;
      this.resource = Resource.owning(handle, JoinNatives::releaseProbe, "Join.Probe");
    }

    /**
     * {@return the rows that these left rows decide, for the caller to close}
     *
     * @param batch it has the left side's columns, by name and with their exact types, and may have
     *     others
     * @throws IllegalStateException after {@link #finish}
     */
    public Frame next(Frame batch) {
      Operand rows = left.operand(batch);
      long[] made = Call.get(rows.length(), () -> JoinNatives.next(resource, rows));
      left.noteOrders(batch);
      return resultFor.apply(left.type()).takeOver(made);
    }

    /**
     * {@return the rows that depend on all batches, for the caller to close} They are the unmatched
     * right rows of {@code FULL} and {@code RIGHT}, and all rows of {@code RIGHT_SEMI} and {@code
     * RIGHT_ANTI}, in the right side's order. Any other join has none.
     *
     * @throws IllegalStateException if it has succeeded before
     */
    public Frame finish() {
      return resultFor.apply(left.type()).takeOver(Call.get(0, () -> JoinNatives.finish(resource)));
    }

    /** Frees its memory. It may be repeated, and may race with a call. */
    @Override
    public void close() {
      resource.close();
    }
  }
}
