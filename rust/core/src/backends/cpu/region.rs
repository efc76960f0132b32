//! A storage's memory as typed slices: ranges of buckets with their marks, and the sentinel bucket and the stash.

use std::slice;

use super::bucket::{Bucket, SharedBucket, SharedSlot};
use super::simd::{Simd, prefetch, prefetch_far};
use super::word::{Key, Row, Word};
use crate::layout::{Geometry, Hash, Storage, array_bytes, marks_offset};
use crate::memory::Buffer;

/// A range of buckets up to this size soon lies in some cache, and is best fetched all the way to the first level.
const NEAR_BYTES: usize = 4 << 20;

/// A range of buckets and their marks, addressed by their numbers in the whole array.
#[derive(Clone)]
pub struct BucketRange<B, M> {
    buckets: B,
    marks: M,
    first: u32,
}

/// Buckets that do not change.
pub type RegionRef<'a, K, V> = BucketRange<&'a [Bucket<K, V>], &'a [u32]>;
/// Buckets that one thread has to itself.
pub type Region<'a, K, V> = BucketRange<&'a mut [Bucket<K, V>], &'a mut [u32]>;

/// The addresses of an array's buckets and of its marks.
fn locate<B>(memory: &Buffer, buckets: u32) -> (*mut B, *mut u32) {
    assert!(array_bytes(buckets.into()) <= memory.bytes(), "an array lies within its buffer");
    (memory.at(0).address() as *mut B, memory.at(marks_offset(buckets.into())).address() as *mut u32)
}

impl<'a, K: Key, V: Word> RegionRef<'a, K, V> {
    /// # Safety
    /// The array does not change for `'a`.
    pub unsafe fn of(memory: &'a Buffer, len: u32) -> Self {
        let (buckets, marks) = locate(memory, len);
        // SAFETY: `locate` has checked the bounds, a buffer is aligned to a bucket, and the caller excludes writes.
        unsafe {
            let marks = slice::from_raw_parts(marks, len.div_ceil(32) as usize);
            BucketRange { buckets: slice::from_raw_parts(buckets, len as usize), marks, first: 0 }
        }
    }

    pub fn buckets(&self) -> &'a [Bucket<K, V>] {
        self.buckets
    }

    #[inline(always)]
    pub fn bucket(&self, bucket: u32) -> &'a Bucket<K, V> {
        &self.buckets[(bucket - self.first) as usize]
    }

    #[inline(always)]
    pub fn is_marked(&self, bucket: u32) -> bool {
        is_marked(self.marks, bucket - self.first)
    }

    #[inline(always)]
    pub fn prefetch(&self, bucket: u32) {
        let address = self.buckets.as_ptr().wrapping_add(bucket.wrapping_sub(self.first) as usize);
        if size_of_val(self.buckets) <= NEAR_BYTES { prefetch(address) } else { prefetch_far(address) }
    }

    #[inline(always)]
    pub fn prefetch_mark(&self, bucket: u32) {
        prefetch(self.marks.as_ptr().wrapping_add(bucket.wrapping_sub(self.first) as usize / 32));
    }

    /// Searches a key's candidate buckets in order, and stops at the first unmarked one.
    #[inline(always)]
    pub fn search(&self, simd: impl Simd, geometry: &Geometry, key: K, hash: Hash) -> Search {
        if key == K::EMPTY {
            return Search::Outside;
        }
        let mut bucket = geometry.home_bucket(hash);
        for _ in 0..geometry.choices {
            if let Some(slot) = simd.slot_of(self.bucket(bucket), key) {
                return Search::Found { bucket, slot };
            }
            if !self.is_marked(bucket) {
                return Search::Absent;
            }
            bucket = geometry.next_bucket(bucket, hash);
        }
        Search::Outside
    }
}

#[inline(always)]
fn is_marked(marks: &[u32], bucket: u32) -> bool {
    marks[bucket as usize / 32] >> (bucket % 32) & 1 != 0
}

/// The result of searching a key's candidate buckets.
pub enum Search {
    Found {
        bucket: u32,
        slot: usize,
    },
    Absent,
    /// The key is in none of them, but may be in [`Outside`].
    Outside,
}

impl<'a, K: Key, V: Word> Region<'a, K, V> {
    /// # Safety
    /// Nothing else reads or writes the array's buckets and marks for `'a`.
    pub unsafe fn of(memory: &'a Buffer, len: u32) -> Self {
        let (buckets, marks) = locate(memory, len);
        // SAFETY: `locate` has checked the bounds, a buffer is aligned to a bucket, and the caller excludes all others.
        unsafe {
            let marks = slice::from_raw_parts_mut(marks, len.div_ceil(32) as usize);
            BucketRange { buckets: slice::from_raw_parts_mut(buckets, len as usize), marks, first: 0 }
        }
    }

    /// Cuts the region into consecutive ones that end at the given buckets, which are multiples of 32.
    pub fn split(&mut self, ends: impl Iterator<Item = u32>) -> impl Iterator<Item = Region<'_, K, V>> {
        let (mut buckets, mut marks, mut next) = (&mut *self.buckets, &mut *self.marks, self.first);
        ends.map(move |end| {
            let first = std::mem::replace(&mut next, end);
            let len = (end - first) as usize;
            let parts = buckets.split_off_mut(..len).zip(marks.split_off_mut(..len / 32));
            let (buckets, marks) = parts.expect("the parts lie within the region");
            BucketRange { buckets, marks, first }
        })
    }

    pub fn clear(&mut self) {
        self.buckets.fill(Bucket::EMPTY);
        self.clear_marks();
    }

    pub fn clear_marks(&mut self) {
        self.marks.fill(0);
    }

    #[inline(always)]
    pub fn shared(&self) -> RegionRef<'_, K, V> {
        BucketRange { buckets: self.buckets, marks: self.marks, first: self.first }
    }

    /// The same region by value, which lets a loop keep its fields in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Region<'_, K, V> {
        BucketRange { buckets: self.buckets, marks: self.marks, first: self.first }
    }

    #[inline(always)]
    pub fn bucket_mut(&mut self, bucket: u32) -> &mut Bucket<K, V> {
        &mut self.buckets[(bucket - self.first) as usize]
    }

    #[inline(always)]
    pub fn mark(&mut self, bucket: u32) {
        self.marks[(bucket - self.first) as usize / 32] |= 1 << (bucket % 32);
    }
}

/// The slots that belong to no segment, and so to no one thread: the sentinel bucket and the stash.
pub struct Outside<'a, K, V> {
    sentinel: &'a SharedBucket<K, V>,
    stash: &'a [SharedBucket<K, V>],
    stash_marks: &'a [u32],
}

impl<'a, K: Key, V: Word> Outside<'a, K, V> {
    /// # Safety
    /// For `'a` the storage's sentinel bucket and stash change only through an `Outside`.
    pub unsafe fn of(storage: &'a Storage) -> Self {
        let (buckets, _) = locate::<SharedBucket<K, V>>(&storage.memory, storage.geometry.buckets);
        // SAFETY: `locate` has checked that the sentinel bucket is in bounds, and the caller excludes plain writes.
        let sentinel = unsafe { &*buckets.add(storage.geometry.buckets as usize) };
        let Some(stash) = &storage.stash else { return Outside { sentinel, stash: &[], stash_marks: &[] } };
        let (buckets, marks) = locate(&stash.memory, stash.buckets);
        // SAFETY: `locate` has checked the bounds, the caller excludes plain writes, and an `Outside` writes no marks.
        unsafe {
            let stash_marks = slice::from_raw_parts(marks, stash.buckets.div_ceil(32) as usize);
            Outside { sentinel, stash: slice::from_raw_parts(buckets, stash.buckets as usize), stash_marks }
        }
    }

    pub fn clear_sentinel_bucket(&self) {
        self.sentinel.slots().for_each(|slot| slot.set_key(K::EMPTY));
    }

    /// Adds the key of all ones.
    pub fn fill_sentinel_slot(&self, value: V) {
        self.sentinel.slot(0).set_key(K::zeroed());
        self.sentinel.slot(0).set_value(value);
    }

    /// The key of all ones with its value, if the table has it.
    pub fn sentinel_row(&self) -> Option<Row<K, V>> {
        self.sentinel_slot().map(|slot| Row { key: K::EMPTY, value: slot.value() })
    }

    fn sentinel_slot(&self) -> Option<SharedSlot<'a, K, V>> {
        Some(self.sentinel.slot(0)).filter(|slot| slot.key() != K::EMPTY)
    }

    pub fn find(&self, key: K, hash: Hash) -> Option<SharedSlot<'a, K, V>> {
        if key == K::EMPTY {
            return self.sentinel_slot();
        }
        for bucket in stash_candidates(hash, self.stash.len() as u32) {
            let found = self.stash[bucket as usize].slots().find(|slot| slot.key() == key);
            if found.is_some() || !is_marked(self.stash_marks, bucket) {
                return found;
            }
        }
        None
    }
}

/// A key's candidates in a stash of `buckets` buckets.
pub fn stash_candidates(hash: Hash, buckets: u32) -> impl Iterator<Item = u32> {
    let home = hash.stash_home(buckets);
    (home..buckets).chain(0..home)
}

/// A key's candidates in the table.
pub fn candidates(geometry: &Geometry, hash: Hash) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(geometry.home_bucket(hash)), move |&bucket| Some(geometry.next_bucket(bucket, hash)))
        .take(geometry.choices as usize)
}
