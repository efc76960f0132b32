//! Reads a DIMACS file: comments after `c`, the counts after `p`, and edges after `e` or `a`. In the form of the PACE
//! challenges, an edge has no letter.

use jcuhash::Result;

use super::lines::{Line, Lines};
use super::text::quoted;
use super::{EdgeFile, number};

/// Whether the first line that does not start with `c` has the counts.
pub fn looks_like(lines: &mut Lines) -> Result<bool> {
    Ok(lines.sample()?.into_iter().find(|line| !line.text.starts_with(b"c")).and_then(counts).is_some())
}

fn counts(line: &Line) -> Option<(i64, i64)> {
    match *Vec::from_iter(line.words()) {
        [b"p", problem, vertices, edges, ..] if problem != b"cnf" && !number::is_number(problem) => {
            number::integer(vertices).zip(number::integer(edges))
        }
        _ => None,
    }
}

/// Reads from the first row to the end.
pub fn read(lines: &mut Lines) -> Result<EdgeFile> {
    while lines.line.text.starts_with(b"c") && lines.advance_to_row()? {}
    let header = lines.line.clone();
    let missing = || header.incomplete(format!("{} is not \"p\", a problem, and two counts", quoted(&header.text)));
    let (vertices, edges) = counts(&header).ok_or_else(missing)?;
    header.check_counts(vertices, edges)?;

    let mut file = EdgeFile::declaring(1..vertices + 1);
    while lines.advance_to_row()? {
        let (line, mut words) = (&lines.line, lines.line.words());
        match [(); 3].map(|()| words.next()) {
            // Comments, and the weights, coordinates or parameters that some problems have.
            [Some([b'c', ..] | b"n" | b"v" | b"d" | b"x"), ..] => {}
            [Some(b"e" | b"a"), Some(from), Some(to)] | [Some(from @ [b'0'..=b'9', ..]), Some(to), _] => {
                file.push(line.vertex(from, vertices)?, line.vertex(to, vertices)?)?;
            }
            _ => return Err(line.incomplete(format!("{} is no edge", quoted(&line.text)))),
        }
    }
    // Some files list an edge in both directions and count it once, and some do the opposite.
    if [edges, 2 * edges].contains(&file.rows()) || 2 * file.rows() == edges {
        return Ok(file);
    }
    let cause = format!("line {} declares {edges} edges, and there are {}", header.number, file.rows());
    Err(if file.rows() < edges { lines.line.cut(cause) } else { lines.line.invalid(cause) })
}
