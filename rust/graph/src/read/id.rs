//! Parses a vertex id, also where a program has written it as a floating-point number.

use super::lines::quoted;

/// From here on, a double stands for more than one integer.
const FIRST_INEXACT: u64 = 1 << 53;

const NOT_INTEGER: &str = "is not an integer";
const TOO_LARGE: &str = "does not fit 64 signed bits";
const ROUNDED: &str = "may have been rounded; write it as a plain integer";
const GROUPED: &str = "may have a thousands separator; write it as a plain integer";

/// The id in a field, or the cause for a message.
pub fn parse(field: &[u8]) -> Result<i64, String> {
    integer(field).map_or_else(|| decimal(field).map_err(|why| format!("the vertex id {} {why}", quoted(field))), Ok)
}

/// The value of digits with an optional sign.
pub fn integer(field: &[u8]) -> Option<i64> {
    let (negative, digits) = sign(field);
    if digits.is_empty() {
        return None;
    }
    let mut magnitude = 0u64;
    for byte in digits {
        let digit = byte.is_ascii_digit().then(|| u64::from(byte - b'0'))?;
        magnitude = magnitude.checked_mul(10)?.checked_add(digit)?;
    }
    if negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

/// Whether a field starts as a number does, be it an id or not.
pub fn is_numeric(field: &[u8]) -> bool {
    matches!(sign(field).1, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
}

fn sign(field: &[u8]) -> (bool, &[u8]) {
    match field {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, field),
    }
}

fn split_at_any<'a>(text: &'a [u8], marks: &[u8]) -> (&'a [u8], Option<&'a [u8]>) {
    text.iter().position(|byte| marks.contains(byte)).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

/// Works on the digits, as a detour through a double would round.
fn decimal(field: &[u8]) -> Result<i64, &'static str> {
    let (negative, number) = sign(field);
    let (mantissa, exponent) = split_at_any(number, b"eE");
    let (whole, fraction) = split_at_any(mantissa, b".,");
    let digits = || whole.iter().chain(fraction.unwrap_or_default());
    if whole.is_empty() || !digits().all(u8::is_ascii_digit) {
        return Err(NOT_INTEGER);
    }
    match (whole, fraction, exponent) {
        (_, None, None) => return Err(TOO_LARGE),
        ([b'1'..=b'9', ..], Some([_, _, _]), None) if whole.len() <= 3 => return Err(GROUPED),
        _ => {}
    }
    let exponent = exponent.map_or(Some(0), integer).ok_or(NOT_INTEGER)?;
    let places = usize::try_from(exponent.saturating_add(whole.len() as i64)).unwrap_or(0);
    if digits().skip(places).any(|&digit| digit != b'0') {
        return Err(NOT_INTEGER);
    }
    // A spreadsheet's 1.23457E+11 has lost digits. R writes exactly 100000 as 1e+05.
    let unwritten = places.saturating_sub(digits().count());
    if unwritten > 0 && !matches!(number, [_, b'e', ..]) {
        return Err(ROUNDED);
    }
    let magnitude = digits()
        .take(places)
        .try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
        .and_then(|written| written.checked_mul(10u64.checked_pow(unwritten.try_into().ok()?)?))
        .filter(|&magnitude| magnitude < FIRST_INEXACT)
        .ok_or(ROUNDED)? as i64;
    Ok(if negative { -magnitude } else { magnitude })
}
