//! Works out from an edge list's opening rows which columns have the ids, and whether there is a header.

use jcuhash::Result;

use super::cells::Cells;
use super::comments::Comments;
use super::header::Header;
use super::lines::Line;
use super::text::quoted;
use super::{GraphFormat, foreign, number};

/// What the first row is. Titles above a header do not count as rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FirstRow {
    Edge,
    /// The caller has named its columns, or they are called source and target.
    Header,
    /// It has other words for those, such as `u` and `v`. It is a header unless they are also names of vertices.
    LikelyHeader,
    /// It has any other names. It is an edge if one of them comes again, and a header above numbers if it implies their columns.
    Names {
        implies_ends: bool,
    },
}

pub struct Layout {
    pub first: Line,
    pub first_is: FirstRow,
    pub delimiter: u8,
    /// The columns of source and target.
    pub ends: [usize; 2],
}

impl Layout {
    /// For a file that starts with these rows, at least one.
    pub fn of(rows: &[&Line], comments: &Comments, format: Option<&GraphFormat>) -> Result<Layout> {
        let (first, mut cells) = (rows[0].clone(), Cells::suiting(rows));
        let (first_is, ends) = match format {
            Some(GraphFormat::Columns(source, target)) => {
                return Layout::with_columns(rows, comments, [source, target]);
            }
            Some(_) => (FirstRow::Edge, [0, 1]),
            None if cells.of(&first.text).has_numbers([0, 1]) => {
                (FirstRow::Edge, named_in_comment(&comments.last, cells.filled()).unwrap_or([0, 1]))
            }
            None => {
                if let Some(layout) = Layout::below_titles(rows, |cells| Header::of(cells).named_ends()) {
                    return Ok(layout);
                }
                if let Some(cause) = rows.iter().take(3).find_map(|row| foreign::text_format(row)) {
                    return Err(cause);
                }
                let implied = Header::of(cells.of(&first.text)).implied_ends();
                match [0, 1].map(|column| number::is_number(cells.get(column))) {
                    // pandas leaves its index unnamed, and numbers the columns that have no names.
                    _ if cells.get(0).is_empty() && implied.is_some() => (FirstRow::Header, implied.unwrap_or([0, 1])),
                    [false, false] if cells.filled() > 1 => {
                        (FirstRow::Names { implies_ends: implied.is_some() }, implied.unwrap_or([0, 1]))
                    }
                    _ => (FirstRow::Edge, [0, 1]),
                }
            }
        };
        Ok(Layout { first, first_is, delimiter: cells.delimiter, ends })
    }

    /// The layout under the first row in which `find` sees two columns, if only titles stand above it.
    fn below_titles(rows: &[&Line], find: impl Fn(&Cells) -> Option<[usize; 2]>) -> Option<Layout> {
        let layouts = Cells::all().into_iter().filter_map(|mut cells| {
            let (at, ends) = rows.iter().enumerate().find_map(|(at, row)| Some((at, find(cells.of(&row.text))?)))?;
            let (columns, source) = (cells.filled(), cells.get(ends[0]).to_ascii_lowercase());
            // Among names, a title that has as many cells as the header could be an edge.
            let has_numbers = rows.get(at + 1).is_some_and(|row| cells.of(&row.text).has_numbers(ends));
            let is_title =
                |row: &&Line| !cells.of(&row.text).has_numbers(ends) && (has_numbers || cells.filled() != columns);
            let first_is = if source == b"source" { FirstRow::Header } else { FirstRow::LikelyHeader };
            rows[..at].iter().all(is_title).then(|| Layout {
                first: rows[at].clone(),
                first_is,
                delimiter: cells.delimiter,
                ends,
            })
        });
        layouts.min_by_key(|layout| layout.first.number)
    }

    fn with_columns(rows: &[&Line], comments: &Comments, names: [&String; 2]) -> Result<Layout> {
        let find = |cells: &Cells| {
            let [source, target] = names.map(|name| cells.iter().position(|cell| cell == name.as_bytes()));
            source.zip(target).map(<[usize; 2]>::from)
        };
        if let Some(layout) = Layout::below_titles(rows, find) {
            return Ok(Layout { first_is: FirstRow::Header, ..layout });
        }
        let (first, [source, target]) = (rows[0].clone(), names);
        match Cells::all().iter_mut().find_map(|cells| find(cells.of(&comments.last))) {
            Some(ends) => {
                Ok(Layout { first, first_is: FirstRow::Edge, delimiter: Cells::suiting(rows).delimiter, ends })
            }
            None => Err(first.invalid(format!("{} is no header with {source:?} and {target:?}", quoted(&first.text)))),
        }
    }
}

/// The ends as a comment such as `# weight source target` names them. The words of a sentence are no columns.
fn named_in_comment(comment: &[u8], columns: usize) -> Option<[usize; 2]> {
    let mut all = Cells::all();
    let header =
        all.iter_mut().map(|cells| cells.of(comment)).find(|cells| cells.filled() == columns).map(Header::of)?;
    header.named_ends().filter(|_| header.possible_ends().len() <= 2)
}
