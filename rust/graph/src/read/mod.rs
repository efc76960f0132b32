//! Reads the edges of a graph from a file in one of the [`GraphFormat`]s, which may be under gzip.
//!
//! Unless the caller names the format, the content and the name's ending decide. Where a file could mean two graphs, it
//! is refused with both. Memory is taken as rows arrive, never on a header's word.

mod cells;
mod comments;
mod dimacs;
mod edge_list;
mod egr;
mod foreign;
mod header;
mod ids;
mod konect;
mod layout;
mod lines;
mod lookalike;
mod matrix_market;
mod metis;
mod number;
mod text;

use std::io::{ErrorKind, Read};
use std::ops::Range;

use flate2::read::MultiGzDecoder;
use jcuhash::extension::reserve;
use jcuhash::{Error, Result};

use self::comments::Comments;
use self::lines::Lines;

/// The most declared vertices, and the most edge rows: Java counts both in an `int`.
const MAX_COUNT: i64 = i32::MAX as i64;

/// Enough of a file's start for every signature. That of tar lies furthest in, at 257.
const HEAD_BYTES: u64 = 512;

/// What a graph file is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphFormat {
    /// The binary form of the ECL graph codes, which counts its vertices from 0.
    Egr,
    /// Coordinates from 1. The banner may be missing, and the size may stand in a comment.
    MatrixMarket,
    /// A line of neighbours for each vertex, counted from 1.
    Metis,
    /// A `p` line, and then the edges or arcs, counted from 1.
    Dimacs,
    /// The first two columns of every row. No row is taken for a header or for a line of counts.
    EdgeList,
    /// An edge list whose header has these names for the source and the target.
    Columns(String, String),
}

/// The edges of a file, as it gives them: loops, repeats and both directions stay.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct EdgeFile {
    /// Each edge's first vertex.
    pub from: Vec<i64>,
    /// Each edge's second vertex.
    pub to: Vec<i64>,
    /// The vertices that a header declares. Every id lies within them.
    pub declared: Option<Range<i64>>,
    /// By vertex, if the ids are names.
    pub names: Option<Vec<String>>,
}

impl EdgeFile {
    fn declaring(vertices: Range<i64>) -> EdgeFile {
        EdgeFile { declared: Some(vertices), ..EdgeFile::default() }
    }

    fn rows(&self) -> i64 {
        self.from.len() as i64
    }

    /// Whether the rows could be this many edges in both directions, where a loop may have one row.
    fn lists_both_ways(&self, edges: i64) -> bool {
        let loops = self.from.iter().zip(&self.to).filter(|(from, to)| from == to).count() as i64;
        (self.rows() - 2 * edges).abs() <= loops
    }

    fn push(&mut self, from: i64, to: i64) -> Result<()> {
        if self.rows() == MAX_COUNT {
            return Err(Error::Io(ErrorKind::InvalidData, format!("more edges than the limit of {MAX_COUNT}")));
        }
        reserve(&mut self.from, 1).and_then(|()| reserve(&mut self.to, 1))?;
        self.from.push(from);
        self.to.push(to);
        Ok(())
    }
}

/// Reads a graph file to its end. A file that is cut, inconsistent or in another format gives [`Error::Io`], whose
/// message has `file_name`, the place and the cause.
pub fn read_edges(file_name: &str, mut from: impl Read, format: Option<&GraphFormat>) -> Result<EdgeFile> {
    let name = file_name.to_ascii_lowercase();
    let ending = name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, ending)| ending);
    let read = with_head(&mut from, |head, bytes| {
        // The count that an .egr file starts with can spell any signature.
        if !head.starts_with(b"\x1f\x8b\x08") || egr::has_first_offset(head) {
            return read_unpacked(ending, head, bytes, format);
        }
        with_head(&mut MultiGzDecoder::new(bytes), |head, bytes| read_unpacked(ending, head, bytes, format))
    });
    read.map_err(|error| match error {
        Error::Io(kind, message) => Error::Io(kind, format!("{file_name}: {message}")),
        other => other,
    })
}

/// Lends `read` a stream's first bytes, and the whole stream.
fn with_head<T>(from: &mut dyn Read, read: impl FnOnce(&[u8], &mut dyn Read) -> Result<T>) -> Result<T> {
    let mut head = Vec::new();
    from.take(HEAD_BYTES).read_to_end(&mut head)?;
    read(&head, &mut head.as_slice().chain(from))
}

fn read_unpacked(ending: &str, head: &[u8], bytes: &mut dyn Read, format: Option<&GraphFormat>) -> Result<EdgeFile> {
    let foreign = foreign::binary_format(head).map(|cause| Error::Io(ErrorKind::InvalidData, cause));
    if format.map_or(egr::looks_like(head, ending == "egr"), |format| *format == GraphFormat::Egr) {
        return egr::read(bytes).map_err(|error| match error {
            Error::Io(ErrorKind::InvalidData | ErrorKind::UnexpectedEof, _) => foreign.unwrap_or(error),
            other => other,
        });
    }
    foreign.map_or(Ok(()), Err)?;
    let lines = &mut Lines::new(bytes);
    let comments = Comments::read(lines)?;
    let starts_with_count = lines.line.words().next().is_some_and(number::is_number);
    let format = match format {
        Some(format) => format,
        None if comments.banner.is_some() => &GraphFormat::MatrixMarket,
        None if matches!(ending, "graph" | "metis") && starts_with_count => &GraphFormat::Metis,
        None if matrix_market::looks_like(&lines.sample()?, &comments, ending == "mtx") => &GraphFormat::MatrixMarket,
        None if dimacs::looks_like(lines)? => &GraphFormat::Dimacs,
        None => return edge_list::read(lines, &comments, None),
    };
    match format {
        GraphFormat::MatrixMarket => matrix_market::read(lines, &comments),
        GraphFormat::Metis => metis::read(lines),
        GraphFormat::Dimacs => dimacs::read(lines),
        _ => edge_list::read(lines, &comments, Some(format)),
    }
}
