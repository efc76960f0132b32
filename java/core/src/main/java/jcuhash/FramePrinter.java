package jcuhash;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Array;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import jcuhash.internal.TypeCode;

/** Lays out a frame's names, types and first rows as a table. */
final class FramePrinter {
  private static final int MOST_ROWS = 20;
  private static final int MOST_CHARACTERS = 40;

  private FramePrinter() {}

  static String print(Frame frame) {
    int rows = (int) Math.min(frame.length(), MOST_ROWS);
    Frame first = frame.slice(0, rows);
    List<List<String>> columns =
        frame.names().stream().map(name -> padded(cells(name, first.column(name)))).toList();
    StringBuilder table = new StringBuilder();
    for (int line = 0; line < rows + 2; line++) {
      int at = line;
      String cells = columns.stream().map(column -> column.get(at)).collect(joining(" | "));
      table.append(cells.stripTrailing()).append('\n');
    }
    String count = frame.length() + (frame.length() == 1 ? " row" : " rows");
    return table + (rows < frame.length() ? "(" + rows + " of " + count + ")" : "(" + count + ")");
  }

  /** The name, the type, and each row. */
  private static List<String> cells(String name, Column<?> column) {
    List<String> cells = new ArrayList<>(List.of(name, column.type().toString()));
    if (column.type().isUnreadable()) {
      cells.addAll(Collections.nCopies((int) column.length(), "?"));
      return cells;
    }
    for (int row = 0; row < column.length(); row++) {
      Column<?> cell = column.slice(row, 1);
      try {
        cells.add(cell.nullCount() > 0 ? "null" : show(onlyRow(cell)));
      } catch (IllegalArgumentException | DateTimeException | ArithmeticException refused) {
        cells.add("(invalid)");
      }
    }
    return cells;
  }

  private static Object onlyRow(Column<?> cell) {
    Object array = cell.toArray();
    TypeCode code = cell.type().code;
    List<Object> elements = new ArrayList<>();
    for (int i = 0; i < Math.min(code.vectorLength(), MOST_CHARACTERS); i++) {
      elements.add(meaning(Array.get(array, i), code.element()));
    }
    return cell.type().isVector() ? elements : elements.get(0);
  }

  /** What an element of an array stands for. */
  private static Object meaning(Object element, TypeCode type) {
    long number = element instanceof Number given ? given.longValue() : 0;
    return switch (type.type()) {
      case UBYTE, USHORT, UINT, ULONG ->
          Long.toUnsignedString(number & -1L >>> Long.SIZE - Byte.SIZE * type.width());
      case DATE -> LocalDate.EPOCH.atStartOfDay().plus(number, type.unit()).toLocalDate();
      case TIME -> LocalTime.MIDNIGHT.plus(number, type.unit());
      case TIMESTAMP ->
          LocalDate.EPOCH.atStartOfDay().plus(number, type.unit())
              + (type.zone() == null ? "" : "Z");
      case DURATION -> Duration.of(number, type.unit());
      default -> element;
    };
  }

  private static String show(Object value) {
    String text =
        value instanceof byte[] bytes
            ? "0x" + HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, MOST_CHARACTERS))
            : String.valueOf(value);
    if (text.codePointCount(0, text.length()) > MOST_CHARACTERS) {
      text = text.substring(0, text.offsetByCodePoints(0, MOST_CHARACTERS - 3)) + "...";
    }
    return text.replaceAll("\\p{Cntrl}", " ");
  }

  private static List<String> padded(List<String> cells) {
    int width = cells.stream().mapToInt(String::length).max().orElseThrow();
    return cells.stream().map(cell -> cell + " ".repeat(width - cell.length())).toList();
  }
}
