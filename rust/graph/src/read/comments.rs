//! What the comments above a file's first row say: Matrix Market's banner and size, and SNAP's and KONECT's counts.

use jcuhash::{BulkSet, Container, Device, Options, Result};

use super::lines::{Line, Lines};
use super::text::words;
use super::{EdgeFile, konect, number};

#[derive(Default)]
pub struct Comments {
    /// Matrix Market's. Some collections write it with one percent sign.
    pub banner: Option<Line>,
    /// A comment that has the size of a square matrix.
    pub size: Option<Line>,
    pub konect: Option<konect::Banner>,
    pub counts: Option<Counts>,
    /// The text of the last one, which may name the columns.
    pub last: Vec<u8>,
}

pub struct Counts {
    line: Line,
    vertices: i64,
    edges: i64,
}

impl Comments {
    /// Stops on the first row, or at the end.
    pub fn read(lines: &mut Lines) -> Result<Comments> {
        let mut comments = Comments::default();
        while lines.advance()? && !lines.line.is_row() {
            if let Some(text) = lines.line.comment() {
                comments.note(&text.to_ascii_lowercase(), &lines.line)?;
                comments.last = text.to_vec();
            }
        }
        Ok(comments)
    }

    fn note(&mut self, text: &[u8], line: &Line) -> Result<()> {
        let words = Vec::from_iter(words(text).map(|word| word.strip_suffix(b",").unwrap_or(word)));
        let (is_percent, mut counts) = (line.text.starts_with(b"%"), None);
        match *words {
            [b"%matrixmarket" | b"matrixmarket", ..] | [b"%", b"matrixmarket", ..] if is_percent => {
                self.banner = Some(line.clone());
            }
            [b"bip", _] if is_percent => {
                return Err(line.invalid("this is a bipartite KONECT file, whose columns use one id for two vertices"));
            }
            [kind @ (b"sym" | b"asym"), rows] if is_percent => {
                self.konect = Some(konect::Banner { is_directed: kind == b"asym", is_dynamic: rows == b"dynamic" });
            }
            [b"nodes:", vertices, b"edges:", edges] => counts = Some([vertices, edges]),
            [edges, vertices, again] if vertices == again && self.konect.is_some() => counts = Some([vertices, edges]),
            [rows, columns, _] if rows == columns && !number::integers(text).is_empty() => {
                self.size = Some(Line { text: text.to_vec(), ..*line });
            }
            _ => {}
        }
        if let Some([Some(vertices), Some(edges)]) = counts.map(|counts| counts.map(number::integer)) {
            line.check_counts(vertices, edges)?;
            self.counts = Some(Counts { line: line.clone(), vertices, edges });
        }
        Ok(())
    }

    /// Holds a whole edge list to the counts. They declare its vertices if some of those have no edge.
    pub fn with_counts(&self, file: EdgeFile, last: &Line) -> Result<EdgeFile> {
        let Some(Counts { ref line, vertices, edges }) = self.counts else { return Ok(file) };
        let refuse = |cause| Err(line.invalid(format!("the comment states {cause}; correct or remove it")));
        if file.rows() < edges {
            return Err(last.cut(format!("line {} states {edges} edges, and there are {}", line.number, file.rows())));
        }
        if file.rows() != edges && !file.lists_both_ways(edges) {
            return refuse(format!("{edges} edges, but there are {}", file.rows()));
        }
        let ids = || file.from.iter().chain(&file.to).copied();
        let (least, greatest) = (ids().min().unwrap_or(1), ids().max().unwrap_or(0));
        match count_vertices(&file.from, &file.to)? {
            named if named == vertices => Ok(file),
            named if named > vertices || file.names.is_some() => {
                refuse(format!("{vertices} vertices, but the edges name {named}"))
            }
            // KONECT numbers its vertices from 1 without gaps.
            _ if least >= 1 && (greatest == vertices || (self.konect.is_some() && greatest < vertices)) => {
                Ok(EdgeFile { declared: Some(1..vertices + 1), ..file })
            }
            _ if least == 0 && greatest < vertices => Ok(EdgeFile { declared: Some(0..vertices), ..file }),
            named => {
                refuse(format!("{vertices} vertices, but the edges name {named} and leave open which the others are"))
            }
        }
    }
}

pub fn count_vertices(from: &[i64], to: &[i64]) -> Result<i64> {
    let mut vertices = BulkSet::<i64>::new(&Device::cpu(), Options::default())?;
    vertices.add(from).and_then(|_| vertices.add(to)).map(|_| vertices.len() as i64)
}
