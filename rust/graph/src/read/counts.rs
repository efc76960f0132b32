//! Holds an edge list to the counts that SNAP and KONECT state in its opening comments.

use std::ops::Range;

use jcuhash::Result;
use jcuhash::extension::reserve;

use super::lines::{Lines, words};
use super::{EdgeFile, MAX_COUNT, id, invalid};

/// The counts of vertices and edges in a comment.
pub struct Counts {
    line: u64,
    vertices: i64,
    edges: i64,
    /// Whether the format numbers its vertices from 1 without gaps.
    from_one: bool,
}

/// Gathers the counts from the comments above the first row.
#[derive(Default)]
pub struct Comments {
    pub counts: Option<Counts>,
    after_konect_banner: bool,
}

impl Comments {
    /// Takes in the present line, whose text after the comment mark is `comment`.
    pub fn note(&mut self, comment: &[u8], lines: &Lines) -> Result<()> {
        let comment = comment.to_ascii_lowercase();
        let words: Vec<_> = words(&comment).map(|word| word.strip_suffix(b",").unwrap_or(word)).collect();
        let percent = lines.text().starts_with(b"%");
        let (vertices, edges, from_one) = match (std::mem::take(&mut self.after_konect_banner), words.as_slice()) {
            (_, &[b"nodes:", vertices, b"edges:", edges]) => (vertices, edges, false),
            (true, &[edges, vertices, again]) if vertices == again => (vertices, edges, true),
            (_, [b"bip", _]) if percent => {
                return Err(lines.invalid(
                    "this is a bipartite KONECT file, whose columns use the same ids for different vertices",
                ));
            }
            (_, words) => {
                self.after_konect_banner = percent && matches!(words, [b"sym" | b"asym", _]);
                return Ok(());
            }
        };
        if let (Some(vertices @ 0..), Some(edges @ 0..)) = (id::integer(vertices), id::integer(edges)) {
            if vertices.max(edges) > MAX_COUNT {
                return Err(
                    lines.invalid(format!("{vertices} vertices and {edges} edges; the limit of each is {MAX_COUNT}"))
                );
            }
            self.counts = Some(Counts { line: lines.number(), vertices, edges, from_one });
        }
        Ok(())
    }
}

impl Counts {
    /// Checks the whole file. Returns the declared vertices if some of them have no edge.
    pub fn check(&self, file: &EdgeFile, lines: &Lines) -> Result<Option<Range<i64>>> {
        let Counts { line, vertices, edges, from_one } = *self;
        let refuse = |cause| invalid(line, format!("the comment states {cause}; correct or remove it"));
        let rows = file.from.len() as i64;
        if rows < edges {
            return Err(lines.cut(format!("line {line} states {edges} edges, and there are {rows}")));
        }
        // Some files count an edge once and list it in both directions, but a loop only once.
        let loops = file.from.iter().zip(&file.to).filter(|(from, to)| from == to).count() as i64;
        if rows != edges && (rows - 2 * edges).abs() > loops {
            return Err(refuse(format!("{edges} edges, but there are {rows}")));
        }

        let ids = || file.from.iter().chain(&file.to).copied();
        let (least, greatest) = (ids().min().unwrap_or(1), ids().max().unwrap_or(0));
        let named = count_distinct(ids(), 2 * file.from.len(), least, greatest)? as i64;
        if named == vertices {
            Ok(None)
        } else if named > vertices {
            Err(refuse(format!("{vertices} vertices, but the edges name {named}")))
        } else if least >= 1 && (greatest == vertices || (from_one && greatest < vertices)) {
            Ok(Some(1..vertices + 1))
        } else if least == 0 && greatest < vertices {
            Ok(Some(0..vertices))
        } else {
            Err(refuse(format!("{vertices} vertices, but the edges name {named} and leave open which the others are")))
        }
    }
}

/// Uses a bit for each value of the span where that is smaller than a copy to sort.
fn count_distinct(ids: impl Iterator<Item = i64>, count: usize, least: i64, greatest: i64) -> Result<usize> {
    let words = greatest.abs_diff(least) / 64 + 1;
    let mut scratch: Vec<u64> = Vec::new();
    if words <= count as u64 {
        reserve(&mut scratch, words as usize)?;
        scratch.resize(words as usize, 0);
        for bit in ids.map(|id| id.abs_diff(least)) {
            scratch[(bit / 64) as usize] |= 1 << (bit % 64);
        }
        Ok(scratch.iter().map(|word| word.count_ones() as usize).sum())
    } else {
        reserve(&mut scratch, count)?;
        scratch.extend(ids.map(i64::cast_unsigned));
        scratch.sort_unstable();
        scratch.dedup();
        Ok(scratch.len())
    }
}
