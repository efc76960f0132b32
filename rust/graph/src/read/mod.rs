//! Reads the edges of a graph from a file.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::ops::Range;

use jcuhash::{Error, Result};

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

/// Reads an edge list to its end. `file_name` opens each error's message.
pub fn read_edges(file_name: &str, from: impl Read) -> Result<EdgeFile> {
    let mut edges = EdgeFile::default();
    for (number, line) in (1u64..).zip(BufReader::new(from).lines()) {
        let line = line?;
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let mut ids = line.split([' ', '\t', ',', ';']).filter(|field| !field.is_empty()).map(str::parse);
        let (Some(Ok(from)), Some(Ok(to))) = (ids.next(), ids.next()) else {
            return Err(Error::Io(ErrorKind::InvalidData, format!("{file_name}, line {number}: not two vertex ids")));
        };
        edges.from.push(from);
        edges.to.push(to);
    }
    Ok(edges)
}
