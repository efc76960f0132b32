//! Damaging a stored form of any number of blocks, so that the damage gets past its checksums.

use rand::Rng;
use rand::rngs::SmallRng;

/// A whole stream, and where it has its checksums.
pub struct Sealed<'a> {
    bytes: &'a [u8],
    checksums: Vec<usize>,
}

impl Sealed<'_> {
    pub fn of(bytes: &[u8]) -> Sealed<'_> {
        let (mut checksum, mut checksums, mut at) = (crc32fast::Hasher::new(), Vec::new(), 0);
        while at < bytes.len() {
            if at > 0 && bytes[at..].starts_with(&checksum.clone().finalize().to_le_bytes()) {
                checksums.push(at);
                at += 4;
            } else {
                checksum.update(&bytes[at..=at]);
                at += 1;
            }
        }
        Sealed { bytes, checksums }
    }

    /// A copy with other bytes at these places.
    pub fn changed(&self, changes: impl IntoIterator<Item = (usize, u8)>) -> Vec<u8> {
        let (mut bytes, mut checksum, mut from) = (self.bytes.to_vec(), crc32fast::Hasher::new(), 0);
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        for &at in &self.checksums {
            checksum.update(&bytes[from..at]);
            bytes[at..at + 4].copy_from_slice(&checksum.clone().finalize().to_le_bytes());
            from = at + 4;
        }
        bytes
    }

    pub fn damaged(&self, random: &mut SmallRng) -> Vec<u8> {
        self.changed((0..random.random_range(1..3)).map(|_| {
            let (at, any) = (random.random_range(0..self.bytes.len()), random.random());
            (at, [0, 1, 255, any, self.bytes[at].wrapping_add(1)][random.random_range(0..5)])
        }))
    }
}

/// Each start of a stream, and the stream with a bit of each byte flipped, with the cause that a reader must name.
pub fn cut_and_altered(bytes: &[u8]) -> impl Iterator<Item = (Vec<u8>, &'static str)> {
    let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 1 << (at % 8)], &bytes[at + 1..]].concat();
    (0..bytes.len()).flat_map(move |at| [(bytes[..at].to_vec(), "cut short"), (flipped(at), "altered")])
}
