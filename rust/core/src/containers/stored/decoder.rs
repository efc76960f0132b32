//! Reading the stored form.

use std::io::{ErrorKind, Read};

use crc32fast::Hasher;

use super::container::{Description, StoredContainer};
use super::contents::Contents;
use super::description::{DescriptionReader, malformed};
use super::{BLOCK_ROWS, GROUP_BY, Kind, MAGIC, Signature, TABLES_VERSION, altered, describe_container, invalid};
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::keys::KeyType;
use crate::memory::host::reserve;
use crate::state::any_value::ValueType;

/// The header after the magic number: version, the signature's codes, rows.
const HEADER_BYTES: u64 = 16;
/// What a block starts with from version 2 on: its rows and its bytes.
const BLOCK_SIZE_BYTES: u64 = 12;
const CHECKSUM_BYTES: usize = 4;
/// It asks for at most this many bytes at a time, so that no caller allocates what a stream merely claims.
const MOST_WANTED: u64 = 1 << 20;

/// Decodes the stored form as it arrives. Its memory grows with the bytes received, whatever the header claims.
#[doc(hidden)]
pub struct Decoder {
    /// The kind and the types that the stream must have; `None` for a group-by.
    container: Option<(Kind, KeyType, Option<ValueType>)>,
    version: u32,
    next: Part,
    /// The bytes of the next part so far.
    arrived: Vec<u8>,
    /// Covers all parts so far, except the checksums themselves.
    checksum: Hasher,
    /// Each table so far, and the rows that it has in the end.
    tables: Vec<(Contents, u64)>,
    tables_done: usize,
    /// What a description says after its list of tables.
    details: Vec<u8>,
    description: Option<Description>,
}

enum Part {
    Magic,
    Header,
    /// With what the header has said.
    KeyDetails {
        found: Signature,
        rows: u64,
    },
    Description {
        kind: u8,
        bytes: u64,
    },
    BlockSize,
    Block {
        rows: u64,
        bytes: u64,
    },
    End,
}

impl Decoder {
    pub fn new(kind: Kind, key: KeyType, value: Option<ValueType>) -> Decoder {
        Decoder { container: Some((kind, key, value)), ..Decoder::of_group_by() }
    }

    pub fn of_group_by() -> Decoder {
        Decoder {
            container: None,
            version: 0,
            next: Part::Magic,
            arrived: Vec::new(),
            checksum: Hasher::new(),
            tables: Vec::new(),
            tables_done: 0,
            details: Vec::new(),
            description: None,
        }
    }

    /// Feeds itself until it wants no more, or the stream ends.
    pub(crate) fn fed_from(mut self, mut from: impl Read) -> Result<Decoder> {
        let mut chunk = Vec::new();
        while self.wanted() > 0 {
            chunk.resize(self.wanted(), 0);
            match from.read_exact(&mut chunk) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                outcome => outcome?,
            }
            self.feed(&chunk)?;
        }
        Ok(self)
    }

    /// The most bytes that `feed` accepts next; 0 once the table is complete.
    pub fn wanted(&self) -> usize {
        let sealed = |bytes: u64| bytes.saturating_add(CHECKSUM_BYTES as u64);
        let part_bytes = match &self.next {
            Part::Magic => MAGIC.len() as u64,
            Part::Header => sealed(HEADER_BYTES),
            Part::KeyDetails { found, .. } => sealed(found.codes[3].into()),
            Part::BlockSize => sealed(BLOCK_SIZE_BYTES),
            Part::Description { bytes, .. } | Part::Block { bytes, .. } => sealed(*bytes),
            Part::End => 0,
        };
        (part_bytes - self.arrived.len() as u64).min(MOST_WANTED) as usize
    }

    /// Accepts between 1 and `wanted()` bytes.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        assert!((1..=self.wanted()).contains(&bytes.len()), "the decoder gets only what it wants");
        reserve(&mut self.arrived, bytes.len())?;
        self.arrived.extend_from_slice(bytes);
        if self.wanted() > 0 {
            return Ok(());
        }
        let mut part = std::mem::take(&mut self.arrived);
        let (first, all_rows) = self.tables.get(self.tables_done).map_or((0, 0), |(table, rows)| (table.len(), *rows));
        self.next = match &self.next {
            Part::Magic => self.read_magic(&part).map(|()| Part::Header)?,
            Part::Header => self.read_header(&part)?,
            Part::KeyDetails { found, rows } => {
                let (found, rows) = (found.clone(), *rows);
                let key_details = self.verified(&part, format_args!("its header"))?.to_vec();
                self.check(Signature { key_details, ..found }, rows)?
            }
            &Part::Description { kind, .. } => self.read_description(kind, &part)?,
            Part::BlockSize => {
                let size = self.verified(&part, format_args!("the block from row {first} on"))?;
                let (rows, bytes) = (u64::from(bytemuck::pod_read_unaligned::<u32>(&size[..4])), &size[4..]);
                if !(1..=BLOCK_ROWS.min(all_rows - first)).contains(&rows) {
                    return Err(altered(format_args!("the block from row {first} on claims {rows} rows")));
                }
                Part::Block { rows, bytes: bytemuck::pod_read_unaligned(bytes) }
            }
            &Part::Block { rows, .. } => {
                let body = self.verified(&part, format_args!("the block from row {first} on"))?;
                self.tables[self.tables_done].0.extend(body, rows as usize, self.version > 1)?;
                self.next_block()
            }
            Part::End => unreachable!("no byte is wanted"),
        };
        part.clear();
        self.arrived = part;
        Ok(())
    }

    /// A container's contents, unless the stream has ended early.
    pub fn finish(mut self) -> Result<StoredContainer> {
        let (types, description) = (self.container.take().expect("it reads a container"), self.description.take());
        StoredContainer::new(types, self.finish_tables()?.0, description)
    }

    /// Likewise all tables, and what the description says after its list of them.
    pub(crate) fn finish_tables(self) -> Result<(Vec<Contents>, Vec<u8>)> {
        if self.wanted() > 0 {
            return Err(Error::Io(ErrorKind::UnexpectedEof, "the stored table is cut short".into()));
        }
        Ok((self.tables.into_iter().map(|(table, _)| table).collect(), self.details))
    }

    fn read_magic(&mut self, part: &[u8]) -> Result<()> {
        if part != MAGIC {
            return Err(invalid(
                "this is not a stored JCuHash table, or it has been altered: the magic number is wrong".into(),
            ));
        }
        self.checksum.update(part);
        Ok(())
    }

    fn read_header(&mut self, part: &[u8]) -> Result<Part> {
        let [version, codes, number @ ..]: [[u8; 4]; 4] =
            *bytemuck::from_bytes(self.verified(part, format_args!("its header"))?);
        // A container's rows, or the bytes of a description.
        let number: u64 = bytemuck::cast(number);
        let found = Signature { version: u32::from_le_bytes(version), codes, key_details: Vec::new() };
        self.version = found.version;
        match found.version {
            0 => Err(altered("there is no format version 0")),
            2 if codes[3] > 0 => Ok(Part::KeyDetails { found, rows: number }),
            1 | 2 => self.check(found, number),
            TABLES_VERSION if codes[1..] == [0; 3] => Ok(Part::Description { kind: codes[0], bytes: number }),
            TABLES_VERSION => Err(altered("its header does not suit its format version")),
            newer => Err(invalid(format!(
                "the stored table has the newer format version {newer}; this release reads up to {TABLES_VERSION}"
            ))),
        }
    }

    fn read_description(&mut self, kind: u8, part: &[u8]) -> Result<Part> {
        let mut description = DescriptionReader(self.verified(part, format_args!("its description"))?);
        self.tables = description.list(|table| {
            let (rows, types) = (table.number()?, table.list(DescriptionReader::data_type)?);
            let has_columns = !types.is_empty();
            has_columns
                .then(|| (Contents::new(KeyType::unchecked(DataType::Frame, types), None), rows))
                .ok_or_else(malformed)
        })?;
        self.details = description.0.to_vec();
        if kind != Kind::GroupBy as u8 {
            self.description = Some(Description::read(kind, &self.tables, &self.details)?);
        }
        let found_type = self.description.as_ref().map_or(GROUP_BY.into(), Description::describe);
        self.check_type(&found_type).map(|()| self.next_block())
    }

    /// For the format versions 1 and 2, which have one table of so many rows.
    fn check(&mut self, found: Signature, rows: u64) -> Result<Part> {
        if let Some((kind, key, value)) = &self.container
            && value.as_ref().is_none_or(ValueType::fits_a_slot)
            && let value = value.as_ref().map(ValueType::data_type)
            && found == Signature::new(*kind, key, value)
        {
            self.tables = vec![(Contents::new(key.clone(), value), rows)];
            return Ok(self.next_block());
        }
        let found_type = found.describe();
        self.check_type(&found_type).and(Err(altered(format_args!("its header does not suit {found_type}"))))
    }

    fn check_type(&self, found_type: &str) -> Result<()> {
        let describe = |(kind, key, value): &(Kind, KeyType, Option<ValueType>)| {
            describe_container(*kind as u8, key, value.as_ref())
        };
        match self.container.as_ref().map_or(GROUP_BY.into(), describe) {
            wanted_type if wanted_type == found_type => Ok(()),
            wanted_type => Err(invalid(format!("the stream holds the wrong type: {found_type}, not {wanted_type}"))),
        }
    }

    fn next_block(&mut self) -> Part {
        while let Some((table, all_rows)) = self.tables.get(self.tables_done) {
            match (BLOCK_ROWS.min(all_rows - table.len()), self.version) {
                (0, _) => self.tables_done += 1,
                (rows, 1) => return Part::Block { rows, bytes: rows * table.row_bytes() },
                _ => return Part::BlockSize,
            }
        }
        Part::End
    }

    /// Verifies the checksum at the end of a part, and returns the part without it.
    fn verified<'a>(&mut self, part: &'a [u8], name: std::fmt::Arguments) -> Result<&'a [u8]> {
        let (bytes, stored) = part.split_at(part.len() - CHECKSUM_BYTES);
        self.checksum.update(bytes);
        if stored != self.checksum.clone().finalize().to_le_bytes() {
            return Err(altered(format_args!("the checksum of {name} does not match")));
        }
        Ok(bytes)
    }
}
