//! One suite for every back end: each test runs as `<back end>::<thresholds>::<test>`.
//!
//! `cpu` is the CPU back end, `host` the CUDA back end with its kernels compiled for the host, and `gpu` the real card,
//! whose tests are reported as ignored where there is none. The forced thresholds take small inputs down the paths of
//! large ones, and the other way round. `JCUHASH_TEST_SEED` changes the random inputs and the library's own seeds.

mod any_key;
mod any_value;
mod basic;
mod batches;
mod cache;
mod cache_model;
mod capacity;
mod churn;
mod cliffs;
mod columns;
mod compacting;
mod crowding;
mod damage;
mod extremes;
mod failures;
mod group_by;
mod group_model;
mod index;
mod inputs;
mod join;
mod kernel_view;
mod kernel_writer;
mod key_pitfalls;
mod limits;
mod map;
mod mapped;
mod multimap;
mod multivalue;
mod needs;
mod parts;
mod plan_log;
mod plans;
mod pool;
mod rows;
mod running;
mod shortcuts;
mod spread;
mod stored;
mod stored_caches;
mod stored_groups;
mod streams;
mod subject;
mod sums;
mod tour;
mod user_threads;

use jcuhash::Device;
use jcuhash::testing::{self, BackEnd, Forced, Tuning};
use libtest_mimic::{Arguments, Trial};

/// A name, the test of one device, and what that device must have.
pub type Test = (&'static str, fn(&Device), &'static [needs::Need]);

/// Lists a module's tests. One that does not apply everywhere names its [`needs::Need`], as in `a_test: RealGpu`.
#[macro_export]
macro_rules! tests {
    ($($test:ident $(: $need:ident)?),+ $(,)?) => {
        pub const TESTS: &[$crate::Test] =
            &[$((concat!(module_path!(), "::", stringify!($test)), $test, &[$($crate::needs::Need::$need)?])),+];
    };
}

const MODULES: &[&[Test]] = &[
    any_key::TESTS,
    any_value::TESTS,
    basic::TESTS,
    cache::TESTS,
    churn::TESTS,
    capacity::TESTS,
    cliffs::TESTS,
    columns::TESTS,
    compacting::TESTS,
    crowding::TESTS,
    extremes::TESTS,
    failures::TESTS,
    group_by::TESTS,
    index::TESTS,
    join::TESTS,
    kernel_view::TESTS,
    kernel_writer::TESTS,
    key_pitfalls::TESTS,
    limits::TESTS,
    map::TESTS,
    mapped::TESTS,
    multimap::TESTS,
    multivalue::TESTS,
    parts::TESTS,
    pool::TESTS,
    shortcuts::TESTS,
    spread::TESTS,
    running::TESTS,
    stored::TESTS,
    stored_caches::TESTS,
    stored_groups::TESTS,
    streams::TESTS,
    plans::TESTS,
    sums::TESTS,
    tour::TESTS,
];

fn tunings() -> [(&'static str, Tuning); 3] {
    let default = Tuning::default();
    let small = Tuning { segment_bits: 5, max_fanout: 16, cache_bytes: Some(32 << 10), batch_rows: 20_000, ..default };
    [
        ("default", default),
        ("large", Tuning { forced: Forced::large_paths(true), ..small }),
        ("direct", Tuning { forced: Forced::large_paths(false), eviction_steps: 6, ..small }),
    ]
}

fn main() {
    let mut trials = Vec::new();
    for BackEnd { name: back_end, open, missing } in testing::back_ends() {
        for (thresholds, tuning) in tunings() {
            for &(name, test, needs) in MODULES.iter().copied().flatten() {
                let missing = missing || !needs.iter().all(|need| need.is_met_by(back_end, thresholds));
                // racecheck loses track of kernels, or hangs, if several threads launch them.
                let tuning = if name.contains("::tour::") { Tuning { gpu_workers: 1, ..tuning } } else { tuning };
                let name = format!("{back_end}::{thresholds}::{}", name.trim_start_matches("suite::"));
                let trial = Trial::test(name, move || {
                    testing::fix_random_seeds(inputs::run_seed());
                    test(&testing::tuned(&open(), tuning));
                    Ok(())
                });
                trials.push(trial.with_ignored_flag(missing));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
