package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import jcuhash.internal.Call;
import jcuhash.internal.GroupByNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import jcuhash.internal.Streams;

/**
 * Groups rows by some of their columns, and aggregates others, in one batch or in many.
 *
 * <pre>{@code
 * try (Frame totals =
 *     GroupBy.run(device, sales, List.of("country", "city"), sum("amount"), count())) {
 *   System.out.println(totals);
 * }
 * }</pre>
 *
 * <p>The rules are SQL's. The keys are up to 64 columns of any type. Nulls form a group, -0.0 is
 * 0.0, and all NaNs are one key. Groups come in no promised order, and there may be 2^31 - 1.
 * Without aggregates the result is the distinct keys. Without keys it has one row, even of no
 * input.
 *
 * <p>Its memory follows the number of groups, and not of rows, plus buffers of at most 32 MB for
 * each thread that adds. Any threads may call it at once. Each call counts as a whole, before or
 * after each other one, and that order decides {@code first} and {@code last}. One that is dropped
 * unclosed is freed after a garbage collection, with a warning.
 */
public final class GroupBy implements AutoCloseable {
  private final GroupPlan plan;
  private final Resource resource;

  private GroupBy(GroupPlan plan, long handle) {
    this.plan = plan;
    this.resource = Resource.owning(handle, GroupByNatives::releaseGroupBy, "GroupBy");
  }

  /**
   * {@return the groups of one batch, for the caller to close} They are the keys, and then the
   * aggregates.
   *
   * @param device where the work runs and the result lies
   * @param rows on the host or on that device; only the columns that are named are read
   * @param keys the names of the columns to group by
   * @param aggregates what to compute for each group
   * @throws IllegalArgumentException for an unknown name, one that the result would have twice, or
   *     an aggregate of a type that it does not take, such as {@code min} or {@code max} of an
   *     ordered dictionary of Arrow's
   * @throws ArithmeticException if a sum does not fit
   */
  public static Frame run(Device device, Frame rows, List<String> keys, Aggregate... aggregates) {
    Resource target = Device.resource(device);
    GroupPlan plan = new GroupPlan(requireNonNull(rows, "rows").type(), keys, aggregates);
    return plan.takeOver(
        Call.get(
            rows.length(),
            () ->
                GroupByNatives.group(
                    target,
                    plan.operand(rows, "rows"),
                    plan.names(),
                    plan.keyCount(),
                    plan.aggregateCodes())));
  }

  /**
   * {@return a group-by without rows}
   *
   * @param device where it lives
   * @param input the type of its batches
   * @param keys as for {@link #run}
   * @param aggregates as for {@link #run}
   */
  public static GroupBy create(
      Device device, DataType<Frame> input, List<String> keys, Aggregate... aggregates) {
    Resource target = Device.resource(device);
    GroupPlan plan = new GroupPlan(requireNonNull(input, "input"), keys, aggregates);
    return new GroupBy(
        plan,
        GroupByNatives.createGroupBy(
            target, plan.types(), plan.names(), plan.keyCount(), plan.aggregateCodes()));
  }

  /**
   * Takes more rows. When it returns, the batch's memory may be reused. A call that fails changes
   * nothing.
   *
   * <p>A short batch on the host is checked and copied, and its work may come with a later call. If
   * memory runs out for that work, the later call throws, and the rows stay accepted.
   *
   * @param batch it has the columns that are read, by name and with their exact types, and may have
   *     others
   */
  public void add(Frame batch) {
    Operand rows = plan.operand(batch, "batch");
    Call.run(rows.length(), () -> GroupByNatives.add(resource, rows));
    plan.noteOrders(batch.type());
  }

  /**
   * Takes in another group-by, as if its rows came now.
   *
   * @param other it has the same keys, aggregates and types, may lie on any device, and is
   *     unchanged
   * @throws IllegalArgumentException if it differs, or is this one
   */
  public void merge(GroupBy other) {
    if (requireNonNull(other, "other") == this) {
      throw new IllegalArgumentException("a group-by cannot be merged into itself");
    }
    plan.checkIsLike(other.plan);
    Call.run(0, () -> GroupByNatives.merge(resource, other.resource));
    plan.noteOrders(other.plan);
  }

  /**
   * {@return the groups whose key is below the bound, for the caller to close} They leave, so such
   * a key that comes again starts a new group. A null is not below.
   *
   * @param key the name of a key of an integer or a temporal type
   * @param bound in that key's own unit
   * @throws ArithmeticException if a sum of one of those groups does not fit; then none leaves
   */
  public Frame drain(String key, long bound) {
    return plan.takeOver(
        Call.get(0, () -> GroupByNatives.drain(resource, plan.positionOfKey(key), bound)));
  }

  /**
   * {@return a copy with the same groups}
   *
   * @param device where the copy lives
   */
  public GroupBy copyTo(Device device) {
    long copy = Call.get(0, () -> GroupByNatives.copyTo(resource, Device.resource(device)));
    return new GroupBy(plan.copy(), copy);
  }

  /**
   * Writes the stored form, which holds the names, the types and the aggregates too, and flushes.
   * It is of the groups at one time, and other calls go on meanwhile.
   *
   * @param out it stays open
   * @throws IOException if the stream does
   */
  public void writeTo(OutputStream out) throws IOException {
    requireNonNull(out, "out");
    Streams.write(() -> plan.openWriter(resource), out);
  }

  /**
   * {@return the group-by that {@link #writeTo} has stored, on any device and in any release so
   * far}
   *
   * @param device where it lives
   * @param in it is read up to the form's last byte, and stays open
   * @throws IOException if the stream does, or holds no whole and unaltered group-by
   */
  public static GroupBy readFrom(Device device, InputStream in) throws IOException {
    Resource target = Device.resource(device);
    requireNonNull(in, "in");
    long handle = Streams.read(GroupByNatives.reader(target), in);
    try (Resource stored = Resource.borrowing(handle, GroupByNatives::releaseStored)) {
      var read = StoredPlan.of(stored);
      return new GroupBy(
          read.plan(), Call.get(0, () -> GroupByNatives.restore(target, stored, read.positions())));
    }
  }

  /** {@return the number of groups} */
  public long size() {
    return Call.get(0, () -> GroupByNatives.size(resource));
  }

  /** {@return the memory that its groups hold on its device} */
  public long bytes() {
    return GroupByNatives.groupByBytes(resource);
  }

  /**
   * {@return the groups so far, for the caller to close} They are the keys, and then the
   * aggregates. More batches may follow.
   *
   * @throws ArithmeticException if a sum does not fit
   */
  public Frame result() {
    return plan.takeOver(Call.get(0, () -> GroupByNatives.result(resource)));
  }

  /** Frees its memory. It may be repeated, and may race with a call. */
  @Override
  public void close() {
    resource.close();
  }

  @Override
  public String toString() {
    return "GroupBy" + plan.resultNames() + (resource.isClosed() ? ", closed" : "");
  }
}
