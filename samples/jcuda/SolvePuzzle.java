import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.KernelWriter;

/**
 * Finds how many moves each state of the sliding puzzle with eight tiles is from the solution, by a
 * breadth-first search on the GPU. One writer serves all levels. See {@link Kernels} for what it
 * needs.
 */
public final class SolvePuzzle {
  /** A state has four bits for each of the nine squares: its tile, or 0 for the gap. */
  private static final long SOLVED = 0x876543210L;

  /** Half of the 9! arrangements can be reached. */
  private static final int STATES = 181_440;

  /**
   * A thread tries one move from one state. If that leads to a new state, it appends that to the
   * queue.
   */
  private static final String KERNEL =
      """
      #include "jcuhash_view.cuh"
      extern "C" __global__ void expand(
          jcuhash::Writer<long long, int> moves, long long* queue, int* queued, int from, int to, int level) {
        int thread = blockIdx.x * blockDim.x + threadIdx.x, at = from + thread / 4, direction = thread % 4;
        if (at >= to) return;
        long long state = queue[at];
        int gap = 0;
        while (state >> 4 * gap & 15) gap++;
        int row = gap / 3 + (direction == 0) - (direction == 1), column = gap % 3 + (direction == 2) - (direction == 3);
        if (row < 0 || row > 2 || column < 0 || column > 2) return;
        int square = 3 * row + column;
        long long tile = state >> 4 * square & 15, next = state + (tile << 4 * gap) - (tile << 4 * square);
        if (moves.insert(next, level) == jcuhash::Outcome::Added) queue[atomicAdd(queued, 1)] = next;
      }
      """;

  private SolvePuzzle() {}

  public static void main(String[] args) {
    CUfunction expand = Kernels.compile(KERNEL, "expand");
    Device device = Device.cuda(0);
    try (var moves = BulkMap.create(device, DataType.LONG, DataType.INT);
        var queue = Column.allocate(device, DataType.LONG, STATES);
        var queued = Column.of(new int[] {1}).copyTo(device)) {
      moves.put(new long[] {SOLVED}, new int[] {0});
      queue.slice(0, 1).copyFrom(Column.of(new long[] {SOLVED}));
      int level = 0;
      try (KernelWriter writer = moves.kernelWriter(STATES - 1)) {
        for (int from = 0, to = 1; from < to; from = to, to = 1 + (int) writer.added()) {
          Kernels.launch(
              expand,
              4 * (to - from),
              Pointer.to(writer.argument()),
              Pointer.to(new long[] {queue.address()}),
              Pointer.to(new long[] {queued.address()}),
              Pointer.to(new int[] {from}),
              Pointer.to(new int[] {to}),
              Pointer.to(new int[] {++level}));
        }
      }
      System.out.println(
          moves.size() + " states, of which the hardest takes " + (level - 1) + " moves");
      check(moves);
    }
    System.out.println("PASSED");
  }

  private static void check(BulkMap<long[], int[]> moves) {
    Map<Long, Integer> right = searchInJava();
    long[] states = right.keySet().stream().mapToLong(state -> state).toArray();
    int[] found = moves.get(states, -1);
    for (int row = 0; row < states.length; row++) {
      if (found[row] != right.get(states[row]) || moves.size() != states.length) {
        throw new AssertionError(
            "the search in Java disagrees about " + Long.toHexString(states[row]));
      }
    }
  }

  private static Map<Long, Integer> searchInJava() {
    Map<Long, Integer> moves = new HashMap<>(Map.of(SOLVED, 0));
    Queue<Long> queue = new ArrayDeque<>(moves.keySet());
    while (!queue.isEmpty()) {
      long state = queue.remove();
      int gap = 0;
      while ((state >> 4 * gap & 15) != 0) {
        gap++;
      }
      for (int square = 0; square < 9; square++) {
        long tile = state >> 4 * square & 15;
        long next = state + (tile << 4 * gap) - (tile << 4 * square);
        boolean isBesideGap = Math.abs(square / 3 - gap / 3) + Math.abs(square % 3 - gap % 3) == 1;
        if (isBesideGap && moves.putIfAbsent(next, moves.get(state) + 1) == null) {
          queue.add(next);
        }
      }
    }
    return moves;
  }
}
