//! Finding the set (`kernels/graph/decide.cuh`).

use jcuhash::extension::{Grid, Lifetime, Span, Work};
use jcuhash::{Device, Result};

use super::KERNELS;
use crate::adjacency::Adjacency;
use crate::cpu;
use crate::status::Encoding;

const TILE_VERTICES: u64 = 2048;
/// Rounds are launched this many at a time, since one that finds nothing to do costs a third of a wait.
const ROUNDS_PER_WAIT: u32 = 6;
/// Graphs take some ten or twenty rounds. One whose order forms a long chain could take a round for every other vertex,
/// so after this many the host finishes it.
const MAX_ROUNDS: u32 = 240;

#[repr(C)]
struct DecideArguments {
    ids: u64,
    offsets: u64,
    neighbours: u64,
    statuses: u64,
    settled: u64,
    last_open: u64,
    vertices: u32,
    round: u32,
}

/// # Safety
/// As for [`cpu::decide`], on the GPU.
pub unsafe fn decide(work: &Work, graph: &Adjacency, encoding: Encoding, statuses: Span) -> Result<()> {
    let tiles = statuses.len.div_ceil(TILE_VERTICES);
    // The number of the last open round, then the tiles' flags.
    let progress = work.array(1 + tiles.div_ceil(4), 4, Lifetime::Scratch)?;
    let launch = |kernel, round| {
        let arguments = DecideArguments {
            ids: graph.ids.address(),
            offsets: graph.offsets.address(),
            neighbours: graph.neighbours.address(),
            statuses: statuses.address,
            settled: progress.span.address + 4,
            last_open: progress.span.address,
            vertices: statuses.len as u32,
            round,
        };
        // SAFETY: the caller's promise, and `progress` has a byte for each block.
        unsafe { work.launch(KERNELS, kernel, Grid::Blocks(tiles), &arguments) }
    };
    let (open, decide) = match encoding {
        Encoding::Plain => ("open_plain", "decide_plain"),
        Encoding::FewFlips => ("open_few_flips", "decide_few_flips"),
    };
    launch(open, 0)?;
    for round in 1..=MAX_ROUNDS {
        launch(decide, round)?;
        if round % ROUNDS_PER_WAIT == 0 && work.element(progress.span, 0)? < round.into() {
            return Ok(());
        }
    }
    decide_on_host(work, graph, encoding, statuses)
}

fn decide_on_host(work: &Work, graph: &Adjacency, encoding: Encoding, statuses: Span) -> Result<()> {
    let host = Work::new::<i64>(&Device::cpu(), &[])?;
    let copy = Adjacency {
        ids: graph.ids.input().copy_to(host.device())?,
        offsets: graph.offsets.input().copy_to(host.device())?,
        neighbours: graph.neighbours.input().copy_to(host.device())?,
    };
    let decided = host.array(statuses.len, 1, Lifetime::Scratch)?;
    // SAFETY: all of these lie on the host, and `decided` is ours.
    unsafe { cpu::decide(&host, &copy, encoding, decided.span) }?;
    work.copy(statuses, decided.span).and(work.wait())
}
