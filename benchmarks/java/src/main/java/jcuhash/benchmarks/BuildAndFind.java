package jcuhash.benchmarks;

import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.CUDPPHashTableType;
import jcuda.jcudpp.JCudpp;

/** Builds a basic table, then looks up every key and as many absent ones, through JCudpp. */
record BuildAndFind(Workload workload, CUDPPHandle table) {
  private static final float SLOTS_PER_KEY = 1.25f;

  static void measure(Workload workload, Consumer<Measurement> report) {
    JCudpp.setExceptionsEnabled(true);
    var config = new CUDPPHashTableConfig();
    config.type = CUDPPHashTableType.CUDPP_BASIC_HASH_TABLE;
    config.kInputSize = workload.keys();
    config.space_usage = SLOTS_PER_KEY;
    var library = new CUDPPHandle();
    var trial = new BuildAndFind(workload, new CUDPPHandle());
    JCudpp.cudppCreate(library);
    JCudpp.cudppHashTable(library, trial.table, config);
    report.accept(trial.insert());
    report.accept(trial.find("present", workload::presentQuery, workload::presentAnswer));
    IntUnaryOperator absentQuery = row -> workload.key(workload.keys() + row);
    report.accept(trial.find("absent", absentQuery, row -> JCudpp.CUDPP_HASH_KEY_NOT_FOUND));
    JCudpp.cudppDestroyHashTable(library, trial.table);
    JCudpp.cudppDestroy(library);
  }

  private Measurement insert() {
    int rows = workload.keys();
    try (var keys = DeviceInts.of(workload.tabulate(workload::key));
        var values = DeviceInts.of(workload.tabulate(row -> row))) {
      Runnable insert = () -> JCudpp.cudppHashInsert(table, keys.pointer(), values.pointer(), rows);
      insert.run();
      return time("insert", insert);
    }
  }

  private Measurement find(String operation, IntUnaryOperator queryAt, IntUnaryOperator answerAt) {
    int rows = workload.keys();
    int[] host = workload.tabulate(queryAt);
    try (var keys = DeviceInts.of(host);
        var found = DeviceInts.allocate(rows)) {
      Runnable find = () -> JCudpp.cudppHashRetrieve(table, keys.pointer(), found.pointer(), rows);
      find.run();
      found.poison();
      Measurement lookup = time(operation, find);
      found.copyTo(Pointer.to(host));
      return lookup.wrong(workload.countWrong(row -> host[row], answerAt));
    }
  }

  private Measurement time(String operation, Runnable call) {
    return new Measurement("JCuHash from Java", operation, workload.keys(), Timing.byEvents(call))
        .at("keys", workload.keys())
        .at("slots_per_key", SLOTS_PER_KEY);
  }
}
