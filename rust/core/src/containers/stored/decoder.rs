//! Reading the stored form.

use std::io::{ErrorKind, Read};

use crc32fast::Hasher;

use super::contents::Contents;
use super::description::{DescriptionReader, malformed};
use super::{BLOCK_ROWS, Kind, MAGIC, NEWEST_CONTAINER_VERSION, Signature, TABLES_VERSION, altered, invalid};
use crate::containers::typed_table::value_width;
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::keys::KeyType;
use crate::memory::host::reserve;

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
    signature: Signature,
    next: Part,
    /// The bytes of the next part so far.
    arrived: Vec<u8>,
    /// Covers all parts so far, except the checksums themselves.
    checksum: Hasher,
    /// Each table so far, and the rows that it has in the end. A container has one.
    tables: Vec<(Contents, u64)>,
    tables_done: usize,
    /// What a description says after its list of tables.
    details: Vec<u8>,
}

enum Part {
    Magic,
    Header,
    /// With what the header has said.
    KeyDetails(Signature),
    Description {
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
    pub fn new(kind: Kind, key: KeyType, value: Option<DataType>) -> Result<Decoder> {
        value_width(value)?;
        Ok(Decoder::expecting(Signature::new(kind, &key, value), vec![(Contents::new(key, value), 0)]))
    }

    pub fn of_group_by() -> Decoder {
        Decoder::expecting(Signature::of_tables(Kind::GroupBy), Vec::new())
    }

    fn expecting(signature: Signature, tables: Vec<(Contents, u64)>) -> Decoder {
        let (next, checksum) = (Part::Magic, Hasher::new());
        Decoder { signature, next, arrived: Vec::new(), checksum, tables, tables_done: 0, details: Vec::new() }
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
            Part::KeyDetails(found) => sealed(found.codes[3].into()),
            Part::BlockSize => sealed(BLOCK_SIZE_BYTES),
            Part::Description { bytes } | Part::Block { bytes, .. } => sealed(*bytes),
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
            Part::KeyDetails(found) => {
                let found = Signature { key_details: Vec::new(), ..*found };
                let key_details = self.verified(&part, format_args!("its header"))?.to_vec();
                self.check(Signature { key_details, ..found })?
            }
            Part::Description { .. } => self.read_description(&part)?,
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
                self.tables[self.tables_done].0.extend(body, rows as usize, self.signature.version > 1)?;
                self.next_block()
            }
            Part::End => unreachable!("no byte is wanted"),
        };
        part.clear();
        self.arrived = part;
        Ok(())
    }

    /// A container's contents, unless the stream has ended early.
    pub fn finish(self) -> Result<Contents> {
        self.finish_tables().map(|(mut tables, _)| tables.remove(0))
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
        self.tables.iter_mut().for_each(|(_, rows)| *rows = number);
        let found = Signature { version: u32::from_le_bytes(version), codes, key_details: Vec::new() };
        let newest = if codes[0] == Kind::GroupBy as u8 { TABLES_VERSION } else { NEWEST_CONTAINER_VERSION };
        match found.version {
            0 => Err(altered("there is no format version 0")),
            2 if codes[3] > 0 => Ok(Part::KeyDetails(found)),
            TABLES_VERSION if found == self.signature => Ok(Part::Description { bytes: number }),
            known if known <= newest => self.check(found),
            newer => Err(invalid(format!(
                "the stored table has the newer format version {newer}; this release reads up to {newest}"
            ))),
        }
    }

    fn read_description(&mut self, part: &[u8]) -> Result<Part> {
        let mut description = DescriptionReader(self.verified(part, format_args!("its description"))?);
        self.tables = description.list(|table| {
            let (rows, types) = (table.number()?, table.list(DescriptionReader::data_type)?);
            let has_columns = !types.is_empty();
            has_columns
                .then(|| (Contents::new(KeyType::unchecked(DataType::Frame, types), None), rows))
                .ok_or_else(malformed)
        })?;
        self.details = description.0.to_vec();
        Ok(self.next_block())
    }

    fn check(&mut self, found: Signature) -> Result<Part> {
        let (found_type, wanted_type) = (found.describe(), self.signature.describe());
        match () {
            _ if found == self.signature => Ok(self.next_block()),
            _ if found_type == wanted_type => Err(altered(format_args!("its header does not suit {found_type}"))),
            _ => Err(invalid(format!("the stream holds the wrong type: {found_type}, not {wanted_type}"))),
        }
    }

    fn next_block(&mut self) -> Part {
        while let Some((table, all_rows)) = self.tables.get(self.tables_done) {
            match (BLOCK_ROWS.min(all_rows - table.len()), self.signature.version) {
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
