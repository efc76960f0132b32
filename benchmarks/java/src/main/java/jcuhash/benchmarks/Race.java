package jcuhash.benchmarks;

import java.io.PrintStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One operation's times by contender and size.
 *
 * @param paysFrom for each later contender, the size from which the first is always faster, if any
 */
record Race(String operation, List<Integer> rows, List<Lane> lanes, Map<String, Integer> paysFrom) {
  /** A contender's time for each size. */
  record Lane(String contender, List<Timing> timings, long wrongAnswers) {
    double ms(int point) {
      return timings.get(point).medianMs();
    }
  }

  static Race of(String operation, List<Integer> rows, List<Lane> lanes) {
    var paysFrom = new LinkedHashMap<String, Integer>();
    Lane first = lanes.get(0);
    for (Lane rival : lanes.subList(1, lanes.size())) {
      for (int point = rows.size() - 1; point >= 0 && first.ms(point) < rival.ms(point); point--) {
        paysFrom.put(rival.contender(), rows.get(point));
      }
    }
    return new Race(operation, rows, lanes, paysFrom);
  }

  long wrongAnswers() {
    return lanes.stream().mapToLong(Lane::wrongAnswers).sum();
  }

  void print(PrintStream out) {
    out.printf("%-14s", operation + ", ms");
    lanes.forEach(lane -> out.printf(" %13s", lane.contender()));
    for (int point = 0; point < rows.size(); point++) {
      out.printf("%n%14d", rows.get(point));
      for (Lane lane : lanes) {
        out.printf(" %13.4f", lane.ms(point));
      }
    }
    out.printf("%n%14s", "wrong");
    lanes.forEach(lane -> out.printf(" %13d", lane.wrongAnswers()));
    out.printf("%n%-28s", " " + lanes.get(0).contender() + " pays from");
    for (Lane rival : lanes.subList(1, lanes.size())) {
      Integer size = paysFrom.get(rival.contender());
      out.printf(" %13s", size == null ? "never" : size);
    }
    out.println();
  }
}
