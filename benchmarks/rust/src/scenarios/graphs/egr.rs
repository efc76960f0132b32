//! The graph format of the ECL programs. All of it is little-endian 32-bit numbers: the counts of vertices and of arcs,
//! where each vertex's neighbours start and where the last one's end, and the neighbours.

use rayon::prelude::*;

use super::edges::Edges;

/// Both directions of every edge, ascending, without loops or repeats. The counts are below 2^31.
pub fn encode(edges: &Edges) -> Vec<u8> {
    let mut arcs: Vec<u64> = edges.arcs().map(|(from, to)| ((from as u64) << 32) | to as u64).collect();
    arcs.par_sort_unstable();
    arcs.dedup();

    let mut start = 0;
    let starts = (0..=edges.vertices as u64).map(|vertex| {
        start += arcs[start..].iter().take_while(|&&arc| arc >> 32 < vertex).count();
        start as u32
    });
    let counts = [edges.vertices as u32, arcs.len() as u32];
    let words = counts.into_iter().chain(starts).chain(arcs.iter().map(|&arc| arc as u32));
    words.map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_both_directions_without_loops_or_repeats() {
        let rows = [(3, 0), (0, 2), (2, 0), (2, 2)];
        let words: [u32; 12] = [5, 4, 0, 2, 2, 3, 4, 4, 2, 3, 0, 0];
        assert_eq!(encode(&Edges::new(5, rows.len(), |row| rows[row])), words.map(u32::to_le_bytes).concat());
    }
}
