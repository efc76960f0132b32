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

  /** The first part of a {@link TypeCode}. */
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
    FRAME,
    UBYTE,
    USHORT,
    UINT,
    ULONG,
    DATE,
    TIME,
    TIMESTAMP,
    DURATION,
    NULL,
    DECIMAL,
    VECTOR,
    /** Any of Arrow's types that no call can read. */
    UNREADABLE
  }

  /** What the memory of an {@link Operand} is. */
  enum Place {
    /** An array of the elements' type. */
    ARRAY,
    /** A {@code long[]} with the unscaled values of decimals. */
    UNSCALED,
    /** A {@code byte[]}, whatever the elements' type. */
    BYTES,
    /** A direct buffer. */
    DIRECT,
    /** A column's {@link Resource}. */
    COLUMN,
    /** An {@link ObjectRows}. */
    OBJECTS,
    /** The {@link Resource} of a view of an Arrow vector. */
    ARROW,
    /** Nothing that is read, since every row is null. */
    ALL_NULL,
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

  /** What a {@link jcuhash.Aggregate} computes. */
  public enum Function {
    COUNT_ROWS,
    COUNT,
    COUNT_DISTINCT,
    SUM,
    MEAN,
    VARIANCE,
    STDDEV,
    MIN,
    MAX,
    FIRST,
    LAST,
    MEDIAN,
    QUANTILE,
    CORRELATION
  }

  /** A {@link jcuhash.JoinType}. */
  public enum Joining {
    INNER,
    LEFT,
    FULL,
    SEMI,
    ANTI,
    RIGHT,
    RIGHT_SEMI,
    RIGHT_ANTI
  }

  /** What the first buffer of an Arrow vector holds, after its validity. */
  public enum Layout {
    /** Elements of one width. */
    FIXED,
    BITS,
    /** Offsets into the next buffer. */
    OFFSETS,
    /** Views into the following buffers. */
    VIEWS,
    /** This and the next: indexes into a dictionary. */
    SIGNED_INDEXES,
    UNSIGNED_INDEXES
  }
}
