//! Reads a Matrix Market file in coordinate format. Every entry is an edge, whatever its value.

use jcuhash::Result;

use super::lines::{Lines, quoted, words};
use super::{EdgeFile, MAX_COUNT, id};

/// Whether a line starts as the banner does. Some collections write it with one percent sign.
pub fn is_banner(line: &[u8]) -> bool {
    const NAME: &[u8] = b"MatrixMarket";
    let (&[b'%', b'%', ref rest @ ..] | &[b'%', ref rest @ ..]) = line.trim_ascii_start() else { return false };
    rest.trim_ascii_start().get(..NAME.len()).is_some_and(|name| name.eq_ignore_ascii_case(NAME))
}

/// Reads from the banner, which is the present line, to the end.
pub fn read(lines: &mut Lines) -> Result<EdgeFile> {
    let values = values_per_entry(lines)?;
    if !advance_past_comments(lines)? {
        return Err(lines.cut("the size line is missing"));
    }
    let size_line = lines.number();
    let (vertices, entries) = size(lines)?;
    let mut file = EdgeFile { declared: Some(1..vertices + 1), ..EdgeFile::default() };
    for found in 0..entries {
        if !advance_past_comments(lines)? {
            return Err(lines.cut(format!("line {size_line} declares {entries} entries, and there are {found}")));
        }
        let (row, column) = entry(lines, vertices, values)?;
        // The count of entries shows every other cut.
        if lines.lacks_end() && values == 0 && column * 10 <= vertices && !lines.text().ends_with(b" ") {
            return Err(
                lines.cut(format!("the index {column} may lack digits; if the file is whole, end its last line"))
            );
        }
        file.push(row, column)?;
    }
    if advance_past_comments(lines)? {
        return Err(lines.invalid(format!("more entries than the {entries} that line {size_line} declares")));
    }
    Ok(file)
}

fn advance_past_comments(lines: &mut Lines) -> Result<bool> {
    while lines.advance()? {
        if !lines.text().trim_ascii_start().starts_with(b"%") {
            return Ok(true);
        }
    }
    Ok(false)
}

fn values_per_entry(lines: &Lines) -> Result<usize> {
    let banner = lines.text().to_ascii_lowercase();
    let words: Vec<_> = words(&banner).skip_while(|word| !word.ends_with(b"matrixmarket")).skip(1).collect();
    match *words {
        [b"matrix", b"array", ..] => {
            Err(lines.invalid("this is a dense Matrix Market array; only the coordinate format is read"))
        }
        [b"matrix", b"coordinate", field, b"general" | b"symmetric" | b"skew-symmetric" | b"hermitian"] => {
            match field {
                b"pattern" => Ok(0),
                b"real" | b"double" | b"integer" | b"unsigned-integer" => Ok(1),
                b"complex" => Ok(2),
                _ => Err(lines
                    .invalid(format!("the banner's field {} is not pattern, integer, real or complex", quoted(field)))),
            }
        }
        _ => Err(lines.incomplete("the banner is not \"%%MatrixMarket matrix coordinate\", a field and a symmetry")),
    }
}

/// The counts of vertices and entries.
fn size(lines: &Lines) -> Result<(i64, i64)> {
    let counts: Vec<_> = words(lines.text()).map(id::integer).collect();
    let [Some(rows @ 0..), Some(columns @ 0..), Some(entries @ 0..)] = *counts else {
        return Err(
            lines.incomplete(format!("{} is not the counts of rows, columns and entries", quoted(lines.text())))
        );
    };
    if rows != columns {
        return Err(lines.invalid(format!("the matrix is {rows} by {columns}, and that of a graph is square")));
    }
    if rows.max(entries) > MAX_COUNT {
        return Err(lines.invalid(format!("{rows} vertices and {entries} entries; the limit of each is {MAX_COUNT}")));
    }
    Ok((rows, entries))
}

fn entry(lines: &Lines, vertices: i64, values: usize) -> Result<(i64, i64)> {
    let mut fields: [&[u8]; 4] = Default::default();
    let mut count = 0;
    for word in words(lines.text()) {
        if let Some(field) = fields.get_mut(count) {
            *field = word;
        }
        count += 1;
    }
    if count != 2 + values {
        let cause = format!("the banner calls for {} columns, and {} has {count}", 2 + values, quoted(lines.text()));
        return Err(if count < 2 + values { lines.incomplete(cause) } else { lines.invalid(cause) });
    }
    if let Some(value) = fields[2..count].iter().find(|value| !is_number(value)) {
        return Err(lines.incomplete(format!("the value {} is not a number", quoted(value))));
    }
    let index = |field| match id::parse(field) {
        Ok(index) if (1..=vertices).contains(&index) => Ok(index),
        Ok(index) => Err(lines.invalid(format!("the index {index} is not between 1 and {vertices}"))),
        Err(cause) => Err(lines.invalid(cause)),
    };
    Ok((index(fields[0])?, index(fields[1])?))
}

/// Allows Fortran's `D` before the exponent, and a decimal comma.
fn is_number(field: &[u8]) -> bool {
    let parses = |text: &str| text.parse::<f64>().is_ok();
    str::from_utf8(field).is_ok_and(|text| parses(text) || parses(&text.replace(['d', 'D'], "e").replace(',', ".")))
}
