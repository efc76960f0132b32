//! Splits a stream into numbered lines of bounded length.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::mem::take;

use encoding_rs_io::DecodeReaderBytes;
use jcuhash::extension::reserve;
use jcuhash::{Error, Result};

use super::text::{quoted, words};
use super::{MAX_COUNT, number};

/// Far more than a row or a comment needs, and little enough to hold.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// A file is judged by this many lines. The comments of a DIMACS file can fill pages.
const SAMPLE_LINES: usize = 1000;

#[derive(Clone, Default)]
pub struct Line {
    pub text: Vec<u8>,
    pub number: u64,
    /// Whether the file stops within it.
    pub lacks_end: bool,
}

impl Line {
    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        words(&self.text)
    }

    /// The text after a comment's mark. `#N/A` and the like have lost an id in a spreadsheet, and are no comments.
    pub fn comment(&self) -> Option<&[u8]> {
        let text = self.text.trim_ascii_start();
        let (&[b'#' | b'%', ref rest @ ..] | &[b'/', b'/', ref rest @ ..]) = text else { return None };
        let first_cell = text.split(|&byte| is_filler(byte)).next()?;
        let len = rest.iter().rposition(|&byte| !is_filler(byte)).map_or(0, |last| last + 1);
        (!number::is_missing(first_cell)).then_some(&rest[..len])
    }

    /// Whether it has only blanks or empty cells, or is the hint at the delimiter that Excel takes.
    pub fn is_empty(&self) -> bool {
        self.text.iter().all(|&byte| is_filler(byte)) || matches!(*self.text, [b's', b'e', b'p', b'=', _])
    }

    pub fn is_row(&self) -> bool {
        !self.is_empty() && self.comment().is_none()
    }

    pub fn invalid(&self, cause: impl Display) -> Error {
        Error::Io(ErrorKind::InvalidData, format!("line {}: {cause}", self.number))
    }

    /// The error for a line that can be read in two ways.
    pub fn doubt(&self, question: &str) -> Error {
        self.invalid(format!("{}: {question}", quoted(&self.text)))
    }

    pub fn cut(&self, cause: impl Display) -> Error {
        Error::Io(ErrorKind::UnexpectedEof, format!("line {}: the file looks cut short: {cause}", self.number))
    }

    /// The error for a line that lacks something, which is a cut if the file stops within it.
    pub fn incomplete(&self, cause: impl Display) -> Error {
        if self.lacks_end { self.cut(cause) } else { self.invalid(cause) }
    }

    /// Checks the counts that it states.
    pub fn check_counts(&self, vertices: i64, edges: i64) -> Result<()> {
        if [vertices, edges].iter().all(|count| (0..=MAX_COUNT).contains(count)) {
            return Ok(());
        }
        Err(self.invalid(format!("{vertices} vertices and {edges} edges; the limit of each count is 0 to {MAX_COUNT}")))
    }

    /// One of its words as a vertex from 1 to `vertices`.
    pub fn vertex(&self, word: &[u8], vertices: i64) -> Result<i64> {
        let vertex = number::id(word).map_err(|cause| self.incomplete(cause))?;
        if !(1..=vertices).contains(&vertex) {
            return Err(self.invalid(format!("the index {vertex} is not between 1 and {vertices}")));
        }
        // The stated counts show every other cut.
        if self.lacks_end && vertex * 10 <= vertices && self.text.as_ptr_range().end == word.as_ptr_range().end {
            return Err(
                self.cut(format!("the index {vertex} may lack digits; if the file is whole, end its last line"))
            );
        }
        Ok(vertex)
    }
}

/// A cursor over lines that end in LF, CRLF or CR. At the end, its line is empty and keeps the last number.
pub struct Lines<'a> {
    source: BufReader<DecodeReaderBytes<&'a mut dyn Read, Vec<u8>>>,
    pub line: Line,
    pub most_bytes: usize,
    ahead: VecDeque<Line>,
    lines_read: u64,
    after_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a mut dyn Read) -> Lines<'a> {
        let (source, line, ahead) = (BufReader::new(DecodeReaderBytes::new(bytes)), Line::default(), VecDeque::new());
        Lines { source, line, most_bytes: MAX_LINE_BYTES, ahead, lines_read: 0, after_return: false }
    }

    /// Moves to the next line, and returns whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let (reused, before) = (take(&mut self.line.text), self.line.number);
        self.line = self.ahead.pop_front().map_or_else(|| self.read_line(reused), Ok)?;
        Ok(self.line.number > before)
    }

    /// As `advance`, past empty lines and comments.
    pub fn advance_to_row(&mut self) -> Result<bool> {
        while self.advance()? && !self.line.is_row() {}
        Ok(self.line.is_row())
    }

    /// The rows among the next lines, from the present one on. It does not move.
    pub fn sample(&mut self) -> Result<Vec<&Line>> {
        let mut bytes = 0;
        while self.ahead.len() < SAMPLE_LINES && bytes < MAX_LINE_BYTES {
            let (before, line) = (self.lines_read, self.read_line(Vec::new())?);
            if line.number == before {
                break;
            }
            bytes += line.text.len();
            self.ahead.push_back(line);
        }
        Ok([&self.line].into_iter().chain(&self.ahead).filter(|line| line.is_row()).collect())
    }

    fn read_line(&mut self, mut text: Vec<u8>) -> Result<Line> {
        text.clear();
        let end = loop {
            let buffer = match self.source.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                other => other?,
            };
            if take(&mut self.after_return) && buffer.first() == Some(&b'\n') {
                self.source.consume(1);
                continue;
            }
            let len = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0)).unwrap_or(buffer.len());
            let end = buffer.get(len).copied();
            reserve(&mut text, len).map(|()| text.extend_from_slice(&buffer[..len]))?;
            self.source.consume(len + usize::from(end.is_some()));
            if end.is_some() || len == 0 || text.len() > self.most_bytes {
                break end;
            }
        };
        self.lines_read += u64::from(end.is_some() || !text.is_empty());
        self.after_return = end == Some(b'\r');
        let line = Line { text, number: self.lines_read, lacks_end: end.is_none() };
        match end {
            Some(0) => {
                Err(line.invalid("a zero byte: the file is binary, damaged, or UTF-16 without a byte-order mark"))
            }
            _ if line.text.len() > self.most_bytes => {
                Err(line.invalid(format!("the line is longer than {MAX_LINE_BYTES} bytes")))
            }
            _ => Ok(line),
        }
    }
}

fn is_filler(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'"')
}
