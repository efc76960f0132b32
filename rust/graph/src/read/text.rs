//! The words of a text, and a quotation of it.

/// How much of a line or a cell a message quotes.
const QUOTED_BYTES: usize = 60;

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
