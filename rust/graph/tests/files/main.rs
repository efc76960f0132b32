//! Reading graph files: as people save them, damaged, and ambiguous.

mod edge_lists;
mod other_formats;

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use jcuhash::{Error, Result};
use jcuhash_graph::{EdgeFile, GraphFormat};
use rand::Rng;
use rand::rngs::SmallRng;

const PATTERN: &str = "%%MatrixMarket matrix coordinate pattern general\n";
const REAL: &str = "%%MatrixMarket matrix coordinate real general\n";

fn file(edges: &[(i64, i64)], declared: Option<Range<i64>>) -> Result<EdgeFile> {
    let (from, to) = edges.iter().copied().unzip();
    Ok(EdgeFile { from, to, declared, names: None })
}

fn read_edges(name: &str, content: impl Read) -> Result<EdgeFile> {
    jcuhash_graph::read_edges(name, content, None)
}

fn read_as(format: GraphFormat, text: &str) -> Result<EdgeFile> {
    jcuhash_graph::read_edges("g.txt", text.as_bytes(), Some(&format))
}

fn read(content: impl AsRef<[u8]>) -> Result<EdgeFile> {
    read_edges("g.txt", content.as_ref())
}

#[track_caller]
fn assert_refused(name: &str, content: impl Read, kind: ErrorKind, parts: &[&str]) {
    match read_edges(name, content) {
        Err(Error::Io(found, message)) => {
            assert!(
                message.starts_with(name) && parts.iter().all(|part| message.contains(part)),
                "{parts:?}: {message}"
            );
            assert_eq!(found, kind, "{message}");
        }
        other => panic!("{parts:?}: {other:?}"),
    }
}

#[track_caller]
fn assert_invalid(text: &str, line: u64, cause: &str) {
    assert_refused("g.txt", text.as_bytes(), ErrorKind::InvalidData, &[&format!("line {line}: "), cause]);
}

#[track_caller]
fn assert_cut(text: &str, line: u64, cause: &str) {
    assert_refused("g.txt", text.as_bytes(), ErrorKind::UnexpectedEof, &[&format!("line {line}: "), cause]);
}

fn egr_words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Sorted, with loops and repeats.
fn random_edges(random: &mut SmallRng, ids: Range<i64>) -> Vec<(i64, i64)> {
    let count = random.random_range(1..20);
    let mut edges: Vec<_> =
        (0..count).map(|_| (random.random_range(ids.clone()), random.random_range(ids.clone()))).collect();
    edges.sort_unstable();
    edges
}

/// Gives a byte at a time, with an interruption before each.
struct Trickle<'a>(&'a [u8], bool);

impl Read for Trickle<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(ErrorKind::Interrupted.into()) } else { self.0.by_ref().take(1).read(into) }
    }
}
