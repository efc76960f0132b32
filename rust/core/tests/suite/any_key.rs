//! The four containers with keys of any type, beside the standard library's maps.

use std::collections::{BTreeMap, BTreeSet};

use jcuhash::testing::{self, Tuning};
use jcuhash::{
    BulkMap, BulkMultimap, BulkSet, Container, DataType, Device, Dynamic, Input, Inserted, KeyIndex, Merge, Mutable,
    Options, Output, ValueType,
};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::failures::fail_each_allocation;
use crate::inputs;
use crate::rows::{self, ROW_TYPES, Row, RowType};
use crate::sums::with_short_chunks;

crate::tests!(
    an_index_numbers_them,
    a_map_merges_them,
    a_set_flags_them,
    a_multimap_joins_them,
    a_failed_call_changes_nothing
);

/// One type of key on one device.
struct Trial {
    device: Device,
    row_type: RowType,
    population: Vec<Row>,
    /// The capacity, if it is fixed.
    limit: Option<usize>,
    random: SmallRng,
}

pub fn with_fingerprint_bits(device: &Device, fingerprint_bits: u32) -> Device {
    testing::tuned(device, Tuning { fingerprint_bits, ..testing::tuning(device) })
}

/// Each type once, with whole fingerprints or with so few bits that most keys share theirs.
fn trials(device: &Device, seed: u64) -> impl Iterator<Item = Trial> {
    ROW_TYPES.into_iter().zip(0..).map(move |(row_type, number)| {
        let mut random = inputs::random(100 * seed + number);
        let (bits, kinds) = [(64, 3000), (3, 300), (64, 30), (9, 1000)][(number + seed) as usize % 4];
        let limit = (kinds > 200 && random.random_ratio(1, 3)).then_some(130);
        let population = row_type.population(&mut random, kinds);
        Trial { device: with_fingerprint_bits(device, bits), row_type, population, limit, random }
    })
}

impl Trial {
    fn options(&self) -> Options {
        self.limit.map_or(Options::default(), |limit| Options::default().expected_size(limit as u64).fixed_capacity())
    }

    /// Rows, and the key that each is.
    fn batch(&mut self) -> (Vec<Row>, Vec<Row>) {
        let (rows, kinds) =
            (self.random.random_range(0..2500usize), self.random.random_range(1..=self.population.len()));
        let rows = rows::draw(&mut self.random, &self.population[..kinds], if rows % 5 == 0 { rows % 3 } else { rows });
        let keys = rows.iter().map(|row| self.row_type.key(row)).collect();
        (rows, keys)
    }

    fn with<T>(&self, rows: &[Row], work: impl FnOnce(Input<Dynamic>) -> jcuhash::Result<T>) -> T {
        self.row_type
            .with_batch(&self.device, rows, work)
            .unwrap_or_else(|error| panic!("{:?}: {error}", self.row_type))
    }

    /// Adds each key that has room to the model, with its `first` value. Returns the counts, and which rows added.
    fn admit<V>(
        &self,
        model: &mut BTreeMap<Row, V>,
        keys: &[Row],
        first: impl Fn(usize) -> V,
    ) -> (Inserted, Vec<bool>) {
        let mut admit = |key: &Row| {
            let is_new = !model.contains_key(key) && self.limit != Some(model.len());
            is_new && model.insert(key.clone(), first(model.len())).is_none()
        };
        let is_new = Vec::from_iter(keys.iter().map(&mut admit));
        let added = is_new.iter().filter(|&&is_new| is_new).count() as u64;
        let failed = keys.iter().filter(|key| !model.contains_key(*key)).count() as u64;
        (Inserted { added, existing: keys.len() as u64 - added - failed, failed }, is_new)
    }

    /// What the container's stored form holds.
    fn stored(
        &self,
        container: &dyn Container,
        kind: jcuhash::Kind,
        value: Option<DataType>,
    ) -> jcuhash::StoredContainer {
        let mut bytes = Vec::new();
        container.write_to(&mut bytes).unwrap();
        let (mut decoder, mut rest) =
            (jcuhash::Decoder::new(kind, self.row_type.key_type(), value.map(ValueType::of)), &bytes[..]);
        while decoder.wanted() > 0 {
            decoder.feed(rest.split_off(..decoder.wanted()).unwrap()).unwrap();
        }
        assert!(rest.is_empty());
        decoder.finish().unwrap()
    }
}

fn dynamic(values: &[i64]) -> Input<'_, Dynamic> {
    Input::from(values).cast()
}

fn an_index_numbers_them(device: &Device) {
    for mut trial in trials(device, 0) {
        let mut index = KeyIndex::with_type(&trial.device, trial.row_type.key_type(), trial.options()).unwrap();
        let mut model = BTreeMap::new();
        for round in 0..4 {
            let ((rows, keys), (queries, query_keys)) = (trial.batch(), trial.batch());
            let (counts, mut given, mut found) =
                (trial.admit(&mut model, &keys, |id| id as i32).0, vec![9; rows.len()], vec![9; queries.len()]);
            assert_eq!(trial.with(&rows, |rows| index.add(rows, &mut given)), counts, "{:?}", trial.row_type);
            match round {
                0 => index.rehash(index.capacity()).unwrap(),
                1 => index = index.copy_to(&Device::cpu()).unwrap().copy_to(&trial.device).unwrap(),
                3 => {
                    index =
                        KeyIndex::from_stored(&trial.device, &trial.stored(&index, jcuhash::Kind::Index, None), None)
                            .unwrap()
                }
                _ => {}
            }
            trial.with(&queries, |queries| index.ids_of(queries, &mut found));
            let ids = |keys: &[Row]| Vec::from_iter(keys.iter().map(|key| *model.get(key).unwrap_or(&-1)));
            assert!(given == ids(&keys) && found == ids(&query_keys), "{:?}", trial.row_type);
            assert!(ids(&rows::read(index.keys().unwrap())).into_iter().eq(0..model.len() as i32));
            given.retain(|&id| id >= 0);
            assert!(ids(&rows::read(index.take_keys(&given).unwrap())) == given);
        }
    }
}

fn a_map_merges_them(device: &Device) {
    for mut trial in trials(device, 1) {
        let mut map = BulkMap::with_types(
            &trial.device,
            trial.row_type.key_type(),
            ValueType::of(DataType::Long),
            trial.options(),
        )
        .unwrap();
        let mut model: BTreeMap<Row, Option<i64>> = BTreeMap::new();
        for round in 0..6 {
            let (rows, keys) = trial.batch();
            let values = Vec::from_iter(rows.iter().map(|_| i64::from(trial.random.random::<i32>())));
            let (counts, how) = (trial.admit(&mut model, &keys, |_| None).0, trial.random.random_range(0..5));
            for (key, &new) in keys.iter().zip(&values) {
                if let Some(old) = model.get_mut(key) {
                    let (sum, least) = (old.unwrap_or(0), old.map_or(new, |old| old.min(new)));
                    *old = Some([new, old.unwrap_or(new), sum + new, least, sum + 1][how]);
                }
            }
            let written = trial.with(&rows, |rows| match how {
                0 => map.put(rows, dynamic(&values)),
                1 => map.put_if_absent(rows, dynamic(&values)),
                2 => map.merge(rows, dynamic(&values), Merge::Sum),
                3 => map.merge(rows, dynamic(&values), Merge::Min),
                _ => map.increment(rows),
            });
            assert_eq!(written, counts, "{:?}", trial.row_type);

            let (rows, keys) = trial.batch();
            match round {
                0 | 2 | 4 => {
                    let removed = keys.iter().filter(|key| model.remove(*key).is_some()).count() as u64;
                    assert_eq!(trial.with(&rows, |rows| map.remove(rows)), removed);
                }
                1 => map = map.copy_to(&trial.device).unwrap(),
                3 => map.rehash(map.capacity()).unwrap(),
                _ => {
                    map = BulkMap::from_stored(
                        &trial.device,
                        &trial.stored(&map, jcuhash::Kind::Map, Some(DataType::Long)),
                        None,
                    )
                    .unwrap()
                }
            }
            let mut found = vec![9i64; rows.len()];
            trial.with(&rows, |rows| map.get(rows, Dynamic(7), Output::from(&mut found).cast()));
            assert!(found.into_iter().eq(keys.iter().map(|key| model.get(key).map_or(7, |value| value.unwrap()))));
            let (keys, values) = map.entries().unwrap();
            let values = values.input().cast::<i64>().to_vec().unwrap();
            assert_eq!((values.len(), map.len() as usize), (model.len(), model.len()));
            assert!(BTreeMap::from_iter(rows::read(keys).into_iter().zip(values.into_iter().map(Some))) == model);
        }
    }
}

fn a_set_flags_them(device: &Device) {
    for mut trial in trials(device, 2) {
        let mut set = BulkSet::with_type(&trial.device, trial.row_type.key_type(), trial.options()).unwrap();
        let mut model = BTreeMap::new();
        for round in 0..4 {
            let (rows, keys) = trial.batch();
            let ((counts, is_new), mut flags) = (trial.admit(&mut model, &keys, |_| ()), vec![true; rows.len()]);
            assert_eq!((trial.with(&rows, |rows| set.add_flagging(rows, &mut flags)), flags), (counts, is_new));
            let (rows, keys) = trial.batch();
            let mut present = vec![true; rows.len()];
            trial.with(&rows, |rows| set.contains(rows, &mut present));
            assert!(present.into_iter().eq(keys.iter().map(|key| model.contains_key(key))));
            if round == 1 {
                model.clear();
                set.clear().unwrap();
            } else {
                let removed = keys.iter().filter(|key| model.remove(*key).is_some()).count() as u64;
                assert_eq!(trial.with(&rows, |rows| set.remove(rows)), removed);
            }
            let mut held = rows::read(set.keys().unwrap());
            held.sort();
            assert!(held.iter().eq(model.keys()));
        }
    }
}

fn a_multimap_joins_them(device: &Device) {
    for mut trial in trials(device, 3) {
        let ((rows, keys), (mut queries, query_keys)) = (trial.batch(), trial.batch());
        queries.truncate(200);
        let values = Vec::from_iter(0..rows.len() as i64);
        let built = trial.with(&rows, |rows| BulkMultimap::build(&trial.device, rows, dynamic(&values)));
        let stored =
            trial.stored(&built.copy_to(&Device::cpu()).unwrap(), jcuhash::Kind::Multimap, Some(DataType::Long));
        let matches =
            |query: usize| values.iter().filter(|&&row| keys[row as usize] == query_keys[query]).copied().collect();
        let expected: Vec<Vec<i64>> = (0..queries.len()).map(matches).collect();
        for multimap in [built, BulkMultimap::from_stored(&trial.device, &stored).unwrap()] {
            let mut counts = vec![9; queries.len()];
            trial.with(&queries, |queries| multimap.count(queries, &mut counts));
            assert!(counts.into_iter().eq(expected.iter().map(|values| values.len() as i32)));
            let (rows, values) = trial.with(&queries, |queries| multimap.get_all(queries));
            let expected_rows = expected.iter().zip(0..).flat_map(|(values, row)| vec![row; values.len()]);
            assert!(rows.to_vec().unwrap().into_iter().eq(expected_rows));
            assert!(values.input().cast::<i64>().to_vec().unwrap() == expected.concat());
        }
    }
}

/// The calls take several chunks, and meet keys that share a fingerprint.
fn a_failed_call_changes_nothing(device: &Device) {
    let (device, row_type) = (&with_fingerprint_bits(&with_short_chunks(device), 13), ROW_TYPES[0]);
    let population = row_type.population(&mut inputs::random(40), 240);
    let (earlier, later) = (&population[..60], &population[30..]);
    let filled = || {
        let mut map =
            BulkMap::with_types(device, row_type.key_type(), ValueType::of(DataType::Long), Options::default().seed(5))
                .unwrap();
        row_type.with_batch(device, earlier, |rows| map.increment(rows)).unwrap();
        map
    };
    let holds = |map: &BulkMap<Dynamic, Dynamic>, counted: &[&[Row]], removed: &[Row]| {
        let mut found = vec![0i64; population.len()];
        row_type
            .with_batch(device, &population, |rows| map.get(rows, Dynamic(0), Output::from(&mut found).cast()))
            .unwrap();
        let counted = Vec::from_iter(counted.concat().into_iter().filter(|row| !removed.contains(row)));
        assert!(
            found
                .into_iter()
                .eq(population.iter().map(|row| counted.iter().filter(|&other| other == row).count() as i64))
        );
        assert_eq!(map.len() as usize, BTreeSet::from_iter(&counted).len());
    };
    row_type.with_batch(device, later, |rows| {
        fail_each_allocation(
            filled,
            |map| map.increment(rows),
            |map, done| {
                holds(map, &[earlier, if done.is_some() { later } else { &[] }], &[]);
            },
        );
        fail_each_allocation(
            filled,
            |map| map.remove(rows),
            |map, done| {
                holds(map, &[earlier], if done.is_some() { later } else { &[] });
            },
        );
    });
}
