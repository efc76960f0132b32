//! Numbers in text. A program may have written a vertex id as a floating-point number.

use super::text::{quoted, words};

/// From here on, a double stands for more than one integer.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;

/// What programs write for a missing value.
const MISSING: &[&str] = &[
    "NA", "N/A", "NaN", "null", "None", "-", "\\N", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#DIV/0!", "#NULL!",
];

/// The last two are the spaces that do not break a line.
const THOUSANDS_SEPARATORS: [char; 6] = [',', '.', '\'', ' ', '\u{a0}', '\u{202f}'];

pub fn integer(text: &[u8]) -> Option<i64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// An integer that is spelt as it would be printed.
pub fn plain_integer(text: &[u8]) -> Option<i64> {
    integer(text).filter(|_| matches!(text, [b'1'..=b'9', ..] | b"0" | [b'-', b'1'..=b'9', ..]))
}

/// The words of some text, if all are integers.
pub fn integers(text: &[u8]) -> Vec<i64> {
    words(text).map(integer).collect::<Option<_>>().unwrap_or_default()
}

/// Allows a decimal comma.
pub fn float(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok()
}

/// Whether it is a number in digits, be it an id or not.
pub fn is_number(text: &[u8]) -> bool {
    text.last().is_some_and(|&last| last.is_ascii_digit() || last == b'.') && float(text).is_some()
}

pub fn is_missing(text: &[u8]) -> bool {
    MISSING.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// Whether it is an integer whose digits stand in threes, as in `1,234` or `12 345 678`, and no IP address.
pub fn is_grouped(text: &[u8]) -> bool {
    let text = str::from_utf8(text).unwrap_or_default().trim_start_matches(['-', '+']);
    let Some(separator) = text.chars().find(|c| !c.is_ascii_digit()).filter(|c| THOUSANDS_SEPARATORS.contains(c))
    else {
        return false;
    };
    let mut groups = text.split(separator);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
        && text.matches('.').count() != 3
}

/// The vertex id in a cell, or the cause for a message.
pub fn id(text: &[u8]) -> Result<i64, String> {
    integer(text)
        .map_or_else(|| written_as_float(text).map_err(|why| format!("the vertex id {} {why}", quoted(text))), Ok)
}

fn written_as_float(text: &[u8]) -> Result<i64, &'static str> {
    if is_grouped(text) {
        return Err("may have a thousands separator; write it as a plain integer");
    }
    let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let mantissa = unsigned.split(|byte| b"eE".contains(byte)).next().unwrap_or_default();
    let digits = mantissa.iter().filter(|byte| byte.is_ascii_digit()).count();
    let value = float(text).filter(|_| is_number(text)).ok_or("is not an integer")?;
    // A spreadsheet's 1.23457E+11 has lost digits. R writes exactly 100000 as 1e+05.
    let lacks_digits = value.abs() >= 10f64.powi(digits as i32) && !matches!(unsigned, [_, b'e', ..]);
    match unsigned {
        _ if digits == unsigned.len() => Err("does not fit 64 signed bits"),
        _ if lacks_digits || value.abs() >= FIRST_INEXACT => Err("may have been rounded; write it as a plain integer"),
        _ if value.fract() != 0.0 => Err("is not an integer"),
        _ => Ok(value as i64),
    }
}
