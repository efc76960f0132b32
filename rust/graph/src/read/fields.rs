//! Splits a row of an edge list into fields.

use std::ops::Range;

/// What stands between fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    /// Each of these bytes ends a field, so fields can be empty.
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Delimiter {
    pub const TAB: Delimiter = Delimiter::Byte(b'\t');

    /// In the order to try them: each can stand within the fields of those before it, as a decimal comma does.
    pub const ALL: [Delimiter; 4] = [Delimiter::Byte(b';'), Delimiter::TAB, Delimiter::Byte(b','), Delimiter::Blanks];

    fn is(self, byte: u8) -> bool {
        match self {
            Delimiter::Byte(delimiter) => byte == delimiter,
            Delimiter::Blanks => byte.is_ascii_whitespace(),
        }
    }
}

/// Where the fields of a row lie, without their quotes and the blanks around them.
#[derive(Default)]
pub struct Fields(Vec<Range<usize>>);

impl Fields {
    /// Replaces the fields by those of `row`, up to a comment. The error is the cause for a message.
    pub fn split(&mut self, row: &[u8], delimiter: Delimiter) -> Result<(), &'static str> {
        self.0.clear();
        let blanks = delimiter == Delimiter::Blanks;
        let skip_padding = |at: usize| {
            at + row[at..]
                .iter()
                .take_while(|&&byte| byte.is_ascii_whitespace() && (blanks || !delimiter.is(byte)))
                .count()
        };
        let is_comment = |at: usize| {
            row[at] == b'#'
                && row[..at].last().is_some_and(u8::is_ascii_whitespace)
                && (blanks || row.get(at + 1).is_none_or(u8::is_ascii_whitespace))
        };
        let mut start = skip_padding(0);
        while !blanks || (start < row.len() && !is_comment(start)) {
            let rest = match row.get(start) {
                Some(b'"') => closing_quote(row, start).ok_or("a quote is not closed")?,
                // The attributes that networkx writes: a Python dictionary.
                Some(b'{') => {
                    row.iter().rposition(|&byte| byte == b'}').filter(|&at| at > start).ok_or("a { is not closed")?
                }
                _ => start,
            };
            let end = (rest..row.len()).find(|&at| delimiter.is(row[at]) || is_comment(at)).unwrap_or(row.len());
            self.0.push(match row[start..end].trim_ascii_end() {
                [b'"', inner @ .., b'"'] => start + 1..start + 1 + inner.len(),
                field => start..start + field.len(),
            });
            if end == row.len() || !delimiter.is(row[end]) {
                break;
            }
            start = skip_padding(end + 1);
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The count without the empty fields at the end.
    pub fn filled(&self) -> usize {
        self.0.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
    }

    /// A field of the row that was split. Past the last, it is empty.
    pub fn get<'a>(&self, row: &'a [u8], column: usize) -> &'a [u8] {
        self.0.get(column).map_or(&[], |field| row[field.clone()].trim_ascii())
    }

    /// The fields up to the last that is not empty.
    pub fn iter<'a>(&self, row: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        (0..self.filled()).map(|column| self.get(row, column))
    }
}

/// Within quotes, two quotes stand for one.
fn closing_quote(row: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += row[at..].iter().position(|&byte| byte == b'"')?;
        if row.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}
