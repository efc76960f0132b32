//! Reads a METIS file: the counts, and then a line with each vertex's neighbours, which is empty if it has none.

use jcuhash::Result;

use super::lines::Lines;
use super::text::quoted;
use super::{EdgeFile, number};

const OR_EDGE_LIST: &str = "if this is no METIS file, pass `EDGE_LIST`";

/// Reads from the first row to the end.
pub fn read(lines: &mut Lines) -> Result<EdgeFile> {
    let header = lines.line.clone();
    let counts = number::integers(&header.text);
    let [vertices, edges, ref rest @ ..] = *counts else {
        return Err(header.incomplete(format!("{} is not the counts of vertices and edges", quoted(&header.text))));
    };
    header.check_counts(vertices, edges)?;
    // The digits of the format say whether a line has a size, vertex weights, and a weight after each neighbour.
    let (leading, per_arc) = match *rest {
        [] => (0, 1),
        [format @ (0 | 1 | 10 | 11 | 100 | 101 | 110 | 111), ref weights @ ..] if weights.len() <= 1 => (
            format / 100 + format / 10 % 10 * weights.first().map_or(1, |&count| count.clamp(1, 1 << 20)),
            1 + format % 10,
        ),
        _ => return Err(header.invalid(format!("the counts are followed by no format such as 011; {OR_EDGE_LIST}"))),
    };

    let (mut file, mut vertex) = (EdgeFile::declaring(1..vertices + 1), 0);
    lines.most_bytes = usize::MAX;
    while lines.advance()? {
        let (line, words) = (&lines.line, lines.line.words().count() as i64);
        vertex += i64::from(line.comment().is_none());
        if !line.is_row() {
            continue;
        }
        if vertex > vertices {
            return Err(line.invalid(format!("line {} declares {vertices} vertices; {OR_EDGE_LIST}", header.number)));
        }
        if words < leading || (words - leading) % per_arc != 0 {
            return Err(line.incomplete(format!("a weight that line {} calls for is missing", header.number)));
        }
        for neighbour in line.words().skip(leading as usize).step_by(per_arc as usize) {
            file.push(vertex, line.vertex(neighbour, vertices)?)?;
        }
    }
    // Some files count the arcs instead.
    if file.lists_both_ways(edges) || (file.rows() == edges && vertex >= vertices) {
        return Ok(file);
    }
    let cause =
        format!("line {} declares {edges} edges, and {} ends are listed; {OR_EDGE_LIST}", header.number, file.rows());
    Err(if file.rows() < 2 * edges { lines.line.cut(cause) } else { lines.line.invalid(cause) })
}
