package jcuhash.benchmarks;

import java.util.List;
import java.util.function.IntUnaryOperator;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.CUDPPHashTableType;
import jcuda.jcudpp.JCudpp;

/** Builds a basic table, then looks up every key and as many absent ones, through JCudpp. */
final class BuildAndFind implements AutoCloseable {
  private final CUDPPHandle library = new CUDPPHandle();
  private final CUDPPHandle table = new CUDPPHandle();
  private final Workload workload;

  BuildAndFind(Workload workload, float slotsPerKey) {
    this.workload = workload;
    var config = new CUDPPHashTableConfig();
    config.type = CUDPPHashTableType.CUDPP_BASIC_HASH_TABLE;
    config.kInputSize = workload.keys();
    config.space_usage = slotsPerKey;
    JCudpp.cudppCreate(library);
    JCudpp.cudppHashTable(library, table, config);
  }

  /** The lookups check what the last timed insert built. */
  List<Measurement> measure() {
    return List.of(
        measureInsert(),
        measureLookup("present", workload::presentQuery, workload::presentAnswer),
        measureLookup("absent", workload::absentQuery, workload::absentAnswer));
  }

  @Override
  public void close() {
    JCudpp.cudppDestroyHashTable(library, table);
    JCudpp.cudppDestroy(library);
  }

  private Measurement measureInsert() {
    int rows = workload.keys();
    try (var keys = DeviceInts.tabulate(rows, workload::key);
        var values = DeviceInts.tabulate(rows, workload::value)) {
      Runnable insert = () -> JCudpp.cudppHashInsert(table, keys.pointer(), values.pointer(), rows);
      insert.run();
      return new Measurement("insert", Timing.of(insert), 0);
    }
  }

  private Measurement measureLookup(
      String operation, IntUnaryOperator queryAt, IntUnaryOperator answerAt) {
    int rows = workload.keys();
    try (var keys = DeviceInts.tabulate(rows, queryAt);
        var found = new DeviceInts(rows)) {
      Runnable find = () -> JCudpp.cudppHashRetrieve(table, keys.pointer(), found.pointer(), rows);
      find.run();
      found.poison();
      return new Measurement(operation, Timing.of(find), found.countWrong(answerAt));
    }
  }
}
