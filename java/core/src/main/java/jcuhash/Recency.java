package jcuhash;

/** Which calls count as a use of the keys that they name. See {@link Options#recency}. */
public enum Recency {
  /** Every call that stores or adds keys, also where it leaves a key's value as it is. */
  WRITE,

  /** Those, and {@code get}, {@code contains} and {@code idsOf}. */
  ACCESS
}
