package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.List;
import org.json4s.JString;
import org.json4s.JValue;
import org.jspecify.annotations.Nullable;
import scala.Product;
import scala.Tuple2;
import scala.collection.immutable.IndexedSeq;

/**
 * Spark expects a plan's node to be a Scala case class, which it can take apart, copy and compare
 * by its constructor's arguments. This is the part of that which both kinds of node share.
 */
interface CaseClass extends Product {
  /** The constructor's arguments, of which the children are the last. */
  List<Object> arguments();

  default Object[] argumentsWith(IndexedSeq<?> children) {
    Object[] arguments = arguments().toArray();
    int count = children.length();
    System.arraycopy(list(children).toArray(), 0, arguments, arguments.length - count, count);
    return arguments;
  }

  default boolean isCopyOf(@Nullable Object other) {
    return other instanceof CaseClass node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  /** For {@code toJSON}. Spark would read the field names from a Scala constructor. */
  static scala.collection.immutable.List<Tuple2<String, JValue>> asJson(String arguments) {
    return seq(List.of(new Tuple2<String, JValue>("arguments", new JString(arguments)))).toList();
  }

  @Override
  default int productArity() {
    return arguments().size();
  }

  @Override
  default Object productElement(int place) {
    return arguments().get(place);
  }

  @Override
  default boolean canEqual(@Nullable Object other) {
    return getClass().isInstance(other);
  }
}
