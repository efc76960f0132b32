//! Reads an `.egr` file. It is all little-endian `i32`: the counts of vertices n and arcs m, n + 1 offsets,
//! m neighbours, then m weights or nothing.

use std::fmt::Display;
use std::io::{self, BufReader, ErrorKind, Read};

use jcuhash::extension::reserve;
use jcuhash::{Error, Result};

use super::EdgeFile;

const WORD_BYTES: u64 = 4;

/// The two counts and the first offset.
const HEADER_BYTES: usize = 12;

const WIDE: &str = "this looks like a 64-bit variant of .egr, and only the 32-bit form is read";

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
}

impl Words<'_> {
    /// `part` says where in the file the word belongs.
    fn next(&mut self, part: impl Display) -> Result<i64> {
        let mut word = [0; WORD_BYTES as usize];
        self.source.read_exact(&mut word).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => cut(self.byte, part),
            _ => error.into(),
        })?;
        self.byte += WORD_BYTES;
        Ok(i32::from_le_bytes(word).into())
    }

    /// The error for the word just read.
    fn invalid(&self, cause: impl Display) -> Error {
        invalid(self.byte - WORD_BYTES, cause)
    }

    /// Skips up to `limit` bytes, and counts them.
    fn skip(&mut self, limit: u64) -> Result<u64> {
        Ok(io::copy(&mut self.source.by_ref().take(limit), &mut io::sink())?)
    }
}

fn invalid(byte: u64, cause: impl Display) -> Error {
    Error::Io(ErrorKind::InvalidData, format!("byte {byte}, read as .egr: {cause}"))
}

fn cut(byte: u64, part: impl Display) -> Error {
    Error::Io(ErrorKind::UnexpectedEof, format!("byte {byte}, read as .egr: the file is cut short in {part}"))
}

/// Reads a whole file.
pub fn read(bytes: &mut dyn Read) -> Result<EdgeFile> {
    let mut words = Words { source: BufReader::new(bytes), byte: 0 };
    let (vertices, arcs) = (words.next("its header")?, words.next("its header")?);
    if vertices < 0 || arcs < 0 {
        return Err(invalid(0, format!("the header declares {vertices} vertices and {arcs} arcs")));
    }
    let offsets = read_offsets(&mut words, vertices, arcs)?;

    let mut file = EdgeFile::declaring(0..vertices);
    for (vertex, range) in (0..).zip(offsets.windows(2)) {
        for _ in range[0]..range[1] {
            let neighbour = words.next(format_args!("the neighbours of vertex {vertex} of {vertices}"))?;
            if !(0..vertices).contains(&neighbour) {
                return Err(words.invalid(format!(
                    "vertex {vertex} has the neighbour {neighbour}, and there are {vertices} vertices"
                )));
            }
            file.push(vertex, neighbour)?;
        }
    }

    let weight_bytes = arcs as u64 * WORD_BYTES;
    match words.skip(weight_bytes + 1)? {
        rest if rest == 0 || rest == weight_bytes => Ok(file),
        rest if rest < weight_bytes => Err(cut(words.byte + rest, format!("its {arcs} weights"))),
        _ if arcs == 0 => Err(invalid(words.byte, format!("the file goes on after a graph without arcs; {WIDE}"))),
        _ => Err(invalid(words.byte + weight_bytes, format!("the file goes on after {arcs} arcs and their weights"))),
    }
}

fn read_offsets(words: &mut Words, vertices: i64, arcs: i64) -> Result<Vec<i32>> {
    let mut offsets = Vec::new();
    let mut previous = 0;
    for vertex in 0..=vertices {
        let offset = words.next(format_args!("the offsets of its {vertices} vertices"))?;
        let least = if vertex == vertices { arcs } else { previous };
        let greatest = if vertex == 0 { 0 } else { arcs };
        if !(least..=greatest).contains(&offset) {
            return Err(match (vertex, arcs) {
                // The upper half of the vertex count was taken for the arcs, and the arcs for this offset.
                (0, 0) => words.invalid(WIDE),
                (0, _) if offset != 0 => words.invalid(format!("the first offset is {offset}, not 0")),
                _ if vertex == vertices => {
                    words.invalid(format!("the last offset is {offset}, and the header declares {arcs} arcs"))
                }
                _ => words
                    .invalid(format!("the offset of vertex {vertex} is {offset}, not between {least} and {greatest}")),
            });
        }
        reserve(&mut offsets, 1)?;
        offsets.push(offset as i32);
        previous = offset;
    }
    Ok(offsets)
}
