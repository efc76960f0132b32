//! Every allocation of every call fails in turn.

use jcuhash::cudpp::{HashTable, Kind};
use jcuhash::testing::{self, Numbers};
use jcuhash::{Device, Error, Result};

use crate::{basic, compacting, inputs, multivalue};

crate::tests!(cudpp_calls_report_it_and_leak_nothing);

/// Makes each allocation of `call` fail in turn, with `after` to look at what that left, and then lets it succeed.
/// A call may get by without an allocation; any other outcome is running out of memory.
pub fn fail_each_allocation<S, T>(
    mut before: impl FnMut() -> S,
    call: impl Fn(&S) -> Result<T>,
    after: impl Fn(&S, Option<T>),
) -> u32 {
    for failing in 0.. {
        let live = testing::live_allocations();
        let state = before();
        let (result, failed) = testing::with_failing_allocation(failing, || call(&state));
        assert!(result.is_ok() || failed && matches!(result, Err(Error::OutOfMemory { .. })), "{:?}", result.err());
        after(&state, result.ok());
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
        let insert = |table: &HashTable| unsafe { table.insert(keys_there.address(), rows_there.address(), 1500) };
        // SAFETY: as above.
        let retrieve = |table: &HashTable| unsafe { table.retrieve(keys_there.address(), out.address(), 1500) };
        let check = |table: &HashTable| match kind {
            Kind::Basic => basic::check(table, keys, &[]),
            Kind::Compacting => compacting::check(table, keys, &[]),
            Kind::Multivalue => multivalue::check(table, keys, &keys[..50]),
        };
        let filled = || new().inspect(|table| insert(table).unwrap()).unwrap();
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
        fail_each_allocation(filled, retrieve, |table, _| check(table));
    }
}
