//! Collects the ids of an edge list, which are numbers unless one of them proves to be a name.

use jcuhash::extension::{reserve, zeroed_vec};
use jcuhash::{Device, Error, Input, KeyIndex, Options, Result, Text};

use super::lines::Line;
use super::text::quoted;
use super::{EdgeFile, number};

#[derive(Default)]
pub struct Ids {
    /// Any number stands for an id that is none.
    numbers: EdgeFile,
    /// The ids that are not spelt as their numbers would be, and their places: two for each row.
    spelt: Texts,
    places: Vec<usize>,
    pub has_names: bool,
    /// Of the first id that is no integer. It counts only if there are no names.
    fault: Option<Error>,
}

impl Ids {
    pub fn rows(&self) -> i64 {
        self.numbers.rows()
    }

    pub fn push(&mut self, [from, to]: [&[u8]; 2], line: &Line) -> Result<()> {
        let place = 2 * self.rows() as usize;
        let (from, to) = (self.number(from, place, line)?, self.number(to, place + 1, line)?);
        self.numbers.push(from, to)
    }

    fn number(&mut self, id: &[u8], place: usize, line: &Line) -> Result<i64> {
        if let ([b'1'..=b'9', ..] | b"0" | [b'-', b'1'..=b'9', ..], Some(number)) = (id, number::integer(id)) {
            return Ok(number);
        }
        if id.is_empty() {
            return Err(line.incomplete("a vertex id is missing"));
        }
        if str::from_utf8(id).is_err() {
            return Err(line.invalid(format!("the name {} is not UTF-8; save the file as that", quoted(id))));
        }
        self.spelt.push(id)?;
        reserve(&mut self.places, 1).map(|()| self.places.push(place))?;
        self.has_names = self.has_names || !(number::is_number(id) || number::is_missing(id));
        let number = if self.has_names { Ok(0) } else { number::id(id) };
        Ok(number.map_err(|cause| self.fault.get_or_insert_with(|| line.invalid(cause))).unwrap_or(0))
    }

    /// Whether a row has this name.
    pub fn has_name(&self, name: &[u8]) -> bool {
        (0..self.places.len()).any(|at| self.spelt.get(at) == name)
    }

    pub fn finish(self) -> Result<EdgeFile> {
        let Ids { numbers: mut file, spelt, places, has_names, fault } = self;
        if !has_names {
            return fault.map_or(Ok(file), Err);
        }
        let (mut all, mut places) = (Texts::default(), places.into_iter().enumerate().peekable());
        for (place, number) in file.from.iter().zip(&file.to).flat_map(|(from, to)| [from, to]).enumerate() {
            match places.next_if(|&(_, next)| next == place) {
                Some((at, _)) => all.push(spelt.get(at)),
                None => all.push(number.to_string().as_bytes()),
            }?;
        }
        let (mut index, mut ids) =
            (KeyIndex::<Text>::new(&Device::cpu(), Options::default())?, zeroed_vec(2 * file.from.len())?);
        index.add(Input::from_utf8(&all.offsets, &all.bytes)?, &mut ids)?;

        let mut names = Vec::from_iter(Input::from(&index.keys()?).to_strings()?.into_iter().flatten().zip(0usize..));
        names.sort_unstable();
        let mut ranks = vec![0; names.len()];
        names.iter().zip(0..).for_each(|(&(_, id), rank)| ranks[id] = rank);
        for ((from, to), ids) in file.from.iter_mut().zip(&mut file.to).zip(ids.chunks(2)) {
            (*from, *to) = (ranks[ids[0] as usize], ranks[ids[1] as usize]);
        }
        Ok(EdgeFile { names: Some(names.into_iter().map(|(name, _)| name).collect()), ..file })
    }
}

/// Texts one after another, as Arrow holds them.
struct Texts {
    offsets: Vec<i64>,
    bytes: Vec<u8>,
}

impl Default for Texts {
    fn default() -> Texts {
        Texts { offsets: vec![0], bytes: Vec::new() }
    }
}

impl Texts {
    fn push(&mut self, text: &[u8]) -> Result<()> {
        reserve(&mut self.bytes, text.len()).map(|()| self.bytes.extend_from_slice(text))?;
        reserve(&mut self.offsets, 1).map(|()| self.offsets.push(self.bytes.len() as i64))
    }

    fn get(&self, at: usize) -> &[u8] {
        &self.bytes[self.offsets[at] as usize..self.offsets[at + 1] as usize]
    }
}
