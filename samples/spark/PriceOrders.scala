// Calls jcuhash-spark from Scala, in spark-shell. `make spark-script-samples` runs it.
import java.util.{List => Names}
import jcuhash.spark.SparkTables

val orders = Seq(("Oslo", "tea"), ("Rome", "tea"), ("Oslo", "tea")).toDF("city", "product")
val prices = Seq(("Oslo", "tea", 39.0, "NOK")).toDF("city", "product", "price", "unit")

val keys = Names.of("city", "product")
val ids = SparkTables.index(orders, keys)
val priced = SparkTables.lookup(orders, keys, prices, keys, Names.of("price", "unit"))

val joined = orders.join(prices, Seq("city", "product"), "left")
val isDense = ids.select("id").as[Long].collect().sorted.sameElements(Seq(0L, 1L))
val isJoin = priced.count() == 3 && priced.exceptAll(joined).isEmpty
println(if (isDense && isJoin) "PASSED" else "FAILED")
