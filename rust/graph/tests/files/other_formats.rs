//! The formats that state their size, gzip, and telling them all apart.

use std::fmt::Write;

use flate2::Compression;
use flate2::read::GzEncoder;
use rand::SeedableRng;

use super::*;

#[test]
fn binary_formats_are_named_under_any_extension() {
    for name in ["g.txt", "g.egr", "g.mtx"] {
        for (start, format) in [
            (&b"PK\x03\x04\x14\0\0\0\0\0\0\0\x21\0\x07\x31"[..], "zip"),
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
    assert_eq!(read_edges("g.MTX", &b"2 1\n4 2\n3 1\n"[..]), file(&[(2, 1), (4, 2), (3, 1)], None));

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
        "%%MatrixMarket matrix coordinate pattern general\n% 4 4 2\n2 1\n3 3\n",
        "%%MatrixMarket matrix coordinate real general\n% 9 9 9\n4 4 2\n2 1 1\n3 3 1\n",
        "4 4 2\n2 1\n3 3\n",
    ] {
        assert_eq!(read(text), file(&[(2, 1), (3, 3)], Some(1..5)), "{text:?}");
    }
    for text in ["4 4 2\n2 1 0.5\n3 3 1\n", "% 4 4 2\n2 1\n3 3\n"] {
        assert_eq!(read_edges("g.mtx", text.as_bytes()), file(&[(2, 1), (3, 3)], Some(1..5)));
        assert_eq!(read_as(GraphFormat::MatrixMarket, text), file(&[(2, 1), (3, 3)], Some(1..5)));
    }
    assert_eq!(read(format!("{PATTERN}2147483647 2147483647 0\n")), file(&[], Some(1..1 << 31)));
}

#[test]
fn inconsistent_matrix_market_is_refused() {
    assert_invalid("%%MatrixMarket matrix array real general\n1 1\n5\n", 1, "dense");
    assert_invalid(&format!("{PATTERN}2 3 0\n"), 2, "square");
    assert_invalid(&format!("{PATTERN}2 2 -1\n"), 2, "limit");
    assert_invalid(&format!("{PATTERN}2147483648 2147483648 0\n"), 2, "limit");
    assert_invalid(&format!("{PATTERN}2 2 2147483648\n"), 2, "limit");
    assert_invalid(&format!("{PATTERN}2 2 1\n0 1\n"), 3, "index 0");
    assert_invalid(&format!("{PATTERN}2 2 1\n1 3\n"), 3, "index 3");
    assert_invalid(&format!("{PATTERN}2 2 1\n1 2\n2 1\n"), 4, "more entries");
    assert_invalid(&format!("{PATTERN}2 2 1\n1 2 2\n"), 3, "has 2 columns");
    assert_invalid(&format!("{REAL}2 2 1\n1 2 x\n"), 3, "not a number");
    assert_cut(&format!("{REAL}2 2 1\n1 2"), 3, "3 columns");
    assert_cut(&format!("{PATTERN}20 20 1\n1 2"), 3, "may lack digits");
    assert_cut(&format!("{PATTERN}2 2 2147483647\n1 2\n"), 3, "there are 1");
}

#[test]
fn inconsistent_egr_is_refused() {
    for (words, place, cause) in [
        (&[-1, 0, 0][..], "byte 0,", "vertices is -1"),
        (&[0, 3, 0], "byte 4,", "arcs is 3"),
        (&[2, 1, 1, 1, 1, 0], "byte 8,", "first offset"),
        (&[3, 2, 0, 2, 1, 2, 0, 0], "byte 16,", "offset 2 of 3 is 1"),
        (&[2, 2, 0, 1, 1, 0, 0], "byte 16,", "offset 2 of 2 is 1"),
        (&[2, 1, 0, 1, 1, 2], "byte 20,", "neighbour of vertex 0 is 2"),
        (&[2, 1, 0, 1, 1, -1], "byte 20,", "neighbour of vertex 0 is -1"),
        (&[2, 1, 0, 1, 1, 1, 7, 7], "byte 28,", "goes on"),
        (&[2, 0, 1, 0, 0, 0, 1, 0, 1, 0, 1], "byte 8,", "64-bit"),
        (&[2, 0, 1, 0, 0, 0, 1, 0, 1, 0, 1, 0], "byte 8,", "64-bit"),
        (&[1, 0, 0, 0, 0, 0, 0, 0], "byte 16,", "64-bit"),
    ] {
        assert_refused("g.egr", &*egr_words(words), ErrorKind::InvalidData, &[place, cause]);
    }
    assert_refused(
        "g.egr",
        &*egr_words(&[i32::MAX, i32::MAX, 0]),
        ErrorKind::UnexpectedEof,
        &["byte 12,", "offset 1 of"],
    );
    let cut = read_edges("g.egr", &*egr_words(&[2, 0, 0, 0])).unwrap_err().to_string();
    assert!(cut.contains("cut short") && !cut.contains("64-bit"), "{cut}");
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

#[test]
fn metis_is_read_with_any_weights() {
    for text in [
        "4 2\n3\n\n1 4\n3\n\n\n",
        "% note\r\n4 2 0\r\n 3 \r\n\r\n% between\r\n1 4\r\n3",
        "4 2 1\n3 9\n\n1 9 4 8\n3 8\n",
        "4 2 011 2\n5 5 3 9\n5 5\n5 5 1 9 4 8\n5 5 3 8\n",
        "4 4 100\n5 3\n5\n5 1 4\n5 3\n",
    ] {
        let graph = file(&[(1, 3), (3, 1), (3, 4), (4, 3)], Some(1..5));
        assert_eq!(read_edges("g.Graph", text.as_bytes()), graph, "{text:?}");
        assert_eq!(read_as(GraphFormat::Metis, text), graph);
    }
    let hub = String::from_iter((2..=200_001).map(|leaf| format!("{leaf} ")));
    let star = read_edges("g.metis", format!("200001 200000\n{hub}\n{}", "1\n".repeat(200_000)).as_bytes());
    assert_eq!(star.unwrap().from.len(), 400_000);
    assert_refused("g.graph", &b"1 2\n2 3\n3 4\n"[..], ErrorKind::InvalidData, &["line 2: "]);
    assert_refused("g.graph", &b"3 1\n2\n1\n\n1\n"[..], ErrorKind::InvalidData, &["line 5: ", "EDGE_LIST"]);
    assert_no_cut_misleads(
        "g.graph",
        b"12 2\n12\n3\n2\n\n\n\n\n\n\n\n\n1\n",
        file(&[(1, 12), (2, 3), (3, 2), (12, 1)], Some(1..13)),
    );
}

#[test]
fn dimacs_is_read_for_any_problem() {
    for text in [
        "c from 1 to 2\nc\nc 3 4\np sp 4 2\nc arcs\na 1 2 7\na 3 2 9\n",
        "p edge 4 2\nn 1 5\ne 1 2\ne 3 2\n",
        "p col 4 4\ne 1 2\ne 3 2\n",
        "p tw 4 2\n1 2\n3 2\n",
    ] {
        assert_eq!(read(text), file(&[(1, 2), (3, 2)], Some(1..5)), "{text:?}");
    }
    assert_cut("p edge 4 3\ne 1 2\n", 2, "declares 3 edges");
    assert_invalid("p edge 4 1\ne 1 5\n", 2, "index 5");
    assert_invalid("p edge 4 1\nq 1 2\n", 2, "no edge");
    assert!(read_as(GraphFormat::Dimacs, "1 2\n").unwrap_err().to_string().contains("a problem"));
}

#[test]
fn any_format_may_be_under_gzip() {
    let packed = |bytes: &[u8]| {
        let mut packed = Vec::new();
        GzEncoder::new(bytes, Compression::default()).read_to_end(&mut packed).unwrap();
        packed
    };
    assert_eq!(read(packed(&egr_words(&[2, 1, 0, 1, 1, 1]))), file(&[(0, 1)], Some(0..2)));
    assert_eq!(read([packed(b"5 6\n"), packed(b"7 8\n")].concat()), file(&[(5, 6), (7, 8)], None));
    assert_no_cut_misleads("g.graph.gz", &packed(b"2 1\n2\n1\n"), file(&[(1, 2), (2, 1)], Some(1..3)));
    let mut damaged = packed(b"5 6\n");
    let checksum = damaged.len() - 8;
    damaged[checksum] ^= 1;
    assert!(read(damaged).unwrap_err().to_string().contains("checksum"));
}
