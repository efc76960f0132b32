package jcuhash.spark;

import java.util.List;
import java.util.stream.Stream;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Converts between Java's lists and the Scala sequences that Spark's plans are made of. */
final class Seqs {
  private Seqs() {}

  static <T> Seq<T> seq(List<? extends T> list) {
    return CollectionConverters.asScala(List.<T>copyOf(list)).toList();
  }

  static <T> List<T> list(Seq<T> seq) {
    return CollectionConverters.asJava(seq);
  }

  static <T> Seq<T> concat(Seq<? extends T> first, Seq<? extends T> second) {
    return seq(Stream.<T>concat(list(first).stream(), list(second).stream()).toList());
  }
}
