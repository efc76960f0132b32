//! How often a lack of memory has the garbage collected. A process has only one collector, so this is not in the suite.

use std::cell::{Cell, RefCell};

use jcuhash::testing::{self, BackEnd};
use jcuhash::{Column, Device, Error};
use libtest_mimic::{Arguments, Trial};

const LIMIT: u64 = 4 << 20;

thread_local! {
    static COLLECTIONS: Cell<u32> = const { Cell::new(0) };
    /// Stands for a column that a Java program has dropped without closing it.
    static GARBAGE: RefCell<Option<Column<i8>>> = const { RefCell::new(None) };
}

fn collect() -> bool {
    COLLECTIONS.set(COLLECTIONS.get() + 1);
    GARBAGE.take().is_some()
}

/// Whether the bytes were granted, and after how many collections.
fn allocate(device: &Device, bytes: u64) -> (bool, u32) {
    let outcome = Column::<i8>::allocate(device, bytes).map(drop);
    assert!(matches!(outcome, Ok(()) | Err(Error::OutOfMemory { .. })), "{outcome:?}");
    (outcome.is_ok(), COLLECTIONS.take())
}

fn garbage_is_collected_once_and_only_if_that_can_help(device: &Device) {
    let limited = &device.with_memory_limit(LIMIT).unwrap();
    let large = Column::<i8>::allocate(limited, LIMIT * 3 / 4).unwrap();
    assert_eq!(allocate(limited, LIMIT / 8), (true, 0));
    assert_eq!(allocate(limited, LIMIT * 2), (false, 0));
    assert_eq!(allocate(limited, LIMIT / 2), (false, 1));
    GARBAGE.set(Some(large));
    assert_eq!(allocate(limited, LIMIT / 2), (true, 1));
}

fn main() {
    jcuhash::set_garbage_collector(collect);
    let trial = |BackEnd { name, open, missing }| {
        let test = move || {
            garbage_is_collected_once_and_only_if_that_can_help(&open());
            Ok(())
        };
        Trial::test(format!("{name}::garbage_is_collected_once_and_only_if_that_can_help"), test)
            .with_ignored_flag(missing)
    };
    libtest_mimic::run(&Arguments::from_args(), testing::back_ends().into_iter().map(trial).collect()).exit();
}
