//! The stored form, which `docs/stored-form.md` specifies.

use std::io::{self, ErrorKind, Read, Write};

use crc32fast::Hasher;

use crate::cpu::reserve;
use crate::keyed::shape_of;
use crate::memory::Span;
use crate::table::pieces;
use crate::view::{Place, View};
use crate::{Column, DataType, Dynamic, Error, Inserted, Output, Result};

const _: () = assert!(cfg!(target_endian = "little"), "elements are stored as they lie in memory");

const MAGIC: [u8; 8] = *b"\x89JCuHash";
const VERSION: u32 = 1;
const BLOCK_ROWS: u64 = 1 << 16;
/// The header after the magic number: version, kind, key type, value type, a zero, rows.
const FIELD_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// A stream, and the checksum of its bytes so far but for the checksums among them.
struct Checked<S> {
    stream: S,
    checksum: Hasher,
}

impl<S: Write> Checked<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.stream.write_all(bytes)
    }

    fn write_checksum(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.checksum.clone().finalize().to_le_bytes())
    }
}

impl<S: Read> Checked<S> {
    fn read_unchecked(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.stream.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Error::Io(error.kind(), "the stored table is cut short".into()),
            _ => error.into(),
        })
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.read_unchecked(bytes).map(|()| self.checksum.update(bytes))
    }

    fn verify(&mut self, part: std::fmt::Arguments) -> Result<()> {
        let mut stored = [0; 4];
        self.read_unchecked(&mut stored)?;
        if u32::from_le_bytes(stored) != self.checksum.clone().finalize() {
            return Err(invalid(format!("the stored table has been altered: the checksum of {part} does not match")));
        }
        Ok(())
    }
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

    fn view(&self) -> View<'_> {
        host_view(self.words.as_ptr() as u64, self.len, self.data_type)
    }
}

fn host_view<'a>(address: u64, len: u64, data_type: DataType) -> View<'a> {
    View { place: Place::Host, span: Span { address, len, width: data_type.width() }, data_type }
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
    pub fn write_to(&self, to: impl Write) -> Result<()> {
        let mut to = Checked { stream: to, checksum: Hasher::new() };
        let signature = signature(self.kind, self.keys.data_type(), self.values.as_ref().map(Column::data_type));
        to.write(&[&MAGIC[..], &VERSION.to_le_bytes(), &signature, &self.keys.len().to_le_bytes()].concat())?;
        to.write_checksum()?;
        let mut block = vec![0u64; BLOCK_ROWS.min(self.keys.len()) as usize];
        for (from, rows) in pieces(self.keys.len(), BLOCK_ROWS) {
            for column in [Some(&self.keys), self.values.as_ref()].into_iter().flatten() {
                let view = host_view(block.as_mut_ptr() as u64, rows, column.data_type());
                Output::of(view).copy_from(column.input().slice(from, rows)?)?;
                to.write(&bytemuck::cast_slice(&block)[..view.span.bytes() as usize])?;
            }
            to.write_checksum()?;
        }
        Ok(())
    }
}

/// What a stream held. Its memory grows only with the bytes that have really come.
pub struct Contents {
    keys: Elements,
    values: Option<Elements>,
}

impl Contents {
    pub fn read(from: &mut dyn Read, kind: Kind, key: DataType, value: Option<DataType>) -> Result<Contents> {
        shape_of(key, value)?;
        let mut from = Checked { stream: from, checksum: Hasher::new() };
        let len = read_header(&mut from, signature(kind, key, value))?;
        let mut contents = Contents { keys: Elements::new(key), values: value.map(Elements::new) };
        for (first, rows) in pieces(len, BLOCK_ROWS) {
            for elements in [Some(&mut contents.keys), contents.values.as_mut()].into_iter().flatten() {
                from.read(elements.extend(rows)?)?;
            }
            from.verify(format_args!("the block from row {first} on"))?;
        }
        Ok(contents)
    }

    pub fn len(&self) -> u64 {
        self.keys.len
    }

    pub fn keys(&self) -> View<'_> {
        self.keys.view()
    }

    pub fn values(&self) -> View<'_> {
        self.values.as_ref().expect("this kind has values").view()
    }

    /// Checks what writing these keys into an empty table gave.
    pub fn check_distinct(&self, inserted: Inserted) -> Result<()> {
        if inserted.added < self.len() {
            return Err(invalid("the stored table has been altered: it holds a key twice".into()));
        }
        Ok(())
    }
}

/// Returns the number of rows.
fn read_header(from: &mut Checked<impl Read>, wanted: [u8; 4]) -> Result<u64> {
    let (mut magic, mut fields) = ([0; MAGIC.len()], [[0; 4]; FIELD_BYTES / 4]);
    from.read(&mut magic)?;
    if magic != MAGIC {
        return Err(invalid(
            "this is not a stored JCuHash table, or it has been altered: the magic number is wrong".into(),
        ));
    }
    from.read(fields.as_flattened_mut())?;
    from.verify(format_args!("its header"))?;
    let [version, found, rows @ ..] = fields;
    match u32::from_le_bytes(version) {
        0 => Err(invalid("the stored table has been altered: there is no format version 0".into())),
        VERSION if found == wanted => Ok(bytemuck::cast(rows)),
        VERSION => {
            Err(invalid(format!("the stream holds the wrong type: {}, not {}", describe(found), describe(wanted))))
        }
        newer => {
            Err(invalid(format!("the stored table has the newer format version {newer}; this release reads {VERSION}")))
        }
    }
}
