//! Reads an edge list: perhaps titles and a header, and then an edge on each row.

use std::io::ErrorKind;

use jcuhash::{Error, Result};

use super::cells::{BLANKS, Cells};
use super::comments::Comments;
use super::ids::Ids;
use super::konect::Events;
use super::layout::{FirstRow, Layout};
use super::lines::{Line, Lines};
use super::lookalike::Lookalike;
use super::text::quoted;
use super::{EdgeFile, GraphFormat};

const HEADER_OR_EDGE: &str = "a header? Name its columns with `edgeList`; or an edge? Then pass `EDGE_LIST`";
const COMMENT_OR_EDGE: &str = "a comment, or an edge? Put a space after its mark, or quote the name";
const UNEVEN_NUMBERS: &str = ". Is the row damaged, or that line one of counts? Then delete it. For a METIS file, pass \
    `METIS`; any other adjacency list is not read";

/// The rows so far, and what the first of them asks of the others.
struct Rows {
    layout: Layout,
    /// The first row's columns, without and with the empty ones at its end.
    columns: [usize; 2],
    first_ids: [Vec<u8>; 2],
    may_be_wider: bool,
    ids: Ids,
    /// Unless a header or the caller says that the file is an edge list.
    lookalike: Option<Lookalike>,
    events: Option<Events>,
    /// The first line that starts as a comment does, and has the cells of a row.
    doubtful_comment: Option<Line>,
}

/// Reads from the first row to the end. With a `format`, no other is considered.
pub fn read(lines: &mut Lines, comments: &Comments, format: Option<&GraphFormat>) -> Result<EdgeFile> {
    if !lines.line.is_row() {
        return match (&comments.counts, lines.line.number) {
            (None, 0) => Err(Error::Io(ErrorKind::UnexpectedEof, "the file is empty".into())),
            (None, _) => Err(lines.line.cut("it has no edges")),
            _ => comments.with_counts(EdgeFile::default(), &lines.line),
        };
    }
    let layout = Layout::of(&lines.sample()?, comments, format)?;
    while lines.line.number < layout.first.number && lines.advance()? {}
    let (mut cells, mut blanks) = (Cells::new(layout.delimiter), Cells::new(BLANKS));
    cells.read(lines)?;
    let mut rows = Rows {
        columns: [cells.filled(), cells.count()],
        first_ids: layout.ends.map(|end| cells.get(end).to_vec()),
        may_be_wider: format == Some(&GraphFormat::EdgeList),
        ids: Ids::default(),
        lookalike: (layout.first_is == FirstRow::Edge && format.is_none()).then(|| Lookalike::new(&cells)),
        events: comments
            .konect
            .filter(|kind| kind.is_dynamic)
            .map(|kind| Events { is_directed: kind.is_directed, rows: Vec::new() }),
        doubtful_comment: None,
        layout,
    };
    match rows.layout.first_is {
        FirstRow::Edge => rows.push(&cells, &mut blanks, lines)?,
        FirstRow::Header | FirstRow::LikelyHeader if lines.line.lacks_end => {
            return Err(rows.layout.first.cut("it stops in the header row"));
        }
        _ => {}
    }
    while lines.advance()? {
        if lines.line.is_row() {
            cells.read(lines)?;
            rows.push(&cells, &mut blanks, lines)?;
        } else if lines.line.comment().is_some_and(|text| !text.starts_with(b" "))
            && rows.fit(cells.of(&lines.line.text))
        {
            rows.doubtful_comment.get_or_insert_with(|| lines.line.clone());
        }
    }
    rows.finish(comments, &lines.line)
}

impl Rows {
    /// Rows of integers may be an adjacency list, which a spreadsheet pads with empty cells. So those do not count.
    fn fit(&self, row: &Cells) -> bool {
        let found = if self.are_all_integers() { row.filled() } else { row.count() };
        row.filled() >= 2 && found >= self.columns[0] && (row.filled() <= self.columns[1] || self.may_be_wider)
    }

    fn are_all_integers(&self) -> bool {
        self.lookalike.as_ref().is_some_and(Lookalike::is_all_integers)
    }

    /// `blanks` splits a row that its tabs do not: people mix those with spaces, and align columns with several.
    fn push(&mut self, row: &Cells, blanks: &mut Cells, lines: &mut Lines) -> Result<()> {
        let is_mixed = row.delimiter == b'\t' && !self.ids.has_names && !self.fit(row);
        let row = if is_mixed { blanks.of(&lines.line.text) } else { row };
        if !self.fit(row) {
            return Err(self.uneven(row.filled(), lines));
        }
        // Files that have been joined repeat their header.
        if self.layout.first_is == FirstRow::Header && lines.line.text == self.layout.first.text {
            return Ok(());
        }
        self.lookalike.iter_mut().for_each(|lookalike| lookalike.note(row));
        self.events.iter_mut().try_for_each(|events| events.push(row))?;
        self.ids.push(self.layout.ends.map(|end| row.get(end)), &lines.line)
    }

    /// The error for a row that has another number of columns than the first. A short last row is a cut.
    fn uneven(&self, found: usize, lines: &mut Lines) -> Error {
        let (line, first, wanted) = (lines.line.clone(), &self.layout.first, self.columns[0]);
        if wanted < 2 {
            return first.invalid(format!("{} is no edge, header or # comment", quoted(&first.text)));
        }
        let (plural, advice) =
            (if found == 1 { "" } else { "s" }, if self.are_all_integers() { UNEVEN_NUMBERS } else { "" });
        let cause = format!(
            "{} has {found} column{plural}, but line {} has {wanted}{advice}",
            quoted(&line.text),
            first.number
        );
        if found < wanted && lines.advance_to_row() == Ok(false) { line.cut(cause) } else { line.invalid(cause) }
    }

    /// Settles what only the whole file shows.
    fn finish(mut self, comments: &Comments, last: &Line) -> Result<EdgeFile> {
        let Layout { ref first, first_is, ends, .. } = self.layout;
        match (first_is, self.ids.has_any(&self.first_ids)?) {
            (FirstRow::Names { .. }, true) if ends == [0, 1] => {
                self.ids.push(self.first_ids.each_ref().map(Vec::as_slice), first)?
            }
            (FirstRow::Names { implies_ends: true }, _) if self.ids.are_numbers() => {}
            (FirstRow::Names { .. }, _) | (FirstRow::LikelyHeader, true) => return Err(first.doubt(HEADER_OR_EDGE)),
            _ => {}
        }
        if let Some(line) = self.doubtful_comment.filter(|_| self.ids.has_names) {
            return Err(line.doubt(COMMENT_OR_EDGE));
        }
        let (file, is_described) = (self.ids.finish()?, comments.counts.is_some() || comments.konect.is_some());
        if let Some(lookalike) = self.lookalike.filter(|_| !is_described && file.names.is_none())
            && let Some(question) = lookalike.doubt(&file, (last.number - first.number) as i64)?
        {
            return Err(first.doubt(question));
        }
        let file = comments.with_counts(file, last)?;
        match self.events {
            Some(events) => events.replay(file),
            None => Ok(file),
        }
    }
}
