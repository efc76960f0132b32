//! Edge lists, and what looks like one.

use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::*;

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
        "rowid,regulator,target\n1,10,20\n2,20,30\n",
        "row,regulator,target\n1,10,20\n2,20,30\n",
        "10\t20\tfriend\t2\n20\t30\tfriend\t\n",
        "10\t20\tfriend\t\n20\t30\tfriend\t2\n",
        "source,target,note\n10,20,\"first\n\n# second\nthird \"\"x\"\"\nfourth\"\n20,30,x\n",
        "source,target\n10,20\nsource,target\n20,30\n",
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
        ("-1,234,567", "thousands"),
        ("12.345.678", "thousands"),
        ("3\u{a0}000", "thousands"),
        ("12'000", "thousands"),
        ("3.5", "not an integer"),
        ("NA", "not an integer"),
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
    assert_invalid("1,2\n#N/A,4\n", 2, "#N/A");
    assert_invalid("a,b\nNaN,2\n3,4\n", 2, "NaN");
    assert_invalid("Old roads\n1,2\n", 1, "Old roads");
    assert_invalid("NaN,2\n3,4\n", 1, "NaN");
    assert_invalid("source,target\n-,-\n1,2\n", 2, "\"-\" is not an integer");
    assert_invalid("10;20\n20;3 000\n", 2, "thousands");
    assert_invalid("1,2,5\n3,,5\n", 2, "missing");
    assert_invalid("1 2\n3 4\0\0\0\0", 2, "zero byte");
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
fn other_readings_are_named() {
    for (text, line, format) in [
        ("4 3\n2 3\n1\n1 4\n3\n", 3, "METIS"),
        ("% a ring\n4 4\n2 4\n1 3\n2 4\n1 3\n", 2, "counts, or an edge"),
        ("4 6 0\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", 1, "METIS"),
        ("2 1 11\n70 2 9\n80 1 9\n", 1, "METIS"),
        ("3 0\n\n\n\n", 1, "METIS"),
        ("5 2\n0 1\n1 2\n", 1, "counts, or an edge? Delete the line, or pass `EDGE_LIST`"),
        ("4 3\n10 20\n20 70\n70 300\n", 1, "counts, or an edge"),
        ("5 2\n0 1 0.5\n1 2 0.5\n", 2, "one of counts"),
        ("5 5 2\n1 2 0.5\n2 3 0.5\n", 1, "MATRIX_MARKET"),
        ("3 3 9\n1 2 0.5\n", 1, "MATRIX_MARKET"),
        ("batch,left,right\n1,2,3\n", 1, "a header? Name its columns with `edgeList`"),
        ("id,weight\n1,2\n", 1, "a header?"),
        ("person,friend\nAda,Ben\n", 1, "a header?"),
        ("Ada,Ben\n", 1, "pass `EDGE_LIST`"),
        ("u v\nv w\n", 1, "a header?"),
        ("source,target\nAda,Ben\n#java,Ada\n", 3, "a comment, or an edge?"),
        ("0 1 3\n1 0 2\n2 1 3\n3 0 2\n", 1, "adjacency list"),
        ("1,2,3\n2,1,\n3,1,\n", 2, "adjacency list"),
        ("0 1 1\n1 0 0\n1 0 0\n", 1, "adjacency list or matrix"),
        ("0,1,1,0,0\n1,0,0,0,0\n", 1, "adjacency list or matrix"),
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

fn named(edges: &[(i64, i64)], names: &[&str]) -> Result<EdgeFile> {
    file(edges, None).map(|file| EdgeFile { names: Some(names.iter().map(|&name| name.into()).collect()), ..file })
}

#[test]
fn one_name_makes_all_ids_names() {
    assert_eq!(
        read("Source,Target,Weight\nAda,Ben,2\n\"Cole, D.\",Ada,1\n"),
        named(&[(0, 1), (2, 0)], &["Ada", "Ben", "Cole, D."])
    );
    assert_eq!(read("9 10\n007 7\n3.5 x\n"), named(&[(4, 1), (0, 3), (2, 5)], &["007", "10", "3.5", "7", "9", "x"]));
    assert_eq!(read("Ada\tZoë B\nZoë B\tNA\n"), named(&[(2, 1), (0, 2)], &["Ada", "NA", "Zoë B"]));
    assert_eq!(read("source,target\n10.100.100.200,7\n"), named(&[(0, 1)], &["10.100.100.200", "7"]));
    assert_eq!(read("c d\np c\n"), named(&[(2, 0), (0, 1)], &["c", "d", "p"]));
    assert_eq!(read("source target\nsource a\n"), named(&[(1, 0)], &["a", "source"]));
    assert_refused("g", &b"source,target\nZ\xfcrich,Bern\n"[..], ErrorKind::InvalidData, &["line 2: ", "UTF-8"]);
}

#[test]
fn a_last_row_can_make_names_of_many_numbers() {
    let path = String::from_iter((10_000..30_000).map(|vertex| format!("{vertex} {}\n", vertex + 1)));
    let edges = Vec::from_iter((0..20_001).map(|vertex| (vertex, vertex + 1)));
    let names = Vec::from_iter((10_000..=30_000).map(|vertex| vertex.to_string()).chain(["end".into()]));
    assert!(read(format!("{path}30000 end\n")) == named(&edges, &Vec::from_iter(names.iter().map(String::as_str))));
    let edges = Vec::from_iter(edges.iter().map(|(from, to)| (from + 10_000, to + 10_000)));
    assert!(read(format!("{path}30000 30001.0\n")) == file(&edges, None));
}

#[test]
fn random_names_come_back_in_byte_order() {
    let random = &mut SmallRng::seed_from_u64(3);
    for _ in 0..300 {
        let mut name = || {
            let inner = String::from_iter(
                (0..4).map(|_| *['a', 'Z', '7', ' ', ',', ';', '"', '\n', 'é', '😀'].choose(random).unwrap()),
            );
            format!("n{inner}.")
        };
        let rows = Vec::from_iter((0..20).map(|_| [name(), name()]));
        let cell = |name: &String| format!("\"{}\"", name.replace('"', "\"\""));
        let text = String::from_iter(rows.iter().map(|[from, to]| format!("{},{}\n", cell(from), cell(to))));
        let names = Vec::from_iter(std::collections::BTreeSet::from_iter(rows.iter().flatten().map(String::as_str)));
        let vertex = |name: &String| names.binary_search(&name.as_str()).unwrap() as i64;
        let edges = Vec::from_iter(rows.iter().map(|[from, to]| (vertex(from), vertex(to))));
        assert_eq!(read(format!("source,target\n{text}")), named(&edges, &names), "{text:?}");
    }
}

#[test]
fn a_format_settles_what_is_ambiguous() {
    let columns = |source: &str, target: &str| GraphFormat::Columns(source.into(), target.into());
    assert_eq!(read_as(GraphFormat::EdgeList, "5 2\n0 1\n1 2\n"), file(&[(5, 2), (0, 1), (1, 2)], None));
    assert_eq!(read_as(GraphFormat::EdgeList, "1 2 3 4 5\n"), file(&[(1, 2)], None));
    assert_eq!(read_as(GraphFormat::EdgeList, "source,target\n"), named(&[(0, 1)], &["source", "target"]));
    assert_eq!(read_as(columns("right", "left"), "Title\nbatch,left,right\n1,2,3\n"), file(&[(3, 2)], None));
    assert_eq!(read_as(columns("b", "c"), "# a b c\n1 2 3\n"), file(&[(2, 3)], None));
    assert!(read_as(columns("Left", "right"), "left,right\n1,2\n").unwrap_err().to_string().contains("\"Left\""));
}

#[test]
fn the_latest_row_of_a_dynamic_konect_file_counts() {
    assert_eq!(read("% asym dynamic\n1 2 1 100\n2 3 1 101\n1 2 -1 102\n"), file(&[(1, 1), (2, 2), (2, 3)], None));
    assert_eq!(read("% sym dynamic\n1 2 +1 9\n2 1 -1 5\n1 2 1 1\n"), file(&[(1, 2)], None));
    assert_eq!(read("% sym dynamic\n1 2 1 1\n2 1 -1 1\n"), file(&[(1, 1), (2, 2)], None));
    assert_eq!(read("% asym dynamic\n1 2 1 1\n2 1 1 2\n2 1 -1 3\n"), file(&[(1, 2), (2, 2), (1, 1)], None));
    assert_eq!(read("% sym signed\n1 2 -1\n"), file(&[(1, 2)], None));
}
