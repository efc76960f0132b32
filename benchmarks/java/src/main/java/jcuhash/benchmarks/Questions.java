package jcuhash.benchmarks;

import static jcuhash.benchmarks.Drawn.Form.AMOUNT;
import static jcuhash.benchmarks.Drawn.Form.INT;
import static jcuhash.benchmarks.Drawn.Form.SCATTERED;
import static jcuhash.benchmarks.Grouping.How.COUNT;
import static jcuhash.benchmarks.Grouping.How.MAX;
import static jcuhash.benchmarks.Grouping.How.MEAN;
import static jcuhash.benchmarks.Grouping.How.MIN;
import static jcuhash.benchmarks.Grouping.How.SUM;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import jcuhash.Device;
import jcuhash.JoinType;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * The group-bys and joins, on data that lies on the device and from Arrow on the host and back.
 * Those named q and j follow db-benchmark. {@code peers/operator_cases.py} has the same.
 */
final class Questions {
  private static final int LONG_TEXT_BYTES = 100;
  private static final int WARM_UP_ROWS = 1000;
  private static final int WARM_UP_CALLS = 200;

  private Questions() {}

  static List<Question> all(int rows) {
    Drawn id1 = Drawn.text("id1", 5, 100);
    Drawn id2 = Drawn.text("id2", 5, 100);
    Drawn id3 = Drawn.text("id3", 12, rows / 100);
    Drawn id4 = Drawn.of("id4", INT, 100);
    Drawn id5 = Drawn.of("id5", INT, 100);
    Drawn id6 = Drawn.of("id6", INT, rows / 100);
    Drawn v1 = Drawn.of("v1", INT, 5);
    Drawn v2 = Drawn.of("v2", INT, 15);
    Drawn v3 = Drawn.of("v3", AMOUNT, 100 * (long) Drawn.STEPS_PER_UNIT);
    var threeSums = List.of(SUM.of(v1), SUM.of(v2), SUM.of(v3));
    var sumAndMean = List.of(SUM.of(v1), MEAN.of(v3));
    int some = Math.max(rows / 1000, 1);
    List<Question> all =
        new ArrayList<>(
            List.of(
                new Grouping("q1", rows, List.of(id1), List.of(SUM.of(v1))),
                new Grouping("q2", rows, List.of(id1, id2), List.of(SUM.of(v1))),
                new Grouping("q3", rows, List.of(id3), sumAndMean),
                new Grouping(
                    "q4", rows, List.of(id4), List.of(MEAN.of(v1), MEAN.of(v2), MEAN.of(v3))),
                new Grouping("q5", rows, List.of(id6), threeSums),
                Statistic.medianAndDeviation("q6", rows, List.of(id4, id5), v3),
                new Grouping("q7", rows, List.of(id3), List.of(MAX.of(v1), MIN.of(v2))),
                Statistic.correlation("q9", rows, List.of(id2, id4), v1, v2),
                new Grouping(
                    "q10",
                    rows,
                    List.of(id1, id2, id3, id4, id5, id6),
                    List.of(SUM.of(v3), COUNT.of(v1))),
                new Grouping("q5 sorted", rows, List.of(id6.by(Drawn.Draw.SORTED)), threeSums),
                new Grouping(
                    "q3 nulls",
                    rows,
                    List.of(id3.withNulls()),
                    List.of(SUM.of(v1.withNulls()), MEAN.of(v3.withNulls()))),
                new Grouping(
                    "q3 long text",
                    rows / 5,
                    List.of(Drawn.text("id3", LONG_TEXT_BYTES, rows / 100)),
                    sumAndMean),
                new TopTen("top ten", rows, Drawn.of("k", SCATTERED, rows / 10), v3),
                new Joining("j1", rows, Drawn.of("k", SCATTERED, 100), 1, JoinType.INNER),
                new Joining("j2", rows, Drawn.of("k", SCATTERED, some), 1, JoinType.INNER),
                new Joining("j3", rows, Drawn.of("k", SCATTERED, some), 1, JoinType.LEFT),
                new Joining("j4", rows, Drawn.text("k", 8, some), 1, JoinType.INNER),
                new Joining("j5", rows, Drawn.of("k", SCATTERED, rows), 1, JoinType.INNER),
                new Joining(
                    "j 1000 a key",
                    some,
                    Drawn.of("k", SCATTERED, some / 100),
                    1000,
                    JoinType.INNER)));
    for (int groups :
        new int[] {
          4, 100, 2000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, -100_000, -10_000_000
        }) {
      Drawn key =
          Drawn.of("k", SCATTERED, Math.abs(groups))
              .by(groups < 0 ? Drawn.Draw.ZIPF : Drawn.Draw.UNIFORM);
      if (key.range() <= rows) {
        all.add(
            new Grouping(
                "sum " + key.range() + (groups < 0 ? " zipf" : ""),
                rows,
                List.of(key),
                List.of(SUM.of(v3))));
      }
    }
    return all;
  }

  static void measure(Device device, int rows, Consumer<Measurement> report) {
    all(WARM_UP_ROWS).forEach(each -> with(device, each, asking -> asking.warmUp(WARM_UP_CALLS)));
    for (Question question :
        all(rows).stream().filter(each -> Asking.isChosen(each.name())).toList()) {
      with(
          device,
          question,
          asking -> {
            asking.resident(
                device,
                (timing, answer) ->
                    report.accept(measurement(question, "resident", timing, answer)));
            asking.fromArrow(
                (timing, answer) -> report.accept(measurement(question, "arrow", timing, answer)));
          });
    }
  }

  private static void with(Device device, Question question, Consumer<Asking> use) {
    try (BufferAllocator allocator = new RootAllocator()) {
      List<VectorSchemaRoot> batches = question.inputs(allocator);
      use.accept(
          new Asking(allocator, batches, (frames, answer) -> question.ask(device, frames, answer)));
      batches.forEach(VectorSchemaRoot::close);
    }
  }

  private static Measurement measurement(
      Question question, String from, Timing timing, VectorSchemaRoot answer) {
    var measurement = new Measurement(Measurement.OURS, from, question.rows(), timing);
    measurement.details.put("result_rows", answer.getRowCount());
    return measurement.at("question", question.name()).wrong(question.countWrong(answer));
  }
}
