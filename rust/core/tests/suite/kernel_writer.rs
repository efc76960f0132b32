//! Writes from users' kernels. The first tests are the cases of Kokkos's test of its `UnorderedMap`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use jcuhash::testing::{self, UserCall};
use jcuhash::{
    BulkMap, BulkSet, Container, Device, Dynamic, Error, Input, KernelWriter, KeyIndex, Merge, Options, Recency, Text,
};

use crate::inputs;
use crate::subject::{Subject, Table, Write};
use crate::user_threads::{ADDED, EXISTING, FAILED, Launch, UNDER_THREAD_SANITIZER};

crate::tests!(
    near_and_far_repeats_are_added_and_erased_once: UserKernels,
    failed_inserts_are_counted_and_fit_after_growing: UserKernels,
    a_written_table_is_copied_between_devices: UserKernels,
    empty_tables_and_writers_change_nothing: UserKernels,
    an_erased_slot_lets_no_key_in_twice: UserKernels,
    counts_start_from_the_initial_value_or_an_inserted_one: UserKernels,
    an_indexer_gives_the_lowest_unused_ids: UserKernels,
    closing_needs_no_memory: UserKernels,
    only_plain_tables_have_a_writer,
    host_threads_have_no_race: ThreadSanitizer,
);

/// The widths of keys and values.
const SHAPES: [(u32, u32); 6] = [(4, 0), (4, 4), (8, 8), (8, 0), (4, 8), (8, 4)];

fn writer(table: &mut Table, new_keys: u64, initial: u64) -> jcuhash::Result<KernelWriter<'_>> {
    match table {
        Table::Map(map) => map.kernel_writer(new_keys, Dynamic(initial)),
        Table::Set(set) => set.kernel_writer(new_keys),
    }
}

fn eraser(table: &mut Table) -> KernelWriter<'_> {
    match table {
        Table::Map(map) => map.kernel_eraser().unwrap(),
        Table::Set(set) => set.kernel_eraser().unwrap(),
    }
}

/// A table that kernels write, and its model.
struct Trial {
    device: Device,
    shape: (u32, u32),
    subject: Subject,
}

impl Trial {
    fn each(device: &Device, options: Options) -> impl Iterator<Item = Trial> {
        SHAPES.into_iter().map(move |shape| Trial {
            device: device.clone(),
            shape,
            subject: Subject::new(device, shape, options),
        })
    }

    /// The keys of these numbers. Number 0 is the key of all ones, and number 1 the key 0.
    fn keys(&self, numbers: impl Iterator<Item = u64>) -> Vec<u64> {
        numbers.map(|number| inputs::key(number, self.shape.0)).collect()
    }

    /// Inserts in two launches, with each row's number as its value. Returns how many calls failed.
    fn insert(&mut self, keys: &[u64], new_keys: u64) -> u64 {
        let (values, half) = (Vec::from_iter(0..keys.len() as u64), keys.len() / 2);
        let writer = writer(&mut self.subject.table, new_keys, 0).unwrap();
        let start = |call, keys, values| Launch::start(&self.device, self.shape, &writer.words(), call, [keys, values]);
        let launches = [
            start(UserCall::Insert, &keys[..half], &values[..half]),
            start(UserCall::Insert, &keys[half..], &values[half..]),
        ];
        let (counts, outcomes) = (writer.counts().unwrap(), launches.map(Launch::answers).concat());
        let model = &mut self.subject.model;
        for row in (0..keys.len()).filter(|&row| outcomes[row] == ADDED) {
            assert_eq!(model.insert(keys[row], values[row] & inputs::ones(self.shape.1)), None, "a key is added twice");
        }
        assert!((0..keys.len()).all(|row| outcomes[row] != EXISTING || model.contains_key(&keys[row])));
        let rows_with = |outcome| outcomes.iter().filter(|&&each| each == outcome).count() as u64;
        assert_eq!((counts.added, counts.failed, counts.erased), (rows_with(ADDED), rows_with(FAILED), 0));

        let queries = [keys, &inputs::distinct(1 << 30..(1 << 30) + 50, self.shape.0)].concat();
        let is_known = start(UserCall::Contains, &queries, &queries).answers();
        assert!(is_known.into_iter().eq(queries.iter().map(|key| u64::from(model.contains_key(key)))));
        assert_eq!(writer.close().unwrap(), counts);
        self.check(&queries);
        counts.failed
    }

    fn erase(&mut self, keys: &[u64]) {
        let eraser = eraser(&mut self.subject.table);
        let answers = Launch::start(&self.device, self.shape, &eraser.words(), UserCall::Erase, [keys; 2]).answers();
        let erased = Vec::from_iter(keys.iter().zip(answers).filter_map(|(key, answer)| (answer == 1).then_some(key)));
        assert_eq!(eraser.close().unwrap().erased, erased.len() as u64);
        assert!(erased.into_iter().all(|key| self.subject.model.remove(key).is_some()), "a key is erased twice");
        assert!(!keys.iter().any(|key| self.subject.model.contains_key(key)), "a key is not erased");
        self.check(keys);
    }

    /// In bulk, and through a view.
    fn check(&mut self, queries: &[u64]) {
        self.subject.check(queries);
        let (missing, is_set) = (vec![77; queries.len()], self.shape.1 == 0);
        let found = queries.iter().map(|key| self.subject.model.get(key));
        let wanted =
            Vec::from_iter(found.map(|value| if is_set { value.is_some().into() } else { *value.unwrap_or(&77) }));
        let view = self.subject.container().kernel_view().unwrap();
        assert!(
            Launch::start(&self.device, self.shape, &view.words(), UserCall::Find, [queries, &missing]).answers()
                == wanted
        );
    }
}

/// The emulator and the sanitizers are slow.
fn scaled(device: &Device, rows: u64) -> u64 {
    if device.name() == testing::EMULATOR_NAME { rows / 10 } else { rows }
}

fn near_and_far_repeats_are_added_and_erased_once(device: &Device) {
    for (rows, repeats) in [(scaled(device, 90_000), 100), (scaled(device, 37_500), 5)] {
        for mut trial in Trial::each(device, Options::default()) {
            let (near, far) = (
                trial.keys((0..rows).map(|row| row / repeats)),
                trial.keys((0..rows).map(|row| row % (rows / repeats))),
            );
            for (inserted, erased) in [(&near, &far), (&far, &near)] {
                assert_eq!(trial.insert(inserted, rows / repeats), 0);
                assert_eq!(trial.subject.container().len(), rows / repeats);
                trial.erase(erased);
                assert!(trial.subject.container().is_empty());
            }
        }
    }
}

fn failed_inserts_are_counted_and_fit_after_growing(device: &Device) {
    for mut trial in Trial::each(device, Options::default()) {
        let announced = scaled(device, 1000);
        let keys = trial.keys(0..20 * announced);
        let failed = trial.insert(&keys, announced);
        assert!(failed > 0 && trial.subject.container().len() >= announced);
        assert_eq!(trial.insert(&keys, failed), 0);
        assert_eq!(trial.subject.container().len(), keys.len() as u64);
    }
}

fn a_written_table_is_copied_between_devices(device: &Device) {
    for mut trial in Trial::each(device, Options::default().expected_size(10_000)) {
        let keys = trial.keys(0..scaled(device, 10_000));
        trial.insert(&keys, keys.len() as u64);
        for target in [&Device::cpu(), device] {
            trial.subject.table = match &trial.subject.table {
                Table::Map(map) => Table::Map(map.copy_to(target).unwrap()),
                Table::Set(set) => Table::Set(set.copy_to(target).unwrap()),
            };
            assert!(trial.subject.contents() == trial.subject.model && trial.subject.container().capacity() == 10_000);
        }
        trial.check(&keys);
    }
}

fn empty_tables_and_writers_change_nothing(device: &Device) {
    for mut trial in Trial::each(device, Options::default().expected_size(11)) {
        let (bytes, keys) = (trial.subject.container().bytes(), trial.keys(0..4));
        trial.insert(&[], 0);
        trial.erase(&keys);
        assert_eq!(trial.subject.container().bytes(), bytes);
        trial.insert(&keys, 4);
        trial.subject.container().rehash(0).unwrap();
        assert_eq!((trial.subject.container().capacity(), trial.subject.container().len()), (128, 4));
        trial.subject.container().clear().unwrap();
        trial.subject.model.clear();
        trial.erase(&keys);
    }
}

/// The table is so full that keys lie in later buckets, and in the stash.
fn an_erased_slot_lets_no_key_in_twice(device: &Device) {
    let options = Options::default().expected_size(4000).space_usage(1.02).unwrap().hash_functions(2).unwrap();
    for mut trial in Trial::each(device, options) {
        let (even, odd) = (trial.keys((0..4000).step_by(2)), trial.keys((1..4000).step_by(2)));
        trial.subject.put(&[&even[..], &odd].concat());
        trial.erase(&even);
        trial.insert(&odd, 2000);
        assert_eq!(trial.subject.container().len(), 2000);
        trial.subject.put(&even);
        trial.check(&odd);
    }
}

fn counts_start_from_the_initial_value_or_an_inserted_one(device: &Device) {
    for mut trial in Trial::each(device, Options::default()).filter(|trial| trial.shape.1 > 0) {
        let (ones, old) = (inputs::ones(trial.shape.1), trial.keys(5..50));
        trial.subject.write(&old, &[7; 45], Write::Merge(Merge::Sum));
        let zipf = inputs::zipf(&mut inputs::random(29), scaled(device, 30_000), 1000, trial.shape.0);
        // Each of these keys comes in an even row, which inserts, and in the odd one beside it.
        let mixed = trial.keys((2000..5000).map(|row| row / 2));
        let (values, initial) = (Vec::from_iter([100, 1].repeat(1500)), ones);
        let writer = writer(&mut trial.subject.table, 2500, initial).unwrap();
        let run =
            |call, keys, values| Launch::start(device, trial.shape, &writer.words(), call, [keys, values]).answers();
        let each_one = vec![1; zipf.len()];
        assert!(!run(UserCall::Count, &zipf, &each_one).contains(&FAILED));
        let outcomes = run(UserCall::InsertOrCount, &mixed, &values);
        drop(writer);
        let model = &mut trial.subject.model;
        for key in &zipf {
            model.insert(*key, model.get(key).unwrap_or(&initial).wrapping_add(1) & ones);
        }
        model.extend((0..3000).step_by(2).map(|row| (mixed[row], if outcomes[row] == ADDED { 101 } else { 0 })));
        trial.check(&mixed);

        // What the map knew about the size of its values no longer holds.
        let (writer, greatest) = (self::writer(&mut trial.subject.table, 1, 0).unwrap(), [ones >> 1]);
        Launch::start(device, trial.shape, &writer.words(), UserCall::Count, [&[12_345], &greatest]).answers();
        drop(writer);
        let batches = trial.subject.batches(&[12_345], &[1]);
        assert!(matches!(trial.subject.write_table(&batches, Write::Merge(Merge::Sum)), Err(Error::Overflow(_))));
    }
}

/// Adds the keys from a kernel, and has `close` close the indexer. The model has each key's id.
fn index_keys<K: jcuhash::Key + jcuhash::Element + Ord + Into<i64>>(
    index: &mut KeyIndex<K>,
    model: &mut BTreeMap<K, i32>,
    (keys, new_keys): (&[K], u64),
    close: impl FnOnce(KernelWriter),
) -> usize {
    let (device, numbers) = (index.device().clone(), Vec::from_iter(keys.iter().map(|&key| key.into() as u64)));
    let indexer = index.kernel_writer(new_keys).unwrap();
    let widths = (size_of::<K>() as u32, 4);
    let ids = Launch::start(&device, widths, &indexer.words(), UserCall::Index, [&numbers; 2]).answers();
    let (used, counts) = (BTreeSet::from_iter(model.values().copied()), indexer.counts().unwrap());
    close(indexer);
    let accepted = Vec::from_iter(keys.iter().zip(ids).map(|(&key, id)| (key, id as i32)).filter(|&(_, id)| id != -1));
    assert!(accepted.iter().all(|&(key, id)| *model.entry(key).or_insert(id) == id), "a key has two ids");
    let new_ids = BTreeSet::from_iter(model.values().copied().filter(|id| !used.contains(id)));
    assert!(new_ids.into_iter().eq((0..).filter(|id| !used.contains(id)).take(model.len() - used.len())));
    assert_eq!(
        [counts.added, counts.failed],
        [model.len() - used.len(), keys.len() - accepted.len()].map(|count| count as u64)
    );

    let (all_keys, all_ids): (Vec<K>, Vec<i32>) = model.iter().unzip();
    let (mut found_ids, mut found_keys) = (vec![0; model.len()], vec![keys[0]; model.len()]);
    index.ids_of(&all_keys, &mut found_ids).and_then(|()| index.keys_of(&all_ids, &mut found_keys)).unwrap();
    assert!(found_ids == all_ids && found_keys == all_keys && index.len() == model.len() as u64);
    keys.len() - accepted.len()
}

fn an_indexer_gives_the_lowest_unused_ids(device: &Device) {
    fn check<K: jcuhash::Key + jcuhash::Element + Ord + Into<i64> + From<i32>>(device: &Device) {
        let (mut index, model) = (KeyIndex::<K>::new(device, Options::default()).unwrap(), &mut BTreeMap::new());
        let keys =
            |count: i32, repeats: i32| Vec::from_iter((0..count * repeats).map(|row| K::from(row / repeats - 1)));
        assert_eq!(index_keys(&mut index, model, (&keys(300, 9), 300), |_| {}), 0);
        let removed = Vec::from_iter(keys(300, 1).into_iter().step_by(3));
        index.remove(&removed).unwrap();
        model.retain(|key, _| !removed.contains(key));
        assert_eq!(index_keys(&mut index, model, (&keys(90, 2), 100_000), |_| {}), 0);
        assert!(index.bytes() < 100_000, "it keeps {} bytes for ids that it has not needed", index.bytes());
        assert!(index_keys(&mut index, model, (&keys(3000, 1).repeat(2), 130), |_| {}) > 0);
        let mut next_id = [0];
        index.add(&[K::from(-5)], &mut next_id).unwrap();
        assert_eq!(next_id, [model.len() as i32]);
    }
    check::<i32>(device);
    check::<i64>(device);
}

fn closing_needs_no_memory(device: &Device) {
    let close_without_memory = |writer: KernelWriter| _ = testing::without_memory(|| writer.close()).unwrap();
    for mut trial in Trial::each(device, Options::default()) {
        for numbers in [0..700, 600..2000] {
            let keys = trial.keys(numbers);
            let values = Vec::from_iter(keys.iter().map(|key| key >> 8 & inputs::ones(trial.shape.1)));
            let opening = testing::without_memory(|| writer(&mut trial.subject.table, 1500, 0).map(drop));
            assert!(matches!(opening, Err(Error::OutOfMemory { .. })));
            let writer = writer(&mut trial.subject.table, 1500, 0).unwrap();
            Launch::start(device, trial.shape, &writer.words(), UserCall::Insert, [&keys, &values]).answers();
            close_without_memory(writer);
            trial.subject.model.extend(keys.iter().copied().zip(values));
            trial.check(&keys);
        }
        trial.erase(&trial.keys(100..200));
        trial.subject.put(&trial.keys(2000..2500));
        assert!(trial.subject.container().statistics().unwrap().stash_size < 100, "the table stays slow");
        trial.check(&[]);
    }
    let mut index = KeyIndex::<i64>::new(device, Options::default()).unwrap();
    index_keys(&mut index, &mut BTreeMap::new(), (&Vec::from_iter(-1..500), 600), close_without_memory);
}

fn only_plain_tables_have_a_writer(device: &Device) {
    let refused = |writer: jcuhash::Result<KernelWriter>, cause: &str| {
        assert!(matches!(writer, Err(Error::InvalidState(message)) if message.contains(cause)), "{cause}");
    };
    let none = Options::default();
    refused(BulkSet::<Text>::new(device, none).unwrap().kernel_writer(1), "not STRING");
    refused(BulkSet::<i32>::new(device, none.fixed_capacity()).unwrap().kernel_eraser(), "fixed capacity");
    refused(KeyIndex::<i64>::new(device, none.recency(Recency::Write)).unwrap().kernel_writer(1), "recency");
    let vectors = Input::<f32>::from(&[]).as_vectors(2).unwrap();
    refused(BulkMap::<i32, _>::like(device, &[], vectors, none).unwrap().kernel_eraser(), "not VECTOR");
    assert!(matches!(
        BulkSet::<i32>::new(device, none).unwrap().kernel_writer(u64::MAX),
        Err(Error::InvalidArgument(_))
    ));
}

/// Runs the tests above again, in a process whose build of the header is watched by ThreadSanitizer.
fn host_threads_have_no_race(_: &Device) {
    let runtime = Command::new("c++").arg("-print-file-name=libtsan.so").output().unwrap().stdout;
    let preload = format!("LD_PRELOAD={}", String::from_utf8(runtime).unwrap().trim());
    // The sanitizer needs the addresses that it expects, and cannot see how the library's own threads take turns.
    let mut suite = Command::new("setarch");
    suite.args(["--addr-no-randomize", "env", &preload]).arg(std::env::current_exe().unwrap());
    suite.args(["cpu::default::kernel_writer::", "--skip", "host_threads_have_no_race", "--test-threads=1"]);
    let run = suite
        .env(UNDER_THREAD_SANITIZER, "1")
        .env("TSAN_OPTIONS", "ignore_noninstrumented_modules=1")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&run.stdout) + String::from_utf8_lossy(&run.stderr);
    assert!(run.status.success() && log.contains("9 passed"), "{log}");
}

/// For racecheck.
pub fn tour(device: &Device) {
    for mut trial in Trial::each(device, Options::default()) {
        let keys = trial.keys((0..600).map(|row| row % 200));
        trial.insert(&keys, 200);
        trial.erase(&keys);
    }
    an_indexer_gives_the_lowest_unused_ids(device);
}
