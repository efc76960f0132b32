//! Reads the edges of a graph from an `.egr` file, a Matrix Market file or an edge list.
//!
//! The content decides the format. Where it could mean two graphs, the file is refused. Memory is taken as rows
//! arrive, never on a header's word.

mod columns;
mod counts;
mod edge_list;
mod egr;
mod fields;
mod foreign;
mod id;
mod layout;
mod lines;
mod lookalike;
mod matrix_market;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::io::{ErrorKind, Read};
use std::ops::Range;

use jcuhash::extension::reserve;
use jcuhash::{Error, Result};
use lines::Lines;

/// The most declared vertices, and the most edge rows: Java counts both in an `int`.
const MAX_COUNT: i64 = i32::MAX as i64;

/// Enough of a file's start for every signature. That of tar lies furthest in, at 257.
const HEAD_BYTES: u64 = 512;

/// The edges of a file, as it gives them: loops, repeats and both directions stay.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct EdgeFile {
    /// Each edge's first vertex.
    pub from: Vec<i64>,
    /// Each edge's second vertex.
    pub to: Vec<i64>,
    /// The vertices that a header declares. Every id lies within them.
    pub declared: Option<Range<i64>>,
}

impl EdgeFile {
    fn push(&mut self, from: i64, to: i64) -> Result<()> {
        reserve(&mut self.from, 1)?;
        reserve(&mut self.to, 1)?;
        self.from.push(from);
        self.to.push(to);
        Ok(())
    }
}

/// Reads a graph file to its end. A file that is cut, inconsistent or in another format gives [`Error::Io`], whose
/// message has `file_name`, the place and the cause.
pub fn read_edges(file_name: &str, from: impl Read) -> Result<EdgeFile> {
    read_by_content(file_name, from).map_err(|error| match error {
        Error::Io(kind, message) => Error::Io(kind, format!("{file_name}: {message}")),
        other => other,
    })
}

fn read_by_content(file_name: &str, mut from: impl Read) -> Result<EdgeFile> {
    let extension = file_name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default();
    let mut head = Vec::new();
    from.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let mut bytes = head.as_slice().chain(from);
    let foreign = foreign::binary_format(&head)
        .map(|format| Error::Io(ErrorKind::InvalidData, format!("this looks like {format}; {}", foreign::FORMATS)));

    // An .egr file starts with a count, which can spell any signature.
    if egr::starts_like(&head) {
        return egr::read(&mut bytes).map_err(|error| match error {
            Error::Io(ErrorKind::InvalidData | ErrorKind::UnexpectedEof, _) => foreign.unwrap_or(error),
            other => other,
        });
    }
    if let Some(error) = foreign {
        return Err(error);
    }
    if extension == "egr" && egr::may_be_damaged(&head) {
        return egr::read(&mut bytes);
    }

    let mut lines = Lines::new(&mut bytes);
    if !lines.advance()? {
        return Err(Error::Io(ErrorKind::UnexpectedEof, "the file is empty".into()));
    }
    if matrix_market::is_banner(lines.text()) {
        matrix_market::read(&mut lines)
    } else if extension == "mtx" {
        let format = foreign::text_format(lines.text()).map(|format| format!(", and this looks like {format}"));
        Err(lines.invalid(format!("the banner %%MatrixMarket is missing{}", format.unwrap_or_default())))
    } else {
        edge_list::read(&mut lines)
    }
}

fn invalid(line: u64, cause: impl Display) -> Error {
    Error::Io(ErrorKind::InvalidData, format!("line {line}: {cause}"))
}
