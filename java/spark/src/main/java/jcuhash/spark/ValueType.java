package jcuhash.spark;

import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The types of keys and values. In a table each is the bits of a long. */
enum ValueType {
  INT(DataTypes.IntegerType),
  LONG(DataTypes.LongType),
  FLOAT(DataTypes.FloatType),
  DOUBLE(DataTypes.DoubleType);

  private final DataType type;

  ValueType(DataType type) {
    this.type = type;
  }

  static Optional<ValueType> of(DataType type) {
    return Arrays.stream(values()).filter(candidate -> candidate.type.equals(type)).findAny();
  }

  long read(InternalRow row, int place) {
    return switch (this) {
      case INT -> row.getInt(place);
      case LONG -> row.getLong(place);
      case FLOAT -> Float.floatToRawIntBits(row.getFloat(place));
      case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(place));
    };
  }

  void write(InternalRow row, int place, long bits) {
    switch (this) {
      case INT -> row.setInt(place, (int) bits);
      case LONG -> row.setLong(place, bits);
      case FLOAT -> row.setFloat(place, Float.intBitsToFloat((int) bits));
      case DOUBLE -> row.setDouble(place, Double.longBitsToDouble(bits));
    }
  }
}
