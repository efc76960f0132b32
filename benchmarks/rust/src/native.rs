//! The functions of `benchmarks/cuda`, which documents them: arrays on the card, workloads, checks and the C++ tables.
//! The library is loaded at the first call, so the cases that need no GPU run without it. A call that fails, or is
//! given too short an array for a workload or a check, ends the process.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use libloading::Library;

use crate::Result;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    #[cfg(test)]
    let (_folder, path) = tests::build_for_host();
    #[cfg(not(test))]
    let path = std::env::current_exe().expect("the program has a path").with_file_name("libbench_cuda.so");
    // SAFETY: it is this project's library.
    unsafe { Library::new(path) }.expect("`make bench-programs` builds the library")
});

macro_rules! functions {
    ($($visibility:vis fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        $visibility fn $name($($argument: $type),*) $(-> $result)? {
            static FUNCTION: LazyLock<extern "C" fn($($type),*) $(-> $result)?> = LazyLock::new(|| {
                // SAFETY: the library defines the function with this signature, and is never unloaded.
                unsafe { *LIBRARY.get(stringify!($name)).expect(stringify!($name)) }
            });
            FUNCTION($($argument),*)
        }
    )*};
}

functions! {
    fn card_allocate(bytes: u64) -> u64;
    fn card_free(array: &Array);
    pub fn fill_bytes(array: &Array, byte: u8);
    pub fn synchronize();
    fn free_bytes() -> u64;
    pub fn start_stopwatch();
    pub fn stop_stopwatch() -> f64;
    pub fn streaming_copy(zeros: &Array, sink: &Array);
    pub fn random_reads(zeros: &Array, sink: &Array);
    pub fn random_atomics(zeros: &Array, sink: &Array);

    pub fn ascending_ids(ids: &Array, first: u64);
    pub fn permuted_ids(ids: &Array);
    pub fn shuffled_ids(ids: &Array, first: u64, count: u64);
    pub fn repeated_ids(ids: &Array, multiplicity: u64, seed: u32);
    pub fn zipf_ids(ids: &Array, count: u64);
    pub fn keys_of(keys: &Array, ids: &Array, stride: u64);
    pub fn values_of(values: &Array, ids: &Array);

    pub fn model_put(model: &Array, ids: &Array, values: &Array);
    pub fn model_merge(model: &Array, ids: &Array, values: &Array);
    pub fn model_remove(model: &Array, ids: &Array);
    pub fn count_unlike_model(model: &Array, ids: &Array, found: &Array) -> u64;
    pub fn count_present(words: &Array) -> u64;
    pub fn count_wrong_values(keys: &Array, queries: &Array, found: &Array, earliest: u64) -> u64;
    pub fn count_wrong_ids(queries: &Array, ids: &Array, owners: &Array) -> u64;
    pub fn count_misplaced_values(keys: &Array, values: &Array) -> u64;
    pub fn count_wrong_runs(keys: &Array, queries: &Array, runs: &Array, values: &Array) -> u64;
    pub fn count_wrong_pairs(keys: &Array, held_keys: &Array, held_values: &Array, places: &Array) -> u64;

    pub fn kernel_add(words: &[u64; 14], keys: &Array);
    pub fn kernel_put(words: &[u64; 14], keys: &Array, values: &Array);
    pub fn kernel_merge(words: &[u64; 14], keys: &Array, values: &Array);
    pub fn kernel_get(words: &[u64; 5], keys: &Array, answers: &Array);
    pub fn kernel_contains(words: &[u64; 5], keys: &Array, answers: &Array);

    fn find_setting(family: *const c_char, number: u64) -> *const c_void;
    fn setting_name(setting: *const c_void) -> *const c_char;
    fn table_new(setting: *const c_void, keys: u64, slots_per_key: f64) -> *mut c_void;
    fn table_delete(table: &Table);
    pub fn table_build(table: &Table, keys: &Array, values: &Array);
    pub fn table_find(table: &Table, keys: &Array, answers: &Array);
    pub fn table_copy(table: &Table, keys: &Array, values: &Array) -> u64;
    pub fn table_clear(table: &Table);
    pub fn table_put(table: &Table, keys: &Array, values: &Array);
    pub fn table_merge(table: &Table, keys: &Array, values: &Array);
    pub fn table_remove(table: &Table, keys: &Array);
    pub fn table_get(table: &Table, keys: &Array, answers: &Array);
    pub fn table_size(table: &Table) -> u64;
    pub fn table_bytes(table: &Table) -> u64;
}

/// Words of 32 or 64 bits on the card.
#[repr(C)]
pub struct Array {
    pub address: u64,
    pub len: u64,
    pub bits: u32,
}

impl Array {
    pub fn filled(len: u64, bits: u32, fill: impl FnOnce(&Array)) -> Array {
        let array = Array { address: card_allocate(len * u64::from(bits / 8)), len, bits };
        fill(&array);
        array
    }

    pub fn poisoned(len: u64, bits: u32) -> Array {
        Array::filled(len, bits, Array::poison)
    }

    /// Overwrites the contents, so that a call that writes nothing cannot pass on an earlier call's answers.
    pub fn poison(&self) {
        fill_bytes(self, 0xAB);
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        card_free(self);
    }
}

/// One way to make a table of the C++ side.
pub struct Setting {
    pub name: String,
    handle: *const c_void,
}

impl Setting {
    pub fn all_of(family: &str) -> Vec<Setting> {
        let family = CString::new(family).expect("it has no zero byte");
        let handles = (0..).map(|number| find_setting(family.as_ptr(), number)).take_while(|handle| !handle.is_null());
        // SAFETY: a setting and its name last as long as the process.
        let name = |handle| unsafe { CStr::from_ptr(setting_name(handle)) }.to_string_lossy().into();
        let settings: Vec<_> = handles.map(|handle| Setting { name: name(handle), handle }).collect();
        assert!(!settings.is_empty(), "no table is of the family {family:?}");
        settings
    }

    pub fn is_linear(&self) -> bool {
        self.name.starts_with("linear")
    }

    pub fn create(&self, keys: u64, slots_per_key: f64) -> Table {
        Table(table_new(self.handle, keys, slots_per_key))
    }
}

#[repr(transparent)]
pub struct Table(*mut c_void);

impl Drop for Table {
    fn drop(&mut self) {
        table_delete(self);
    }
}

/// The card's free bytes as the driver counts them, once all work on it is done.
pub fn settled_free_bytes() -> i64 {
    synchronize();
    free_bytes() as i64
}

/// Runs `call` to its end, and returns the least that was free meanwhile or afterwards.
pub fn least_free_bytes_during(call: impl FnOnce() -> Result) -> Result<i64> {
    // Far shorter than any call whose scratch matters, and long enough to leave the driver's lock to the call.
    const INTERVAL: Duration = Duration::from_micros(100);
    let (running, ended) = mpsc::channel::<()>();
    let sampler = thread::spawn(move || {
        let mut least = free_bytes();
        while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            least = least.min(free_bytes());
        }
        least
    });
    call()?;
    synchronize();
    drop(running);
    Ok(sampler.join().expect("the sampler does not panic").min(free_bytes()) as i64)
}

#[cfg(test)]
pub mod tests {
    use std::path::PathBuf;
    use std::process::Command;

    use super::*;

    functions! { fn inject_fault(call: *const c_char); }

    pub fn inject(call: &CStr) {
        inject_fault(call.as_ptr());
    }

    pub fn build_for_host() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let (source, library) =
            (concat!(env!("CARGO_MANIFEST_DIR"), "/../cuda/host.cpp"), folder.path().join("host.so"));
        let flags = ["-std=c++17", "-O1", "-shared", "-fPIC", source, "-o"];
        assert!(Command::new("c++").args(flags).arg(&library).status().unwrap().success());
        (folder, library)
    }

    fn array(words: &[u32]) -> Array {
        // SAFETY: in the tests, an array is host memory.
        Array::filled(words.len() as u64, 32, |to| unsafe {
            (to.address as *mut u32).copy_from(words.as_ptr(), words.len())
        })
    }

    fn made(len: u64, fill: impl FnOnce(&Array)) -> Vec<u32> {
        let array = Array::filled(len, 32, fill);
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts(array.address as *const u32, len as usize) }.to_vec()
    }

    #[test]
    fn repeated_ids_have_their_multiplicity_and_orders_as_by_chance() {
        const ROWS: u32 = 100_000;
        for multiplicity in [1, 16, 2048, ROWS] {
            let [mut ids, other] =
                [1, 2].map(|seed| made(ROWS.into(), |ids| repeated_ids(ids, multiplicity.into(), seed)));
            for (partners, mean) in [(&ids[1..], multiplicity - 1), (&other[1..], multiplicity), (&other, multiplicity)]
            {
                let alike = ids.iter().zip(partners).filter(|(id, partner)| id == partner).count() as f64;
                assert!((alike - f64::from(mean)).abs() <= 5.0 * f64::from(multiplicity).sqrt(), "{alike} for {mean}");
            }
            ids.sort();
            assert!(ids.into_iter().eq((0..ROWS).map(|row| row / multiplicity)));
        }
    }

    /// `count_wrong` must pass the right words, and fail them with any one off by one or far out of range.
    fn assert_exact(right: &[u32], count_wrong: impl Fn(&Array) -> u64) {
        assert_eq!(count_wrong(&array(right)), 0, "{right:?}");
        for (place, &word) in right.iter().enumerate() {
            for wrong in [word + 1, word.wrapping_sub(1), word ^ 1 << 31, !word] {
                let words = [&right[..place], &[wrong], &right[place + 1..]].concat();
                assert!(count_wrong(&array(&words)) > 0, "{words:?}");
            }
        }
    }

    #[test]
    fn the_checks_notice_a_change_to_any_word() {
        let (keys, queries, scratch) = (&array(&[7, 3, 7, 5, 3]), &array(&[3, 5, 7, 7, 3]), &array(&[0; 5]));
        let (by_key, values) = ([3, 3, 5, 7, 7], [1, 4, 3, 0, 2]);
        assert_exact(&[4, 3, 0, 2, 1], |found| count_wrong_values(keys, queries, found, 0));
        assert_exact(&[1, 1], |found| count_wrong_values(&array(&[7, 7]), &array(&[7, 7]), found, 1));
        assert_exact(&[2, 0, 1, 1, 2], |ids| count_wrong_ids(queries, ids, &array(&[0; 3])));
        assert_exact(&values, |values| count_misplaced_values(keys, values));
        assert_eq!(count_misplaced_values(keys, &array(&[4, 1, 3, 0, 2])), 1);
        assert_exact(&[0, 2, 2, 1, 3, 2, 3, 2, 0, 2], |runs| count_wrong_runs(keys, queries, runs, &array(&values)));
        assert_exact(&by_key, |held| count_wrong_pairs(keys, held, &array(&values), scratch));
        assert_exact(&values, |held| count_wrong_pairs(keys, &array(&by_key), held, scratch));
    }
}
