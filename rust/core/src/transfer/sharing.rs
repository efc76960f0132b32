//! Sharing a call among the CPU's threads, so that each takes a few thousand rows through all passes while they lie in
//! its cache, and none waits for another in between.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::call::Call;
use super::field::Field;
use super::operand::{Home, Operand};
use crate::backends::cpu::Team;
use crate::data_type::DataType;
use crate::device::Processor;
use crate::error::Result;
use crate::memory::host::with_local_blocks;
use crate::memory::{Array, Lifetime, Span, chunks};
use crate::passes::{Backend, FieldSpans, Hardware};

/// So many rows and their scratch stay in a core's cache.
const CACHED_ROWS: u64 = 1 << 13;
/// With fewer rows, starting a task's passes would cost more than its rows do.
const FEWEST_TASK_ROWS: u64 = 1 << 11;

impl Call {
    /// How many rows one thread takes through its passes at a time.
    pub fn cached_rows(&self) -> u64 {
        CACHED_ROWS.min(self.device.tuning.batch_rows)
    }

    /// How many threads [`Call::share_out`] uses for so many rows.
    pub fn threads_for(&self, rows: u64) -> usize {
        match self.backend.hardware() {
            Hardware::Cpu(cores) => cores.threads_for(rows, &self.device.tuning),
            Hardware::Gpu(_) => 1,
        }
    }

    /// Does the tasks, which have about `rows` rows together. On the CPU each gets a call of one thread. Returns the
    /// results in the order of the tasks, or the first error.
    pub fn share_out<T: Send, R: Send>(
        &self,
        rows: u64,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(&Call, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.share_among(self.threads_for(rows), tasks, work)
    }

    /// The same on at most so many threads.
    fn share_among<T: Send, R: Send>(
        &self,
        threads: usize,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(&Call, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        if self.device.is_gpu() {
            return tasks.into_iter().map(|task| work(self, task)).collect();
        }
        let tasks = Vec::from_iter(tasks);
        let mut results = Vec::from_iter(tasks.iter().map(|_| None));
        let team = Team::new(threads.min(tasks.len()));
        let own = Call::new(&self.device.on(Processor::Cpu { threads: Some(1) }), &[], None)?;
        let (tasks, has_failed) = (Mutex::new(tasks.into_iter().zip(&mut results)), AtomicBool::new(false));
        let next_task = || if has_failed.load(Relaxed) { None } else { tasks.lock().next() };
        team.run(0..team.size(), |_| {
            with_local_blocks(|| {
                while let Some((task, result)) = next_task() {
                    if result.insert(work(&own, task)).is_err() {
                        has_failed.store(true, Relaxed);
                    }
                }
            });
        });
        results.into_iter().flatten().collect()
    }

    /// Has `answer` fill each chunk of `out` from that of the inputs, in any order. It changes nothing else. Waits.
    pub fn answer_in_chunks(
        &self,
        inputs: &[Field],
        out: Operand,
        answer: impl Fn(&dyn Backend, &[FieldSpans], Span) -> Result<()> + Sync,
    ) -> Result<()> {
        // One pass over numbers that lie in place has nothing to keep in the cache, and plans better for many rows.
        let is_one_pass = inputs.len() == 1 && !inputs[0].data_type.is_text() && !self.streams(inputs, Some(out));
        if self.device.is_gpu() || is_one_pass {
            return self.in_chunks(self.chunk_rows_for_passes(inputs, Some(out)), inputs, Some(out), answer);
        }
        let Hardware::Cpu(cores) = self.backend.hardware() else { unreachable!("a GPU has been served") };
        let team = Team::new(cores.threads_for_costly(out.len(), &self.device.tuning));
        let task_rows = (team.task_len(out.len() as usize) as u64).next_multiple_of(FEWEST_TASK_ROWS);
        let task = |call: &Call, rows: Range<u64>| {
            call.range_in_chunks(rows, self.cached_rows(), inputs, Some(out), |_, chunk, out| {
                answer(&*call.backend, chunk, out)
            })
        };
        self.share_among(team.size(), ranges(out.len(), task_rows), task).map(drop)
    }

    /// The same into a new array of this type.
    pub fn answers_of(
        &self,
        inputs: &[Field],
        data_type: DataType,
        lifetime: Lifetime,
        answer: impl Fn(&dyn Backend, &[FieldSpans], Span) -> Result<()> + Sync,
    ) -> Result<Array> {
        let (answers, home) =
            (self.backend.array(inputs[0].len(), data_type.width(), lifetime)?, Home::new(&self.device));
        let out = Field::of_spans(data_type, answers.span().into(), &home).plain().expect("it has only elements");
        self.answer_in_chunks(inputs, out, answer)?;
        Ok(answers)
    }

    /// The same for ids.
    pub fn ids_of(
        &self,
        keys: &[Field],
        lifetime: Lifetime,
        find: impl Fn(&dyn Backend, &[FieldSpans], Span) -> Result<()> + Sync,
    ) -> Result<Array> {
        self.answers_of(keys, DataType::Int, lifetime, find)
    }
}

/// Cuts `0..len` into ranges of at most `most`.
pub fn ranges(len: u64, most: u64) -> impl Iterator<Item = Range<u64>> {
    chunks(len, most.max(1)).map(|(from, len)| from..from + len)
}
