package jcuhash;

import static java.util.Objects.requireNonNull;

import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jcuhash.internal.Call;
import jcuhash.internal.ColumnNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;

/**
 * Named columns of one length, none of them a frame. As a batch of keys, each row is one key.
 *
 * <pre>{@code
 * Frame visits = Frame.of("site", Column.of(sites)).with("day", Column.of(days));
 * try (var index = KeyIndex.create(Device.best(), visits.type())) {
 *   int[] ids = index.add(visits);
 * }
 * }</pre>
 *
 * <p>A frame is immutable. {@link #take}, {@link #filter}, {@link #largest}, {@link #smallest},
 * {@link #copyTo}, {@link #concat} and {@link #partition} give frames that own their memory, and
 * must be closed. The other methods give views, which need no closing, and are closed when a column
 * that owns their memory is.
 *
 * <p>Names are exact, in letter case too. An unknown or repeated name is an {@link
 * IllegalArgumentException} that lists the names there are.
 */
public final class Frame implements AutoCloseable {
  private final Column<Frame> rows;

  Frame(Column<Frame> rows) {
    this.rows = rows;
  }

  /**
   * {@return a view of one column}
   *
   * @param name its name
   * @param column of any type but a frame's
   */
  public static Frame of(String name, Column<?> column) {
    return of(List.of(requireNonNull(name, "name")), List.of(requireNonNull(column, "column")));
  }

  /**
   * {@return a view of a column of frame rows, such as a table's keys}
   *
   * @param column the rows
   */
  public static Frame of(Column<Frame> column) {
    if (!requireNonNull(column, "column").type().isFrame()) {
      throw new IllegalArgumentException("the column must be a frame's, not " + column.type());
    }
    return new Frame(column.view());
  }

  /**
   * {@return the rows of all frames, one after another, for the caller to close} Waits.
   *
   * @param device where the result lies
   * @param frames at least one, all of one type, on any devices
   */
  public static Frame concat(Device device, List<Frame> frames) {
    Resource target = Device.resource(device);
    List<Frame> all = List.copyOf(requireNonNull(frames, "frames"));
    if (all.isEmpty()) {
      throw new IllegalArgumentException("there must be at least one frame, which gives the type");
    }
    DataType<Frame> type = all.get(0).type();
    for (Frame frame : all) {
      if (!frame.type().equals(type)) {
        throw new IllegalArgumentException(
            "the frames must be of one type, not %s and %s".formatted(type, frame.type()));
      }
      type = type.withDictionaryOrdersOf(frame.type());
    }
    Operand[] operands =
        all.stream().map(frame -> frame.operand("a frame")).toArray(Operand[]::new);
    return new Frame(
        OwnedColumns.of(
            type,
            Call.get(
                all.stream().mapToLong(Frame::length).sum(),
                () -> ColumnNatives.concat(Operand.ofFields(operands), target))));
  }

  /**
   * {@return a view with one more column, at the end}
   *
   * @param name a name that this frame lacks
   * @param column as long as this frame
   */
  public Frame with(String name, Column<?> column) {
    requireNonNull(name, "name");
    if (requireNonNull(column, "column").length() != length()) {
      throw new IllegalArgumentException(
          "the column \"%s\" must have length %d, not %d"
              .formatted(name, length(), column.length()));
    }
    return of(
        Stream.concat(names().stream(), Stream.of(name)).toList(),
        Stream.concat(columns().stream(), Stream.of(column)).toList());
  }

  /**
   * {@return a view of these columns, in this order}
   *
   * @param names at least one
   */
  public Frame select(String... names) {
    List<String> selected = List.of(requireNonNull(names, "names"));
    if (selected.stream().distinct().count() < selected.size()) {
      throw new IllegalArgumentException(
          "a name comes twice in the selection %s from %s".formatted(selected, names()));
    }
    List<Column<?>> all = columns();
    return of(
        selected, selected.stream().<Column<?>>map(name -> all.get(type().indexOf(name))).toList());
  }

  /**
   * {@return a view in which one column has another name}
   *
   * @param from its name here
   * @param to a name that no other column has
   */
  public Frame rename(String from, String to) {
    List<String> names = new ArrayList<>(names());
    if (!requireNonNull(to, "to").equals(from) && names.contains(to)) {
      throw new IllegalArgumentException("the name \"%s\" is taken, among %s".formatted(to, names));
    }
    names.set(type().indexOf(from), to);
    return of(names, columns());
  }

  /**
   * {@return a view of some of the rows}
   *
   * @param from the first row's number
   * @param length the number of rows
   */
  public Frame slice(long from, long length) {
    return new Frame(rows().slice(from, length));
  }

  /**
   * {@return the rows of these numbers, for the caller to close}
   *
   * @param rows as for {@link Column#take}; -1 or a null gives a null in every column
   */
  public Frame take(Column<?> rows) {
    return new Frame(rows().take(rows));
  }

  /**
   * {@return the flagged rows, for the caller to close}
   *
   * @param keep as for {@link Column#filter}
   */
  public Frame filter(Column<boolean[]> keep) {
    return new Frame(rows().filter(keep));
  }

  /**
   * {@return the rows with the greatest values in a column, for the caller to close} The greatest
   * comes first, and ties keep their order. NaN is above every number, and a null is never taken.
   * It runs where {@link #take} does, and waits.
   *
   * @param k the most rows
   * @param column the name of a column of numbers, decimals or a temporal type
   */
  public Frame largest(int k, String column) {
    return extremes(k, column, true);
  }

  /**
   * {@return the rows with the least values in a column, for the caller to close} It is {@link
   * #largest} in the opposite order of values.
   *
   * @param k the most rows
   * @param column the name of a column of numbers, decimals or a temporal type
   */
  public Frame smallest(int k, String column) {
    return extremes(k, column, false);
  }

  /**
   * {@return the rows, split by their keys, for the caller to close} The rows of each part keep
   * their order. Keys that would group or join together go to the same part, on every device, in
   * every process and in every release. It runs where {@link #take} does, and waits.
   *
   * @param parts how many, from 1 to 65,536
   * @param keys the names of 1 to 64 columns
   */
  public List<Frame> partition(int parts, String... keys) {
    Operand all = Operands.receiver(rows);
    int[] positions = type().indexesOf(List.of(requireNonNull(keys, "keys")));
    LongBuffer made =
        LongBuffer.wrap(Call.get(length(), () -> ColumnNatives.partition(all, parts, positions)));
    return Stream.generate(() -> new Frame(OwnedColumns.of(type(), made))).limit(parts).toList();
  }

  /**
   * {@return a copy, for the caller to close} Waits.
   *
   * @param device where the copy lies
   */
  public Frame copyTo(Device device) {
    return new Frame(rows().copyTo(device));
  }

  /** {@return the number of rows} */
  public long length() {
    return rows.length();
  }

  /** {@return the columns' names, in order} */
  public List<String> names() {
    return type().names();
  }

  /** {@return the columns' names and types} */
  public DataType<Frame> type() {
    return rows.type();
  }

  /**
   * {@return a view of one column}
   *
   * @param name its name
   */
  public Column<?> column(String name) {
    return columns().get(type().indexOf(name)).view();
  }

  /**
   * {@return a view of one column}
   *
   * @param <A> the array type of its elements
   * @param name its name
   * @param type its type
   * @throws IllegalArgumentException if it has another
   */
  @SuppressWarnings("unchecked") // The types are equal.
  public <A> Column<A> column(String name, DataType<A> type) {
    Column<?> column = column(name);
    type().checkTypeOf(name, requireNonNull(type, "type"));
    return (Column<A>) column;
  }

  /** Ends the use of this frame, and frees its memory if it owns any. It may be repeated. */
  @Override
  public void close() {
    rows.close();
  }

  /** {@return the names, the types and the first rows, as a table} */
  @Override
  public String toString() {
    return rows.isClosed() ? "Frame[" + type() + ", closed]" : FramePrinter.print(this);
  }

  Column<Frame> rows() {
    rows.checkOpen("the frame");
    return rows;
  }

  /** Checks the argument {@code name}, of which a call may read only some columns. */
  void checkOpen(String name) {
    rows.checkOpen(name);
  }

  /** Checks the argument {@code name}, all of which a call reads. */
  Operand operand(String name) {
    return Operands.input(rows, name);
  }

  /** Picks the columns of these names from an open frame, and checks their types. */
  Operand operandOf(Map<String, DataType<?>> wanted) {
    List<Column<?>> all = rows.fields();
    Operand[] fields = new Operand[wanted.size()];
    int at = 0;
    for (Map.Entry<String, DataType<?>> column : wanted.entrySet()) {
      type().checkTypeOf(column.getKey(), column.getValue());
      fields[at++] = Operands.input(all.get(type().indexOf(column.getKey())), "a column");
    }
    return Operand.ofFields(fields);
  }

  private static Frame of(List<String> names, List<Column<?>> columns) {
    return new Frame(ColumnViews.ofFields(names, columns));
  }

  private Frame extremes(int k, String column, boolean largest) {
    Operand all = Operands.receiver(rows);
    int field = type().indexOf(column);
    String call = largest ? "largest" : "smallest";
    type().typeOf(column).checkOrderedByValue(call, "the column \"" + column + "\"");
    String[] names = names().toArray(String[]::new);
    return new Frame(
        OwnedColumns.of(
            type(),
            Call.get(length(), () -> ColumnNatives.extremes(all, names, field, k, largest))));
  }

  private List<Column<?>> columns() {
    return rows().fields();
  }
}
