package jcuhash;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
    for (int row = 0; row < column.length(); row++) {
      Column<?> cell = column.slice(row, 1);
      try {
        cells.add(show(cell.nullCount() > 0 ? null : Array.get(cell.toArray(), 0)));
      } catch (IllegalArgumentException refused) {
        cells.add("(invalid)");
      }
    }
    return cells;
  }

  private static String show(@Nullable Object value) {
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
