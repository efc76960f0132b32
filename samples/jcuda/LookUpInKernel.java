import java.util.Arrays;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.KernelView;

/**
 * Looks up prices in a map and a set from inside a kernel of its own, which JCuda compiles with
 * NVRTC. See {@link Kernels} for what it needs.
 */
public final class LookUpInKernel {
  private static final int ITEMS = 1_000_000;

  private static final String KERNEL =
      """
      #include "jcuhash_view.cuh"
      extern "C" __global__ void price(
          jcuhash::View<int, double> prices, jcuhash::View<int> on_sale, double* out, int count) {
        int item = blockIdx.x * blockDim.x + threadIdx.x;
        if (item < count) out[item] = prices.find(item, -1.0) * (on_sale.contains(item) ? 0.5 : 1);
      }
      """;

  private LookUpInKernel() {}

  public static void main(String[] args) {
    CUfunction kernel = Kernels.compile(KERNEL, "price");

    Device device = Device.cuda(0);
    int[] even = IntStream.range(0, ITEMS / 2).map(half -> 2 * half).toArray();
    try (var prices = BulkMap.create(device, DataType.INT, DataType.DOUBLE);
        var onSale = BulkSet.create(device, DataType.INT);
        var out = Column.allocate(device, DataType.DOUBLE, ITEMS)) {
      prices.put(even, Arrays.stream(even).asDoubleStream().toArray());
      onSale.add(Arrays.stream(even).filter(item -> item % 10 == 0).toArray());

      // Closing the views waits for the kernel.
      try (KernelView priceView = prices.kernelView();
          KernelView saleView = onSale.kernelView()) {
        Kernels.launch(
            kernel,
            ITEMS,
            Pointer.to(priceView.argument()),
            Pointer.to(saleView.argument()),
            Pointer.to(new long[] {out.address()}),
            Pointer.to(new int[] {ITEMS}));
      }

      double[] found = out.toArray();
      for (int item = 0; item < ITEMS; item++) {
        if (found[item] != (item % 2 == 1 ? -1 : item % 10 == 0 ? item / 2.0 : item)) {
          throw new AssertionError("item " + item + " costs " + found[item]);
        }
      }
    }
    System.out.println("PASSED");
  }
}
