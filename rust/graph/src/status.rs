//! The order of the vertices, and the byte that says how far each is decided. `kernels/graph/status.cuh` is the same.
//!
//! The set is the one that results from taking the vertices in order, each unless a neighbour is taken: by their own
//! degree, lower first, and then by a hash of their id. It therefore depends on nothing but the graph.
//!
//! A vertex is open, in or out, and changes only once. An open vertex's byte also holds its level, which is its degree
//! up to [`LAST_LEVEL`], so that one byte of a neighbour settles most comparisons.

pub const LAST_LEVEL: u32 = 127;
pub const OUT: u8 = 0;

/// How a status is written in its byte. Both give the same set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// The lowest bit says open, and above it a greater number comes first. In is 0xfe.
    Plain,
    /// The level itself, which has few bits set for most vertices. In is 0x80.
    #[default]
    FewFlips,
}

impl Encoding {
    pub(crate) fn inside(self) -> u8 {
        match self {
            Encoding::Plain => 0xfe,
            Encoding::FewFlips => 0x80,
        }
    }

    /// A vertex's first status.
    pub(crate) fn initial(self, degree: u32) -> u8 {
        match (self, degree.min(LAST_LEVEL)) {
            (_, 0) => self.inside(),
            (Encoding::Plain, level) => ((LAST_LEVEL - level) << 1 | 1) as u8,
            (Encoding::FewFlips, level) => level as u8,
        }
    }

    /// An open vertex's level; 0 for one that is in; and more than any level for one that is out.
    #[inline]
    pub(crate) fn level(self, status: u8) -> u32 {
        match self {
            _ if status == OUT => u32::MAX,
            Encoding::Plain => LAST_LEVEL - u32::from(status >> 1),
            Encoding::FewFlips => u32::from(status & 0x7f),
        }
    }

    #[inline]
    pub(crate) fn is_open(self, status: u8) -> bool {
        status != OUT && status != self.inside()
    }
}

/// Differs for any two ids.
#[inline]
pub fn tie_breaker(id: i64) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let bits = mix(mix(id as u64));
    bits ^ bits >> 32
}
