import static jcuda.jcudpp.JCudpp.CUDPP_HASH_KEY_NOT_FOUND;
import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.runtime.JCuda.cudaFree;
import static jcuda.runtime.JCuda.cudaGetDevice;
import static jcuda.runtime.JCuda.cudaGetDeviceProperties;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;

import java.util.Arrays;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.Sizeof;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.CUDPPHashTableType;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaDeviceProp;

/** Stores the root of each square in a hash table, then asks it which numbers are squares. */
public final class JCudppHashSample {
  private static final int ROOTS = 1000;

  private JCudppHashSample() {}

  /**
   * Names the device, and prints PASSED if every answer is right.
   *
   * @param args ignored
   */
  public static void main(String[] args) {
    JCuda.setExceptionsEnabled(true);
    JCudpp.setExceptionsEnabled(true);
    System.out.println("Device: " + deviceName());

    int[] roots = IntStream.range(0, ROOTS).toArray();
    int[] squares = Arrays.stream(roots).map(root -> root * root).toArray();
    int[] numbers = IntStream.range(0, ROOTS * ROOTS).toArray();
    int[] answers = lookUp(squares, roots, numbers);

    for (int number : numbers) {
      int root = (int) Math.sqrt(number);
      int expected = root * root == number ? root : CUDPP_HASH_KEY_NOT_FOUND;
      if (answers[number] != expected) {
        throw new AssertionError(
            "FAILED: key " + number + " gave " + answers[number] + ", not " + expected);
      }
    }
    System.out.println("PASSED");
  }

  /** Builds a table of the pairs, and returns its answer to each query. */
  private static int[] lookUp(int[] keys, int[] values, int[] queries) {
    CUDPPHandle library = new CUDPPHandle();
    cudppCreate(library);

    CUDPPHashTableConfig config = new CUDPPHashTableConfig();
    config.type = CUDPPHashTableType.CUDPP_BASIC_HASH_TABLE;
    config.kInputSize = keys.length;
    config.space_usage = 1.25f;
    CUDPPHandle table = new CUDPPHandle();
    cudppHashTable(library, table, config);

    Pointer deviceKeys = upload(keys);
    Pointer deviceValues = upload(values);
    cudppHashInsert(table, deviceKeys, deviceValues, keys.length);

    // The answers may take the place of the queries.
    Pointer batch = upload(queries);
    cudppHashRetrieve(table, batch, batch, queries.length);
    int[] answers = new int[queries.length];
    cudaMemcpy(Pointer.to(answers), batch, bytes(answers), cudaMemcpyDeviceToHost);

    cudaFree(batch);
    cudaFree(deviceValues);
    cudaFree(deviceKeys);
    cudppDestroyHashTable(library, table);
    cudppDestroy(library);
    return answers;
  }

  private static Pointer upload(int[] array) {
    Pointer memory = new Pointer();
    cudaMalloc(memory, bytes(array));
    cudaMemcpy(memory, Pointer.to(array), bytes(array), cudaMemcpyHostToDevice);
    return memory;
  }

  private static long bytes(int[] array) {
    return (long) array.length * Sizeof.INT;
  }

  private static String deviceName() {
    int[] device = new int[1];
    cudaGetDevice(device);
    cudaDeviceProp properties = new cudaDeviceProp();
    cudaGetDeviceProperties(properties, device[0]);
    return properties.getName();
  }
}
