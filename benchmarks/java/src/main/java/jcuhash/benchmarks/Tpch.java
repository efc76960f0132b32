package jcuhash.benchmarks;

import com.google.gson.Gson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import jcuhash.Device;
import jcuhash.Frame;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileReader;

/**
 * The group-bys and joins of TPC-H's columns in one form, on the GPU if there is one and on the
 * CPU. {@code peers/tpch_data.py} has written the columns, and {@code peers/duckdb_tpch.py} a
 * digest of each right answer.
 */
final class Tpch implements AutoCloseable {
  private static final String ON_CPU = Measurement.OURS + ", CPU";
  private static final List<Integer> BATCH_ROWS = List.of(4096, 65_536);
  private static final int WARM_UP_ROWS = 1000;
  private static final int WARM_UP_CALLS = 20;

  private final BufferAllocator allocator = new RootAllocator();
  private final Map<String, FieldVector> columns = new HashMap<>();
  private final int rows;
  private final String form;
  private final Path folder;

  private Tpch(int rows, String form) {
    this.rows = rows;
    this.form = form;
    String parent =
        System.getenv().getOrDefault("BENCH_DATA", System.getProperty("java.io.tmpdir"));
    folder = Path.of(parent, "jcuhash-tpch-" + rows);
  }

  static void measure(Device cpu, int rows, Consumer<Measurement> report) {
    for (String form : List.of("generated", "scattered")) {
      try (var tpch = new Tpch(rows, form)) {
        chosenCases().forEach(question -> tpch.measureWhole(cpu, question, report));
      }
    }
  }

  /** The same in a reader's batches, on the data as generated. */
  static void measureInBatches(Device cpu, int threads, int rows, Consumer<Measurement> report) {
    try (var tpch = new Tpch(rows, "generated");
        var many = new Readers(threads);
        var one = new Readers(1)) {
      Device best = Device.best();
      for (TpchCase question : chosenCases()) {
        AnswerDigest right = tpch.rightAnswer(question);
        for (int batchRows : BATCH_ROWS) {
          Consumer<Measurement> reportAt =
              each ->
                  report.accept(each.at("question", question.name()).at("batch_rows", batchRows));
          // Digesting an answer takes longer than making it, so each device's is checked whole
          // once.
          boolean isShortest = batchRows == BATCH_ROWS.get(0);
          try (var batches =
              new TpchInBatches(tpch.allocator, question, tpch.sidesOf(question), batchRows)) {
            if (best.isGpu()) {
              reportAt.accept(batches.measure(Measurement.OURS, best, many, right, isShortest));
              reportAt.accept(batches.measure(Measurement.OURS, best, one, right, false));
            }
            reportAt.accept(batches.measure(ON_CPU, cpu, many, right, !isShortest));
          }
        }
      }
    }
  }

  private static List<TpchCase> chosenCases() {
    return readText(Path.of("peers", "tpch_cases.tsv"))
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(TpchCase::parse)
        .filter(each -> Asking.isChosen(each.name()))
        .toList();
  }

  private static String readText(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  private AnswerDigest rightAnswer(TpchCase question) {
    Path file = folder.resolve("answers").resolve(form).resolve(question.name() + ".json");
    return new Gson().fromJson(readText(file), AnswerDigest.class);
  }

  private void measureWhole(Device cpu, TpchCase question, Consumer<Measurement> report) {
    var right = new Reporter(question, rightAnswer(question), report);
    List<VectorSchemaRoot> sides = sidesOf(question);
    measureCall(cpu, sides, question::ask, right, "");
    if (!question.isGroupBy() && sides.get(0).getRowCount() < sides.get(1).getRowCount()) {
      measureCall(cpu, sides, question::askMirrored, right, ", mirrored");
    }
  }

  private void measureCall(
      Device cpu, List<VectorSchemaRoot> sides, Call call, Reporter right, String suffix) {
    Device best = Device.best();
    if (best.isGpu()) {
      Asking onGpu = warmedUp(best, sides, call);
      onGpu.resident(best, right.as(Measurement.OURS + suffix, "resident"));
      onGpu.fromArrow(right.as(Measurement.OURS + suffix, "arrow"));
    }
    warmedUp(cpu, sides, call).fromArrow(right.as(ON_CPU + suffix, "arrow"));
  }

  private List<VectorSchemaRoot> sidesOf(TpchCase question) {
    return question.sides().stream()
        .map(side -> new VectorSchemaRoot(side.columns().stream().map(this::column).toList()))
        .toList();
  }

  private Asking warmedUp(Device device, List<VectorSchemaRoot> sides, Call call) {
    new Asking(allocator, sides, (frames, use) -> call.ask(device, firstRows(frames), use))
        .warmUp(WARM_UP_CALLS);
    return new Asking(allocator, sides, (frames, use) -> call.ask(device, frames, use));
  }

  private static List<Frame> firstRows(List<Frame> frames) {
    return frames.stream().map(all -> all.slice(0, Math.min(all.length(), WARM_UP_ROWS))).toList();
  }

  private FieldVector column(String name) {
    return columns.computeIfAbsent(name, this::read);
  }

  private FieldVector read(String name) {
    Path file = folder.resolve(form).resolve(name + ".arrow");
    try (var reader = new ArrowFileReader(FileChannel.open(file), allocator)) {
      reader.loadNextBatch();
      var transfer = reader.getVectorSchemaRoot().getVector(0).getTransferPair(allocator);
      transfer.transfer();
      return (FieldVector) transfer.getTo();
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  @Override
  public void close() {
    columns.values().forEach(FieldVector::close);
    allocator.close();
  }

  /** One way to ask for a case's answer. */
  private interface Call {
    void ask(Device device, List<Frame> frames, Consumer<Frame> use);
  }

  /** Checks the answers to one case, and reports their times. */
  private final class Reporter {
    private final TpchCase question;
    private final AnswerDigest right;
    private final Consumer<Measurement> report;

    Reporter(TpchCase question, AnswerDigest right, Consumer<Measurement> report) {
      this.question = question;
      this.right = right;
      this.report = report;
    }

    BiConsumer<Timing, VectorSchemaRoot> as(String contender, String operation) {
      return (timing, answer) -> {
        var measurement = new Measurement(contender, operation, rows, timing);
        measurement.details.put("result_rows", answer.getRowCount());
        measurement.wrong(AnswerDigest.of(answer).matches(right) ? 0 : 1);
        report.accept(measurement.at("question", question.name()).at("form", form));
      };
    }
  }
}
