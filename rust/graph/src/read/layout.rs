//! Works out from an edge list's opening lines how its rows are laid out.

use jcuhash::{Error, Result};

use super::columns::Names;
use super::counts::Comments;
use super::fields::{Delimiter, Fields};
use super::lines::{Lines, quoted};
use super::{foreign, id, matrix_market};

/// How many lines of text may precede the rows. The comments of a DIMACS file count, and they can fill pages.
const MAX_TEXT_LINES: usize = 1000;

/// A row that starts with one of these has lost an id in a spreadsheet, and is no comment.
const SPREADSHEET_ERRORS: &[&[u8]] = &[b"#N/A", b"#REF!", b"#VALUE!", b"#NAME?", b"#NUM!", b"#DIV/0!", b"#NULL!"];

/// The shape of the rows, as the header or else the first row shows it.
pub struct Layout {
    pub line: u64,
    delimiter: Delimiter,
    /// The columns of source and target.
    pub ends: [usize; 2],
    pub columns: usize,
    pub has_header: bool,
}

/// The text after a comment's mark, without the empty cells that a spreadsheet adds.
pub fn comment(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    let (&[b'#' | b'%', ref text @ ..] | &[b'/', b'/', ref text @ ..]) = line else { return None };
    let length = text.iter().rposition(|&byte| !is_filler(byte)).map_or(0, |last| last + 1);
    (!SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))).then_some(&text[..length])
}

/// Whether a byte can stand in an empty row.
pub fn is_filler(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'"')
}

/// Stops on the header row or else the first edge. Returns nothing if the file has only comments.
pub fn read_opening(lines: &mut Lines, comments: &mut Comments, fields: &mut Fields) -> Result<Option<Layout>> {
    let mut last_comment = Vec::new();
    // Lines of text are titles if a header follows that names the ends. Else there may be just one, as the header.
    let mut texts = 0;
    let mut first_text: Option<(Option<Layout>, Error)> = None;
    loop {
        let line = lines.text();
        // A DIMACS comment can hold any words, and must not hide the line that names the format.
        let is_prose = line.starts_with(b"c ");
        if matrix_market::is_banner(line) {
            return Err(lines.invalid("the banner of a Matrix Market file must be its first line"));
        } else if let Some(text) = comment(line) {
            comments.note(text, lines)?;
            last_comment = text.to_vec();
        } else if line.iter().all(|&byte| is_filler(byte)) || (line.starts_with(b"sep=") && line.len() == 5) {
            // An empty row, or the hint at the delimiter that Excel takes.
        } else if let Some(layout) = header(lines, fields, Names::named_ends).filter(|_| !is_prose) {
            return Ok(Some(layout));
        } else if let Some(format) = foreign::text_format(line) {
            return Err(lines.invalid(format!("this looks like {format}; {}", foreign::FORMATS)));
        } else if let Some(layout) = first_edge(lines, fields, &last_comment).filter(|_| !is_prose) {
            return match first_text {
                None => Ok(Some(layout)),
                Some((Some(header), _)) if texts == 1 && header.shares_delimiter(&layout) => Ok(Some(header)),
                Some((_, error)) => Err(error),
            };
        } else {
            // Below what can be a header, a line with a number is a damaged row, and the better one to report.
            if let (1, Some((Some(_), error))) = (texts, &mut first_text)
                && bad_id(line, fields).is_some()
            {
                *error = not_an_edge(lines, fields);
            }
            texts += 1;
            first_text.get_or_insert_with(|| (header(lines, fields, Names::implied_ends), not_an_edge(lines, fields)));
        }
        if texts > MAX_TEXT_LINES || !lines.advance()? {
            return first_text.map_or(Ok(None), |(_, error)| Err(error));
        }
    }
}

/// The layout if the present line is a header in which `ends` finds two columns.
fn header(lines: &Lines, fields: &mut Fields, ends: fn(&Names) -> Option<[usize; 2]>) -> Option<Layout> {
    let line = lines.text();
    let delimiter = split_by_any(line, fields, |fields| fields.filled() > 1)?;
    let ends = ends(&Names::new(fields.iter(line)))?;
    let layout = Layout { line: lines.number(), delimiter, ends, columns: fields.filled(), has_header: true };
    // pandas numbers the columns that have no names, and its index shows that the row is no edge.
    let numbered = fields.iter(line).eq([b"".as_slice(), b"0", b"1"]);
    (numbered || !ends.iter().any(|&end| id::is_numeric(fields.get(line, end)))).then_some(layout)
}

/// The layout if the present line can be a row. The comment above it may name the columns.
fn first_edge(lines: &Lines, fields: &mut Fields, comment: &[u8]) -> Option<Layout> {
    let line = lines.text();
    let ids = |fields: &Fields| fields.iter(line).map(|field| id::parse(field).is_ok()).collect::<Vec<_>>();
    let delimiter = split_by_any(line, fields, |fields| ids(fields).starts_with(&[true, true])).or_else(|| {
        let is_row =
            |fields: &Fields| !fields.get(line, 0).is_empty() && ids(fields).into_iter().filter(|&id| id).count() > 1;
        split_by_any(line, fields, is_row)
    })?;
    let columns = fields.filled();
    let mut words = Fields::default();
    let names =
        split_by_any(comment, &mut words, |words| words.filled() == columns).map(|_| Names::new(words.iter(comment)));
    let ends = names.filter(Names::all_known).and_then(|names| names.named_ends()).unwrap_or([0, 1]);
    Some(Layout { line: lines.number(), delimiter, ends, columns, has_header: false })
}

/// Splits by the first delimiter that gives suitable fields.
fn split_by_any(line: &[u8], fields: &mut Fields, suits: impl Fn(&Fields) -> bool) -> Option<Delimiter> {
    Delimiter::ALL.into_iter().find(|&delimiter| fields.split(line, delimiter).is_ok() && suits(fields))
}

/// The error for the present line, should it turn out to be neither a title nor a header.
fn not_an_edge(lines: &Lines, fields: &mut Fields) -> Error {
    lines.invalid(bad_id(lines.text(), fields).unwrap_or_else(|| {
        format!(
            "{} is not two integer ids, a header that names source and target, or a # comment",
            quoted(lines.text())
        )
    }))
}

/// What is wrong with the ids of a line that has a number among its first two fields.
fn bad_id(line: &[u8], fields: &mut Fields) -> Option<String> {
    split_by_any(line, fields, |fields| fields.count() > 1)?;
    let ends = [0, 1].map(|column| fields.get(line, column));
    ends.into_iter().find_map(|end| id::parse(end).err()).filter(|_| ends.into_iter().any(id::is_numeric))
}

impl Layout {
    /// Whether a header is split as the first row is. If not, it is a title. Tabs and spaces may mix.
    fn shares_delimiter(&self, row: &Layout) -> bool {
        self.delimiter == row.delimiter || [Delimiter::TAB, Delimiter::Blanks].contains(&row.delimiter)
    }

    /// Only under a header may cells be empty: without one, that is how a spreadsheet pads an adjacency list.
    fn fits(&self, fields: &Fields) -> bool {
        let filled = fields.filled();
        filled == self.columns || (self.has_header && (filled..=fields.count()).contains(&self.columns))
    }

    /// Splits the present line, and says whether it has the columns.
    pub fn split(&self, lines: &Lines, fields: &mut Fields) -> Result<bool> {
        let mut split = |delimiter| {
            fields.split(lines.text(), delimiter).map_err(|cause| lines.incomplete(cause)).map(|()| self.fits(fields))
        };
        // People mix tabs with spaces, and align columns with several.
        Ok(split(self.delimiter)? || (self.delimiter == Delimiter::TAB && split(Delimiter::Blanks)?))
    }
}
