//! What a map, a set or an index must hold while keys come and leave. It shares no code with them.

use std::collections::{BTreeMap, BTreeSet};

use jcuhash::{Inserted, Recency};

use crate::rows::Row;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// A map's value, or an index's id.
    pub value: Row,
    /// The number of the last call that used the key, and the time then.
    pub call: u64,
    pub time: i64,
}

pub struct CacheModel {
    pub entries: BTreeMap<Row, Entry>,
    pub recency: Option<Recency>,
    pub maximum_size: Option<usize>,
    pub time: i64,
    calls: u64,
}

pub fn id_row(id: i32) -> Row {
    vec![Some(id.to_le_bytes().into())]
}

impl CacheModel {
    pub fn new(recency: Option<Recency>, maximum_size: Option<usize>) -> CacheModel {
        CacheModel { entries: BTreeMap::new(), recency, maximum_size, time: i64::MIN, calls: 0 }
    }

    fn touch(&mut self, keys: &[Row]) {
        self.calls += 1;
        for key in keys {
            self.entries.entry(key.clone()).and_modify(|entry| (entry.call, entry.time) = (self.calls, self.time));
        }
    }

    /// Each key's value.
    pub fn look_up(&mut self, keys: &[Row]) -> Vec<Option<Row>> {
        if self.recency == Some(Recency::Access) {
            self.touch(keys);
        }
        keys.iter().map(|key| self.entries.get(key).map(|entry| entry.value.clone())).collect()
    }

    /// The ids that are not in use, from the lowest on.
    pub fn free_ids(&self) -> impl Iterator<Item = Row> + use<> {
        let used = BTreeSet::from_iter(self.entries.values().map(|entry| entry.value.clone()));
        (0..).map(id_row).filter(move |id| !used.contains(id))
    }

    /// Starts a write. The keys of one call tie, so the table chooses among them: `stays` tells which keys it has kept.
    pub fn make_room(&mut self, keys: &[Row], stays: impl Fn(&Row) -> bool) {
        self.touch(keys);
        let new = BTreeSet::from_iter(keys.iter().filter(|&key| !self.entries.contains_key(key))).len();
        let lacking = self.maximum_size.map_or(0, |most| (self.entries.len() + new).saturating_sub(most));
        let unnamed = self.entries.values().filter(|entry| entry.call < self.calls).count();
        let evicted = Vec::from_iter(self.entries.keys().filter(|key| !stays(key)).cloned());
        assert!(evicted.iter().all(|key| self.entries[key].call < self.calls), "a key of this call has left");
        self.evict(&evicted, lacking.min(unnamed));
    }

    /// Ends a write. `value` gives a key's value after the row of this number, from the one before.
    pub fn write(&mut self, keys: &[Row], mut value: impl FnMut(usize, Option<Row>) -> Row) -> (Inserted, Vec<bool>) {
        let (mut counts, mut is_new) = (Inserted { added: 0, existing: 0, failed: 0 }, vec![false; keys.len()]);
        for (row, key) in keys.iter().enumerate() {
            let is_full = self.maximum_size == Some(self.entries.len());
            if let Some(entry) = self.entries.get_mut(key) {
                entry.value = value(row, Some(entry.value.clone()));
                counts.existing += 1;
            } else if is_full {
                counts.failed += 1;
            } else {
                self.entries.insert(key.clone(), Entry { value: value(row, None), call: self.calls, time: self.time });
                (counts.added, is_new[row]) = (counts.added + 1, true);
            }
        }
        (counts, is_new)
    }

    /// Removes keys that must be the `count` oldest, and returns their values.
    pub fn evict(&mut self, keys: &[Row], count: usize) -> Vec<Row> {
        assert_eq!(keys.len(), count.min(self.entries.len()), "the number of keys that left");
        let left = Vec::from_iter(keys.iter().map(|key| self.entries.remove(key).expect("the key was there")));
        let (newest_gone, oldest_kept) =
            (left.iter().map(|entry| entry.call).max(), self.entries.values().map(|entry| entry.call).min());
        assert!(newest_gone.zip(oldest_kept).is_none_or(|(gone, kept)| gone <= kept), "an older key has stayed");
        left.into_iter().map(|entry| entry.value).collect()
    }

    /// Removes keys that must be those last used before this time, and returns their values.
    pub fn expire(&mut self, keys: &[Row], before: i64) -> Vec<Row> {
        let due = self.entries.values().filter(|entry| entry.time < before).count();
        assert!(keys.iter().all(|key| self.entries[key].time < before), "a key has left before its time");
        self.evict(keys, due)
    }
}
