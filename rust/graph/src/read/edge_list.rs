//! Reads an edge list: perhaps titles and a header, and then an edge on each row.

use std::io::ErrorKind;

use jcuhash::{Error, Result};

use super::cells::{BLANKS, Cells};
use super::comments::Comments;
use super::header::Header;
use super::ids::Ids;
use super::konect::Events;
use super::layout::{FirstRow, HEADER_OR_EDGE, Layout};
use super::lines::{Line, Lines};
use super::lookalike::Lookalike;
use super::text::quoted;
use super::{EdgeFile, GraphFormat, matrix_market};

/// Reads from the first row to the end. With a `format`, no other is considered.
pub fn read(lines: &mut Lines, comments: &Comments, format: Option<&GraphFormat>) -> Result<EdgeFile> {
    if !lines.line.is_row() {
        let declared = comments.check_counts(&EdgeFile::default(), &lines.line)?;
        return match (&comments.counts, lines.line.number) {
            (None, 0) => Err(Error::Io(ErrorKind::UnexpectedEof, "the file is empty".into())),
            (None, _) => Err(lines.line.cut("it has no edges")),
            _ => Ok(EdgeFile { declared, ..EdgeFile::default() }),
        };
    }
    let Layout { first, first_is, mut cells, ends } = Layout::of(&lines.sample()?, comments, format)?;
    while lines.line.number < first.number && lines.advance()? {}
    cells.read(lines)?;
    let (columns, first_ids) = ([cells.filled(), cells.count()], ends.map(|end| cells.get(end).to_vec()));
    let implies_ends = Header::of(&cells).implied_ends().is_some();
    let mut lookalike = (first_is == FirstRow::Edge && format.is_none()).then(|| Lookalike::new(&cells));
    if first_is != FirstRow::Edge && first_is != FirstRow::Names && lines.line.lacks_end {
        return Err(first.cut("it stops in the header row"));
    }

    let (mut ids, mut events, mut blanks) = (Ids::default(), Events::default(), Cells::new(BLANKS));
    let (mut is_split, mut doubtful_comment) = (first_is == FirstRow::Edge, None);
    let may_be_padded = !lookalike.as_ref().is_some_and(Lookalike::is_all_integers);
    let fits = |row: &Cells| {
        let has_no_more = row.filled() <= columns[1] || format == Some(&GraphFormat::EdgeList);
        row.filled() >= 2 && has_no_more && columns[0] <= if may_be_padded { row.count() } else { row.filled() }
    };
    while is_split || lines.advance()? {
        if !std::mem::take(&mut is_split) {
            if !lines.line.is_row() {
                let is_doubtful = |text: &[u8]| !text.starts_with(b" ") && fits(cells.of(&lines.line.text));
                doubtful_comment = doubtful_comment
                    .or_else(|| lines.line.comment().is_some_and(is_doubtful).then(|| lines.line.clone()));
                continue;
            }
            cells.read(lines)?;
        }
        // People mix tabs with spaces, and align columns with several.
        let row = if cells.delimiter == b'\t' && !fits(&cells) && !ids.has_names {
            blanks.of(&lines.line.text)
        } else {
            &cells
        };
        if !fits(row) {
            return match (ids.rows(), row.filled()) {
                (1, 2) if lookalike.is_some() && matrix_market::is_size(&first) => {
                    matrix_market::read_entries(lines, &first, None)
                }
                (_, found) => Err(uneven(lines, &first, [found, columns[0]], !may_be_padded)),
            };
        }
        // Files that have been joined repeat their header.
        if first_is == FirstRow::Header && ends.map(|end| row.get(end)) == first_ids && lines.line.text == first.text {
            continue;
        }
        lookalike.iter_mut().for_each(|lookalike| lookalike.note(row, ids.rows()));
        if let Some((_, true)) = comments.konect {
            events.push(row)?;
        }
        ids.push(ends.map(|end| row.get(end)), &lines.line)?;
    }

    let comes_again = first_ids.iter().any(|name| ids.has_name(name));
    match first_is {
        FirstRow::Names if comes_again && ends == [0, 1] => ids.push([&first_ids[0], &first_ids[1]], &first)?,
        FirstRow::Names if ids.has_names || ids.rows() == 0 || !implies_ends => {
            return Err(doubt(&first, HEADER_OR_EDGE));
        }
        FirstRow::LikelyHeader if comes_again => return Err(doubt(&first, HEADER_OR_EDGE)),
        _ => {}
    }
    if let Some(line) = doubtful_comment.filter(|_| ids.has_names) {
        return Err(doubt(&line, "a comment, or an edge? Put a space after its mark, or quote the name"));
    }
    let (mut file, is_described) = (ids.finish()?, comments.counts.is_some() || comments.konect.is_some());
    if let Some(lookalike) = lookalike.filter(|_| !is_described && file.names.is_none())
        && let Some(question) = lookalike.doubt(&file, (lines.line.number - first.number) as i64)?
    {
        return Err(doubt(&first, question));
    }
    file.declared = comments.check_counts(&file, &lines.line)?;
    match comments.konect {
        Some((is_directed, true)) => events.replay(file, is_directed),
        _ => Ok(file),
    }
}

fn doubt(line: &Line, question: &str) -> Error {
    line.invalid(format!("{}: {question}", quoted(&line.text)))
}

/// The error for a row that has another number of columns than the first. A short last row is a cut.
fn uneven(lines: &mut Lines, first: &Line, [found, wanted]: [usize; 2], is_all_integers: bool) -> Error {
    let line = lines.line.clone();
    let row = format!("{} has {found} column{}", quoted(&line.text), if found == 1 { "" } else { "s" });
    let cause = match wanted {
        ..2 => return first.invalid(format!("{} is no edge, header or # comment", quoted(&first.text))),
        _ => format!("{row}, but line {} has {wanted}", first.number),
    };
    let others = "Is the row damaged, or that line one of counts? Then delete it. For a METIS file, pass `METIS`; any other \
        adjacency list is not read";
    match lines.advance_to_row() {
        Ok(false) if found < wanted && !is_all_integers => line.cut(cause),
        Ok(false) if found < wanted => line.cut(format!("{cause}. {others}")),
        _ if is_all_integers => line.invalid(format!("{cause}. {others}")),
        _ => line.invalid(cause),
    }
}
