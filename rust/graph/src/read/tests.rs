use std::fmt::Write;
use std::io;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::*;

const PATTERN: &str = "%%MatrixMarket matrix coordinate pattern general\n";
const REAL: &str = "%%MatrixMarket matrix coordinate real general\n";

fn file(edges: &[(i64, i64)], declared: Option<Range<i64>>) -> Result<EdgeFile> {
    let (from, to) = edges.iter().copied().unzip();
    Ok(EdgeFile { from, to, declared })
}

fn read(content: impl AsRef<[u8]>) -> Result<EdgeFile> {
    read_edges("g.txt", content.as_ref())
}

#[track_caller]
fn assert_refused(name: &str, content: impl Read, kind: ErrorKind, parts: &[&str]) {
    match read_edges(name, content) {
        Err(Error::Io(found, message)) => {
            assert!(
                message.starts_with(name) && parts.iter().all(|part| message.contains(part)),
                "{parts:?}: {message}"
            );
            assert_eq!(found, kind, "{message}");
        }
        other => panic!("{parts:?}: {other:?}"),
    }
}

#[track_caller]
fn assert_invalid(text: &str, line: u64, cause: &str) {
    assert_refused("g.txt", text.as_bytes(), ErrorKind::InvalidData, &[&format!("line {line}: "), cause]);
}

#[track_caller]
fn assert_cut(text: &str, line: u64, cause: &str) {
    assert_refused("g.txt", text.as_bytes(), ErrorKind::UnexpectedEof, &[&format!("line {line}: "), cause]);
}

fn egr_words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Sorted, with loops and repeats.
fn random_edges(random: &mut SmallRng, ids: Range<i64>) -> Vec<(i64, i64)> {
    let count = random.random_range(1..20);
    let mut edges: Vec<_> =
        (0..count).map(|_| (random.random_range(ids.clone()), random.random_range(ids.clone()))).collect();
    edges.sort_unstable();
    edges
}

/// Gives a byte at a time, with an interruption before each.
struct Trickle<'a>(&'a [u8], bool);

impl Read for Trickle<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(ErrorKind::Interrupted.into()) } else { self.0.by_ref().take(1).read(into) }
    }
}

#[test]
fn edge_lists_are_read_as_people_save_them() {
    for text in [
        "10 20\n20 30",
        "a b\n10\t20\n20 30\n",
        "  10   20 \n\n20\t30\n",
        "10\t\t20\r20 30\r",
        "10\t20\tNew York\n20\t30\tRome\n",
        "\u{feff}10, 20,\r\n,,\r\n20, 30\r\n",
        "sep=;\n10;20;0,5\n;;\n20,0;30,0;1\n",
        "10 20 0,5\n20 30 1,5\n",
        "10,20,a;b\n20,30,c\n",
        "\"a\",\"b\"\n\"10\",\"20\"\n\"20\",\"30\"\n",
        "label,source,target\n\"x, \"\"y\"\"\",10,20\n,20,30\n",
        "source,target,weight\n10,20,\n20,30,1\n",
        "weight,target,source\n1,20,10\n2,30,20\n",
        ",a,b\n0,10.0,20.0\n1,20.0,30.0\n",
        ",0,1\n0,10,20\n1,20,30\n",
        "Id;From Node;To Node\n7;10;20\n8;20;30\n",
        "id,friend\n10,20\n20,30\n",
        "node1,node2,colour\n10,20,red\n20,30,blue\n",
        "Roads of 2020\n\nsrc,dst\n10,20\n20,30\n",
        "# weight source target\n5 10 20\n6 20 30\n",
        "# Format: source target\n10 20 5\n20 30 6\n",
        "% sym positive\n10 20 1 1200000000\n20 30 1 1200000001\n",
        "10 20 {}\n20 30 {'weight': 2, 'kind': 'a b'}\n",
        "10,20,{}\n20,30,{'weight': 2, 'kind': 'a'}\n",
        "// roads\n10 20 # first\n# between\n20 30\n",
        "1.000000000000000000e+01 2.000000000000000000e+01\n+20 030\n",
    ] {
        assert_eq!(read(text), file(&[(10, 20), (20, 30)], None), "{text:?}");
    }
    assert_eq!(read(b"# Z\xfcrich\n1 2\n"), file(&[(1, 2)], None));
    assert_eq!(read("source,target\n"), file(&[], None));
}

#[test]
fn random_edge_lists_come_back_in_every_style() {
    let random = &mut SmallRng::seed_from_u64(1);
    for _ in 0..2000 {
        let ids = [-50..50, i64::MIN..i64::MAX].choose(random).unwrap().clone();
        let edges = random_edges(random, ids);
        let [delimiter, end, quote, comment] = [
            &[" ", "\t", ",", ";", ", ", "  "][..],
            &["\n", "\r\n", "\r", "\n\n"],
            &["", "\""],
            &["", "# a, b; c", "% 1 2"],
        ]
        .map(|choices| *choices.choose(random).unwrap());
        let columns = *[&[0, 1][..], &[0, 1, 2], &[2, 1, 0]].choose(random).unwrap();
        let row = |cells: [String; 3]| {
            columns.iter().map(|&column| format!("{quote}{}{quote}", cells[column])).collect::<Vec<_>>().join(delimiter)
        };
        let mut rows = vec![comment.to_owned()];
        if columns[0] != 0 || random.random() {
            rows.push(row(["Source", "Target", "Weight"].map(String::from)));
        }
        rows.extend(edges.iter().map(|(from, to)| row([from.to_string(), to.to_string(), "0.25".into()])));
        let text = rows.join(end) + if random.random() { end } else { "" };
        let utf16 = [0xfeff].into_iter().chain(text.encode_utf16());
        let bytes: Vec<u8> = match random.random_range(0..4) {
            0 => utf16.flat_map(u16::to_le_bytes).collect(),
            1 => utf16.flat_map(u16::to_be_bytes).collect(),
            _ => text.bytes().collect(),
        };
        assert_eq!(read_edges("g", Trickle(&bytes, false)), file(&edges, None), "{text:?}");
    }
}

#[test]
fn ids_are_exact_or_refused() {
    for (text, id) in [
        ("-9223372036854775808", i64::MIN),
        ("9223372036854775807", i64::MAX),
        ("9007199254740991.0", (1 << 53) - 1),
        ("-3.00", -3),
        ("1e+05", 100_000),
        ("1.25E2", 125),
        ("300e-2", 3),
    ] {
        assert_eq!(read(format!("{text} 7\n")), file(&[(id, 7)], None));
    }
    for (text, cause) in [
        ("9223372036854775808", "64 signed bits"),
        ("-9223372036854775809", "64 signed bits"),
        ("9007199254740992.0", "rounded"),
        ("1.23457E+11", "rounded"),
        ("1e9223372036854775807", "rounded"),
        ("1.000", "thousands"),
        ("1,234", "thousands"),
        ("3.5", "not an integer"),
        ("0x10", "not an integer"),
        ("12a", "not an integer"),
    ] {
        assert_invalid(&format!("{text};7\n1;2\n"), 1, cause);
        assert_invalid(&format!("1;2\r\n\r\n7;{text}\r\n"), 3, cause);
    }
}

#[test]
fn damaged_edge_lists_are_refused() {
    assert_refused("g", io::empty(), ErrorKind::UnexpectedEof, &["empty"]);
    assert_cut("# roads\n", 1, "no edges");
    assert_cut("source,target", 1, "header row");
    assert_cut("1 2\n3", 2, "1 column, but line 1 has 2");
    assert_cut("1,2,0.5\n3,4\n", 2, "2 columns, but line 1 has 3");
    assert_cut("1,2\n3,\"4", 2, "quote");
    assert_cut("1 2 {}\n3 4 {'wei", 2, "not closed");
    assert_invalid("1,2\n#N/A,4\n", 2, "#N/A");
    assert_invalid("a,b\nNaN,2\n3,4\n", 2, "NaN");
    assert_invalid("Old roads\n1,2\n", 1, "Old roads");
    assert_invalid("NaN,2\n3,4\n", 1, "NaN");
    assert_invalid("1\t2\t5\n3\t\t5\n", 2, "not an integer");
    assert_invalid("1 2\n3 4\0\0\0\0", 2, "zero byte");
    assert_invalid("alice bob\nbob carol\n1 2\n", 1, "alice bob");
    assert_invalid("batch,left,right\n1,2,3\n", 1, "source and target");
    assert_invalid("id,weight\n1,2\n", 1, "source and target");
    assert_invalid("\"from\" \"to\"\n\"1\" 5 6\n", 2, "3 columns");
    assert_refused("g", io::repeat(b'1'), ErrorKind::InvalidData, &["line 1: ", "longer than"]);
}

#[test]
fn a_failing_stream_keeps_its_error() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::new(ErrorKind::TimedOut, "no answer"))
        }
    }
    assert_refused("g", "1 2\n".repeat(500).as_bytes().chain(Failing), ErrorKind::TimedOut, &["no answer"]);
}

#[test]
fn exhausted_memory_is_an_error() {
    assert!(
        matches!(reserve(&mut Vec::<i64>::new(), 1 << 60), Err(Error::OutOfMemory { wanted, .. }) if wanted == 1 << 63)
    );
}

#[test]
fn counts_in_comments_are_checked() {
    assert_eq!(read("# Nodes: 3 Edges: 2\n5 9\n9 7\n"), file(&[(5, 9), (9, 7)], None));
    assert_eq!(read("# Nodes: 2 Edges: 1\n5 9000\n9000 5\n"), file(&[(5, 9000), (9000, 5)], None));
    assert_eq!(read("# Nodes: 4 Edges: 1\n0 2\n"), file(&[(0, 2)], Some(0..4)));
    assert_eq!(read("# Nodes: 4 Edges: 1\n4 2\n"), file(&[(4, 2)], Some(1..5)));
    assert_eq!(read("% sym unweighted\n% 1 4 4\n2 3\n"), file(&[(2, 3)], Some(1..5)));
    assert_cut("# Nodes: 3 Edges: 2\n5 9\n", 2, "states 2 edges, and there are 1");
    assert_cut("% asym unweighted\n% 2 3 3\n1 2\n", 3, "states 2 edges");
    assert_invalid("# Nodes: 3 Edges: 2\n1 2\n2 3\n3 1\n", 1, "there are 3");
    assert_invalid("# Nodes: 2 Edges: 2\n5 9\n9 7\n", 1, "the edges name 3");
    assert_invalid("# Nodes: 4 Edges: 1\n5 9\n", 1, "leave open");
    assert_invalid("# Nodes: 2147483648 Edges: 1\n0 1\n", 1, "limit");
}

#[test]
fn other_text_formats_are_named() {
    for (text, line, format) in [
        ("c converted from 1 to 2\nc 3 4\np sp 2 1\na 1 2 7\n", 3, "DIMACS"),
        ("p edge 2 1\ne 1 2\n", 1, "DIMACS"),
        ("4 3\n2 3\n1\n1 4\n3\n", 3, "METIS"),
        ("% a ring\n4 4\n2 4\n1 3\n2 4\n1 3\n", 2, "METIS"),
        ("4 3\n2 3\n1 3\n1 2\n\n", 1, "METIS"),
        ("4 6 0\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", 1, "METIS"),
        ("2 1 11\n70 2 9\n80 1 9\n", 1, "METIS"),
        ("3 0\n\n\n\n", 1, "METIS"),
        ("5 2\n0 1\n1 2\n", 1, "counts the vertices"),
        ("5 2\n0 1 0.5\n1 2 0.5\n", 2, "line of counts"),
        ("3 3 2\n1 2\n2 3\n", 2, "Matrix Market"),
        ("3 3 2\n1 2 0.5\n2 3 0.5\n", 1, "Matrix Market"),
        ("3 3 9\n1 2 0.5\n", 1, "Matrix Market"),
        ("0 1 3\n1 0 2\n2 1 3\n3 0 2\n", 1, "adjacency list"),
        ("1,2,3\n2,1,\n3,1,\n", 2, "adjacency list"),
        ("0 1 1\n1 0 0\n1 0 0\n", 1, "adjacency matrix"),
        ("0,1,1,0,0\n1,0,0,0,0\n", 1, "adjacency matrix"),
        ("% bip unweighted\n1 1\n", 1, "bipartite"),
        ("*Vertices 2\n*Edges\n1 2\n", 1, "Pajek"),
        ("graph [\n node [ id 1 ]\n]\n", 1, "GML"),
        ("graph G {\n1 -- 2\n}\n", 1, "DOT"),
        ("<?xml version=\"1.0\"?>\n", 1, "XML"),
        ("[[1, 2], [2, 3]]\n", 1, "JSON"),
    ] {
        assert_invalid(text, line, format);
    }
    assert_eq!(read("source target\n5 2\n0 1\n1 2\n"), file(&[(5, 2), (0, 1), (1, 2)], None));
    assert_eq!(read("3 1\n1 2\n2 3\n"), file(&[(3, 1), (1, 2), (2, 3)], None));
    assert_eq!(read("0 1 1\n1 2 1\n2 0 1\n"), file(&[(0, 1), (1, 2), (2, 0)], None));
}

#[test]
fn binary_formats_are_named_under_any_extension() {
    for name in ["g.txt", "g.egr", "g.mtx"] {
        for (start, format) in [
            (&b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x33\x54"[..], "gzip"),
            (b"PK\x03\x04\x14\0\0\0\0\0\0\0\x21\0\x07\x31", "zip"),
            (b"BZh91AY&SY\x11\x22", "bzip2"),
            (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        ] {
            assert_refused(name, start, ErrorKind::InvalidData, &[format]);
        }
    }
}

#[test]
fn content_decides_the_format() {
    for name in ["g", "g.txt", "g.egr", "g.MTX"] {
        assert_eq!(read_edges(name, &*egr_words(&[2, 1, 0, 1, 1, 1])), file(&[(0, 1)], Some(0..2)));
        assert_eq!(read_edges(name, format!("{PATTERN}2 2 1\n1 2\n").as_bytes()), file(&[(1, 2)], Some(1..3)));
    }
    assert_eq!(read_edges("g.egr", &b"100 200\n200 300\n"[..]), file(&[(100, 200), (200, 300)], None));
    assert_refused("g.MTX", &b"1 2\n2 3\n"[..], ErrorKind::InvalidData, &["line 1: ", "banner"]);

    let gzip_signature = 0x08_8b1f;
    let mut words = vec![0; gzip_signature as usize + 3];
    words[0] = gzip_signature;
    assert_eq!(read(egr_words(&words)), file(&[], Some(0..gzip_signature.into())));
}

#[test]
fn matrix_market_is_read_in_any_case_and_field() {
    for text in [
        "%%matrixmarket MATRIX Coordinate Pattern Symmetric\r\n% note\r\n\r\n 4 4 2\r\n2\t1\r\n3 3",
        "%MatrixMarket matrix coordinate real skew-symmetric\n4 4 2\n2 1 1.5D+00\n3 3 0\n\n",
        "\u{feff}%%MatrixMarket matrix coordinate complex hermitian\n4 4 2\n2 1 1 -1\n% note\n3 3 nan 0\n",
    ] {
        assert_eq!(read(text), file(&[(2, 1), (3, 3)], Some(1..5)), "{text:?}");
    }
    assert_eq!(read(format!("{PATTERN}2147483647 2147483647 0\n")), file(&[], Some(1..1 << 31)));
}

#[test]
fn inconsistent_matrix_market_is_refused() {
    assert_invalid("%%MatrixMarket matrix array real general\n1 1\n5\n", 1, "dense");
    assert_invalid(&format!("% note\n{PATTERN}2 2 0\n"), 2, "first line");
    assert_invalid(&format!("{PATTERN}2 3 0\n"), 2, "square");
    assert_invalid(&format!("{PATTERN}2 2 -1\n"), 2, "counts");
    assert_invalid(&format!("{PATTERN}2147483648 2147483648 0\n"), 2, "limit");
    assert_invalid(&format!("{PATTERN}2 2 2147483648\n"), 2, "limit");
    assert_invalid(&format!("{PATTERN}2 2 1\n0 1\n"), 3, "index 0");
    assert_invalid(&format!("{PATTERN}2 2 1\n1 3\n"), 3, "index 3");
    assert_invalid(&format!("{PATTERN}2 2 1\n1 2\n2 1\n"), 4, "more entries");
    assert_invalid(&format!("{PATTERN}2 2 1\n1 2 2\n"), 3, "2 columns");
    assert_invalid(&format!("{REAL}2 2 1\n1 2 x\n"), 3, "not a number");
    assert_cut(&format!("{REAL}2 2 1\n1 2"), 3, "3 columns");
    assert_cut(&format!("{PATTERN}20 20 1\n1 2"), 3, "may lack digits");
    assert_cut(&format!("{PATTERN}2 2 2147483647\n1 2\n"), 3, "there are 1");
}

#[test]
fn inconsistent_egr_is_refused() {
    for (words, place, cause) in [
        (&[-1, 0, 0][..], "byte 0,", "-1 vertices"),
        (&[2, 1, 1, 1, 1, 0], "byte 8,", "first offset"),
        (&[3, 2, 0, 2, 1, 2, 0, 0], "byte 16,", "offset of vertex 2"),
        (&[2, 2, 0, 1, 1, 0, 0], "byte 16,", "last offset"),
        (&[2, 1, 0, 1, 1, 2], "byte 20,", "neighbour 2"),
        (&[2, 1, 0, 1, 1, -1], "byte 20,", "neighbour -1"),
        (&[2, 1, 0, 1, 1, 1, 7, 7], "byte 28,", "goes on"),
        (&[2, 0, 1, 0, 0, 0, 1, 0, 1, 0, 1], "byte 8,", "64-bit"),
        (&[2, 0, 1, 0, 0, 0, 1, 0, 1, 0, 1, 0], "byte 8,", "64-bit"),
        (&[1, 0, 0, 0, 0, 0, 0, 0], "byte 16,", "64-bit"),
    ] {
        assert_refused("g.egr", &*egr_words(words), ErrorKind::InvalidData, &[place, cause]);
    }
    assert_refused("g.egr", &*egr_words(&[i32::MAX, i32::MAX, 0]), ErrorKind::UnexpectedEof, &["byte 12,", "offsets"]);
}

/// Checks that the whole file gives the graph, and that each shorter start of it gives an error or the same.
fn assert_no_cut_misleads(name: &str, bytes: &[u8], graph: Result<EdgeFile>) {
    assert_eq!(read_edges(name, bytes), graph);
    for length in 0..bytes.len() {
        let cut = read_edges(name, &bytes[..length]);
        assert!(matches!(cut, Err(Error::Io(..))) || cut == graph, "{length} bytes of {bytes:?}: {cut:?}");
    }
}

#[test]
fn no_cut_of_egr_or_matrix_market_gives_another_graph() {
    let random = &mut SmallRng::seed_from_u64(2);
    for _ in 0..40 {
        let (vertices, weighted) = (random.random_range(1..130), random.random::<bool>());
        let edges = random_edges(random, 0..vertices);
        let mut words = vec![vertices as i32, edges.len() as i32];
        words.extend((0..=vertices).map(|vertex| edges.partition_point(|edge| edge.0 < vertex) as i32));
        words.extend(edges.iter().map(|edge| edge.1 as i32));
        words.extend(edges.iter().filter(|_| weighted).map(|_| -7));
        assert_no_cut_misleads("g.egr", &egr_words(&words), file(&edges, Some(0..vertices)));

        let edges = random_edges(random, 1..vertices + 1);
        let (banner, value) = if weighted { (REAL, " -1.5e3") } else { (PATTERN, "") };
        let mut text = format!("{banner}% note\n{vertices} {vertices} {}\n", edges.len());
        for (row, column) in &edges {
            writeln!(text, "{row} {column}{value}").unwrap();
        }
        assert_no_cut_misleads("g", text.as_bytes(), file(&edges, Some(1..vertices + 1)));
    }
}
