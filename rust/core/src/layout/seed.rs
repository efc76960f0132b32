//! The seeds of hashes.

use std::hash::{BuildHasher, RandomState};

#[cfg(feature = "testing")]
thread_local! {
    /// Set once a test has fixed this thread's seeds. The next seed is made from it.
    static SEED_COUNTER: std::cell::Cell<Option<u64>> = const { std::cell::Cell::new(None) };
}

/// Makes the random seeds that this thread draws from now on depend on `first` alone. They choose the rows of a sample
/// as well as the hashes, so a test then meets the same plans in every run.
#[cfg(feature = "testing")]
pub fn fix_random_seeds(first: u64) {
    SEED_COUNTER.set(Some(next_seed(first)));
}

pub fn random_seed() -> u64 {
    #[cfg(feature = "testing")]
    if let Some(counter) = SEED_COUNTER.get() {
        SEED_COUNTER.set(Some(counter.wrapping_add(1)));
        return next_seed(counter);
    }
    RandomState::new().hash_one(())
}

/// A seed whose hash is independent of this one's.
pub fn next_seed(seed: u64) -> u64 {
    let product = u128::from(seed.wrapping_add(0x9e37_79b9_7f4a_7c15)) * 0xd134_2543_de82_ef95;
    (product >> 64) as u64 ^ product as u64
}

/// The seed of a new storage for `capacity` keys, from the user's seed or that of the storage before it.
///
/// A table lists its keys in the order of their hashes. In a smaller table with the same hash, the first of them would
/// all crowd into a few segments. So tables of different sizes hash differently, whatever their seeds.
pub fn seed_for(seed: u64, capacity: u64) -> u64 {
    next_seed(next_seed(seed) ^ capacity)
}
