//! Every allocation of every call fails in turn.

use jcuhash::cudpp::{HashTable, Kind};
use jcuhash::testing::{self, Numbers};
use jcuhash::{Container, Device, Error, KeyIndex, Merge, Options, Result};

use crate::subject::{Subject, Write};
use crate::sums::with_short_chunks;
use crate::{basic, compacting, inputs, multivalue};

crate::tests!(
    cudpp_calls_report_it_and_leak_nothing,
    a_failed_write_changes_nothing,
    a_failed_call_of_several_chunks_changes_nothing,
    an_index_keeps_its_ids
);

/// Makes each allocation of `call` fail in turn, with `after` to look at what that left, and then lets it succeed.
/// A call may get by without an allocation; any other outcome is running out of memory.
pub fn fail_each_allocation<S, T>(
    mut before: impl FnMut() -> S,
    call: impl Fn(&mut S) -> Result<T>,
    after: impl Fn(&mut S, Option<T>),
) -> u32 {
    for failing in 0.. {
        let live = testing::live_allocations();
        let mut state = before();
        let (result, failed) = testing::with_failing_allocation(failing, || call(&mut state));
        assert!(result.is_ok() || failed && matches!(result, Err(Error::OutOfMemory { .. })), "{:?}", result.err());
        after(&mut state, result.ok());
        drop(state);
        assert_eq!(testing::live_allocations(), live, "allocation {failing} leaks");
        if !failed {
            return failing;
        }
    }
    unreachable!()
}

fn cudpp_calls_report_it_and_leak_nothing(device: &Device) {
    let rows: Vec<u64> = (0..1500).collect();
    let batches = [inputs::distinct(0..1500, 4), inputs::uniform(&mut inputs::random(7), 1500, 1200, 4)];
    for (kind, keys) in [Kind::Basic, Kind::Compacting, Kind::Multivalue]
        .into_iter()
        .flat_map(|kind| [(kind, &batches[0]), (kind, &batches[1])])
    {
        let new = || HashTable::new(device, kind, 700, 1.02);
        assert!(fail_each_allocation(|| (), |()| new(), |(), _| {}) > 0);

        let [keys_there, rows_there, out] =
            [keys, &rows, &vec![0; 3000]].map(|numbers| Numbers::new(device, numbers, 4));
        // SAFETY: the arrays are ours, long enough, and outlive the tables.
        let insert = |table: &mut HashTable| unsafe { table.insert(keys_there.address(), rows_there.address(), 1500) };
        // SAFETY: as above.
        let retrieve = |table: &mut HashTable| unsafe { table.retrieve(keys_there.address(), out.address(), 1500) };
        let check = |table: &HashTable| match kind {
            Kind::Basic => basic::check(table, keys, &[]),
            Kind::Compacting => compacting::check(table, keys, &[]),
            Kind::Multivalue => multivalue::check(table, keys, &keys[..50]),
        };
        let filled = || new().and_then(|mut table| insert(&mut table).map(|()| table)).unwrap();
        let allocations = fail_each_allocation(
            || new().unwrap(),
            insert,
            |table, done| {
                if done.is_none() {
                    let nothing = if kind == Kind::Multivalue { 0 } else { basic::NOT_FOUND };
                    assert!(basic::retrieve(table, &keys[..20]).iter().all(|&answer| answer == nothing));
                    insert(table).unwrap();
                }
                check(table);
            },
        );
        assert!(allocations > 0);
        // SAFETY: as above.
        let replace = |table: &mut HashTable| unsafe { table.insert(rows_there.address(), rows_there.address(), 900) };
        fail_each_allocation(filled, replace, |table, done| done.map_or_else(|| check(table), drop));
        fail_each_allocation(filled, retrieve, |table, _| check(table));
    }
}

/// The batches crowd the table so that earlier keys are evicted to the stash, and then make it grow.
fn a_failed_write_changes_nothing(device: &Device) {
    let options = Options::default().expected_size(1000).seed(1).space_usage(1.02).unwrap();
    for (options, end) in [(options, 1000), (options, 1500), (options.fixed_capacity(), 1500)] {
        let keys = [inputs::distinct(700..end, 4), inputs::distinct(790..810, 4)].concat();
        check_failed_writes(device, options, 800, &keys, Write::Put);
    }
}

fn a_failed_call_of_several_chunks_changes_nothing(device: &Device) {
    let keys = [inputs::distinct(50..200, 4), inputs::distinct(60..210, 4)].concat();
    let (growing, fixed) = (Options::default(), Options::default().fixed_capacity());
    for (options, earlier, write) in
        [(growing, 0, Write::Increment), (growing, 100, Write::Increment), (fixed, 100, Write::Merge(Merge::Sum))]
    {
        check_failed_writes(&with_short_chunks(device), options, earlier, &keys, write);
    }
}

/// Writes `keys` to a map that has `earlier` others. The values are too large for a bound to prove their sums.
fn check_failed_writes(device: &Device, options: Options, earlier: u64, keys: &[u64], write: Write) {
    let (earlier, values) = (inputs::distinct(0..earlier, 4), vec![1 << 28; keys.len()]);
    let filled = || {
        let mut subject = Subject::new(device, (4, 4), options);
        subject.write(&earlier, &vec![5; earlier.len()], Write::Put);
        (subject.batches(keys, &values), subject)
    };
    fail_each_allocation(
        filled,
        |(batches, subject)| subject.write_table(batches, write),
        |(_, subject), done| {
            match done {
                Some(counts) => assert_eq!(counts, subject.write_model(keys, &values, write).0),
                None => _ = subject.write(keys, &values, write),
            }
            assert!(subject.contents() == subject.model);
        },
    );
}

fn an_index_keeps_its_ids(device: &Device) {
    let keys: Vec<i32> = (0..600).map(|row| row / 2).collect();
    let add = |index: &mut KeyIndex<i32>, keys: &[i32]| index.add(keys, &mut vec![0; keys.len()]);
    let filled = || {
        KeyIndex::new(device, Options::default())
            .and_then(|mut index| add(&mut index, &keys[..200]).map(|_| index))
            .unwrap()
    };
    fail_each_allocation(
        filled,
        |index| add(index, &keys),
        |index, done| {
            assert_eq!(index.len(), if done.is_some() { 300 } else { 100 });
            assert!(index.keys().unwrap().to_vec().unwrap().into_iter().eq(0..index.len() as i32));
            let mut ids = vec![0; keys.len()];
            index.add(&keys, &mut ids).unwrap();
            assert_eq!(ids, keys);
        },
    );
}
