//! CUDPP's tables beside cuCollections and CUB. Each table is built from 32-bit pairs in one call.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::native::{self, Array, Setting, Table};
use crate::results::{Measurement, OURS};
use crate::timing::{Repeat, Timing};
use crate::{Result, Run};

/// A poor setting of a peer can take seconds for one call, and is not worth repeating. Java has the same limits.
pub const REPEAT: Repeat = Repeat { most: 11, budget_ms: 500.0, odd: false };
const CUCO: &str = "cuCollections";
const SLOTS_PER_KEY: f64 = 1.25;
/// In a fuller table, linear probing walks over a thousand slots for each absent key.
const LEAST_LINEAR_SLOTS_PER_KEY: f64 = 1.05;
/// A multimap this slow is bound by walking each key's run, and the later settings take shorter steps.
const MULTIMAP_LIMIT_MS: f64 = 1000.0;

/// Pairs with their row as the value, and the same keys in another order.
struct Input {
    keys: Array,
    values: Array,
    queries: Array,
    distinct: u64,
}

fn random_keys(rows: u64, fill_ids: impl FnOnce(&Array)) -> Array {
    Array::filled(rows, 32, |keys| {
        fill_ids(keys);
        native::keys_of(keys, keys, 0);
    })
}

impl Input {
    fn new(keys: Array, queries: Array, distinct: u64) -> Input {
        Input { values: Array::filled(keys.len, 32, |rows| native::ascending_ids(rows, 0)), keys, queries, distinct }
    }

    fn distinct(rows: u64) -> Input {
        Input::new(
            random_keys(rows, |ids| native::ascending_ids(ids, 0)),
            random_keys(rows, native::permuted_ids),
            rows,
        )
    }

    fn repeated(rows: u64, multiplicity: u64) -> Input {
        let [keys, queries] = [1, 2].map(|seed| random_keys(rows, |ids| native::repeated_ids(ids, multiplicity, seed)));
        Input::new(keys, queries, rows.div_ceil(multiplicity))
    }
}

/// Uses a small table once, so that what a library takes once for the process counts as neither table nor scratch.
fn rehearse(setting: &Setting, slots_per_key: f64) {
    const ROWS: u64 = 1024;
    let (few, answers) = (Input::distinct(ROWS), Array::poisoned(2 * ROWS, 32));
    let table = setting.create(ROWS, slots_per_key);
    native::table_build(&table, &few.keys, &few.values);
    native::table_find(&table, &few.keys, &answers);
    native::synchronize();
}

/// Blocks that our pool kept from an earlier table would spoil the next one's memory figures. The C interface cannot
/// release them, so this waits until the library has done that by itself.
fn wait_for_empty_pool(next_contender: &str) {
    const RELEASE_TIME: Duration = Duration::from_millis(if cfg!(test) { 0 } else { 1500 });
    static LAST_WAS_OURS: AtomicBool = AtomicBool::new(false);
    let is_ours = ![CUCO, "CUB"].contains(&next_contender);
    if LAST_WAS_OURS.swap(is_ours, Ordering::Relaxed) || is_ours {
        thread::sleep(RELEASE_TIME);
    }
}

/// One contender's table. Only one may live at a time, since memory is read from the driver.
struct Trial<'a> {
    contender: &'a str,
    setting: &'a Setting,
    input: &'a Input,
    slots_per_key: f64,
    table: Table,
    free_before: i64,
    free_with_table: i64,
}

impl<'a> Trial<'a> {
    fn new(contender: &'a str, setting: &'a Setting, input: &'a Input, slots_per_key: f64) -> Trial<'a> {
        rehearse(setting, slots_per_key);
        wait_for_empty_pool(contender);
        let free_before = native::settled_free_bytes();
        let table = setting.create(input.keys.len, slots_per_key);
        let free_with_table = native::settled_free_bytes();
        Trial { contender, setting, input, slots_per_key, table, free_before, free_with_table }
    }

    fn measurement(&self, operation: &str, timing: Timing, least_free: i64) -> Measurement {
        let rows = self.input.keys.len;
        Measurement { setting: self.setting.name.clone(), ..Measurement::new(self.contender, operation, rows, timing) }
            .at("keys", rows)
            .at("slots_per_key", self.slots_per_key)
            .detail("table_bytes", self.free_before - self.free_with_table)
            .detail("scratch_bytes", self.free_with_table - least_free)
    }

    /// The call that is watched for its memory is also the warm-up.
    fn measure(&self, operation: &str, answers: Option<&Array>, call: impl Fn()) -> Result<Measurement> {
        let least_free = native::least_free_bytes_during(|| {
            call();
            Ok(())
        })?;
        answers.inspect(|answers| answers.poison());
        Ok(self.measurement(operation, REPEAT.on_card(call)?, least_free))
    }

    fn build(&self) {
        native::table_build(&self.table, &self.input.keys, &self.input.values);
    }

    fn insert(&self, operation: &str) -> Result<Measurement> {
        self.measure(operation, None, || self.build())
    }

    fn find(&self, operation: &str, queries: &Array, answers: &Array) -> Result<Measurement> {
        self.measure(operation, Some(answers), || native::table_find(&self.table, queries, answers))
    }

    /// Looks up the input's queries in a map, which may keep any of a key's values from `earliest` on.
    fn find_values(&self, operation: &str, found: &Array, earliest: u64) -> Result<Measurement> {
        let Input { keys, queries, .. } = self.input;
        Ok(self.find(operation, queries, found)?.wrong(native::count_wrong_values(keys, queries, found, earliest)))
    }

    /// The keys and values that the table holds, and by how many it has too few or too many.
    fn contents(&self) -> (Array, Array, u64) {
        let [keys, values] = [(); 2].map(|()| Array::poisoned(self.input.keys.len, 32));
        let size_error = native::table_copy(&self.table, &keys, &values).abs_diff(keys.len);
        (keys, values, size_error)
    }

    fn count_wrong_pairs(&self, in_order: bool) -> u64 {
        let ((keys, values, size_error), input) = (self.contents(), &self.input.keys);
        let misplaced = if in_order { native::count_misplaced_values(input, &values) } else { 0 };
        size_error + misplaced + native::count_wrong_pairs(input, &keys, &values, &Array::poisoned(input.len, 32))
    }
}

fn peers(run: &Run, family: &str) -> Vec<Setting> {
    if run.arguments.no_peers { Vec::new() } else { Setting::all_of(family) }
}

/// Builds a map from distinct pairs, then looks up every key and as many absent ones.
pub fn distinct(run: &Run, slots_per_key: f64) -> Result {
    let input = Input::distinct(run.size);
    let absent = random_keys(run.size, |ids| native::ascending_ids(ids, run.size));
    let found = Array::poisoned(run.size, 32);
    let mut maps = peers(run, "static_map");
    maps.retain(|map| !map.is_linear() || slots_per_key >= LEAST_LINEAR_SLOTS_PER_KEY);
    for (contender, setting) in
        [(OURS, &Setting::all_of("basic")[0])].into_iter().chain(maps.iter().map(|map| (CUCO, map)))
    {
        let trial = Trial::new(contender, setting, &input, slots_per_key);
        run.report(trial.insert("insert")?);
        run.report(trial.find_values("present", &found, 0)?);
        run.report(trial.find("absent", &absent, &found)?.wrong(native::count_present(&found)));
    }
    Ok(())
}

fn compacting(run: &Run, contender: &str, input: &Input) -> Result {
    let (setting, ids) = (&Setting::all_of("compacting")[0], Array::poisoned(input.keys.len, 32));
    let trial = Trial::new(contender, setting, input, SLOTS_PER_KEY);
    run.report(trial.insert("compacting insert")?);
    let retrieve = trial.find("compacting retrieve", &input.queries, &ids)?;
    run.report(retrieve.wrong(native::count_wrong_ids(&input.queries, &ids, &Array::poisoned(input.distinct, 32))));
    Ok(())
}

fn multivalue(run: &Run, contender: &str, input: &Input) -> Result {
    let (setting, runs) = (&Setting::all_of("multivalue")[0], Array::poisoned(2 * input.keys.len, 32));
    let trial = Trial::new(contender, setting, input, SLOTS_PER_KEY);
    let insert = trial.insert("multivalue insert")?;
    let retrieve = trial.find("multivalue retrieve", &input.queries, &runs)?;
    let (_, values, size_error) = trial.contents();
    run.report(insert.wrong(size_error + native::count_misplaced_values(&input.keys, &values)));
    run.report(retrieve.wrong(native::count_wrong_runs(&input.keys, &input.queries, &runs, &values)));
    Ok(())
}

/// Builds the compacting and the multivalue table from keys that each come `multiplicity` times, and looks them up.
pub fn repeats(run: &Run, multiplicity: u64) -> Result {
    let input = Input::repeated(run.size, multiplicity);
    compacting(run, OURS, &input)?;
    multivalue(run, OURS, &input)?;
    for setting in &peers(run, "static_map") {
        let found = Array::poisoned(run.size, 32);
        let trial = Trial::new(CUCO, setting, &input, SLOTS_PER_KEY);
        run.report(trial.insert("compacting insert")?);
        let find = trial.find_values("compacting retrieve", &found, 0)?;
        run.report(find.clone());
        run.report(Measurement { operation: "multivalue retrieve".into(), ..find });
    }
    for setting in &peers(run, "static_multimap") {
        // One call and no warm-up, since its cost for each pair grows with the multiplicity.
        let trial = Trial::new(CUCO, setting, &input, SLOTS_PER_KEY);
        let timing = Repeat::times(1).on_card(|| trial.build())?;
        let insert = trial.measurement("multivalue insert", timing, native::settled_free_bytes());
        run.report(insert.wrong(trial.count_wrong_pairs(false)));
        if timing.ms > MULTIMAP_LIMIT_MS {
            break;
        }
    }
    for setting in &peers(run, "sort") {
        let trial = Trial::new("CUB", setting, &input, SLOTS_PER_KEY);
        run.report(trial.insert("multivalue insert")?.wrong(trial.count_wrong_pairs(true)));
    }
    Ok(())
}

/// Inserts and looks up a single key in each of our tables, beside the same table on distinct keys.
pub fn one_key(run: &Run) -> Result {
    for (contender, multiplicity) in [(OURS, run.size), ("distinct keys", 1)] {
        let (input, found) = (Input::repeated(run.size, multiplicity), Array::poisoned(run.size, 32));
        let setting = &Setting::all_of("basic")[0];
        let trial = Trial::new(contender, setting, &input, SLOTS_PER_KEY);
        run.report(trial.insert("basic insert")?);
        // Of a repeated key, the basic table must keep the last value.
        run.report(trial.find_values("basic retrieve", &found, multiplicity - 1)?);
        drop(trial);
        compacting(run, contender, &input)?;
        multivalue(run, contender, &input)?;
    }
    Ok(())
}
