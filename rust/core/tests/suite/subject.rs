//! A map, or for values of width 0 a set, with plain numbers in and out; and a model of it.

use std::collections::BTreeMap;

use jcuhash::{
    BulkMap, BulkSet, DataType, Device, Dynamic, Inserted, KeyType, Merge, Mutable, Options, Result, ValueType,
};

use crate::batches::{self, TestColumn, integer};
use crate::inputs::ones;

/// The widths of key and value.
pub const SHAPES: [(u32, u32); 6] = [(4, 4), (8, 8), (4, 8), (8, 4), (4, 0), (8, 0)];

#[derive(Clone, Copy, Debug)]
pub enum Write {
    Put,
    PutIfAbsent,
    Merge(Merge),
    Increment,
}

/// A set takes `PutIfAbsent` its own way, so that comes twice.
pub const WRITES: [Write; 7] = [
    Write::Put,
    Write::PutIfAbsent,
    Write::PutIfAbsent,
    Write::Merge(Merge::WrappingSum),
    Write::Merge(Merge::Min),
    Write::Merge(Merge::Max),
    Write::Increment,
];

pub enum Table {
    Map(BulkMap<Dynamic, Dynamic>),
    Set(BulkSet<Dynamic>),
}

pub struct Subject {
    pub table: Table,
    pub model: BTreeMap<u64, u64>,
    /// The capacity, if it is fixed.
    pub limit: Option<u64>,
    key: DataType,
    value_width: u32,
}

impl Subject {
    pub fn new(device: &Device, (key, value): (u32, u32), options: Options) -> Subject {
        let key_type = KeyType::of(integer(key)).unwrap();
        let table = match value {
            0 => Table::Set(BulkSet::with_type(device, key_type, options).unwrap()),
            _ => Table::Map(BulkMap::with_types(device, key_type, ValueType::of(integer(value)), options).unwrap()),
        };
        let mut subject = Subject { table, model: BTreeMap::new(), limit: None, key: integer(key), value_width: value };
        subject.limit = (options == options.fixed_capacity()).then(|| subject.container().capacity());
        subject
    }

    pub fn container(&mut self) -> &mut dyn Mutable {
        match &mut self.table {
            Table::Map(map) => map,
            Table::Set(set) => set,
        }
    }

    pub fn batches(&mut self, keys: &[u64], values: &[u64]) -> [TestColumn; 2] {
        let device = self.container().device().clone();
        [
            TestColumn::anywhere(&device, keys, self.key),
            TestColumn::anywhere(&device, values, integer(self.value_width)),
        ]
    }

    pub fn write_table(&mut self, [keys, values]: &[TestColumn; 2], how: Write) -> Result<Inserted> {
        match (&mut self.table, how) {
            (Table::Set(set), _) => set.add(keys.input()),
            (Table::Map(map), Write::Put) => map.put(keys.input(), values.input()),
            (Table::Map(map), Write::PutIfAbsent) => map.put_if_absent(keys.input(), values.input()),
            (Table::Map(map), Write::Merge(how)) => map.merge(keys.input(), values.input(), how),
            (Table::Map(map), Write::Increment) => map.increment(keys.input()),
        }
    }

    /// Returns the counts, and for each row whether it added its key.
    pub fn write_model(&mut self, keys: &[u64], values: &[u64], how: Write) -> (Inserted, Vec<u64>) {
        let (mut counts, width) = (Inserted::default(), self.value_width);
        let signed = |&bits: &u64| if width == 4 { (bits as i32).into() } else { bits as i64 };
        let is_new = keys.iter().zip(values).map(|(&key, &given)| {
            let given = if matches!(how, Write::Increment) { 1 } else { given } & ones(width);
            let full = self.limit == Some(self.model.len() as u64);
            let Some(old) = self.model.get_mut(&key) else {
                *if full { &mut counts.failed } else { &mut counts.added } += 1;
                return u64::from(!full && self.model.insert(key, given).is_none());
            };
            counts.existing += 1;
            *old = match how {
                Write::Put => given,
                Write::PutIfAbsent => *old,
                Write::Merge(Merge::Sum | Merge::WrappingSum) | Write::Increment => {
                    old.wrapping_add(given) & ones(width)
                }
                Write::Merge(Merge::Min) => std::cmp::min_by_key(*old, given, signed),
                Write::Merge(Merge::Max) => std::cmp::max_by_key(*old, given, signed),
                Write::Merge(other) => panic!("the model lacks {other:?}"),
            };
            0
        });
        let is_new = is_new.collect();
        (counts, is_new)
    }

    /// Writes to both, and compares the counts. A set flags its new keys for `PutIfAbsent`.
    pub fn write(&mut self, keys: &[u64], values: &[u64], how: Write) -> Inserted {
        let ((counts, is_new), batches) = (self.write_model(keys, values, how), self.batches(keys, values));
        if let (Table::Set(set), Write::PutIfAbsent) = (&mut self.table, how) {
            let mut flags = TestColumn::for_answers(jcuhash::Container::device(set), keys.len(), DataType::Boolean);
            assert_eq!(set.add_flagging(batches[0].input(), flags.output()), Ok(counts));
            assert!(flags.read() == is_new);
        } else {
            assert_eq!(self.write_table(&batches, how), Ok(counts), "{how:?}");
        }
        counts
    }

    /// Puts each key as its own value.
    pub fn put(&mut self, keys: &[u64]) -> Inserted {
        self.write(keys, keys, Write::Put)
    }

    pub fn remove(&mut self, keys: &[u64]) -> u64 {
        let expected = keys.iter().filter(|key| self.model.remove(key).is_some()).count() as u64;
        let [keys, _] = self.batches(keys, &[]);
        let removed = match &mut self.table {
            Table::Map(map) => map.remove(keys.input()),
            Table::Set(set) => set.remove(keys.input()),
        };
        assert_eq!(removed, Ok(expected));
        expected
    }

    pub fn contents(&self) -> BTreeMap<u64, u64> {
        let (keys, values) = match &self.table {
            Table::Map(map) => {
                map.entries().map(|(keys, values)| (batches::read(&keys), batches::read(&values))).unwrap()
            }
            Table::Set(set) => set.keys().map(|keys| (batches::read(&keys), vec![0; keys.len() as usize])).unwrap(),
        };
        let contents: BTreeMap<u64, u64> = keys.iter().copied().zip(values).collect();
        assert_eq!(contents.len(), keys.len(), "a key is there twice");
        contents
    }

    /// Compares the size, the contents and the answers to `queries` with the model's.
    pub fn check(&mut self, queries: &[u64]) {
        assert_eq!(self.container().len(), self.model.len() as u64);
        assert!(self.contents() == self.model, "the contents");
        let ([keys, mut values], device) = (self.batches(queries, queries), self.container().device().clone());
        let mut flags = TestColumn::for_answers(&device, queries.len(), DataType::Boolean);
        match &self.table {
            Table::Set(set) => set.contains(keys.input(), flags.output()).unwrap(),
            Table::Map(map) => {
                map.contains(keys.input(), flags.output()).unwrap();
                map.get(keys.input(), Dynamic(7), values.output()).unwrap();
                assert!(values.read().iter().eq(queries.iter().map(|key| self.model.get(key).unwrap_or(&7))));
            }
        }
        assert!(flags.read().into_iter().eq(queries.iter().map(|key| u64::from(self.model.contains_key(key)))));
    }
}
