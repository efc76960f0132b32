"""Calls jcuhash-spark from PySpark. `make spark-script-samples` runs it."""

from pyspark.sql import DataFrame, SparkSession  # type: ignore[import-not-found]

spark = SparkSession.builder.getOrCreate()
orders = spark.createDataFrame([("Oslo", "tea"), ("Rome", "tea"), ("Oslo", "tea")], "city string, product string")
prices = spark.createDataFrame([("Oslo", "tea", 39.0, "NOK")], "city string, product string, price double, unit string")

tables = spark._jvm.jcuhash.spark.SparkTables
keys = ["city", "product"]
ids = DataFrame(tables.index(orders._jdf, keys), spark)
priced = DataFrame(tables.lookup(orders._jdf, keys, prices._jdf, keys, ["price", "unit"]), spark)

assert sorted(row.id for row in ids.collect()) == [0, 1]
assert sorted(map(str, priced.collect())) == sorted(map(str, orders.join(prices, keys, "left").collect()))
print("PASSED")
