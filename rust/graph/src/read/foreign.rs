//! Names the formats that are not read, for the message that refuses them.

use super::lines::words;

pub const FORMATS: &str = "the formats read are .egr, Matrix Market and edge lists, none of them compressed";

/// Where a signature lies, its bytes, and its format.
const SIGNATURES: &[(usize, &[u8], &str)] = &[
    (0, b"\x1f\x8b\x08", "a gzip file"),
    (0, b"PK\x03\x04", "a zip archive, or a workbook or .npz file"),
    (4, b"1AY&SY", "a bzip2 file"),
    (0, b"\xfd7zXZ\0", "an xz file"),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file"),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (257, b"ustar\0", "a tar archive"),
    (257, b"ustar  \0", "a tar archive"),
    (0, b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (0, b"PAR1\x15", "a Parquet file"),
    (0, b"\x93NUMPY", "a NumPy array"),
    (0, b"\x89HDF", "an HDF5 file"),
    (0, b"\x89JCuHash", "a stored JCuHash table"),
    (0, b"\x89PNG", "a PNG image"),
    (0, b"%PDF-", "a PDF document"),
    (0, b"MATLAB 5.0 MAT", "a MATLAB file"),
    (0, b"SQLite format 3\0", "an SQLite database"),
];

/// The format whose signature a file's first bytes have.
pub fn binary_format(head: &[u8]) -> Option<&'static str> {
    let has = |at: usize, signature| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.iter().find(|&&(at, signature, _)| has(at, signature)).map(|&(_, _, format)| format)
}

/// The format that has such a line near its start.
pub fn text_format(line: &[u8]) -> Option<&'static str> {
    let line = line.to_ascii_lowercase();
    Some(match words(&line).collect::<Vec<_>>().as_slice() {
        [b"p", _, [b'0'..=b'9', ..], ..] => "a DIMACS file",
        [b"*vertices" | b"*network" | b"*edges" | b"*arcs", ..] => "a Pajek file",
        [b"graph"] | [b"graph", b"[", ..] | [b"creator", [b'"', ..], ..] => "a GML file",
        [b"digraph", ..] | [b"strict", b"graph" | b"digraph", ..] | [b"graph" | b"graph{", .., [.., b'{']] => {
            "a DOT file"
        }
        [b"adjacencygraph" | b"weightedadjacencygraph"] => "a Ligra adjacency file",
        [b"version", url] if url.starts_with(b"https://git-lfs") => "a Git LFS pointer",
        [[b'<', ..], ..] => "XML, such as GraphML, or HTML",
        [[b'{' | b'[', ..], ..] => "JSON",
        _ => return None,
    })
}
