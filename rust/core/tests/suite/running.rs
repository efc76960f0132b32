//! A group-by that runs for long: batches from many threads, merges, drains, checkpoints and failing allocations.

use std::thread;

use jcuhash::Aggregate::{self, *};
use jcuhash::DataType::{Int, Long, String as Str};
use jcuhash::testing::{self, Forced, Tuning};
use jcuhash::{Column, DataType, Device, Error, Fields, Frame, GroupBy, Result, Text};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::group_by::{ANY, NUMBERS, numbers};
use crate::plans::assert_mentions;
use crate::rows::{self, Row, RowType};
use crate::sums::with_short_chunks;
use crate::{group_model, inputs, plan_log};

crate::tests!(
    numbers_merge_and_drain,
    values_of_any_type_merge_and_drain,
    any_calls_in_any_order,
    each_batch_of_many_threads_counts_as_a_whole,
    callers_that_fill_the_cores_group_their_own_batches: Cpu,
    accepted_rows_outlive_a_lack_of_memory,
    a_callers_own_groups_outlive_a_lack_of_memory: Cpu,
    groups_in_shares_merge_with_whole_ones: Cpu,
    a_bound_is_compared_by_value,
    memory_stays_bounded_while_windows_are_drained,
    what_cannot_be_merged_or_drained_is_refused,
);

struct Modelled<'a> {
    device: &'a Device,
    types: &'static [DataType],
    keys: &'a [usize],
    aggregates: &'a [Aggregate],
    group_by: GroupBy,
    rows: Vec<Row>,
}

impl<'a> Modelled<'a> {
    fn new(device: &'a Device, types: &'static [DataType], keys: &'a [usize], aggregates: &'a [Aggregate]) -> Self {
        let group_by = GroupBy::new(device, &Fields::empty(types).unwrap(), keys, aggregates).unwrap();
        Modelled { device, types, keys, aggregates, group_by, rows: Vec::new() }
    }

    fn add(&mut self, rows: &[Row]) {
        RowType::Frame(self.types).with_batch(self.device, rows, |batch| self.group_by.add(batch.cast())).unwrap();
        self.rows.extend_from_slice(rows);
    }

    /// Another like it, of these rows.
    fn sibling<'b>(&self, device: &'b Device, rows: &[Row]) -> Modelled<'b>
    where
        'a: 'b,
    {
        let mut sibling = Modelled::new(device, self.types, self.keys, self.aggregates);
        sibling.add(rows);
        sibling
    }

    fn merge(&mut self, from: &Device, rows: &[Row]) {
        let other = self.sibling(from, rows);
        self.group_by.merge(&other.group_by).unwrap();
        self.rows.extend_from_slice(rows);
        self.check();
        other.check();
    }

    /// By the first key.
    fn check_drained(&mut self, bound: i64, drained: Column<Frame>) {
        let key = self.keys[0];
        let is_below = |row: &Row| {
            row[key].as_ref().is_some_and(|bytes| group_model::integer(self.types[key], bytes) < bound.into())
        };
        let leaving = Vec::from_iter(self.rows.extract_if(.., |row| is_below(row)));
        group_model::check(self.types, &leaving, self.keys, self.aggregates, rows::read(drained));
    }

    fn drain(&mut self, bound: i64) {
        self.check_drained(bound, self.group_by.drain(self.keys[0], bound).unwrap());
        self.check();
    }

    fn restart_from_checkpoint(&mut self) -> Result<()> {
        let mut stored = Vec::new();
        self.group_by.write_to(&mut stored)?;
        GroupBy::read_from(self.device, &stored[..]).map(|restored| self.group_by = restored)
    }

    fn check(&self) {
        group_model::check(
            self.types,
            &self.rows,
            self.keys,
            self.aggregates,
            rows::read(self.group_by.result().unwrap()),
        );
    }
}

fn numbers_merge_and_drain(device: &Device) {
    let (device, cpu, random) = (&with_short_chunks(device), &Device::cpu(), &mut inputs::random(71));
    let without_counts = [Sum(1), Sum(3), Sum(5), Sum(6), Min(2), Max(4)];
    let of_all_values = [Median(3), Quantile(6, 0.2), Quantile(3, 0.99), Correlation(2, 6), Correlation(5, 1)];
    for aggregates in
        [&without_counts[..], &[CountRows, Count(1), Mean(2), Variance(3), Stddev(5), Stddev(6)], &of_all_values]
    {
        let mut subject = Modelled::new(device, NUMBERS, &[0], aggregates);
        subject.merge(device, &[]);
        subject.merge(cpu, &numbers(random, (0..200).map(|row| row % 40), u32::MAX));
        // Nulls come first on the other side, and then only on this one.
        let mut with_nulls = numbers(random, (0..600).map(|row| 20 + row % 300), 2);
        with_nulls[7][0] = None;
        subject.merge(device, &with_nulls);
        subject.restart_from_checkpoint().unwrap();
        subject.merge(device, &numbers(random, 100..400, u32::MAX));
        subject.drain(150);
        subject.add(&numbers(random, 0..400, 3));
        subject.check();
    }
    let mut total = Modelled::new(device, NUMBERS, &[], &without_counts);
    total.restart_from_checkpoint().unwrap();
    total.merge(device, &[]);
    total.merge(cpu, &numbers(random, 0..50, 3));
    total.restart_from_checkpoint().unwrap();
    total.check();
}

fn values_of_any_type_merge_and_drain(device: &Device) {
    let (device, random) = (&with_short_chunks(device), &mut inputs::random(72));
    let population = RowType::Frame(ANY).population(random, 400);
    let aggregates = [Min(3), Max(6), First(5), Last(3), CountDistinct(3), CountDistinct(5), Sum(2), Count(4)];
    let mut subject = Modelled::new(device, ANY, &[1, 0], &aggregates);
    subject.add(&rows::draw(random, &population, 200));
    subject.merge(&Device::cpu(), &rows::draw(random, &population, 400));
    subject.drain(0);
    subject.restart_from_checkpoint().unwrap();
    subject.merge(device, &rows::draw(random, &population, 200));
    subject.drain(i64::MAX);
    subject.merge(device, &rows::draw(random, &population, 20));
}

/// Repeats a call until it no longer fails at the allocation that is made to fail.
fn despite_failures(random: &mut SmallRng, mut call: impl FnMut() -> Result<()>) {
    let mut allocations = random.random_range(0..20);
    while let Err(error) = testing::with_failing_allocation(allocations, &mut call).0 {
        assert!(matches!(error, Error::OutOfMemory { .. }), "{error:?}");
        allocations += 1 + random.random_range(0..allocations + 8);
    }
}

fn any_calls_in_any_order(device: &Device) {
    let (device, cpu, random) = (&with_short_chunks(device), &Device::cpu(), &mut inputs::random(73));
    let population = RowType::Frame(ANY).population(random, 500);
    let aggregates = [Sum(1), Last(0), CountDistinct(8), Variance(1), Max(3), Count(6)];
    let mut subject = Modelled::new(device, ANY, &[8], &aggregates);
    for _ in 0..if device.is_gpu() { 25 } else { 150 } {
        let len = 400f64.powf(random.random()) as usize;
        let rows = rows::draw(random, &population, len);
        match random.random_range(0..12) {
            0 => {
                let other = subject.sibling(if random.random() { device } else { cpu }, &rows);
                despite_failures(random, || subject.group_by.merge(&other.group_by));
                subject.rows.extend(rows);
            }
            1 => {
                let (mut drained, bound) = (None, random.random::<i32>().into());
                despite_failures(random, || subject.group_by.drain(8, bound).map(|groups| drained = Some(groups)));
                subject.check_drained(bound, drained.unwrap());
            }
            2 => despite_failures(random, || subject.restart_from_checkpoint()),
            3 => despite_failures(random, || {
                subject.group_by.copy_to(cpu)?.copy_to(device).map(|copy| subject.group_by = copy)
            }),
            4 => subject.check(),
            _ => {
                RowType::Frame(ANY)
                    .with_host_batch(&rows, |batch| despite_failures(random, || subject.group_by.add(batch.cast())));
                subject.rows.extend(rows);
            }
        }
    }
    subject.check();
}

fn each_batch_of_many_threads_counts_as_a_whole(device: &Device) {
    const THREADS: i64 = 4;
    const BATCHES: i64 = 12;
    const GROUPS: i32 = 50;
    let device = &testing::tuned(device, Tuning { batch_rows: 2048, ..testing::tuning(device) });
    let aggregates = [First(1), Last(1), Sum(1), Last(2)];
    let group_by = &GroupBy::new(device, &Fields::empty(&[Int, Long, Str]).unwrap(), &[0], &aggregates).unwrap();
    // Each batch has one tag, and every key equally often. Some are too long to wait in the inbox.
    let repeats = |tag: i64| if tag % 7 == 3 { 12 } else { 1 + tag % 3 };
    let add = move |tag: i64| {
        let keys = Vec::from_iter((0..repeats(tag)).flat_map(|_| 0..GROUPS));
        let (tags, texts) = (vec![tag; keys.len()], vec![format!("the batch with the tag {tag}"); keys.len()]);
        group_by
            .add(&Fields::of::<i32>(&keys).unwrap().and::<i64>(&tags).unwrap().and::<Text>(&texts).unwrap())
            .unwrap();
    };
    let the_same_in_each_group = || {
        let mut groups = rows::read(group_by.result().unwrap());
        assert_eq!(groups.len(), GROUPS as usize);
        assert!(groups.iter().all(|group| group[1..] == groups[0][1..]), "{groups:?}");
        Vec::from_iter(
            groups.remove(0)[1..4].iter().map(|cell| group_model::integer(Long, cell.as_ref().unwrap()) as i64),
        )
    };
    add(0);
    thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || (1..=BATCHES).for_each(|batch| add(thread * BATCHES + batch)));
        }
        (0..3).for_each(|_| assert_eq!(the_same_in_each_group()[0], 0));
    });
    let last = THREADS * BATCHES + 1;
    thread::scope(|scope| scope.spawn(|| add(last)).join().unwrap());
    assert_eq!(the_same_in_each_group(), [0, last, (0..=last).map(|tag| tag * repeats(tag)).sum()]);
}

fn callers_that_fill_the_cores_group_their_own_batches(device: &Device) {
    const THREADS: i32 = 4;
    const BATCHES: i32 = 60;
    let forced = Forced { buffering: None, by_parts: None, ..testing::tuning(device).forced };
    // With the smaller cache, the groups become too many halfway.
    for (threads, cache_bytes) in [(1, 1 << 20), (3, 1 << 20), (1, 4 << 10), (3, 4 << 10)] {
        let tuning = Tuning { forced, cache_bytes: Some(cache_bytes), ..testing::tuning(device) };
        let device = &testing::tuned(&Device::cpu_with_threads(threads).unwrap(), tuning);
        let group_by = &GroupBy::new(device, &Fields::empty(&[Int, Int]).unwrap(), &[0], &[Sum(1), Max(1)]).unwrap();
        // A thread's own key gets 1, 2, 3 and so on. Ten further keys in each batch are new.
        let add = move |thread: i32, batch: i32| {
            let keys =
                Vec::from_iter([thread].into_iter().chain((0..10).map(|at| -(batch * THREADS + thread) * 10 - at)));
            group_by.add(&Fields::of::<i32>(&keys).unwrap().and::<i32>(&[batch; 11]).unwrap()).unwrap();
        };
        let count_batches_without_a_gap = || {
            let number = |group: &Row, at: usize, of| group_model::integer(of, group[at].as_ref().unwrap());
            let groups = rows::read(group_by.result().unwrap());
            let own = groups.iter().filter(|group| number(group, 0, Int) >= 0);
            let batches = own.map(|group| {
                let (sum, latest) = (number(group, 1, Long), number(group, 2, Int));
                assert_eq!(sum, latest * (latest + 1) / 2);
                latest as usize
            });
            let batches = Vec::from_iter(batches);
            assert_eq!(groups.len(), batches.len() + 10 * batches.iter().sum::<usize>());
            batches
        };
        assert_eq!(plan_log::of(|| add(0, 1)).contains("by their own thread"), threads == 1);
        thread::scope(|scope| {
            for thread in 0..THREADS {
                scope.spawn(move || (1 + i32::from(thread == 0)..=BATCHES).for_each(|batch| add(thread, batch)));
            }
            (0..5).for_each(|_| drop(count_batches_without_a_gap()));
        });
        assert_eq!(count_batches_without_a_gap(), [BATCHES as usize; THREADS as usize]);
    }
}

fn accepted_rows_outlive_a_lack_of_memory(device: &Device) {
    let forced = Forced { buffering: Some(true), all_threads: Some(false), ..testing::tuning(device).forced };
    let device = &testing::tuned(device, Tuning { forced, batch_rows: 4096, ..testing::tuning(device) });
    let random = &mut inputs::random(74);
    let mut subject = Modelled::new(device, NUMBERS, &[0], &[Sum(3), First(6), CountDistinct(1)]);
    let (mut refused, mut accepted) = (0, 0);
    let plans = plan_log::of(|| {
        for batch in 0..40 {
            let rows = numbers(random, 40 * batch..40 * batch + 80, 9);
            let failing = random.random_range(1..60);
            let add = |batch: jcuhash::Input<_>| {
                testing::with_failing_allocation(failing, || subject.group_by.add(batch.cast())).0
            };
            if RowType::Frame(NUMBERS).with_host_batch(&rows, add).is_ok() {
                subject.rows.extend(rows);
                accepted += 1;
            } else {
                refused += 1;
            }
        }
    });
    assert_mentions(&plans, &["have been collected"]);
    assert!(refused > 0 && accepted > 0, "{refused} and {accepted}");
    subject.check();
}

fn a_callers_own_groups_outlive_a_lack_of_memory(device: &Device) {
    let forced =
        Forced { by_parts: Some(true), buffering: None, all_threads: Some(false), ..testing::tuning(device).forced };
    let device = &testing::tuned(device, Tuning { forced, cache_bytes: Some(1 << 20), ..testing::tuning(device) });
    let random = &mut inputs::random(76);
    let batches = [0, 20, 40].map(|first| numbers(random, first..first + 40, 9));
    // Each allocation of adding the last batch, and of merging, fails once.
    for failing in 0.. {
        let mut subject = Modelled::new(device, NUMBERS, &[0], &[Sum(3), Min(6), CountDistinct(1)]);
        subject.add(&batches[0]);
        assert!(!subject.group_by.is_empty());
        assert_mentions(&plan_log::of(|| subject.add(&batches[1])), &["by their own thread"]);
        let (is_accepted, has_failed) = RowType::Frame(NUMBERS).with_host_batch(&batches[2], |batch| {
            testing::with_failing_allocation(failing, || {
                subject.group_by.add(batch.cast()).inspect(|()| _ = subject.group_by.try_len()).is_ok()
            })
        });
        subject.rows.extend(batches[2].iter().filter(|_| is_accepted).cloned());
        subject.check();
        if !has_failed {
            return assert!(failing > 0);
        }
    }
}

fn groups_in_shares_merge_with_whole_ones(device: &Device) {
    let forcing = |by_parts| {
        let forced = Forced { by_parts: Some(by_parts), ..testing::tuning(device).forced };
        testing::tuned(device, Tuning { forced, cache_bytes: Some(4096), ..testing::tuning(device) })
    };
    let (in_shares, whole, random) = (&forcing(true), &forcing(false), &mut inputs::random(75));
    let in_few_shares = &with_short_chunks(in_shares);
    let mut scattered = |len| {
        let keys = inputs::uniform(random, len, 5000, 4);
        numbers(random, keys.iter().map(|&key| key as i32), 7)
    };
    for ours in [in_shares, whole] {
        let mut subject = Modelled::new(ours, NUMBERS, &[0], &[Mean(3), Last(6), CountDistinct(1)]);
        let plans = plan_log::of(|| {
            subject.add(&scattered(3000));
            for others in [in_shares, whole, in_few_shares] {
                subject.merge(others, &scattered(3000));
            }
        });
        assert_mentions(&plans, &["shares from now on"]);
        subject.drain(0);
        subject.restart_from_checkpoint().unwrap();
        subject.add(&scattered(3000));
        subject.check();
    }
}

fn a_bound_is_compared_by_value(device: &Device) {
    let keys = [0, 1, 127, 128, 255, u64::MAX, 1 << 63, i64::MAX as u64, u64::MAX - 5];
    for types in [&[DataType::Byte], &[DataType::UByte], &[Long], &[DataType::ULong]] {
        let width = types[0].width() as usize;
        let rows =
            Vec::from_iter(keys.iter().map(|key| vec![Some(key.to_le_bytes()[..width].to_vec())]).chain([vec![None]]));
        let mut subject = Modelled::new(device, types, &[0], &[CountRows]);
        subject.add(&rows);
        for bound in [i64::MIN, -6, -1, 0, 128, i64::MAX] {
            subject.drain(bound);
        }
    }
}

fn memory_stays_bounded_while_windows_are_drained(device: &Device) {
    let aggregates = [CountDistinct(1), Last(1)];
    let (group_by, mut most) =
        (GroupBy::new(device, &Fields::empty(&[Long, Str]).unwrap(), &[0], &aggregates).unwrap(), [0; 2]);
    for window in 0..20 {
        let (windows, texts): (Vec<_>, Vec<_>) =
            (0..200).map(|row| (window + row % 3, format!("{window:020}{row}"))).unzip();
        group_by.add(&Fields::of::<i64>(&windows).unwrap().and::<Text>(&texts).unwrap()).unwrap();
        most[window as usize / 10] = most[window as usize / 10].max(group_by.bytes());
        assert_eq!((group_by.drain(0, window + 1).unwrap().len(), group_by.len()), (1, 2));
    }
    assert!(most[1] <= most[0] * 5 / 4, "{most:?}");
}

fn what_cannot_be_merged_or_drained_is_refused(device: &Device) {
    let new =
        |types, keys, aggregate| GroupBy::new(device, &Fields::empty(types).unwrap(), keys, &[aggregate]).unwrap();
    let cause = |refused: Result<()>| refused.unwrap_err().to_string();
    let ours = new(&[Str, Int, Int], &[0], Sum(1));
    for other in [new(&[Str, Long], &[0], Sum(1)), new(&[Str, Int, Int], &[0], Sum(2)), new(&[Str, Int], &[0], Mean(1))]
    {
        assert!(cause(ours.merge(&other)).contains("other keys, aggregates or types"));
    }
    assert!(cause(ours.merge(&ours)).contains("itself"));
    assert!(
        cause(ours.drain(0, 5).map(drop)).contains("STRING")
            && cause(ours.drain(1, 5).map(drop)).contains("none of the keys")
    );
}
