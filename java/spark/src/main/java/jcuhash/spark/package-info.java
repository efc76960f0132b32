/** Lookups and dense ids for Spark's datasets. Start at {@link jcuhash.spark.SparkTables}. */
@NullMarked
package jcuhash.spark;

import org.jspecify.annotations.NullMarked;
