//! Maps, sets and indexes whose keys leave, beside a model: with any keys and values, failing allocations and checkpoints.

use std::collections::{BTreeMap, BTreeSet};

use jcuhash::DataType::{self, *};
use jcuhash::testing::{self, Tuning};
use jcuhash::{
    BulkMap, BulkSet, Column, Device, Dynamic, Error, Input, Inserted, KeyIndex, Merge, Mutable, Options, Recency,
    Result,
};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::cache_model::{CacheModel, id_row};
use crate::inputs;
use crate::rows::{self, Row, RowType};
use crate::stored::stored;

crate::tests!(
    maps_follow_the_model,
    sets_follow_the_model,
    indexes_follow_the_model,
    lookups_from_many_threads_all_count,
    what_makes_no_sense_is_refused
);

const KEY_TYPES: [RowType; 5] = [
    RowType::Single(Long),
    RowType::Single(String),
    RowType::Single(Int),
    RowType::Frame(&[Int, Bytes]),
    RowType::Single(Uuid),
];

fn vector(element: DataType, length: u32) -> DataType {
    DataType::vector(element, length).unwrap()
}

fn value_types() -> [RowType; 11] {
    let single = [Long, vector(Int, 3), String, vector(Float, 64), Boolean, Short, vector(Byte, 5), Int, Date, Uuid];
    let frame = RowType::Frame(Vec::leak(vec![Bytes, Double, vector(Short, 9)]));
    std::array::from_fn(|at| single.get(at).map_or(frame, |&single| RowType::Single(single)))
}

/// The type of its numbers, if it is a number or a vector.
fn number_of(row_type: RowType) -> Option<DataType> {
    let RowType::Single(data_type) = row_type else { return None };
    Some(data_type.element()).filter(|element| matches!(element, Byte | Short | Int | Long | Float))
}

/// Each key or value once. A plain number is never null.
fn population(row_type: RowType, random: &mut SmallRng, kinds: u64) -> Vec<Row> {
    let rows = row_type.population(random, kinds);
    rows.into_iter().filter(|row| row[0].is_some() || number_of(row_type).is_none()).collect()
}

/// Adds little-endian integers of this width, element by element.
fn wrapping_sum(one: &Row, other: &Row, width: usize) -> Row {
    let [one, other] = [one, other].map(|row| row[0].as_deref().unwrap().chunks(width));
    let number = |bytes: &[u8]| bytes.iter().rfold(0u64, |number, &byte| number << 8 | u64::from(byte));
    let sums = one.zip(other).map(|(one, other)| number(one).wrapping_add(number(other)));
    vec![Some(sums.flat_map(|sum| sum.to_le_bytes().into_iter().take(width)).collect())]
}

enum Table {
    Map(BulkMap<Dynamic, Dynamic>),
    Set(BulkSet<Dynamic>),
    Index(KeyIndex<Dynamic>),
}

type Pairs = (Vec<Row>, Vec<Row>);

fn read_pairs<V>((keys, values): (Column<Dynamic>, Column<V>)) -> Pairs {
    (rows::read(keys), rows::read(values))
}

fn read_keys(keys: Column<Dynamic>) -> Pairs {
    let keys = rows::read(keys);
    let values = vec![Row::new(); keys.len()];
    (keys, values)
}

impl Table {
    fn container(&mut self) -> &mut dyn Mutable {
        match self {
            Table::Map(map) => map,
            Table::Set(set) => set,
            Table::Index(index) => index,
        }
    }

    /// It counts as no use.
    fn contents(&self) -> BTreeMap<Row, Row> {
        let (keys, values) = match self {
            Table::Map(map) => read_pairs(map.entries().unwrap()),
            Table::Set(set) => read_keys(set.keys().unwrap()),
            Table::Index(index) => {
                let by_id = rows::read(index.keys().unwrap());
                assert_eq!(by_id.len() as u64, index.id_limit());
                // A null key looks like a free id.
                let is_used =
                    |(key, id): &(Row, i32)| key.iter().any(Option::is_some) || index.take_keys(&[*id]).is_ok();
                by_id.into_iter().zip(0..).filter(is_used).map(|(key, id)| (key, id_row(id))).unzip()
            }
        };
        keys.into_iter().zip(values).collect()
    }
}

struct Trial {
    device: Device,
    table: Table,
    model: CacheModel,
    options: Options,
    key_type: RowType,
    value_type: RowType,
    keys: Vec<Row>,
    values: Vec<Row>,
    random: SmallRng,
}

fn run_trials(
    device: &Device,
    seed: u64,
    count: usize,
    new: impl Fn(&Device, RowType, RowType, Options) -> Result<Table>,
) {
    for number in 0..count {
        let mut random = inputs::random(1000 * seed + number as u64);
        let (key_type, value_type) = (KEY_TYPES[number % 5], value_types()[number % 11]);
        let (recency, most) = [
            (None, Some(150)),
            (None, None),
            (Some(Recency::Write), Some(400)),
            (Some(Recency::Access), None),
            (None, Some(7)),
            (Some(Recency::Write), None),
        ][number % 6];
        let mut options = Options::default();
        options = recency.map_or(options, |recency| options.recency(recency));
        options = most.map_or(options, |most| options.maximum_size(most as u64));
        let tuning = Tuning {
            fingerprint_bits: [64, 8, 64][number % 3],
            batch_rows: [20_000, 20_000, 256, 20_000][number % 4],
            ..testing::tuning(device)
        };
        let device = testing::tuned(device, tuning);
        let mut trial = Trial {
            table: new(&device, key_type, value_type, options).unwrap(),
            model: CacheModel::new(recency.or(most.map(|_| Recency::Access)), most),
            keys: population(key_type, &mut random, 900),
            values: population(value_type, &mut random, 200),
            device,
            options,
            key_type,
            value_type,
            random,
        };
        for step in 0..if trial.device.is_gpu() { 30 } else { 100 } {
            let action = trial.step();
            let wanted = trial.model.entries.iter().map(|(key, entry)| (key.clone(), entry.value.clone()));
            assert!(trial.table.contents().into_iter().eq(wanted), "trial {number}, step {step}, action {action}");
            assert_eq!(trial.table.container().len(), trial.model.entries.len() as u64);
        }
        while trial.model.recency.is_some() && !trial.model.entries.is_empty() {
            trial.evict(60);
        }
    }
}

/// Runs a call, at times with an allocation that fails. Gives `None` if that has made the call fail.
fn attempt<T>(random: &mut SmallRng, mut call: impl FnMut() -> Result<T>) -> Option<T> {
    let failing = match random.random_range(0..6) {
        0 => 0..u32::MAX,
        1 => Some(random.random_range(0..12)).map(|one| one..one + 1)?,
        _ => return Some(call().unwrap()),
    };
    failing.into_iter().find_map(|failing| match testing::with_failing_allocation(failing, &mut call) {
        (Err(Error::OutOfMemory { .. }), true) => None,
        (outcome, _) => Some(outcome.unwrap()),
    })
}

impl Trial {
    fn some_keys(&mut self) -> Vec<Row> {
        let most = [3, 40, 40, 200, 700][self.random.random_range(0..5)];
        let (rows, first) = (self.random.random_range(0..most), self.random.random_range(0..self.keys.len() / 2));
        rows::draw(&mut self.random, &self.keys[first..], rows)
    }

    /// Returns the number of the action that it took.
    fn step(&mut self) -> u32 {
        let (action, keys, has_recency) =
            (self.random.random_range(0..20), self.some_keys(), self.model.recency.is_some());
        match action {
            0..8 => self.write(&keys),
            8..12 => self.look_up(&keys),
            12..14 if has_recency => {
                let now = self.model.time.max(0) + self.random.random_range(-2..10);
                self.table.container().advance_time(now).unwrap();
                self.model.time = self.model.time.max(now);
            }
            14 if has_recency => self.expire(self.model.time.max(0) - self.keys.len() as i64 % 5),
            15 if has_recency => self.evict(keys.len()),
            12..17 => self.remove(&keys),
            17 => self.restore(),
            18 => self.copy(),
            _ if keys.len().is_multiple_of(4) => {
                self.table.container().clear().unwrap();
                self.model.entries.clear();
            }
            _ => _ = attempt(&mut self.random, || self.table.container().rehash(keys.len() as u64)),
        }
        action
    }

    fn write(&mut self, keys: &[Row]) {
        let Trial { device, table, model, key_type, value_type, random, .. } = self;
        let values = rows::draw(random, &self.values, keys.len());
        let hows = match number_of(*value_type) {
            None => 2,
            Some(Float) => 3,
            Some(_) => 4,
        };
        let (how, mut ids, mut is_new) = (random.random_range(0..hows), vec![0; keys.len()], vec![true; keys.len()]);
        let mut out = (how == 2)
            .then(|| Column::<Dynamic>::allocate_as(device, value_type.fields()[0], keys.len() as u64).unwrap());
        let mut write = |keys: Input<Dynamic>, values: Input<Dynamic>| -> Option<Inserted> {
            attempt(random, || match (&mut *table, how) {
                (Table::Map(map), 0) => map.put(keys, values),
                (Table::Map(map), 1) => map.put_if_absent(keys, values),
                (Table::Map(map), 2) => map.get_or_put(keys, values, out.as_mut().unwrap()),
                (Table::Map(map), _) => map.merge(keys, values, Merge::WrappingSum),
                (Table::Set(set), 0) => set.add(keys),
                (Table::Set(set), _) => set.add_flagging(keys, &mut is_new),
                (Table::Index(index), 0) => index.add(keys, &mut ids),
                (Table::Index(index), _) => index.add_flagging(keys, &mut ids, &mut is_new),
            })
        };
        let written = key_type
            .with_batch(device, keys, |keys| value_type.with_batch(device, &values, |values| write(keys, values)));
        let Some(counts) = written else { return };

        let contents = table.contents();
        model.make_room(keys, |key| contents.contains_key(key));
        let mut free_ids = model.free_ids();
        let (wanted_counts, wanted_flags) = model.write(keys, |row, old| match (&*table, old) {
            (Table::Set(_), _) => Row::new(),
            (Table::Index(_), old) => old.or_else(|| free_ids.next()).unwrap(),
            (_, Some(old)) if how == 3 => {
                wrapping_sum(&old, &values[row], number_of(*value_type).unwrap().width() as usize)
            }
            (_, old) => old.filter(|_| how > 0).unwrap_or_else(|| values[row].clone()),
        });
        assert_eq!(counts, wanted_counts);
        let value_or = |key, own: Row| model.entries.get(key).map_or(own, |entry| entry.value.clone());
        match (&*table, out) {
            (Table::Map(_), Some(out)) => {
                assert!(rows::read(out).into_iter().eq(keys.iter().zip(values).map(|(key, own)| value_or(key, own))));
            }
            (Table::Index(_), _) => {
                assert!(ids.into_iter().map(id_row).eq(keys.iter().map(|key| value_or(key, id_row(-1)))))
            }
            _ => {}
        }
        assert!(matches!(table, Table::Map(_)) || how == 0 || is_new == wanted_flags);
    }

    fn look_up(&mut self, keys: &[Row]) {
        let Trial { device, table, model, key_type, value_type, random, .. } = self;
        let (mut is_present, mut ids) = (vec![true; keys.len()], vec![0; keys.len()]);
        let (how, data_type) =
            (random.random_range(0..2 + u8::from(number_of(*value_type).is_some())), value_type.fields()[0]);
        let mut values =
            (how == 2).then(|| Column::<Dynamic>::allocate_as(device, data_type, keys.len() as u64).unwrap());
        let found = key_type.with_batch(device, keys, |keys| {
            attempt(random, || match (&*table, how) {
                (Table::Map(map), 0) => map.contains(keys, &mut is_present),
                (Table::Map(map), 1) => map.take(keys).map(|taken| values = Some(taken)),
                (Table::Map(map), _) => map.get(keys, Dynamic(0), values.as_mut().unwrap()),
                (Table::Set(set), _) => set.contains(keys, &mut is_present),
                (Table::Index(index), _) => index.ids_of(keys, &mut ids),
            })
        });
        let Some(()) = found else { return };
        let wanted = model.look_up(keys).into_iter();
        match (&*table, values) {
            (Table::Map(_), Some(values)) => {
                let missing = vec![(how == 2).then(|| vec![0; data_type.width() as usize]); value_type.fields().len()];
                assert!(rows::read(values).into_iter().eq(wanted.map(|value| value.unwrap_or(missing.clone()))));
            }
            (Table::Index(_), _) => assert!(ids.into_iter().map(id_row).eq(wanted.map(|id| id.unwrap_or(id_row(-1))))),
            _ => assert!(is_present.into_iter().eq(wanted.map(|value| value.is_some()))),
        }
    }

    fn remove(&mut self, keys: &[Row]) {
        let removed = self.key_type.with_batch(&self.device, keys, |keys| {
            attempt(&mut self.random, || match &mut self.table {
                Table::Map(map) => map.remove(keys),
                Table::Set(set) => set.remove(keys),
                Table::Index(index) => index.remove(keys),
            })
        });
        if let Some(removed) = removed {
            assert_eq!(removed as usize, keys.iter().filter_map(|key| self.model.entries.remove(key)).count());
        }
    }

    /// Evicts if there is a `count`, and else expires. What left is read afterwards, since that allocates too.
    fn remove_oldest(&mut self, count: Option<u64>, before: i64) -> Option<Pairs> {
        let random = &mut self.random;
        match &mut self.table {
            Table::Map(map) => {
                attempt(random, || count.map(|count| map.evict(count)).unwrap_or_else(|| map.expire(before)))
                    .map(read_pairs)
            }
            Table::Set(set) => {
                attempt(random, || count.map(|count| set.evict(count)).unwrap_or_else(|| set.expire(before)))
                    .map(read_keys)
            }
            Table::Index(index) => {
                attempt(random, || count.map(|count| index.evict(count)).unwrap_or_else(|| index.expire(before)))
                    .map(read_pairs)
            }
        }
    }

    fn evict(&mut self, count: usize) {
        let Some((keys, values)) = self.remove_oldest(Some(count as u64), 0) else { return };
        assert!(self.model.evict(&keys, count) == values);
    }

    fn expire(&mut self, before: i64) {
        let Some((keys, values)) = self.remove_oldest(None, before) else { return };
        assert!(self.model.expire(&keys, before) == values);
    }

    fn restore(&mut self) {
        let (device, bytes) = (&self.device, stored(self.table.container()));
        let options = Some(self.options).filter(|_| self.model.maximum_size.is_some() || self.random.random());
        let read = |keys: Input<Dynamic>, values: Input<Dynamic>| match self.table {
            Table::Map(_) => BulkMap::read_like(device, keys, values, &bytes[..], options).map(Table::Map),
            Table::Set(_) => BulkSet::read_like(device, keys, &bytes[..], options).map(Table::Set),
            Table::Index(_) => KeyIndex::read_like(device, keys, &bytes[..], options).map(Table::Index),
        };
        let value_type = self.value_type;
        self.table = self
            .key_type
            .with_host_batch(&[], |keys| value_type.with_host_batch(&[], |values| read(keys, values)))
            .unwrap();
    }

    fn copy(&mut self) {
        for device in [&Device::cpu(), &self.device] {
            let copy = || match &self.table {
                Table::Map(map) => map.copy_to(device).map(Table::Map),
                Table::Set(set) => set.copy_to(device).map(Table::Set),
                Table::Index(index) => index.copy_to(device).map(Table::Index),
            };
            self.table = copy().unwrap();
        }
    }
}

fn new_map(device: &Device, keys: RowType, values: RowType, options: Options) -> Result<Table> {
    BulkMap::with_types(device, keys.key_type(), values.value_type(), options).map(Table::Map)
}

fn maps_follow_the_model(device: &Device) {
    run_trials(device, 1, if device.is_gpu() { 13 } else { 33 }, new_map);
}

fn sets_follow_the_model(device: &Device) {
    run_trials(device, 2, 6, |device, keys, _, options| {
        BulkSet::with_type(device, keys.key_type(), options).map(Table::Set)
    });
}

fn indexes_follow_the_model(device: &Device) {
    run_trials(device, 3, if device.is_gpu() { 6 } else { 12 }, |device, keys, _, options| {
        KeyIndex::with_type(device, keys.key_type(), options).map(Table::Index)
    });
}

/// For racecheck.
pub fn tour(device: &Device) {
    run_trials(device, 4, 1, new_map);
}

fn lookups_from_many_threads_all_count(device: &Device) {
    let keys = Vec::from_iter(0..2400i64);
    let mut map = BulkMap::<i64, i64>::new(device, Options::default().maximum_size(2400)).unwrap();
    map.put(&keys, &keys).unwrap();
    let used = Vec::from_iter(keys.iter().copied().filter(|key| key % 3 > 0));
    std::thread::scope(|scope| {
        for (thread, map, used) in (0..4).map(|thread| (thread, &map, &used)) {
            scope.spawn(move || {
                // Each thread shares half of its keys with the next.
                for keys in used[320 * thread..][..640].chunks(64) {
                    let [keys_there, mut found] = [keys; 2].map(|keys| Column::from_slice(device, keys).unwrap());
                    map.get(&keys_there, -1, &mut found).unwrap();
                    assert_eq!(found.to_vec().unwrap(), keys);
                }
            });
        }
    });
    let evicted = BTreeSet::from_iter(map.evict(800).unwrap().0.to_vec().unwrap());
    assert!(evicted.into_iter().eq((0..2400).step_by(3)));
}

fn what_makes_no_sense_is_refused(device: &Device) {
    fn refused<T>(outcome: Result<T>, cause: &str) {
        let message = outcome.err().map(|error| error.to_string());
        assert!(message.as_ref().is_some_and(|message| message.contains(cause)), "{cause}: {message:?}");
    }
    refused(BulkSet::<i32>::new(device, Options::default().maximum_size(5).fixed_capacity()), "both a fixed capacity");
    let mut plain = KeyIndex::<i32>::new(device, Options::default()).unwrap();
    for outcome in [plain.advance_time(1), plain.expire(1).map(drop), plain.evict(1).map(drop)] {
        assert!(matches!(outcome, Err(Error::InvalidState(_))));
    }
    plain.add(&Vec::from_iter(0..200), &mut [0; 200]).and_then(|_| plain.remove(&[3, 4])).unwrap();
    refused(plain.take_keys(&[2, 4]), "the id 4 is free");
    let read = |options| KeyIndex::<i32>::read_like(device, &[], &stored(&plain)[..], Some(options));
    refused(read(Options::default().fixed_capacity()), "198 keys, and the fixed capacity is 128");
    refused(read(Options::default().maximum_size(197)), "the maximum size is 197");
    refused(read(Options::default().maximum_size(198)), "ids of 198 or more");
    let mut fixed = read(Options::default().expected_size(199).fixed_capacity()).unwrap();
    let mut ids = [0; 2];
    assert_eq!((fixed.add(&[-1, -2], &mut ids).unwrap().failed, ids), (1, [3, -1]));
}
