//! The blocks that a pool keeps for reuse: which one serves a request, and which go first.

use std::collections::VecDeque;
use std::time::Instant;

use super::buffer::Lifetime;

/// A table or column may stay for long, so it takes a block that is larger than it needs by at most this share.
const KEPT_SLACK_SHARE: u64 = 8;

pub struct Idle<B> {
    pub block: B,
    pub since: Instant,
    bytes: u64,
    lifetime: Lifetime,
}

pub struct IdleList<B> {
    /// The longest idle first.
    blocks: VecDeque<Idle<B>>,
    bytes: u64,
}

impl<B> Default for IdleList<B> {
    fn default() -> Self {
        IdleList { blocks: VecDeque::new(), bytes: 0 }
    }
}

impl<B> IdleList<B> {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Keeps a block for later requests of the same `lifetime`.
    pub fn push(&mut self, block: B, bytes: u64, lifetime: Lifetime) {
        self.bytes += bytes;
        self.blocks.push_back(Idle { block, since: Instant::now(), bytes, lifetime });
    }

    /// The smallest block that fits without much waste. Among equals it is the latest, so that spare ones grow old.
    pub fn take(&mut self, bytes: u64, lifetime: Lifetime) -> Option<B> {
        let slack = if lifetime == Lifetime::Kept { bytes / KEPT_SLACK_SHARE } else { bytes };
        let fits = |idle: &Idle<B>| idle.lifetime == lifetime && idle.bytes >= bytes && idle.bytes - bytes <= slack;
        let fitting = || self.blocks.iter().enumerate().rev().filter(|(_, idle)| fits(idle));
        let exact = fitting().find(|(_, idle)| idle.bytes == bytes);
        let (at, _) = exact.or_else(|| fitting().min_by_key(|(_, idle)| idle.bytes))?;
        self.remove(at).map(|idle| idle.block)
    }

    /// Removes the longest idle blocks until both limits hold.
    pub fn take_beyond(&mut self, most_bytes: u64, most_blocks: usize) -> Vec<Idle<B>> {
        let is_beyond = |list: &Self| list.bytes > most_bytes || list.blocks.len() > most_blocks;
        std::iter::from_fn(|| if is_beyond(self) { self.remove(0) } else { None }).collect()
    }

    /// Removes the longest idle block, if it has been idle since `time` or longer.
    pub fn take_idle_since(&mut self, time: Instant) -> Option<Idle<B>> {
        if self.blocks.front()?.since <= time { self.remove(0) } else { None }
    }

    fn remove(&mut self, at: usize) -> Option<Idle<B>> {
        self.blocks.remove(at).inspect(|idle| self.bytes -= idle.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Lifetime::{Kept, Scratch};

    fn list_of(blocks: &[(char, u64, Lifetime)]) -> IdleList<char> {
        let mut list = IdleList::default();
        blocks.iter().for_each(|&(name, bytes, lifetime)| list.push(name, bytes, lifetime));
        list
    }

    #[test]
    fn a_request_gets_the_closest_block_of_its_lifetime_and_none_that_is_much_larger() {
        let mut list =
            list_of(&[('a', 800, Kept), ('b', 800, Kept), ('c', 900, Kept), ('d', 901, Kept), ('e', 800, Scratch)]);
        assert_eq!([(); 4].map(|()| list.take(800, Kept)), [Some('b'), Some('a'), Some('c'), None]);
        assert_eq!([801, 399, 400].map(|bytes| list.take(bytes, Scratch)), [None, None, Some('e')]);
        assert_eq!(list.bytes(), 901);
    }

    #[test]
    fn the_longest_idle_blocks_go_first() {
        let names = |gone: Vec<Idle<char>>| gone.iter().map(|idle| idle.block).collect::<String>();
        let before = Instant::now() - std::time::Duration::from_millis(1);
        let mut list = list_of(&[('a', 1, Kept), ('b', 5, Scratch), ('c', 1, Kept), ('d', 1, Kept)]);
        assert!(list.take_idle_since(before).is_none());
        assert_eq!(names(list.take_beyond(8, 3)), "a");
        assert_eq!(names(list.take_beyond(6, 3)), "b");
        assert_eq!(names(std::iter::from_fn(|| list.take_idle_since(Instant::now())).collect()), "cd");
    }
}
