//! Splits the rows of an edge list into cells.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use jcuhash::Result;

use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::number;

/// Stands for any run of spaces and tabs.
pub const BLANKS: u8 = b' ';
/// In the order to try them: each can stand within the cells of those before it, as a decimal comma does.
const DELIMITERS: [u8; 4] = [b';', b'\t', b',', BLANKS];

/// The cells of one row, without their quotes and the blanks around them.
pub struct Cells {
    pub delimiter: u8,
    parser: Reader,
    text: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// The parser's output.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    pub fn new(delimiter: u8) -> Cells {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Cells { delimiter, parser, text: Vec::new(), cells: Vec::new(), bytes: Vec::new(), ends: Vec::new() }
    }

    /// One for each delimiter.
    pub fn all() -> [Cells; 4] {
        DELIMITERS.map(Cells::new)
    }

    /// For the delimiter that makes two numbers of the most rows, or else two cells.
    pub fn suiting(rows: &[&Line]) -> Cells {
        let score = |mut cells: Cells| {
            let mut count = |suits: fn(&Cells) -> bool| rows.iter().filter(|row| suits(cells.of(&row.text))).count();
            ((count(|cells| cells.has_numbers([0, 1])), count(|cells| cells.filled() > 1)), cells)
        };
        Cells::all().into_iter().rev().map(score).max_by_key(|&(score, _)| score).expect("there are four").1
    }

    /// Splits one line.
    pub fn of(&mut self, line: &[u8]) -> &Cells {
        self.text.clear();
        self.add(line);
        self
    }

    /// Splits the row that starts on the present line. A quoted cell can go on in the next lines.
    pub fn read(&mut self, lines: &mut Lines) -> Result<()> {
        self.text.clear();
        let number = lines.line.number;
        // Nothing closes a quote but a line that has one.
        while !(self.text.is_empty() || lines.line.text.contains(&b'"')) || !self.add(&lines.line.text) {
            if !lines.line.text.contains(&b'"') {
                self.text.extend(lines.line.text.iter().chain(b"\n"));
            }
            if self.text.len() > MAX_LINE_BYTES || !lines.advance()? {
                return Err(lines.line.incomplete(format!("the quote of line {number} is not closed")));
            }
        }
        Ok(())
    }

    /// Adds a line to the row, and returns whether that completes it.
    fn add(&mut self, line: &[u8]) -> bool {
        let is_blanks = self.delimiter == BLANKS;
        self.text.extend(line.iter().chain(b"\n").map(|&byte| if is_blanks && byte == b'\t' { BLANKS } else { byte }));
        self.bytes.resize(self.text.len(), 0);
        self.ends.resize(self.text.len(), 0);
        let (result, _, _, count) = self.parser.read_record(&self.text, &mut self.bytes, &mut self.ends);
        if result != ReadRecordResult::Record {
            self.parser.reset();
        }
        self.cells.clear();
        let (mut start, has_quotes) = (0, self.text.contains(&b'"'));
        for &end in &self.ends[..count] {
            let (cell, is_extra) = (&self.bytes[start..end], self.cells.len() >= 2);
            // A comment may follow a row. So may the attributes that networkx writes, which count as one cell.
            let comment =
                cell.windows(2).position(|pair| pair == b" #").filter(|&at| number::is_number(cell[..at].trim_ascii()));
            let is_last =
                comment.is_some() || (is_extra && !has_quotes && cell.starts_with(b"{") && line.ends_with(b"}"));
            if is_blanks && is_extra && cell.starts_with(b"#") {
                break;
            }
            self.cells.extend((!is_blanks || start < end).then_some(start..comment.map_or(end, |at| start + at)));
            if is_last {
                break;
            }
            start = end;
        }
        result == ReadRecordResult::Record
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// The count without the empty cells at the end.
    pub fn filled(&self) -> usize {
        (0..self.count()).rposition(|column| !self.get(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Past the last, a cell is empty.
    pub fn get(&self, column: usize) -> &[u8] {
        match self.cells.get(column).map_or(&[][..], |cell| &self.bytes[cell.clone()]) {
            // To the parser, a quote after a blank is text.
            [b' ', b'"', text @ .., b'"'] => text,
            cell => cell.trim_ascii(),
        }
    }

    /// The cells up to the last that is not empty.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.filled()).map(|column| self.get(column))
    }

    pub fn has_numbers(&self, columns: [usize; 2]) -> bool {
        columns.iter().all(|&column| number::is_number(self.get(column)))
    }
}
