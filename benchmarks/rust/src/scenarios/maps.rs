//! `BulkMap` beside cuCollections. Keys are numbered by ids, so an array with each id's value is a model of the map.

use std::time::Duration;

use crate::native::{self, Array, Setting};
use crate::results::Measurement;
use crate::scenarios::map_trial::{Batch, MapSize, Trial, Verb};
use crate::{Result, Run, energy};

/// In a fuller table, linear probing walks tens to hundreds of slots for a key.
const LEAST_LINEAR_SLOTS_PER_KEY: f64 = 1.25;
/// The host has slow spells that outlast all calls of a short trial, so trials up to this size take several turns.
const SHORT_TRIAL_ROWS: u64 = if cfg!(test) { 100 } else { 1_000_000 };
const SHORT_TRIAL_TURNS: usize = 5;
/// Much shorter windows scatter by a tenth, and read more than the power that the card can sustain.
const ENERGY_WINDOW: Duration = Duration::from_secs(1);
const ENERGY_ROUNDS: u32 = 4;

#[derive(Clone, Copy)]
pub enum Operation {
    /// Clears the map and puts the rows.
    Put,
    /// Clears the map and sums the rows into it.
    Merge,
    /// Puts the last share of the keys, given by its name and its divisor, into a map that holds all the others.
    PutLast(&'static str, u64),
    /// Removes the rows from a full map.
    Remove,
    Present,
    Absent,
    /// Looks up keys of which this share is present.
    Get {
        percent: u64,
    },
}

/// Which keys the rows of a batch have.
#[derive(Clone, Copy)]
pub enum Draw {
    /// Each of the map's keys equally often. A put or a merge has them once and by id, the others in random order.
    Even,
    /// Each of the first `keys` equally often, in random order.
    Repeated {
        keys: u64,
    },
    Zipf,
}

/// The parameters of a comparison.
#[derive(Clone, Copy)]
pub struct Maps<'a> {
    pub run: &'a Run<'a>,
    /// The maps are sized for the ids below this. As many after them are the absent ones.
    pub keys: u64,
    pub rows: u64,
    pub bits: u32,
    pub slots_per_key: f64,
    /// A key is its id times this, or random if this is 0.
    pub stride: u64,
    pub draw: Draw,
    /// A line of the sweep, and the position on it.
    pub point: Option<(&'static str, f64)>,
}

impl<'a> Maps<'a> {
    pub fn of(run: &'a Run) -> Maps<'a> {
        let (keys, rows) = (run.size, run.size);
        Maps { run, keys, rows, bits: 32, slots_per_key: 1.25, stride: 0, draw: Draw::Even, point: None }
    }

    fn size(&self) -> MapSize {
        MapSize { keys: self.keys, bits: self.bits, slots_per_key: self.slots_per_key }
    }

    pub fn on(self, line: &'static str, position: f64) -> Maps<'a> {
        Maps { point: Some((line, position)), ..self }
    }

    fn batch(&self, rows: u64, fill_ids: impl FnOnce(&Array)) -> Batch {
        let ids = Array::filled(rows, 32, fill_ids);
        let keys = Array::filled(rows, self.bits, |keys| native::keys_of(keys, &ids, self.stride));
        Batch { keys, values: Array::filled(rows, self.bits, |values| native::values_of(values, &ids)), ids }
    }

    fn ascending(&self, first: u64, rows: u64) -> Batch {
        self.batch(rows, |ids| native::ascending_ids(ids, first))
    }

    /// Rows from as many ids as the map has keys, from `first` on.
    fn shuffled(&self, first: u64) -> Batch {
        self.batch(self.rows, |ids| native::shuffled_ids(ids, first, self.keys))
    }

    fn drawn(&self, verb: Verb) -> Batch {
        match self.draw {
            Draw::Even if matches!(verb, Verb::Put | Verb::Merge) => self.ascending(0, self.keys),
            Draw::Even => self.shuffled(0),
            Draw::Repeated { keys } => Maps { keys, ..*self }.shuffled(0),
            Draw::Zipf => self.batch(self.rows, |ids| native::zipf_ids(ids, self.keys)),
        }
    }

    /// A model for the ids below `id_limit`, after the batch is put or merged into an empty map.
    fn model(&self, id_limit: u64, verb: Verb, batch: &Batch) -> Array {
        let model = Array::filled(id_limit, self.bits, |model| native::fill_bytes(model, 0xFF));
        let write = if verb == Verb::Merge { native::model_merge } else { native::model_put };
        write(&model, &batch.ids, &batch.values);
        model
    }

    /// Ours, which has no setting, and then those of the peer's that can win at this load.
    fn contenders(&self) -> Vec<Option<Setting>> {
        let peers = Setting::all_of(&format!("{}-bit map", self.bits)).into_iter();
        let can_win = |peer: &Setting| !peer.is_linear() || self.slots_per_key >= LEAST_LINEAR_SLOTS_PER_KEY;
        [None].into_iter().chain(peers.filter(|peer| !self.run.arguments.no_peers && can_win(peer)).map(Some)).collect()
    }

    fn report(&self, measurement: Measurement) {
        let placed = measurement.at("keys", self.keys).at("bits", self.bits).at("slots_per_key", self.slots_per_key);
        self.run.report(match self.point {
            Some((line, position)) => placed.at("line", line).at("position", position),
            None => placed,
        });
    }

    /// Gives each contender a new map for each turn, and reports its median turn with the wrong answers of all.
    fn contest(&self, query_rows: u64, measure: impl Fn(&Trial) -> Result<Measurement>) -> Result {
        let (contenders, found) = (self.contenders(), Array::poisoned(query_rows, self.bits));
        let mut results = vec![Vec::new(); contenders.len()];
        for _ in 0..if query_rows <= SHORT_TRIAL_ROWS { SHORT_TRIAL_TURNS } else { 1 } {
            for (contender, turns) in contenders.iter().zip(&mut results) {
                turns.push(measure(&Trial::new(self.run, self.size(), contender.as_ref(), &found)?)?);
            }
        }
        for mut turns in results {
            turns.sort_by(|one, other| one.ms.total_cmp(&other.ms));
            self.report(turns[turns.len() / 2].clone().wrong(turns.iter().map(|turn| turn.wrong_answers).sum()));
        }
        Ok(())
    }

    pub fn compare(&self, operations: &[Operation]) -> Result {
        let (keys, all) = (self.keys, &self.ascending(0, self.keys));
        // Writes the batch to a map with these contents, and checks all keys. Without contents, the clearing is timed.
        let write = |name: &str, verb, contents: Option<&Batch>, batch: &Batch, after: &Array| {
            self.contest(keys, |trial| {
                let restore = contents.map(|contents| trial.bind_refill(Verb::Put, contents)).transpose()?;
                let call = if restore.is_some() { trial.bind(verb, batch) } else { trial.bind_refill(verb, batch) }?;
                Ok(trial.measure(name, batch.ids.len, restore, call)?.wrong(trial.count_wrong(all, after)?))
            })
        };
        let refill = |name, verb| {
            let batch = self.drawn(verb);
            write(name, verb, None, &batch, &self.model(keys, verb, &batch))
        };
        let get = |name, queries: Batch| {
            let full = self.model(2 * keys, Verb::Put, all);
            self.contest(self.rows, |trial| {
                trial.bind(Verb::Put, all)?()?;
                trial.measure_get(name, &queries, &full)
            })
        };
        operations.iter().try_for_each(|&operation| match operation {
            Operation::Put => refill("put", Verb::Put),
            Operation::Merge => refill("merge", Verb::Merge),
            Operation::PutLast(share, divisor) => {
                let held = keys - keys / divisor;
                let (contents, batch) = (self.ascending(0, held), self.ascending(held, keys - held));
                write(
                    &format!("put last {share}"),
                    Verb::Put,
                    Some(&contents),
                    &batch,
                    &self.model(keys, Verb::Put, all),
                )
            }
            Operation::Remove => {
                let (batch, after) = (self.drawn(Verb::Remove), self.model(keys, Verb::Put, all));
                native::model_remove(&after, &batch.ids);
                write("remove", Verb::Remove, Some(all), &batch, &after)
            }
            Operation::Present => get("present", self.drawn(Verb::Get)),
            Operation::Absent => get("absent", self.shuffled(keys)),
            Operation::Get { percent } => get("get", self.shuffled(keys - keys * percent / 100)),
        })
    }

    /// Lookups after all keys of a full map have been replaced ten times, a tenth at a time, beside a fresh map's.
    pub fn churn(&self) -> Result {
        let (keys, step) = (self.keys, self.keys / 10);
        let first = 100 * step;
        let lookups = [("present", first), ("absent", first + keys), ("removed", first - keys)];
        let lookups = lookups.map(|(name, from)| (name, self.shuffled(from)));
        let (found, model) = (Array::poisoned(keys, self.bits), self.model(first + 2 * keys, Verb::Put, &lookups[0].1));
        for (contender, start) in [("after churn", 0), ("fresh", first)] {
            let mut trial = Trial::new(self.run, self.size(), None, &found)?;
            trial.contender = contender;
            trial.bind(Verb::Put, &self.ascending(start, keys))?()?;
            for oldest in (start..first).step_by(step as usize) {
                trial.bind(Verb::Remove, &self.ascending(oldest, step))?()?;
                trial.bind(Verb::Put, &self.ascending(oldest + keys, step))?()?;
            }
            for (name, queries) in &lookups {
                self.report(trial.measure_get(name, queries, &model)?);
            }
        }
        Ok(())
    }

    /// The energy of `put`, `present` and `absent`. All contenders' maps are on the card at once.
    pub fn energy(&self) -> Result {
        let (all, found) = (self.ascending(0, self.keys), Array::poisoned(self.keys, self.bits));
        let meter = if cfg!(test) { None } else { Some(energy::meter_of(&self.run.device()?)?) };
        let (full, contenders) = (self.model(2 * self.keys, Verb::Put, &all), self.contenders());
        let trials: Vec<_> = contenders
            .iter()
            .map(|each| Trial::new(self.run, self.size(), each.as_ref(), &found))
            .collect::<Result<_>>()?;
        for (name, first_query) in [("put", None), ("present", Some(0)), ("absent", Some(self.keys))] {
            let queries = first_query.map(|first| self.shuffled(first));
            let calls = trials.iter().map(|trial| match &queries {
                Some(queries) => trial.bind(Verb::Get, queries),
                None => trial.bind_refill(Verb::Put, &all),
            });
            let calls: Vec<_> = calls.collect::<Result<_>>()?;
            // The first calls fill the libraries' pools, and the first window warms the card up.
            calls.iter().try_for_each(|call| call())?;
            energy::window(meter.as_ref(), ENERGY_WINDOW, &calls[0])?;
            let mut wrong = vec![0; trials.len()];
            let windows = energy::take_turns(trials.len(), ENERGY_ROUNDS, |index| {
                found.poison();
                let window = energy::window(meter.as_ref(), ENERGY_WINDOW, &calls[index])?;
                wrong[index] += match &queries {
                    Some(queries) => trials[index].count_wrong_found(queries, &full),
                    None => trials[index].count_wrong(&all, &full)?,
                };
                Ok(window)
            })?;
            for ((trial, own), wrong) in trials.iter().zip(&windows).zip(wrong) {
                let measurement = energy::measurement(trial.contender, name, self.keys, own, &windows[0]);
                self.report(Measurement { setting: trial.setting.into(), ..measurement.wrong(wrong) });
            }
        }
        Ok(())
    }
}
