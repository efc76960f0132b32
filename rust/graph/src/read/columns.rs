//! Finds an edge's two ends among the names of a header row.

const SOURCES: &[&str] = &["source", "src", "from", "start", "origin", "tail", "parent", "sender", "u", "i", "row"];
const TARGETS: &[&str] =
    &["target", "tgt", "trg", "dst", "dest", "destination", "to", "end", "head", "child", "receiver", "v", "j", "col"];

/// Words that may surround those above, as in `FromNodeId`.
const FILLERS: &[&str] = &["node", "vertex", "index", "idx", "id"];

/// Columns that number the rows. pandas leaves its index unnamed, and calls it `Unnamed: 0` once read back.
const ROW_NUMBERS: &[&str] = &["", "unnamed0", "index", "id", "edge", "edgeid", "key", "no", "nr"];

/// Columns that describe an edge.
const ATTRIBUTES: &[&str] = &[
    "weight",
    "weights",
    "w",
    "value",
    "cost",
    "length",
    "distance",
    "capacity",
    "count",
    "score",
    "rating",
    "sign",
    "time",
    "timestamp",
    "date",
    "year",
    "type",
    "label",
    "name",
];

/// The names of a header, in lower case and without punctuation.
pub struct Names(Vec<String>);

impl Names {
    pub fn new<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Names {
        let plain = |field| String::from_utf8_lossy(field).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        Names(fields.map(plain).collect())
    }

    /// The columns that are called source and target, or the like.
    pub fn named_ends(&self) -> Option<[usize; 2]> {
        let bare = |name: &str| FILLERS.iter().fold(name.to_owned(), |name, filler| name.replace(filler, ""));
        let called = |words: &[&str]| self.only(|name| words.contains(&bare(name).as_str()));
        // `start` and `end` can be the times of an edge between two other columns.
        let times = self.0.iter().any(|name| name == "start") && self.others(&[ROW_NUMBERS, ATTRIBUTES]).len() > 3;
        self.only(|name| name == "source")
            .zip(self.only(|name| name == "target"))
            .or_else(|| called(SOURCES).zip(called(TARGETS)).filter(|_| !times))
            .map(<[usize; 2]>::from)
    }

    /// The ends where no name says so: the two columns that can be nothing else, or a leading pair such as `id1, id2`.
    pub fn implied_ends(&self) -> Option<[usize; 2]> {
        if let [first, _] = self.0.as_slice() {
            return (!first.is_empty() && self.others(&[ATTRIBUTES]).len() == 2).then_some([0, 1]);
        }
        let is_pair = |first: &str, second: &str| {
            [('1', '2'), ('a', 'b')]
                .iter()
                .any(|&(one, two)| first.strip_suffix(one).is_some_and(|stem| Some(stem) == second.strip_suffix(two)))
        };
        match *self.others(&[ROW_NUMBERS, ATTRIBUTES]) {
            // In `id, friend, since`, the id may well be an end.
            [first, second] if self.0[0] != "id" => Some([first, second]),
            [first, second, ..] if is_pair(&self.0[first], &self.0[second]) => Some([first, second]),
            _ => None,
        }
    }

    /// Whether every column but two has a known name, which the words of a sentence have not.
    pub fn all_known(&self) -> bool {
        self.others(&[ROW_NUMBERS, ATTRIBUTES]).len() == 2
    }

    fn only(&self, matches: impl Fn(&str) -> bool) -> Option<usize> {
        let mut columns = (0..self.0.len()).filter(|&column| matches(&self.0[column]));
        columns.next().filter(|_| columns.next().is_none())
    }

    fn others(&self, lists: &[&[&str]]) -> Vec<usize> {
        (0..self.0.len()).filter(|&column| !lists.iter().any(|list| list.contains(&self.0[column].as_str()))).collect()
    }
}
