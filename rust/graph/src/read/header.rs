//! Finds an edge's two ends among the names of a header row.

use super::cells::Cells;

/// The words for a source, and those that go with them for a target.
const ENDS: &[(&str, &str)] = &[
    ("source", "target"),
    ("source src from origin", "target tgt trg dst dest destination to"),
    ("start", "end"),
    ("tail", "head"),
    ("parent", "child"),
    ("sender", "receiver"),
    ("row", "col"),
    ("u", "v"),
    ("i", "j"),
];
/// Words that may surround those, as in `FromNodeId`.
const FILLERS: &[&str] = &["node", "vertex", "index", "idx", "id"];
/// Columns that number the rows or describe an edge. pandas calls its index `Unnamed: 0` once it has read it back.
const NO_ENDS: &str = "unnamed0 index id row rowid edge edgeid key no nr weight weights w value cost length distance \
    capacity count score rating sign time timestamp date year type label name";

fn is_among(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// The names of a header, in lower case and without punctuation.
pub struct Header(Vec<String>);

impl Header {
    pub fn of(cells: &Cells) -> Header {
        let plain = |cell| String::from_utf8_lossy(cell).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        Header(cells.iter().map(plain).collect())
    }

    /// The columns that are called source and target, or the like.
    pub fn named_ends(&self) -> Option<[usize; 2]> {
        let bare = |name: &str| FILLERS.iter().fold(name.to_owned(), |name, filler| name.replace(filler, ""));
        let called = |words: &str| {
            let only = |columns: Vec<usize>| (columns.len() == 1).then(|| columns[0]);
            only(self.columns(|name| is_among(name, words)))
                .or_else(|| only(self.columns(|name| is_among(&bare(name), words))))
        };
        // `start` and `end` can be the times of an edge between two other columns.
        let ends = ENDS.iter().filter(|&&(sources, _)| sources != "start" || self.possible_ends().len() <= 3);
        ends.filter_map(|(sources, targets)| Some([called(sources)?, called(targets)?])).next()
    }

    /// The ends where no name says so: the two columns that can be nothing else, or a leading pair such as `id1, id2`.
    pub fn implied_ends(&self) -> Option<[usize; 2]> {
        let is_pair = |first: &str, second: &str| {
            let stems = |(one, two)| first.strip_suffix(one).zip(second.strip_suffix(two));
            [('1', '2'), ('a', 'b')].into_iter().filter_map(stems).any(|(first, second)| first == second)
        };
        match *self.possible_ends() {
            [1] if self.0.len() == 2 && self.0[0] == "id" => Some([0, 1]),
            // In `id, friend, since`, the id may well be an end.
            [first, second] if self.0[0] != "id" => Some([first, second]),
            [first, second, ..] if is_pair(&self.0[first], &self.0[second]) => Some([first, second]),
            _ => None,
        }
    }

    pub fn possible_ends(&self) -> Vec<usize> {
        self.columns(|name| !name.is_empty() && !is_among(name, NO_ENDS))
    }

    fn columns(&self, matches: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.0.len()).filter(|&column| matches(&self.0[column])).collect()
    }
}
