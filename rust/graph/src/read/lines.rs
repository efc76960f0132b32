//! Splits a stream into numbered lines of bounded length.

use std::fmt::Display;
use std::io::{BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytes;
use jcuhash::{Error, Result};

/// Far more than a row or a comment needs, and little enough to hold.
const MAX_LINE_BYTES: usize = 1 << 20;

/// A read may be a call into Java, so there should be few.
const BUFFER_BYTES: usize = 1 << 16;

/// How much of a line or a field a message quotes.
const QUOTED_BYTES: usize = 60;

/// A cursor over the lines that are not blank. They end in LF, CRLF or CR.
pub struct Lines<'a> {
    source: BufReader<DecodeReaderBytes<&'a mut dyn Read, Vec<u8>>>,
    text: Vec<u8>,
    number: u64,
    /// The byte that ended the present line.
    end: Option<u8>,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a mut dyn Read) -> Lines<'a> {
        let source = BufReader::with_capacity(BUFFER_BYTES, DecodeReaderBytes::new(bytes));
        Lines { source, text: Vec::new(), number: 0, end: None }
    }

    /// Moves to the next line. At the end it returns false, and the number stays that of the last line.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_line()? {
            if !self.text.trim_ascii_start().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_line(&mut self) -> Result<bool> {
        self.text.clear();
        let mut after_return = self.end == Some(b'\r');
        let end = loop {
            let buffer = match self.source.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                other => other?,
            };
            if buffer.is_empty() {
                if self.text.is_empty() {
                    return Ok(false);
                }
                break None;
            }
            if std::mem::take(&mut after_return) && buffer[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let length = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0)).unwrap_or(buffer.len());
            let end = buffer.get(length).copied();
            self.text.extend_from_slice(&buffer[..length]);
            self.source.consume(length + usize::from(end.is_some()));
            if end.is_some() || self.text.len() > MAX_LINE_BYTES {
                break end;
            }
        };
        self.number += 1;
        self.end = end;
        if end == Some(0) {
            return Err(self.invalid("a zero byte: the file is binary, damaged, or UTF-16 without a byte-order mark"));
        }
        if self.text.len() > MAX_LINE_BYTES {
            return Err(self.invalid(format!("the line is longer than {MAX_LINE_BYTES} bytes")));
        }
        Ok(true)
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// Whether the file stops within this line.
    pub fn lacks_end(&self) -> bool {
        self.end.is_none()
    }

    pub fn invalid(&self, cause: impl Display) -> Error {
        super::invalid(self.number, cause)
    }

    pub fn cut(&self, cause: impl Display) -> Error {
        Error::Io(ErrorKind::UnexpectedEof, format!("line {}: the file looks cut short: {cause}", self.number))
    }

    /// The error for a line that lacks something, which is a cut if the file stops within it.
    pub fn incomplete(&self, cause: impl Display) -> Error {
        if self.lacks_end() { self.cut(cause) } else { self.invalid(cause) }
    }
}

/// The start of some text, fit for a message.
pub fn quoted(text: &[u8]) -> String {
    let text = text.trim_ascii();
    let start = String::from_utf8_lossy(&text[..text.len().min(QUOTED_BYTES)]).replace(char::is_control, " ");
    format!("\"{start}{}\"", if text.len() > QUOTED_BYTES { "..." } else { "" })
}

/// The runs of text between blanks.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
