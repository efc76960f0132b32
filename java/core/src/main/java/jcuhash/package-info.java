/**
 * Hash tables whose every operation takes a batch: {@link jcuhash.BulkMap}, {@link
 * jcuhash.BulkSet}, {@link jcuhash.KeyIndex} and {@link jcuhash.BulkMultimap}. A type parameter is
 * the Java array that holds such a batch.
 *
 * <pre>{@code
 * try (var totals = BulkMap.create(Device.best(), DataType.LONG, DataType.DOUBLE)) {
 *   totals.merge(customerIds, amounts, Merge.SUM); // long[], double[]
 *   double[] spent = totals.get(queryIds, 0.0);
 * }
 * }</pre>
 *
 * <h2>Keys</h2>
 *
 * <p>Keys are integers, text, bytes, UUIDs, or the rows of a {@link jcuhash.Frame} of up to 64
 * columns of any other types but vectors, which are matched by position and exact type. Keys are
 * compared in full, and every value is a legal key. Null is a key like any other, except that plain
 * {@code INT} and {@code LONG} keys refuse it; a frame of one column takes it. In a floating-point
 * column, -0.0 is the key 0.0, and all NaNs are one key.
 *
 * <h2>Keys that leave</h2>
 *
 * <p>With {@link jcuhash.Options#recency} a map, a set or an index keeps when each key was last
 * used, so that it can {@code expire} and {@code evict} keys. With {@link
 * jcuhash.Options#maximumSize} it evicts by itself, as a cache does.
 *
 * <h2>Batches</h2>
 *
 * <p>Each method that takes arrays has an overload that takes {@link jcuhash.Column}s, which may
 * lie on the host or on the table's device, in any mix. An output has the keys' length and overlaps
 * no input.
 *
 * <h2>Waiting and threads</h2>
 *
 * <p>A call runs on the stream of its device columns, which must all have the same one, or else on
 * the table's. A lookup from columns on a GPU into a column there does not wait; every other call
 * does. A write or {@code close()} first waits for the table's earlier lookups on any stream. Reads
 * run side by side from any threads, and a write excludes the rest.
 *
 * <h2>Closing</h2>
 *
 * <p>{@code close()} may be repeated, and may race with a call. A table that is dropped unclosed is
 * freed after a garbage collection, with a warning. Closed memory is kept for reuse, and goes back
 * to the system after about a second without use.
 *
 * <h2>The stored form</h2>
 *
 * <p>{@code writeTo} writes the contents as they are at the call, with any recency and free ids,
 * and no other options. {@code readFrom} opens them on any device in any later release. The
 * contents are first copied on the device, so a slow stream holds up no other call.
 *
 * <h2>Errors</h2>
 *
 * <ul>
 *   <li>{@link java.lang.IllegalArgumentException}: unequal lengths, an overlap, a bad type, size,
 *       option or buffer, an unknown id or name, a refused null, text that has no UTF-8.
 *   <li>{@link java.lang.ArithmeticException}: an integer {@linkplain jcuhash.Merge#SUM sum} does
 *       not fit the value type.
 *   <li>{@link java.lang.NullPointerException}: a null argument, which it names.
 *   <li>{@link java.lang.IllegalStateException}: something is closed, or too large for an id or an
 *       array; a null would become a number.
 *   <li>{@link java.util.concurrent.CancellationException}: the thread was interrupted during the
 *       call. Its flag stays set.
 *   <li>{@link jcuhash.DeviceException} and its subclass {@link jcuhash.DeviceMemoryException}.
 * </ul>
 *
 * <p>A call that throws for its arguments, for memory, for overflow or for an interrupt has changed
 * no contents, so it can be repeated. The capacity may have grown, and its output columns may hold
 * anything.
 */
@NullMarked
package jcuhash;

import org.jspecify.annotations.NullMarked;
