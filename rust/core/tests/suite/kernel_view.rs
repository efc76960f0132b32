//! The header for users' kernels, compiled for the host, on tables that lie there. [`crate::kernel_writer`] also runs it on a GPU.

use std::process::Command;

use jcuhash::{BulkMap, BulkSet, Device, Error, KernelView, KeyIndex, Mutable, Options, Text};
use libloading::Library;
use once_cell::sync::Lazy;

use crate::inputs;

crate::tests!(every_key_is_found_wherever_it_lies: HostCompiler, only_plain_keys_have_a_view);

const LOOKUPS: &str = r#"
#define FIND(name, K, V) extern "C" V name(const jcuhash::View<K, V>* view, K key) { return view->find(key, -7); }
FIND(int_int, int, int) FIND(int_long, int, long long) FIND(long_int, long long, int) FIND(long_long, long long, long long)
#define HAS(name, K) extern "C" bool name(const jcuhash::View<K>* view, K key) { return view->contains(key); }
HAS(has_int, int) HAS(has_long, long long)
static_assert(sizeof(jcuhash::View<int>) == 40, "five words");
"#;

static COMPILED: Lazy<Library> = Lazy::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("lookups.cpp"), folder.path().join("lookups.so"));
    std::fs::write(&source, KernelView::header().replace("#pragma once", "") + LOOKUPS).unwrap();
    let options = ["-std=c++11", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"];
    assert!(Command::new("c++").args(options).args([&library, &source]).status().unwrap().success());
    // SAFETY: it has only the functions above.
    unsafe { Library::new(library.as_os_str()) }.unwrap()
});

fn ask<K: Copy, A>(function: &str, container: &dyn Mutable, keys: &[K]) -> Vec<A> {
    let view = container.kernel_view().unwrap();
    // SAFETY: each caller names a function of these types.
    let function = unsafe { COMPILED.get::<extern "C" fn(&[u64; 5], K) -> A>(function) }.unwrap();
    keys.iter().map(|&key| function(&view.words(), key)).collect()
}

fn every_key_is_found_wherever_it_lies(device: &Device) {
    macro_rules! check {
        ($key:ty, $narrow:literal, $wide:literal, $has:literal) => {
            for (count, space_usage, choices) in [(0, 1.25, 2), (3, 1.25, 2), (6000, 1.02, 2), (6000, 1.02, 5)] {
                let all = inputs::distinct(0..2 * count + 9, size_of::<$key>() as u32);
                let others = all.iter().map(|&key| key as $key).filter(|key| ![-1, 0].contains(key));
                let queries = Vec::from_iter([-1, 0].into_iter().chain(others));
                let (keys, removed) =
                    (&queries[..count as usize], &queries[count as usize / 2..][..count as usize / 9]);
                let options = Options::default().expected_size(count).space_usage(space_usage).unwrap();
                let options = options.hash_functions(choices).unwrap();
                let rows = Vec::from_iter(0..count as i32);
                let expected = |gone: &[$key]| -> Vec<i32> {
                    let has = |&(row, key): &(usize, &$key)| row < keys.len() && !gone.contains(key);
                    queries.iter().enumerate().map(|each| if has(&each) { each.0 as i32 } else { -7 }).collect()
                };

                let mut index = KeyIndex::<$key>::new(device, options).unwrap();
                index.add(keys, &mut vec![0; keys.len()]).unwrap();
                assert!(ask::<$key, i32>($narrow, &index, &queries) == expected(&[]));
                let mut map = BulkMap::<$key, i64>::new(device, options).unwrap();
                map.put(keys, &Vec::from_iter(rows.iter().map(|&row| i64::from(row)))).unwrap();
                map.remove(removed).unwrap();
                assert!(
                    ask::<$key, i64>($wide, &map, &queries)
                        .into_iter()
                        .eq(expected(removed).into_iter().map(i64::from))
                );
                let mut set = BulkSet::<$key>::new(device, options).unwrap();
                set.add(keys).unwrap();
                assert!(
                    ask::<$key, bool>($has, &set, &queries).into_iter().eq(expected(&[]).iter().map(|&row| row >= 0))
                );
                set.clear().unwrap();
                assert!(!ask::<$key, bool>($has, &set, &queries).contains(&true));
                if (size_of::<$key>(), count, choices) == (8, 6000, 2) {
                    assert!(map.statistics().unwrap().stash_size > 0, "some keys lie in the stash");
                }
            }
        };
    }
    check!(i32, "int_int", "int_long", "has_int");
    check!(i64, "long_int", "long_long", "has_long");
}

fn only_plain_keys_have_a_view(device: &Device) {
    let words = BulkSet::<Text>::new(device, Options::default()).unwrap();
    assert!(matches!(words.kernel_view(), Err(Error::InvalidArgument(message)) if message.contains("STRING")));
}
