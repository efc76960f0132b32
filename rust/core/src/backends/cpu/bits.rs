//! Words that have a bit for each of up to 64 rows, the lowest for the first.

/// A bit for each flag that is 1. The other flags are 0.
#[inline(always)]
pub fn bits_of_flags(flags: [u8; 64]) -> u64 {
    // The product has bit 0 of each of the eight bytes in its top byte.
    let eight_bits = |eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(bytemuck::cast::<_, [[u8; 8]; 8]>(flags).map(eight_bits))
}

/// The places of the bits that are set, ascending.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = bits.trailing_zeros() as usize;
        bits &= bits.checked_sub(1)?;
        Some(at)
    })
}
