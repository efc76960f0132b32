//! Distinct random pairs, and a query for each. The keys are those of the CUDA benchmark.

/// A prime above every count, so that its multiples visit each row once.
const SHUFFLE_STRIDE: u64 = 4_294_967_291;

/// What a lookup writes for an absent key. No pair has it as its value.
pub const NOT_FOUND: i32 = -1;

pub struct Workload {
    pub keys: Vec<i32>,
    pub values: Vec<i32>,
    pub queries: Vec<i32>,
    answers: Vec<i32>,
}

/// Each step can be undone, so distinct rows have distinct keys.
fn key_at(row: i32) -> i32 {
    let mut bits = (row.cast_unsigned() + 1).wrapping_mul(0x9E37_79B1);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x21F0_AAAD);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x735A_2D97);
    (!(bits ^ (bits >> 15))).cast_signed()
}

impl Workload {
    /// Each key has its row as the value. `count` is below 2^31.
    pub fn new(count: u32) -> Workload {
        let values: Vec<i32> = (0..count.cast_signed()).collect();
        let answers: Vec<i32> =
            (0..count.into()).map(|row: u64| (row * SHUFFLE_STRIDE % u64::from(count)) as i32).collect();
        let keys_at = |rows: &[i32]| rows.iter().copied().map(key_at).collect();
        Workload { keys: keys_at(&values), queries: keys_at(&answers), values, answers }
    }

    /// The number of queries for which `found` is not the right answer.
    pub fn count_wrong(&self, found: &[i32]) -> usize {
        self.answers.iter().zip(found).filter(|(right, found)| right != found).count()
    }
}
