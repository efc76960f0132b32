//! Blocks of host memory, cut from few mappings.
//!
//! One mapping per block would not do: a process may have only 65,530, and a JVM aborts when they run out. The C
//! library's heap keeps freed memory, so a process that reached its limit would stay there. So blocks of one size class
//! share a mapping, called a slab. The more blocks a class has, the larger its next slab, which keeps slabs few.

use std::collections::{BTreeMap, BTreeSet};

use crate::system::{HUGE_PAGE_BYTES, Mapping, page_bytes, prefer_huge_pages};

/// A cache line, and so the alignment of every block.
const MIN_BLOCK_BYTES: usize = 64;
/// A block under this size is small. Its slab has at least this size.
pub const SMALL_BYTES: usize = 32 << 10;
/// So many of the least slabs of a size are kept even when empty. Threads that each hold a few small blocks for a moment would
/// otherwise map and unmap all the time.
const KEPT_SLABS: usize = 16;
/// A new slab has room for the number of live blocks of its size, divided by this.
const GROWTH_SHARE: usize = 8;

/// Rounds `bytes` up to its size class; there are four per power of two. A whole number of pages stays one, and a large
/// block is rounded up to whole pages.
pub fn block_size(bytes: usize) -> usize {
    let bytes = bytes.max(1);
    let size = bytes.next_multiple_of(((1 << bytes.ilog2()) / 4).max(MIN_BLOCK_BYTES));
    if size < SMALL_BYTES { size } else { size.next_multiple_of(page_bytes()) }
}

/// The blocks of one size.
#[derive(Default)]
pub struct Slabs {
    /// By the address of their first block.
    slabs: BTreeMap<usize, Slab>,
    with_room: BTreeSet<usize>,
    live_blocks: usize,
}

/// Dropping it unmaps it.
pub struct Slab {
    _mapping: Mapping,
    blocks: usize,
    /// The addresses of the blocks not in use.
    free: Vec<usize>,
}

impl Slabs {
    /// A free block's address.
    pub fn take(&mut self) -> Option<usize> {
        let start = *self.with_room.first()?;
        let free = &mut self.slabs.get_mut(&start)?.free;
        if free.len() == 1 {
            self.with_room.remove(&start);
        }
        self.live_blocks += 1;
        free.pop()
    }

    pub fn has_room(&self) -> bool {
        !self.with_room.is_empty()
    }

    /// Maps a slab of at most `most_bytes` for the size class of `bytes`. Returns whether the system granted it.
    pub fn grow(&mut self, bytes: usize, most_bytes: usize) -> bool {
        let size = block_size(bytes);
        let blocks = (self.live_blocks / GROWTH_SHARE).max(SMALL_BYTES.div_ceil(size)).min(most_bytes / size).max(1);
        // A large block alone in its slab is never reused, so it need not be rounded up to its size class.
        let length = if blocks == 1 && size >= SMALL_BYTES { bytes } else { blocks * size };
        // The slack lets a large block start on a huge page.
        let slack = if bytes >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { 0 };
        let Some(mapping) = Mapping::new(length + slack) else { return false };
        let start = mapping.address().next_multiple_of(slack.max(1));
        prefer_huge_pages(start, length);
        let free = (0..blocks).rev().map(|block| start + block * size).collect();
        self.slabs.insert(start, Slab { _mapping: mapping, blocks, free });
        self.with_room.insert(start);
        true
    }

    /// Whether the block at `address` has a slab to itself.
    pub fn is_alone(&self, address: usize) -> bool {
        self.slabs.get(&address).is_some_and(|slab| slab.blocks == 1)
    }

    /// Frees a block. Returns its slab if that is no longer needed, for the caller to drop.
    pub fn give_back(&mut self, address: usize, size: usize) -> Option<Slab> {
        let (&start, slab) = self.slabs.range_mut(..=address).next_back().expect("a block lies in a slab");
        self.live_blocks -= 1;
        slab.free.push(address);
        self.with_room.insert(start);
        let kept = size < SMALL_BYTES && slab.blocks * size < 2 * SMALL_BYTES && self.with_room.len() <= KEPT_SLABS;
        if slab.free.len() < slab.blocks || kept {
            return None;
        }
        self.with_room.remove(&start);
        self.slabs.remove(&start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_blocks_lie_apart_in_few_slabs_that_go_when_they_do() {
        for bytes in [1, 2116, SMALL_BYTES + 1] {
            let (mut slabs, size) = (Slabs::default(), block_size(bytes));
            let take = |_| (slabs.has_room() || slabs.grow(bytes, usize::MAX)).then(|| slabs.take().unwrap());
            let addresses: BTreeSet<_> = (0..20_000).filter_map(take).collect();
            assert_eq!(addresses.len(), 20_000);
            assert!(addresses.iter().zip(addresses.iter().skip(1)).all(|(one, next)| one + bytes <= *next));
            assert!(slabs.slabs.len() < 100);
            addresses.into_iter().for_each(|address| drop(slabs.give_back(address, size)));
            assert!(slabs.slabs.len() <= if size < SMALL_BYTES { KEPT_SLABS } else { 0 });
        }
    }

    #[test]
    fn a_small_block_for_each_of_many_threads_is_mapped_once() {
        const BYTES: usize = 16 << 10;
        let mut slabs = Slabs::default();
        for round in 0..3 {
            let take = |_| (slabs.has_room() || round == 0 && slabs.grow(BYTES, usize::MAX)).then(|| slabs.take());
            for address in [(); 16].map(take) {
                assert!(slabs.give_back(address.flatten().unwrap(), BYTES).is_none());
            }
        }
    }
}
