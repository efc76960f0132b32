//! Reads an edge list: comments, perhaps titles and a header row, then an edge on each row.

use jcuhash::{Error, Result};

use super::counts::Comments;
use super::fields::Fields;
use super::layout::{Layout, comment, is_filler, read_opening};
use super::lines::{Lines, quoted};
use super::lookalike::{self, Lookalike};
use super::{EdgeFile, MAX_COUNT, id, invalid};

const ADD_HEADER: &str = "if it is an edge list, add a header row that names the columns source and target";

/// Reads from the present line to the end.
pub fn read(lines: &mut Lines) -> Result<EdgeFile> {
    let mut comments = Comments::default();
    let mut fields = Fields::default();
    let mut file = EdgeFile::default();
    match read_opening(lines, &mut comments, &mut fields)? {
        Some(layout) => read_rows(lines, &layout, &mut fields, &mut file, comments.counts.is_some())?,
        None if comments.counts.is_none() => return Err(lines.cut("it has no edges")),
        None => {}
    }
    if let Some(counts) = comments.counts {
        file.declared = counts.check(&file, lines)?;
    }
    Ok(file)
}

/// `counted` says that a comment has the counts, so that the first row has not.
fn read_rows(
    lines: &mut Lines,
    layout: &Layout,
    fields: &mut Fields,
    file: &mut EdgeFile,
    counted: bool,
) -> Result<()> {
    let mut lookalike = (!layout.has_header).then(|| Lookalike::new(fields, lines.text()));
    let ambiguous = |format| invalid(layout.line, format!("this looks like {format}; {ADD_HEADER}"));
    if !layout.has_header && layout.columns > lookalike::MAX_COLUMNS {
        return Err(ambiguous("an adjacency matrix or an adjacency list"));
    }
    if lines.number() == layout.line && layout.has_header && lines.lacks_end() {
        return Err(lines.cut("it stops in the header row"));
    }
    let mut on_row = !layout.has_header || lines.number() > layout.line;
    while std::mem::take(&mut on_row) || lines.advance()? {
        let line = lines.text();
        if comment(line).is_some() || line.iter().all(|&byte| is_filler(byte)) {
            continue;
        }
        if !layout.split(lines, fields)? {
            let format = lookalike.and_then(|it| it.of_uneven_rows(file.from.len(), fields.filled()));
            return Err(uneven(lines, layout, fields.filled(), format));
        }
        if file.from.len() as i64 == MAX_COUNT {
            return Err(lines.invalid(format!("more edges than the limit of {MAX_COUNT}")));
        }
        if let Some(lookalike) = &mut lookalike {
            lookalike.note(fields, line, file.from.len());
        }
        let end = |column| id::parse(fields.get(line, column)).map_err(|cause| lines.invalid(cause));
        file.push(end(layout.ends[0])?, end(layout.ends[1])?)?;
    }
    let format = lookalike.filter(|_| !counted).and_then(|it| it.of_even_rows(file, lines.number() - layout.line));
    format.map_or(Ok(()), |format| Err(ambiguous(format)))
}

/// The error for a row of the wrong length. A short last row is a cut; others may be of the given format.
fn uneven(lines: &mut Lines, layout: &Layout, columns: usize, format: Option<&str>) -> Error {
    let unit = if columns == 1 { "column" } else { "columns" };
    let cause =
        format!("{} has {columns} {unit}, but line {} has {}", quoted(lines.text()), layout.line, layout.columns);
    let (line, cut) = (lines.number(), lines.cut(&cause));
    match format {
        _ if columns < layout.columns && lines.advance() == Ok(false) => cut,
        Some(format) => invalid(line, format!("{cause}; the row is damaged, or this is {format}")),
        None => invalid(line, cause),
    }
}
