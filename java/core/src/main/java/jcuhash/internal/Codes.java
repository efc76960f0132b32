package jcuhash.internal;

/**
 * The codes that Java passes to the native library, each as its ordinal. This file is their only
 * source: the bridge's {@code build.rs} turns each enum into a Rust enum. So the enums hold nothing
 * but constants, and a comment has its lines to itself.
 */
public final class Codes {
  private Codes() {}

  /** A kind of container. */
  public enum Kind {
    MAP,
    SET,
    INDEX,
    MULTIMAP
  }

  /** A {@link jcuhash.DataType}. */
  public enum Type {
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    BOOLEAN,
    BYTE,
    SHORT,
    STRING,
    BYTES,
    UUIDS,
    FRAME
  }

  /** What the memory of an {@link Operand} is. */
  enum Place {
    /** An array of the elements' type. */
    ARRAY,
    /** A {@code byte[]}, whatever the elements' type. */
    BYTES,
    /** A direct buffer. */
    DIRECT,
    /** A column's {@link Resource}. */
    COLUMN,
    /** An {@link ObjectRows}. */
    OBJECTS,
    /** Two operands: offsets, and the bytes that they point into. */
    OFFSETS,
    /** Two operands: the rows, and flags that make some of them null. */
    NULLS,
    /** An operand for each field. */
    FRAME
  }

  /** An operation of {@link OperationNatives#insert}. */
  public enum Write {
    PUT,
    PUT_IF_ABSENT,
    SUM,
    MIN,
    MAX,
    WRAPPING_SUM,
    INCREMENT,
    ADD
  }

  /** An operation of {@link OperationNatives#lookUp}. */
  public enum Lookup {
    GET,
    CONTAINS,
    IDS_OF,
    KEYS_OF,
    COUNT
  }
}
