//! Finding the set (`kernels/graph/decide.cuh`).

use jcuhash::extension::{Grid, Lifetime, Span, Work, span_of};
use jcuhash::{Device, Result};

use super::kernels::{self, DecideArguments, Statuses, TILE_ITEMS, TILE_THREADS};
use crate::adjacency::Adjacency;
use crate::cpu;
use crate::status::Encoding;

const TILE_VERTICES: u64 = (TILE_THREADS * TILE_ITEMS) as u64;
/// Rounds are launched this many at a time, since one that finds nothing to do costs a third of a wait.
const ROUNDS_PER_WAIT: u32 = 6;
/// Graphs take some ten or twenty rounds. One whose order forms a long chain could take a round for every other vertex,
/// so after this many the host finishes it.
const MAX_ROUNDS: u32 = 240;

/// # Safety
/// As for [`cpu::decide`], on the GPU.
pub unsafe fn decide(work: &Work, graph: &Adjacency, encoding: Encoding, statuses: Span) -> Result<()> {
    let tiles = statuses.len().div_ceil(TILE_VERTICES);
    // The number of the last open round, then the tiles' flags.
    let progress = work.array(1 + tiles.div_ceil(4), 4, Lifetime::Scratch)?;
    let launch = |kernel, round| {
        let arguments = DecideArguments {
            ids: span_of(&graph.ids).into(),
            offsets: span_of(&graph.offsets).into(),
            neighbours: span_of(&graph.neighbours).into(),
            statuses: Statuses { bytes: statuses.into() },
            settled: progress.span().skip(1).into(),
            last_open: progress.span().into(),
            vertices: statuses.len() as u32,
            round,
        };
        // SAFETY: the caller's promise, and `progress` has a byte for each block.
        unsafe { work.launch(kernel, Grid::Blocks(tiles), &arguments) }
    };
    let (open, decide) = match encoding {
        Encoding::Plain => (kernels::OPEN_PLAIN, kernels::DECIDE_PLAIN),
        Encoding::FewFlips => (kernels::OPEN_FEW_FLIPS, kernels::DECIDE_FEW_FLIPS),
    };
    launch(open, 0)?;
    for round in 1..=MAX_ROUNDS {
        launch(decide, round)?;
        if round % ROUNDS_PER_WAIT == 0 && work.element(progress.span(), 0)? < round.into() {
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
    let decided = host.array(statuses.len(), 1, Lifetime::Scratch)?;
    // SAFETY: all of these lie on the host, and `decided` is ours.
    unsafe { cpu::decide(&host, &copy, encoding, decided.span()) }?;
    work.copy(statuses, decided.span()).and(work.wait())
}
