//! Reads a Matrix Market file in coordinate format. Every entry is an edge, whatever its value.

use jcuhash::Result;

use super::comments::Comments;
use super::lines::{Line, Lines};
use super::text::{quoted, words};
use super::{EdgeFile, number};

/// Whether a file without a banner starts with the size of a square matrix: in a comment or a row under the ending
/// `.mtx`, and under any other in a row that is longer than the next.
pub fn looks_like(rows: &[&Line], comments: &Comments, has_ending: bool) -> bool {
    let is_above_pair = || rows.get(1).is_some_and(|row| number::integers(&row.text).len() == 2);
    (has_ending && comments.size.is_some())
        || (rows.first().is_some_and(|row| is_size(row)) && (has_ending || is_above_pair()))
}

fn is_size(line: &Line) -> bool {
    matches!(*number::integers(&line.text), [rows, columns, _] if rows == columns && rows > 1)
}

/// Reads from the first row to the end.
pub fn read(lines: &mut Lines, comments: &Comments) -> Result<EdgeFile> {
    let columns = comments.banner.as_ref().map(columns_by_banner).transpose()?;
    let size = comments.size.clone().filter(|_| !is_size(&lines.line));
    let size = &match size {
        Some(comment) => comment,
        None if lines.line.is_empty() => return Err(lines.line.cut("the size line is missing")),
        None => lines.line.clone(),
    };
    if size.number == lines.line.number {
        lines.advance_to_row()?;
    }
    let [vertices, width, entries] = *number::integers(&size.text) else {
        return Err(size.incomplete(format!("{} is not the counts of rows, columns and entries", quoted(&size.text))));
    };
    if vertices != width {
        return Err(size.invalid(format!("the matrix is {vertices} by {width}, and that of a graph is square")));
    }
    size.check_counts(vertices, entries)?;
    // Without a banner, the first entry shows the columns.
    let columns = columns.unwrap_or(lines.line.words().count().clamp(2, 4));
    let mut file = EdgeFile::declaring(1..vertices + 1);
    while lines.line.is_row() {
        let (line, found) = (&lines.line, lines.line.words().count());
        if file.rows() == entries {
            return Err(line.invalid(format!("more entries than the {entries} that line {} declares", size.number)));
        }
        let mut words = line.words();
        let (Some(row), Some(column), true) = (words.next(), words.next(), found == columns) else {
            return Err(
                line.incomplete(format!("an entry has {columns} columns, and {} has {found}", quoted(&line.text)))
            );
        };
        if let Some(value) = { words }.find(|value| !is_value(value)) {
            return Err(line.incomplete(format!("the value {} is not a number", quoted(value))));
        }
        file.push(line.vertex(row, vertices)?, line.vertex(column, vertices)?)?;
        lines.advance_to_row()?;
    }
    if file.rows() < entries {
        return Err(lines.line.cut(format!(
            "line {} declares {entries} entries, and there are {}",
            size.number,
            file.rows()
        )));
    }
    Ok(file)
}

fn columns_by_banner(banner: &Line) -> Result<usize> {
    let text = banner.text.to_ascii_lowercase();
    match *Vec::from_iter(words(&text).skip_while(|word| !word.ends_with(b"matrixmarket")).skip(1)) {
        [b"matrix", b"array", ..] => Err(banner.invalid("this is a dense array; only the coordinate format is read")),
        [b"matrix", b"coordinate", b"pattern", _] => Ok(2),
        [b"matrix", b"coordinate", b"real" | b"double" | b"integer" | b"unsigned-integer", _] => Ok(3),
        [b"matrix", b"coordinate", b"complex", _] => Ok(4),
        _ => Err(banner.incomplete("the banner is not \"%%MatrixMarket matrix coordinate\", a field and a symmetry")),
    }
}

/// Fortran writes `D` before the exponent.
fn is_value(word: &[u8]) -> bool {
    let from_fortran = || String::from_utf8_lossy(word).replace(['d', 'D'], "e");
    number::float(word).or_else(|| number::float(from_fortran().as_bytes())).is_some()
}
