//! Lets the callers' own threads group their batches on the CPU, each into groups of its own, which are merged later.
//!
//! That saves the inbox's copy of the rows. It pays while the groups fit a core's cache, and the callers keep the cores busy.
//! Merging many groups would cost more than it saves. So at first only one thread at a time takes this way, as a *trial*.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::{Mutex, RwLock};

use super::Aggregate;
use super::by_parts::{fit_one_thread, merge_cheaply};
use super::grouping::Grouping;
use super::groups::Groups;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::passes::Hardware;
use crate::transfer::call::Call;
use crate::transfer::field::Field;

/// A longer batch is worth all threads, and would need a copy of the groups to go back to.
const MOST_ROWS: u64 = 1 << 16;

#[derive(Default)]
pub struct Partials {
    /// Those that no thread is adding to.
    idle: Mutex<Vec<Groups>>,
    /// Shared by the threads that hold the others.
    in_use: RwLock<()>,
    /// How many threads are in the group-by's `add`.
    adders: AtomicUsize,
    /// The rows that the groups on trial have had.
    trial: Mutex<u64>,
    has_passed_trial: AtomicBool,
    /// Once some groups have become too many, it takes no more rows.
    is_closed: AtomicBool,
    are_due: AtomicBool,
}

/// Counts its thread among the adders, until dropped.
pub struct Adder<'a>(&'a Partials);

impl Partials {
    pub fn new(device: &Device, grouping: &Grouping) -> Partials {
        let is_closed = device.is_gpu()
            || device.tuning.forced.buffering == Some(false)
            || grouping.aggregates.iter().any(Aggregate::depends_on_order);
        let has_passed_trial = (device.tuning.forced.by_parts == Some(true)).into();
        Partials { is_closed: is_closed.into(), has_passed_trial, ..Partials::default() }
    }

    pub fn enter(&self) -> Adder<'_> {
        self.adders.fetch_add(1, Relaxed);
        Adder(self)
    }

    /// Whether it holds groups that have become too many.
    pub fn are_due(&self) -> bool {
        self.are_due.load(Relaxed)
    }

    /// Waits for the threads that are adding, and gives up all groups. No batch comes between that and `at_the_same_time`.
    pub fn take<T>(&self, at_the_same_time: impl FnOnce() -> T) -> (Vec<Groups>, T) {
        let _alone = self.in_use.write();
        self.are_due.store(false, Relaxed);
        *self.trial.lock() = 0;
        (std::mem::take(&mut *self.idle.lock()), at_the_same_time())
    }
}

impl Adder<'_> {
    /// Takes a batch whole, or returns false: where that would not pay, or memory lacks. A bad row is an error.
    pub fn offer(&self, device: &Device, grouping: &Grouping, fields: &[Field]) -> Result<bool> {
        let (Adder(partials), rows) = (self, fields.first().map_or(0, Field::len));
        let cores_are_busy = 2 * partials.adders.load(Relaxed) >= device.threads();
        let pays = device.tuning.forced.by_parts.unwrap_or(cores_are_busy) && (1..=MOST_ROWS).contains(&rows);
        if !pays || partials.is_closed.load(Relaxed) {
            return Ok(false);
        }
        let (call, _shared) = (Call::new(device, fields, None)?, partials.in_use.read());
        let mut trial = None;
        if !partials.has_passed_trial.load(Relaxed) {
            let Some(mut trial_rows) = partials.trial.try_lock() else { return Ok(false) };
            *trial_rows += rows;
            trial = Some(trial_rows);
        }
        let trial_rows = trial.as_deref().copied().unwrap_or(0);
        let Hardware::Cpu(cores) = call.backend.hardware() else { unreachable!("on a GPU it is closed") };
        log::debug!(target: "plans", "{rows} rows are grouped by their own thread");
        let added = call.share_out(0, [()], |call, ()| {
            let idle = partials.idle.lock().pop();
            let mut groups = idle.map_or_else(|| grouping.start(&*call.backend, fields), Ok)?;
            let added = groups.add(call, fields, rows);
            if merge_cheaply(groups.states.most_ids().max(1), trial_rows) {
                partials.has_passed_trial.store(true, Relaxed);
            }
            if !fit_one_thread(groups.bytes(), cores) {
                partials.is_closed.store(true, Relaxed);
                partials.are_due.store(true, Relaxed);
            }
            partials.idle.lock().push(groups);
            added
        });
        match added {
            Err(Error::OutOfMemory { .. }) => Ok(false),
            added => added.map(|_| true),
        }
    }
}

impl Drop for Adder<'_> {
    fn drop(&mut self) {
        self.0.adders.fetch_sub(1, Relaxed);
    }
}

#[test]
fn a_second_thread_joins_in_only_once_the_groups_have_proved_few() {
    let device = &Device::cpu_with_threads(1).unwrap();
    for (groups, prove_few) in [(10, true), (900, false)] {
        let keys = Vec::from_iter((0..1000).map(|row| row % groups));
        let batch = crate::Fields::of::<i32>(&keys).unwrap();
        let grouping = Grouping::new(&*device.backend().unwrap(), (&batch).into(), &[0], &[]).unwrap();
        let (partials, fields) = (Partials::new(device, &grouping), grouping.fields_of((&batch).into()).unwrap());
        let offer = || partials.enter().offer(device, &grouping, &fields).unwrap();
        let offer_during_trial = || {
            let _another_threads = partials.trial.lock();
            offer()
        };
        assert!(!offer_during_trial() && offer());
        assert_eq!(offer_during_trial(), prove_few);
    }
}
