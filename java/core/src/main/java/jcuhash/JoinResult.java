package jcuhash;

import java.util.ArrayList;
import java.util.List;

/**
 * The columns of a join's result, as far as they are known before the native library makes them.
 *
 * @param like each one's type, which for a key the native library may widen
 */
record JoinResult(List<String> names, List<DataType<?>> like) {
  /** Refuses a result that would have a name twice. */
  static JoinResult of(
      DataType<Frame> left,
      int[] leftKeys,
      DataType<Frame> right,
      List<String> rightKeys,
      JoinType type) {
    if (type == JoinType.RIGHT_SEMI || type == JoinType.RIGHT_ANTI) {
      return new JoinResult(right.names(), right.types());
    }
    if (type == JoinType.SEMI || type == JoinType.ANTI) {
      return new JoinResult(left.names(), left.types());
    }
    var result = new JoinResult(new ArrayList<>(left.names()), new ArrayList<>(left.types()));
    for (String name : right.names()) {
      if (rightKeys.contains(name)) {
        continue;
      }
      if (left.names().contains(name)) {
        throw new IllegalArgumentException(
            "the name \"%s\" is both among the left's %s and the right's %s: rename one"
                .formatted(name, left.names(), right.names()));
      }
      result.names.add(name);
      result.like.add(right.typeOf(name));
    }
    if (type == JoinType.FULL || type == JoinType.RIGHT) {
      // The left key columns hold the right's keys too, and so take on their order.
      for (int i = 0; i < Math.min(leftKeys.length, rightKeys.size()); i++) {
        if (right.typeOf(rightKeys.get(i)).hasDictionaryOrder) {
          result.like.set(leftKeys[i], result.like.get(leftKeys[i]).withDictionaryOrder(true));
        }
      }
    }
    return result;
  }

  /** Takes over what a native method has made. */
  Frame takeOver(long[] made) {
    return new Frame(OwnedColumns.ofFrame(names, like, made));
  }
}
