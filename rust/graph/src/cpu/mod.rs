//! The CPU's passes.

mod adjacency;
mod decide;

pub use adjacency::{make_adjacency, make_arcs};
pub use decide::decide;
use jcuhash::Result;
use jcuhash::extension::Work;

/// Sets each element to what its index gives.
fn tabulate<T: Send>(work: &Work, out: &mut [T], element: impl Fn(usize) -> T + Sync) -> Result<()> {
    let team = work.team(out.len() as u64);
    let task_len = team.task_len(out.len());
    team.run(out.chunks_mut(task_len).zip((0..).step_by(task_len)), |(part, first)| {
        part.iter_mut().zip(first..).for_each(|(place, index)| *place = element(index));
    });
    Ok(())
}
