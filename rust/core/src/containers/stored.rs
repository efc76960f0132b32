//! The stored form, which `docs/stored-form.md` specifies.
//!
//! The encoder and the decoder do no I/O: their caller moves the bytes. Java's streams can therefore be called from
//! Java, where a virtual thread that blocks frees its carrier thread.

use std::io::{ErrorKind, Read, Write};

use crc32fast::Hasher;

use super::typed_table::{Inserted, shape_of};
use crate::column::operand::{Operand, Place};
use crate::column::{Column, DataType, Dynamic, Output};
use crate::error::{Error, Result};
use crate::memory::Span;
use crate::memory::host::reserve;

const _: () = assert!(cfg!(target_endian = "little"), "elements are stored as they lie in memory");

const MAGIC: [u8; 8] = *b"\x89JCuHash";
const VERSION: u32 = 1;
const BLOCK_ROWS: u64 = 1 << 16;
/// The header after the magic number: version, kind, key type, value type, a zero, rows.
const FIELD_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Kind {
    Map = 1,
    Set = 2,
    Index = 3,
    Multimap = 4,
}

/// The bytes that say what a stream holds.
fn signature(kind: Kind, key: DataType, value: Option<DataType>) -> [u8; 4] {
    let code = |data_type| match data_type {
        DataType::Int => 1,
        DataType::Long => 2,
        DataType::Float => 3,
        DataType::Double => 4,
        DataType::Boolean => unreachable!("no container holds booleans"),
    };
    [kind as u8, code(key), value.map_or(0, code), 0]
}

fn describe([kind, key, value, _]: [u8; 4]) -> String {
    let name = |names: [&'static str; 4], code: u8| *names.get(usize::from(code).wrapping_sub(1)).unwrap_or(&"?");
    let types = ["INT", "LONG", "FLOAT", "DOUBLE"];
    let values = if value == 0 { String::new() } else { format!(" and {} values", name(types, value)) };
    format!(
        "a {} with {} keys{values}",
        name(["BulkMap", "BulkSet", "KeyIndex", "BulkMultimap"], kind),
        name(types, key)
    )
}

fn invalid(cause: String) -> Error {
    Error::Io(ErrorKind::InvalidData, cause)
}

/// Elements on the host, aligned for any type.
struct Elements {
    words: Vec<u64>,
    data_type: DataType,
    len: u64,
}

impl Elements {
    fn new(data_type: DataType) -> Elements {
        Elements { words: Vec::new(), data_type, len: 0 }
    }

    /// Makes room for `rows` more, and returns their bytes.
    fn extend(&mut self, rows: u64) -> Result<&mut [u8]> {
        let [from, to] = [self.len, self.len + rows].map(|len| len as usize * self.data_type.width() as usize);
        let more = to.div_ceil(8).saturating_sub(self.words.len());
        reserve(&mut self.words, more)?;
        self.words.resize(self.words.len() + more, 0);
        self.len += rows;
        Ok(&mut bytemuck::cast_slice_mut(&mut self.words)[from..to])
    }

    fn operand(&self) -> Operand<'_> {
        let span = Span::of(&self.words).cast(self.len, self.data_type.width());
        Operand { place: Place::Host(span), data_type: self.data_type }
    }
}

/// A container's contents at one time, copied on its device.
pub struct Snapshot {
    kind: Kind,
    keys: Column<Dynamic>,
    values: Option<Column<Dynamic>>,
}

impl Snapshot {
    pub(crate) fn new(kind: Kind, keys: Column<Dynamic>, values: Option<Column<Dynamic>>) -> Snapshot {
        Snapshot { kind, keys, values }
    }

    /// Writes the stored form. It does not flush.
    pub fn write_to(&self, mut to: impl Write) -> Result<()> {
        let mut encoder = Encoder::default();
        while let Some(part) = encoder.next_part(self)? {
            to.write_all(&part)?;
        }
        Ok(())
    }
}

/// Turns a snapshot into the header and the blocks, one at a time.
#[derive(Default)]
#[doc(hidden)]
pub struct Encoder {
    /// Covers all bytes so far, except the checksums themselves.
    checksum: Hasher,
    /// `None` before the header.
    rows_done: Option<u64>,
}

impl Encoder {
    /// The header or the next block, or `None` after the last.
    pub fn next_part(&mut self, snapshot: &Snapshot) -> Result<Option<Vec<u8>>> {
        let Snapshot { kind, keys, values } = snapshot;
        let mut part = Vec::new();
        match self.rows_done {
            None => {
                let signature = signature(*kind, keys.data_type(), values.as_ref().map(Column::data_type));
                part = [&MAGIC[..], &VERSION.to_le_bytes(), &signature, &keys.len().to_le_bytes()].concat();
                self.rows_done = Some(0);
            }
            Some(from) if from == keys.len() => return Ok(None),
            Some(from) => {
                let rows = BLOCK_ROWS.min(keys.len() - from);
                let mut block = vec![0u64; rows as usize];
                for column in [Some(keys), values.as_ref()].into_iter().flatten() {
                    let (span, data_type) =
                        (Span::of_mut(&mut block).cast(rows, column.span().width()), column.data_type());
                    let bytes = span.bytes() as usize;
                    Output::of(Operand { place: Place::Host(span), data_type })
                        .copy_from(column.input().slice(from, rows)?)?;
                    part.extend_from_slice(&bytemuck::cast_slice(&block)[..bytes]);
                }
                self.rows_done = Some(from + rows);
            }
        }
        self.checksum.update(&part);
        part.extend(self.checksum.clone().finalize().to_le_bytes());
        Ok(Some(part))
    }
}

/// Decodes the stored form as it arrives. Its memory grows with the bytes received, whatever the header claims.
#[doc(hidden)]
pub struct Decoder {
    signature: [u8; 4],
    next: Part,
    /// The bytes of the next part so far.
    arrived: Vec<u8>,
    /// Covers all parts so far, except the checksums themselves.
    checksum: Hasher,
    contents: Contents,
}

#[derive(Clone, Copy)]
enum Part {
    Magic,
    Fields,
    Block { rows_left: u64 },
}

impl Decoder {
    pub fn new(kind: Kind, key: DataType, value: Option<DataType>) -> Result<Decoder> {
        shape_of(key, value)?;
        Ok(Decoder {
            signature: signature(kind, key, value),
            next: Part::Magic,
            arrived: Vec::new(),
            checksum: Hasher::new(),
            contents: Contents { keys: Elements::new(key), values: value.map(Elements::new) },
        })
    }

    /// The most bytes that `feed` accepts next; 0 once the table is complete.
    pub fn wanted(&self) -> usize {
        let row_bytes = self.contents.key_type().width() + self.contents.value_type().map_or(0, DataType::width);
        let part_bytes = match self.next {
            Part::Magic => MAGIC.len(),
            Part::Fields => FIELD_BYTES + CHECKSUM_BYTES,
            Part::Block { rows_left: 0 } => 0,
            Part::Block { rows_left } => BLOCK_ROWS.min(rows_left) as usize * row_bytes as usize + CHECKSUM_BYTES,
        };
        part_bytes - self.arrived.len()
    }

    /// Accepts between 1 and `wanted()` bytes.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        assert!((1..=self.wanted()).contains(&bytes.len()), "the decoder gets only what it wants");
        self.arrived.extend_from_slice(bytes);
        if self.wanted() > 0 {
            return Ok(());
        }
        let mut part = std::mem::take(&mut self.arrived);
        self.next = match self.next {
            Part::Magic => self.read_magic(&part).map(|()| Part::Fields)?,
            Part::Fields => Part::Block { rows_left: self.read_fields(&part)? },
            Part::Block { rows_left } => Part::Block { rows_left: rows_left - self.read_block(&part, rows_left)? },
        };
        part.clear();
        self.arrived = part;
        Ok(())
    }

    /// The contents, unless the stream has ended early.
    pub fn finish(self) -> Result<Contents> {
        if self.wanted() > 0 {
            return Err(Error::Io(ErrorKind::UnexpectedEof, "the stored table is cut short".into()));
        }
        Ok(self.contents)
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

    /// Returns the number of rows.
    fn read_fields(&mut self, part: &[u8]) -> Result<u64> {
        let fields = self.verified(part, format_args!("its header"))?;
        let [version, found, rows @ ..]: [[u8; 4]; FIELD_BYTES / 4] = *bytemuck::from_bytes(fields);
        match u32::from_le_bytes(version) {
            0 => Err(invalid("the stored table has been altered: there is no format version 0".into())),
            VERSION if found == self.signature => Ok(bytemuck::cast(rows)),
            VERSION => Err(invalid(format!(
                "the stream holds the wrong type: {}, not {}",
                describe(found),
                describe(self.signature)
            ))),
            newer => Err(invalid(format!(
                "the stored table has the newer format version {newer}; this release reads {VERSION}"
            ))),
        }
    }

    /// Returns the number of rows in the block.
    fn read_block(&mut self, part: &[u8], rows_left: u64) -> Result<u64> {
        let (first, rows) = (self.contents.len(), BLOCK_ROWS.min(rows_left));
        let mut bytes = self.verified(part, format_args!("the block from row {first} on"))?;
        for elements in [Some(&mut self.contents.keys), self.contents.values.as_mut()].into_iter().flatten() {
            bytes.read_exact(elements.extend(rows)?)?;
        }
        Ok(rows)
    }

    /// Verifies the checksum at the end of a part, and returns the part without it.
    fn verified<'a>(&mut self, part: &'a [u8], name: std::fmt::Arguments) -> Result<&'a [u8]> {
        let (bytes, stored) = part.split_at(part.len() - CHECKSUM_BYTES);
        self.checksum.update(bytes);
        if stored != self.checksum.clone().finalize().to_le_bytes() {
            return Err(invalid(format!("the stored table has been altered: the checksum of {name} does not match")));
        }
        Ok(bytes)
    }
}

/// What a stream held.
#[doc(hidden)]
pub struct Contents {
    keys: Elements,
    values: Option<Elements>,
}

impl Contents {
    pub(crate) fn read(mut from: impl Read, kind: Kind, key: DataType, value: Option<DataType>) -> Result<Contents> {
        let (mut decoder, mut chunk) = (Decoder::new(kind, key, value)?, Vec::new());
        while decoder.wanted() > 0 {
            chunk.resize(decoder.wanted(), 0);
            match from.read_exact(&mut chunk) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                outcome => outcome?,
            }
            decoder.feed(&chunk)?;
        }
        decoder.finish()
    }

    pub(crate) fn key_type(&self) -> DataType {
        self.keys.data_type
    }

    fn value_type(&self) -> Option<DataType> {
        self.values.as_ref().map(|values| values.data_type)
    }

    pub(crate) fn len(&self) -> u64 {
        self.keys.len
    }

    pub(crate) fn keys(&self) -> Operand<'_> {
        self.keys.operand()
    }

    pub(crate) fn values(&self) -> Operand<'_> {
        self.values.as_ref().expect("this kind has values").operand()
    }

    /// Checks that no key came twice, given the result of writing these keys into an empty table.
    pub(crate) fn check_distinct(&self, inserted: Inserted) -> Result<()> {
        if inserted.added < self.len() {
            return Err(invalid("the stored table has been altered: it holds a key twice".into()));
        }
        Ok(())
    }
}
