package jcuhash.benchmarks;

import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Fills a new map with each call, and checks its size and every total. */
final class Fill extends Trial {
  private final Supplier<Totals> fill;
  private final double[] expected;

  /** A filled map's size, its value for each group (0 if it has none), and how to close it. */
  record Totals(long size, Supplier<double[]> byGroup, Runnable close) {}

  Fill(Supplier<Totals> fill, double[] expected) {
    this.fill = fill;
    this.expected = expected;
  }

  Measurement measure(String contender, String operation, int rows, int runs) {
    warmUp();
    return new Measurement(contender, operation, rows, time(runs))
        .at("groups", expected.length)
        .wrong(wrongAnswers);
  }

  @Override
  double timeOnce() {
    long start = System.nanoTime();
    Totals totals = fill.get();
    double ms = (System.nanoTime() - start) / 1e6;
    double[] found = totals.byGroup().get();
    wrongAnswers += Math.abs(totals.size() - Arrays.stream(expected).filter(n -> n != 0).count());
    wrongAnswers += IntStream.range(0, found.length).filter(i -> found[i] != expected[i]).count();
    totals.close().run();
    return ms;
  }
}
