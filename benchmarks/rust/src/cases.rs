//! The table of cases. The rows that share a name make one case, and one file of results.

use crate::scenarios::graphs::{self, Shape};
use crate::scenarios::grouped_rows::Groups;
use crate::scenarios::maps::Operation::{Absent, Get, Merge, Present, Put, PutLast, Remove};
use crate::scenarios::maps::{Draw, Maps, Operation};
use crate::scenarios::{any_key, cpu, cudpp, growth, in_kernel, limits, sums};
use crate::{Result, Run};

pub struct Row {
    pub case: &'static str,
    /// The keys, rows or edges at full size.
    pub size: u64,
    /// The time limit.
    pub seconds: u32,
    pub program: Program,
}

pub enum Program {
    Rust(fn(&Run) -> Result),
    /// The parts of a command line, which runs in this program's folder. The size follows, and then any `--no-peers`.
    Other(&'static [&'static str]),
}

const fn rust(case: &'static str, size: u64, seconds: u32, scenario: fn(&Run) -> Result) -> Row {
    Row { case, size, seconds, program: Program::Rust(scenario) }
}

const fn other(case: &'static str, size: u64, seconds: u32, line: &'static [&'static str]) -> Row {
    Row { case, size, seconds, program: Program::Other(line) }
}

const M: u64 = 1_000_000;
const ALL: &[Operation] = &[Put, Present, Absent, Remove, Merge];
/// Touching the heap first keeps page faults out of the times.
const LARGE_JVM: &str = "java -Xms4g -Xmx4g -XX:+AlwaysPreTouch";
/// fastutil's tables lie on the heap, where small pages would slow them.
const HUGE_PAGES: &str = "-XX:+UseTransparentHugePages";
const ARROW_JVM: &str = "java -Xmx2g --add-opens=java.base/java.nio=ALL-UNNAMED";
const MAIN: &str = "--enable-native-access=ALL-UNNAMED -cp jars/* jcuhash.benchmarks.Main";

pub const ROWS: &[Row] = &[
    rust("1m", M, 60, |run| cudpp::distinct(run, 1.25)),
    rust("10m", 10 * M, 60, |run| cudpp::distinct(run, 1.25)),
    rust("100m", 100 * M, 60, |run| cudpp::distinct(run, 1.25)),
    other("100m", 100 * M, 60, &["java -Xmx1g", MAIN, "jcudpp"]),
    rust("100m-tight", 100 * M, 60, |run| cudpp::distinct(run, 1.02)),
    rust("1b", 1000 * M, 120, |run| cudpp::distinct(run, 1.25)),
    rust("repeats-1", 100 * M, 60, |run| cudpp::repeats(run, 1)),
    rust("repeats-16", 100 * M, 60, |run| cudpp::repeats(run, 16)),
    rust("repeats-2048", 100 * M, 60, |run| cudpp::repeats(run, 2048)),
    rust("one-key", 100 * M, 60, cudpp::one_key),
    rust("map-32", 100 * M, 60, |run| Maps::of(run).compare(&[Put, Present, Absent])),
    rust("map-64", 100 * M, 60, |run| Maps { bits: 64, ..Maps::of(run) }.compare(&[Put, Present, Absent])),
    rust("map-1b", 1000 * M, 120, |run| Maps::of(run).compare(ALL)),
    rust("updates", 100 * M, 60, |run| Maps::of(run).compare(&[PutLast("tenth", 10), PutLast("half", 2), Remove])),
    rust("merge-1", 100 * M, 60, |run| merges(run, 1)),
    rust("merge-16", 100 * M, 60, |run| merges(run, 16)),
    rust("merge-2048", 100 * M, 60, |run| merges(run, 2048)),
    rust("in-kernel", 100 * M, 120, in_kernel::measure),
    rust("churn", 100 * M, 60, |run| Maps::of(run).churn()),
    rust("energy", 100 * M, 120, |run| Maps::of(run).energy()),
    rust("sweep", 1 << 26, 60, limits::measure),
    rust("sweep", 100 * M, 120, |run| by_size(Maps::of(run), "32-bit keys", 1000, ALL)),
    rust("sweep", 100 * M, 120, |run| by_size(Maps { bits: 64, ..Maps::of(run) }, "64-bit keys", 1000, ALL)),
    rust("sweep", 100 * M, 120, |run| by_load(Maps::of(run), "slots per key", &[1.05, 1.25, 2.0])),
    rust("sweep", M, 60, |run| by_load(Maps::of(run), "small map's load", &[1.05, 2.0])),
    rust("sweep", 10 * M, 60, |run| by_load(Maps { bits: 64, ..Maps::of(run) }, "64-bit load", &[1.05, 2.0])),
    rust("sweep", 100 * M, 60, by_hit_rate),
    rust("sweep", 100 * M, 60, |run| by_size(Maps { stride: 1, ..Maps::of(run) }, "consecutive keys", run.size, ALL)),
    // The largest power of two at which 100 million present and as many absent keys fit in 32 bits.
    rust("sweep", 100 * M, 60, |run| by_size(Maps { stride: 16, ..Maps::of(run) }, "strided keys", run.size, ALL)),
    rust("sweep", 100 * M, 120, |run| by_zipf_size(run, "32-bit Zipf keys", 32)),
    rust("sweep", 100 * M, 120, |run| by_zipf_size(run, "64-bit Zipf keys", 64)),
    rust("sweep", 100 * M, 60, by_batch),
    rust("sums", 100 * M, 60, sums::on_chosen_device),
    other("sums", 100 * M, 120, &["python3 peers/cudf_sums.py"]),
    rust("text", 100 * M, 120, any_key::text),
    other("text", 100 * M, 120, &["python3 peers/cudf_keys.py"]),
    rust("columns", 100 * M, 120, any_key::columns_and_nulls),
    rust("growth", 100 * M, 60, |run| growth::sized_and_not(run, Groups::Distinct)),
    rust("growth", 100 * M, 60, |run| growth::sized_and_not(run, Groups::Uniform(run.size / 100))),
    rust("growth", 100 * M, 60, growth::in_batches),
    rust("growth", 20 * M, 60, growth::own_order),
    rust("growth", 600_000, 60, growth::short_lived),
    rust("cpu-sums", 100 * M, 120, sums::on_cpu),
    other("cpu-sums", 100 * M, 240, &["python3 peers/duckdb_sums.py"]),
    other("operators", 100 * M, 400, &[ARROW_JVM, MAIN, "operators"]),
    other("operators", 100 * M, 400, &["python3 peers/cudf_operators.py"]),
    other("operators-10m", 10 * M, 120, &[ARROW_JVM, MAIN, "operators"]),
    other("cpu-operators", 100 * M, 400, &[ARROW_JVM, MAIN, "cpu-operators"]),
    other("cpu-operators", 100 * M, 600, &["python3 peers/duckdb_operators.py"]),
    other("tpch", 60 * M, 600, &["python3 peers/tpch_data.py"]),
    other("tpch", 60 * M, 600, &["python3 peers/duckdb_tpch.py"]),
    other("tpch", 60 * M, 600, &[ARROW_JVM, MAIN, "tpch"]),
    other("tpch", 60 * M, 600, &[ARROW_JVM, MAIN, "tpch-batches"]),
    other("tpch", 60 * M, 600, &["python3 peers/polars_tpch.py"]),
    other("tpch", 60 * M, 600, &["python3 peers/cudf_tpch.py"]),
    other("dictionary", 60 * M, 120, &[ARROW_JVM, MAIN, "dictionary"]),
    rust("cpu", 30 * M, 120, cpu::beside_hashbrown),
    rust("graphs", 1 << 25, 150, |run| graphs::measure(run, Shape::Torus { side: (run.size / 2).isqrt() as usize })),
    rust("graphs", 1 << 25, 150, |run| {
        graphs::measure(run, Shape::Uniform { scale: run.size.ilog2() - 2, edges: run.size as usize })
    }),
    rust("graphs", 1 << 25, 150, |run| {
        graphs::measure(run, Shape::Rmat { scale: run.size.ilog2() - 4, edges: run.size as usize })
    }),
    other("calls", 16 * M, 240, &[LARGE_JVM, MAIN, "calls"]),
    other("arrays", 100 * M, 120, &[LARGE_JVM, MAIN, "arrays"]),
    other("fastutil", 30 * M, 120, &[LARGE_JVM, HUGE_PAGES, MAIN, "fastutil"]),
    other("fastutil-sums", 20 * M, 120, &[LARGE_JVM, HUGE_PAGES, MAIN, "fastutil-sums"]),
    other("fastutil-words", 20 * M, 120, &[LARGE_JVM, HUGE_PAGES, MAIN, "fastutil-words"]),
    other("caches", 1 << 27, 240, &[LARGE_JVM, MAIN, "cached-rows"]),
    other("caches", 1 << 21, 120, &[LARGE_JVM, HUGE_PAGES, MAIN, "fastutil-cache"]),
    other("caches", 10 * M, 240, &[LARGE_JVM, MAIN, "stalls"]),
    other("crossover", 30 * M, 240, &[LARGE_JVM, HUGE_PAGES, MAIN, "crossover"]),
];

pub fn names() -> Vec<&'static str> {
    ROWS.chunk_by(|row, next| row.case == next.case).map(|rows| rows[0].case).collect()
}

/// Sums the rows in a map sized for them, and in one sized for their distinct keys.
fn merges(run: &Run, multiplicity: u64) -> Result {
    let keys = run.size.div_ceil(multiplicity);
    let maps = Maps { draw: Draw::Repeated { keys }, ..Maps::of(run) };
    maps.compare(&[Merge])?;
    if keys < run.size { Maps { keys, ..maps }.compare(&[Merge]) } else { Ok(()) }
}

fn by_factors_of_ten(first: u64, last: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(first), |size| Some(10 * size)).take_while(move |&size| size <= last)
}

fn by_size(maps: Maps, line: &'static str, first: u64, operations: &[Operation]) -> Result {
    by_factors_of_ten(first, maps.keys)
        .try_for_each(|keys| Maps { keys, rows: keys, ..maps.on(line, keys as f64) }.compare(operations))
}

fn by_zipf_size(run: &Run, line: &'static str, bits: u32) -> Result {
    by_size(Maps { bits, draw: Draw::Zipf, ..Maps::of(run) }, line, run.size / 100, &[Put, Present, Remove, Merge])
}

fn by_load(maps: Maps, line: &'static str, loads: &[f64]) -> Result {
    loads.iter().try_for_each(|&slots_per_key| Maps { slots_per_key, ..maps.on(line, slots_per_key) }.compare(ALL))
}

fn by_hit_rate(run: &Run) -> Result {
    let at = |percent| Maps::of(run).on("percent present", percent as f64).compare(&[Get { percent }]);
    [0, 50, 100].into_iter().try_for_each(at)
}

/// The map has a tenth of the keys, so that the longest batch is ten times as long as it.
fn by_batch(run: &Run) -> Result {
    by_factors_of_ten(1000, run.size).try_for_each(|rows| {
        Maps { keys: run.size / 10, rows, ..Maps::of(run).on("query batch", rows as f64) }.compare(&[Present, Absent])
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use clap::Parser;
    use jcuhash::DeviceChoice;

    use super::*;
    use crate::results::Measurement;
    use crate::{Arguments, native};

    /// Of each Rust row of the case, run small and on the host.
    fn wrong_answers(case: &str) -> impl Iterator<Item = u64> {
        ROWS.iter().filter(move |row| row.case == case).filter_map(|row| {
            let Program::Rust(scenario) = row.program else { return None };
            let (arguments, wrong) = (&Arguments::parse_from(["bench", "folder"]), Cell::new(None));
            let report = &|each: Measurement| wrong.set(Some(wrong.get().unwrap_or(0) + each.wrong_answers));
            scenario(&Run { size: 1200, arguments, device: DeviceChoice::Cpu, report }).unwrap();
            Some(wrong.get().expect("it measures something"))
        })
    }

    #[test]
    fn every_case_passes_right_answers() {
        for case in names() {
            assert_eq!(wrong_answers(case).sum::<u64>(), 0, "{case}");
        }
    }

    #[test]
    fn a_table_that_skips_one_row_is_noticed() {
        for (call, cases) in [
            (c"put", &["1m", "repeats-16", "one-key", "map-32", "map-64", "updates", "churn", "energy"][..]),
            (c"get", &["1m", "repeats-16", "one-key", "map-32", "map-64", "churn", "energy"]),
            (c"merge", &["merge-1", "merge-16"]),
            (c"remove", &["updates", "churn"]),
        ] {
            native::tests::inject(call);
            cases.iter().for_each(|case| assert!(wrong_answers(case).all(|wrong| wrong > 0), "{call:?} in {case}"));
        }
    }
}
