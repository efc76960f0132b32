package jcuda.jcudpp;

/** The kinds of hash table. */
public final class CUDPPHashTableType {
  /** One value for each key. Of a repeated key, the last value wins. */
  public static final int CUDPP_BASIC_HASH_TABLE = 0;

  /** An id for each distinct key, dense from 0, in no promised order. */
  public static final int CUDPP_COMPACTING_HASH_TABLE = 1;

  /** Every value of each key, in input order. */
  public static final int CUDPP_MULTIVALUE_HASH_TABLE = 2;

  /** No kind of table: it is refused. */
  public static final int CUDPP_INVALID_HASH_TABLE = 3;

  private CUDPPHashTableType() {}

  /**
   * {@return the name of a constant of this class}
   *
   * @param type its value
   */
  public static String stringFor(int type) {
    return switch (type) {
      case CUDPP_BASIC_HASH_TABLE -> "CUDPP_BASIC_HASH_TABLE";
      case CUDPP_COMPACTING_HASH_TABLE -> "CUDPP_COMPACTING_HASH_TABLE";
      case CUDPP_MULTIVALUE_HASH_TABLE -> "CUDPP_MULTIVALUE_HASH_TABLE";
      case CUDPP_INVALID_HASH_TABLE -> "CUDPP_INVALID_HASH_TABLE";
      default -> "INVALID CUDPPHashTableType: " + type;
    };
  }
}
