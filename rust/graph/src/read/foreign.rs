//! Names the formats that are not read, for the message that refuses them.

use jcuhash::Error;

use super::lines::Line;
use super::text::words;

const FORMATS: &str = "the formats read are .egr, Matrix Market, METIS, DIMACS and edge lists, plain or under gzip";

/// Where a signature lies, its bytes, and its format.
const SIGNATURES: &[(usize, &[u8], &str)] = &[
    (0, b"PK\x03\x04", "a zip archive, or a workbook or .npz file"),
    (4, b"1AY&SY", "a bzip2 file"),
    (0, b"\xfd7zXZ\0", "an xz file"),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file"),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (257, b"ustar\0", "a tar archive"),
    (257, b"ustar  \0", "a tar archive"),
    (0, b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (0, b"PAR1\x15", "a Parquet file"),
    (0, b"%PDF-", "a PDF document"),
];

fn refusal(format: &str) -> String {
    format!("this looks like {format}; {FORMATS}")
}

/// Why a file with these first bytes is refused. Any other binary file is refused for its zero bytes.
pub fn binary_format(head: &[u8]) -> Option<String> {
    let has = |at: usize, signature| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.iter().find(|&&(at, signature, _)| has(at, signature)).map(|&(_, _, format)| refusal(format))
}

/// The error for a file that has this line near its start.
pub fn text_format(line: &Line) -> Option<Error> {
    let text = line.text.to_ascii_lowercase();
    let format = match *Vec::from_iter(words(&text)) {
        [b"*vertices" | b"*network" | b"*edges" | b"*arcs", ..] => "a Pajek file",
        [b"graph"] | [b"graph", b"[", ..] | [b"creator", [b'"', ..], ..] => "a GML file",
        [b"digraph", ..] | [b"strict", b"graph" | b"digraph", ..] | [b"graph" | b"graph{", .., [.., b'{']] => {
            "a DOT file"
        }
        [b"adjacencygraph" | b"weightedadjacencygraph"] => "a Ligra adjacency file",
        [b"version", url] if url.starts_with(b"https://git-lfs") => "a Git LFS pointer",
        [[b'<', b'?' | b'!', ..] | b"<graphml" | b"<gexf" | b"<html" | b"<html>", ..] => {
            "XML, such as GraphML, or HTML"
        }
        [[b'{' | b'['] | [b'{' | b'[', b'{' | b'[' | b'"', ..], ..] => "JSON",
        _ => return None,
    };
    Some(line.invalid(refusal(format)))
}
