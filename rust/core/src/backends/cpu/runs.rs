//! Runs of equal neighbours, as sorted or clustered rows have. One lookup or one update serves a whole run.

/// Runs are worth finding if they are at least this long on average.
const SHORTEST_RUNS: usize = 16;
/// Elements are compared this many at a time, which the compiler does at once.
const STEP: usize = 16;
const SAMPLES: usize = 4;

/// Whether a look at a few places shows long runs.
#[inline(always)]
pub fn has_runs<T: Copy + Eq>(all: &[T]) -> bool {
    let places = all.chunks(all.len().div_ceil(SAMPLES).max(1));
    let changes = |part: &[T]| part.windows(2).take(STEP).filter(|pair| pair[0] != pair[1]).count();
    all.len() >= SAMPLES * STEP && places.map(changes).sum::<usize>() <= SAMPLES * STEP / SHORTEST_RUNS
}

/// Each run in turn.
#[inline(always)]
pub fn runs<T: Copy + Eq>(mut rest: &[T]) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let is_same = |step: &&[T; STEP]| step.iter().fold(true, |same, &each| same & (each == first));
        let whole = STEP * rest.as_chunks().0.iter().take_while(is_same).count();
        rest.split_off(..whole + rest[whole..].iter().take_while(|&&each| each == first).count())
    })
}
