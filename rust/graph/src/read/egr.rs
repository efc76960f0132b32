//! Reads an `.egr` file. It is all little-endian `i32`: the counts of vertices n and arcs m, n + 1 offsets,
//! m neighbours, then m weights or nothing.

use std::fmt::Display;
use std::io::{self, BufReader, ErrorKind, Read};
use std::ops::RangeInclusive;

use jcuhash::extension::reserve;
use jcuhash::{Error, Result};

use super::{EdgeFile, MAX_COUNT};

const WORD_BYTES: u64 = 4;

/// The two counts and the first offset.
const HEADER_BYTES: usize = 12;

/// In a 64-bit variant, the upper half of the count of vertices reads as a count of no arcs.
const WIDE: &str = "; this looks like a 64-bit variant of .egr, and only the 32-bit form is read";

pub fn has_first_offset(head: &[u8]) -> bool {
    head.get(8..HEADER_BYTES) == Some(&[0; 4])
}

/// No text has four zero bytes, as the first offset or the upper half of a 64-bit count is. Even in UTF-16 it has no two,
/// so those show a damaged file, if its name has the ending.
pub fn looks_like(head: &[u8], has_ending: bool) -> bool {
    let may_be_damaged = head.len() < HEADER_BYTES || head.windows(2).any(|pair| pair == [0, 0]);
    has_first_offset(head) || head.get(4..8) == Some(&[0; 4]) || (has_ending && may_be_damaged)
}

struct Words<'a> {
    source: BufReader<&'a mut dyn Read>,
    /// The place of the next word.
    byte: u64,
    /// What the message of a wrong value adds to its cause.
    hint: &'static str,
}

impl Words<'_> {
    fn next(&mut self, what: impl Display, allowed: RangeInclusive<i64>) -> Result<i64> {
        let mut bytes = [0; WORD_BYTES as usize];
        self.source.read_exact(&mut bytes).map_err(|error| match error.kind() {
            kind @ ErrorKind::UnexpectedEof => self.error(kind, format!("the file is cut short before {what}")),
            _ => error.into(),
        })?;
        let word = i32::from_le_bytes(bytes).into();
        if !allowed.contains(&word) {
            let cause = format!("{what} is {word}, not between {} and {}", allowed.start(), allowed.end());
            return Err(self.error(ErrorKind::InvalidData, cause));
        }
        self.byte += WORD_BYTES;
        Ok(word)
    }

    fn error(&self, kind: ErrorKind, cause: String) -> Error {
        let hint = if kind == ErrorKind::InvalidData { self.hint } else { "" };
        Error::Io(kind, format!("byte {}, read as .egr: {cause}{hint}", self.byte))
    }
}

/// Reads a whole file.
pub fn read(bytes: &mut dyn Read) -> Result<EdgeFile> {
    let mut words = Words { source: BufReader::new(bytes), byte: 0, hint: "" };
    let vertices = words.next("the count of vertices", 0..=MAX_COUNT)?;
    let arcs = words.next("the count of arcs", 0..=if vertices == 0 { 0 } else { MAX_COUNT })?;
    words.hint = if arcs == 0 { WIDE } else { "" };

    let (mut degrees, mut start) = (Vec::new(), words.next("the first offset", 0..=0)?);
    for vertex in 1..=vertices {
        let least = if vertex == vertices { arcs } else { start };
        let end = words.next(format_args!("offset {vertex} of {vertices}"), least..=arcs)?;
        reserve(&mut degrees, 1).map(|()| degrees.push((end - start) as u32))?;
        start = end;
    }
    let mut file = EdgeFile::declaring(0..vertices);
    for (vertex, degree) in (0..).zip(degrees) {
        for _ in 0..degree {
            file.push(vertex, words.next(format_args!("a neighbour of vertex {vertex}"), 0..=vertices - 1)?)?;
        }
    }

    let weight_bytes = arcs as u64 * WORD_BYTES;
    let rest = io::copy(&mut words.source.by_ref().take(weight_bytes + 1), &mut io::sink())?;
    words.byte += rest.min(weight_bytes);
    match rest {
        _ if rest == 0 || rest == weight_bytes => Ok(file),
        _ if rest < weight_bytes => {
            Err(words.error(ErrorKind::UnexpectedEof, format!("the file is cut short in its {arcs} weights")))
        }
        _ => Err(words.error(ErrorKind::InvalidData, format!("the file goes on after {arcs} arcs and their weights"))),
    }
}
