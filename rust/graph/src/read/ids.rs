//! Collects the ids of an edge list, which are numbers unless one of them proves to be a name.
//!
//! Plain integers are kept as they are. From the first id that is spelt otherwise, such as `3.0` or `Ada`, every id is
//! kept as its place in an index of spellings, and the end of the file decides what those mean.

use std::mem::take;

use jcuhash::{Binary, Device, Error, KeyIndex, Options, Result};

use super::lines::Line;
use super::text::quoted;
use super::{EdgeFile, number};

/// Enough for a call on the index to pay.
const BATCH_IDS: usize = 8192;

#[derive(Default)]
pub struct Ids {
    file: EdgeFile,
    spellings: Option<KeyIndex<Binary>>,
    /// The ids of the rows that `file` still lacks.
    waiting: Vec<Vec<u8>>,
    pub has_names: bool,
    /// Of the first id that is no integer. It counts only if there are no names.
    fault: Option<Error>,
}

impl Ids {
    pub fn push(&mut self, ends: [&[u8]; 2], line: &Line) -> Result<()> {
        if self.spellings.is_none() {
            if let [Some(from), Some(to)] = ends.map(number::plain_integer) {
                return self.file.push(from, to);
            }
            self.spellings = Some(KeyIndex::new(&Device::cpu(), Options::default())?);
            let EdgeFile { from, to, .. } = take(&mut self.file);
            from.iter().zip(&to).try_for_each(|(from, to)| self.spell([from, to].map(|id| id.to_string().into())))?;
        }
        for id in ends {
            if id.is_empty() {
                return Err(line.incomplete("a vertex id is missing"));
            }
            if str::from_utf8(id).is_err() {
                return Err(line.invalid(format!("the name {} is not UTF-8; save the file as that", quoted(id))));
            }
            self.has_names =
                self.has_names || !(number::is_number(id) || number::is_missing(id) || number::is_grouped(id));
            if !self.has_names && self.fault.is_none() {
                self.fault = number::id(id).err().map(|cause| line.invalid(cause));
            }
        }
        self.spell(ends.map(Vec::from))
    }

    fn spell(&mut self, ends: [Vec<u8>; 2]) -> Result<()> {
        self.waiting.extend(ends);
        if self.waiting.len() < BATCH_IDS { Ok(()) } else { self.index_waiting() }
    }

    fn index_waiting(&mut self) -> Result<()> {
        let mut places = vec![0; self.waiting.len()];
        self.spellings.as_mut().map(|index| index.add(&take(&mut self.waiting), &mut places)).transpose()?;
        places.chunks(2).try_for_each(|ends| self.file.push(ends[0].into(), ends[1].into()))
    }

    /// Whether there are rows, and none has a name.
    pub fn are_numbers(&self) -> bool {
        !self.has_names && (self.file.rows() > 0 || !self.waiting.is_empty())
    }

    /// Whether a row has one of these names.
    pub fn has_any(&mut self, names: &[Vec<u8>; 2]) -> Result<bool> {
        self.index_waiting()?;
        let mut places = [-1; 2];
        self.spellings.as_ref().map(|index| index.ids_of(names, &mut places)).transpose()?;
        Ok(places != [-1; 2])
    }

    pub fn finish(mut self) -> Result<EdgeFile> {
        self.index_waiting()?;
        let Ids { mut file, spellings: Some(index), has_names, fault, .. } = self else { return Ok(self.file) };
        let spellings = index.keys()?.input().to_byte_strings()?.into_iter().flatten();
        let vertices = if has_names {
            let mut names = Vec::from_iter(spellings.flat_map(String::from_utf8).zip(0usize..));
            names.sort_unstable();
            let mut ranks = vec![0; names.len()];
            names.iter().zip(0..).for_each(|(&(_, place), rank)| ranks[place] = rank);
            file.names = Some(names.into_iter().map(|(name, _)| name).collect());
            ranks
        } else {
            fault.map_or(Ok(()), Err)?;
            spellings.flat_map(|spelling| number::id(&spelling)).collect()
        };
        file.from.iter_mut().chain(&mut file.to).for_each(|id| *id = vertices[*id as usize]);
        Ok(file)
    }
}
