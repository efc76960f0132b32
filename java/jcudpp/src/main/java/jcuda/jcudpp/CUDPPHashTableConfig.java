package jcuda.jcudpp;

/** Describes the table that {@link JCudpp#cudppHashTable} creates. */
public class CUDPPHashTableConfig {
  /** One of {@link CUDPPHashTableType}. */
  public int type;

  /** The expected number of keys, 0 or more. A larger insert makes the table grow. */
  public int kInputSize;

  /** Slots per key: 1.02 or more. It has no default. */
  public float space_usage;

  /** Creates a configuration whose fields are all 0. */
  public CUDPPHashTableConfig() {}

  @Override
  public String toString() {
    return "CUDPPHashTableConfig[type=%s,kInputSize=%s,space_usage=%s]"
        .formatted(CUDPPHashTableType.stringFor(type), kInputSize, space_usage);
  }
}
