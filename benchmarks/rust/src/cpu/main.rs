//! Runs `BulkMap` on the CPU beside hashbrown. The exit status is 0 only if every answer was right.
//!
//! `jcuhash-cpu-bench FILE` prints the rates, and writes them to `FILE` as JSON.

mod report;
mod sharded;
mod trial;
mod workload;

use std::error::Error;
use std::{env, fs, thread};

use jcuhash::{BulkMap, Device};

use report::Comparison;
use sharded::Sharded;
use trial::measure;
use workload::Workload;

const KEYS: u32 = 30_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let file = env::args_os().nth(1).ok_or("usage: jcuhash-cpu-bench FILE")?;
    let workload = Workload::new(KEYS);
    let mut thread_counts = vec![1, thread::available_parallelism()?.get()];
    thread_counts.dedup();

    let mut comparisons = Vec::new();
    for threads in thread_counts {
        let ours = measure::<BulkMap<i32, i32>>(&workload, threads)?;
        let peer = measure::<Sharded>(&workload, threads)?;
        comparisons.push(Comparison { operation: "build", threads, ours: ours.build, peer: peer.build });
        comparisons.push(Comparison { operation: "present", threads, ours: ours.present, peer: peer.present });
    }

    let cpu = Device::cpu();
    print!("{}", report::text(cpu.name(), &comparisons));
    fs::write(file, report::json(cpu.name(), KEYS, &comparisons))?;
    match comparisons.iter().map(|each| each.ours.wrong_answers + each.peer.wrong_answers).sum() {
        0usize => Ok(()),
        wrong => Err(format!("{wrong} answers were wrong").into()),
    }
}
