//! The results as text, and as JSON with the CUDA benchmark's names.

use crate::trial::Measurement;

/// One operation, by us and by the peer.
pub struct Comparison {
    pub operation: &'static str,
    pub threads: usize,
    pub ours: Measurement,
    pub peer: Measurement,
}

impl Comparison {
    fn speedup(&self) -> f64 {
        self.peer.median.div_duration_f64(self.ours.median)
    }
}

fn rows_per_second(measurement: &Measurement) -> f64 {
    measurement.rows as f64 / measurement.median.as_secs_f64()
}

pub fn text(processor: &str, comparisons: &[Comparison]) -> String {
    let columns =
        |side: &Measurement| format!("{:7.1} {:5}", rows_per_second(side) / 1e6, side.table_bytes / 1_000_000);
    let lines = comparisons.iter().map(|each| {
        let Comparison { operation, threads, ours, peer } = each;
        let (speedup, library) = (each.speedup(), peer.library);
        format!(" {operation:8} {threads:7} {} | {speedup:7.2} {} {library}\n", columns(ours), columns(peer))
    });
    format!("cpu: {processor}\n          threads     M/s    MB | speedup     M/s    MB\n{}", lines.collect::<String>())
}

fn measurement_json(measurement: &Measurement) -> String {
    let Measurement { library, rows, median, runs, table_bytes, wrong_answers } = measurement;
    let (median_ms, rate) = (median.as_secs_f64() * 1e3, rows_per_second(measurement) / 1e9);
    format!(
        "{{\"library\": {library:?}, \"rows\": {rows}, \"median_ms\": {median_ms:.2}, \"runs\": {runs}, \
         \"giga_rows_per_second\": {rate:.5}, \"table_bytes\": {table_bytes}, \"wrong_answers\": {wrong_answers}}}"
    )
}

fn comparison_json(comparison: &Comparison) -> String {
    let Comparison { operation, threads, ours, peer } = comparison;
    let (speedup, ours, peer) = (comparison.speedup(), measurement_json(ours), measurement_json(peer));
    format!(
        "\n  {{\"operation\": {operation:?}, \"threads\": {threads}, \"speedup_over_best_peer\": {speedup:.3},\
         \n   \"ours\": {ours},\n   \"peers\": [{peer}]}}"
    )
}

pub fn json(processor: &str, keys: u32, comparisons: &[Comparison]) -> String {
    let operations = comparisons.iter().map(comparison_json).collect::<Vec<_>>().join(",");
    format!("{{\"processor\": {processor:?}, \"name\": \"cpu\", \"keys\": {keys}, \"operations\": [{operations}]}}\n")
}
