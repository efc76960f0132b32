//! Writing the stored form.

use std::io::Write;

use crc32fast::Hasher;

use super::description::DescriptionWriter;
use super::{BLOCK_ROWS, Kind, MAGIC, Signature};
use crate::column::{Column, HostRows};
use crate::data_type::{Dynamic, Frame};
use crate::error::Result;
use crate::keys::KeyType;
use crate::memory::host::reserve;
use crate::transfer::field::Field;

/// The keys of a block are taken by their rows only as far as their long texts fit this many words.
const TAKEN_WORDS: u64 = 1 << 19;

/// The contents of a container or a group-by at one time, copied.
pub struct Snapshot {
    kind: Kind,
    tables: Vec<Table>,
    /// What the description says after its list of tables. `None` in the format versions 1 and 2, which have one table.
    details: Option<DescriptionWriter>,
}

struct Table {
    /// A container's keys, or all columns.
    keys: Column<Dynamic>,
    /// If there are these, each names the key of one stored row.
    key_rows: Option<Column<i32>>,
    values: Option<Column<Dynamic>>,
}

impl Table {
    fn len(&self) -> u64 {
        self.key_rows.as_ref().map_or(self.keys.len(), Column::len)
    }
}

impl Snapshot {
    pub(crate) fn new(kind: Kind, keys: Column<Dynamic>, values: Option<Column<Dynamic>>) -> Snapshot {
        Snapshot { kind, tables: vec![Table { keys, key_rows: None, values }], details: None }
    }

    pub(crate) fn with_key_rows(mut self, key_rows: Option<Column<i32>>) -> Snapshot {
        self.tables[0].key_rows = key_rows;
        self
    }

    pub(crate) fn of_tables(kind: Kind, tables: Vec<Column<Frame>>, details: DescriptionWriter) -> Snapshot {
        let table = |columns: Column<Frame>| Table { keys: columns.into_dynamic(), key_rows: None, values: None };
        Snapshot { kind, tables: tables.into_iter().map(table).collect(), details: Some(details) }
    }

    /// Writes the stored form. It does not flush.
    pub fn write_to(&self, mut to: impl Write) -> Result<()> {
        let mut encoder = Encoder::default();
        while let Some(part) = encoder.next_part(self)? {
            to.write_all(&part)?;
        }
        Ok(())
    }

    /// The signature, the number that ends the header, and the bytes that follow that.
    fn header(&self) -> Result<(Signature, u64, Vec<u8>)> {
        let Some(details) = &self.details else {
            let table @ Table { keys, values, .. } = &self.tables[0];
            let value_type = values.as_ref().map(Column::data_type);
            let signature = Signature::new(self.kind, &KeyType::of_batch(keys.input())?, value_type);
            return Ok((signature.clone(), table.len(), signature.key_details));
        };
        let mut description = DescriptionWriter::default();
        description.list(&self.tables, |to, table| {
            to.number(table.len());
            to.list(&table.keys.input().fields(), |to, field| to.data_type(field.data_type));
        });
        description.0.extend(&details.0);
        Ok((Signature::of_tables(self.kind), description.0.len() as u64, description.0))
    }
}

/// Turns a snapshot into the header and the blocks, one at a time.
#[derive(Default)]
#[doc(hidden)]
pub struct Encoder {
    /// Covers all bytes so far, except the checksums themselves.
    checksum: Hasher,
    /// `None` before the header.
    version: Option<u32>,
    tables_done: usize,
    /// Of the next table.
    rows_done: u64,
}

impl Encoder {
    /// The header or the next block, or `None` after the last.
    pub fn next_part(&mut self, snapshot: &Snapshot) -> Result<Option<Vec<u8>>> {
        let Some(version) = self.version else {
            let (Signature { version, codes, .. }, number, rest) = snapshot.header()?;
            self.version = Some(version);
            let mut header =
                self.sealed([&MAGIC[..], &version.to_le_bytes(), &codes, &number.to_le_bytes()].concat())?;
            if !rest.is_empty() {
                header.extend(self.sealed(rest)?);
            }
            return Ok(Some(header));
        };
        while let Some(table) = snapshot.tables.get(self.tables_done) {
            if self.rows_done < table.len() {
                return self.next_block(table, version).map(Some);
            }
            (self.tables_done, self.rows_done) = (self.tables_done + 1, 0);
        }
        Ok(None)
    }

    fn next_block(&mut self, table: &Table, version: u32) -> Result<Vec<u8>> {
        let (Table { keys, key_rows, values }, from) = (table, self.rows_done);
        let mut rows = BLOCK_ROWS.min(table.len() - from);
        let taken_keys =
            key_rows.as_ref().map(|all| keys.take_some(all.span().slice(from, rows), TAKEN_WORDS)).transpose()?;
        let mut fields = match &taken_keys {
            Some(taken) => taken.input().fields(),
            None => keys.input().slice(from, rows)?.fields(),
        };
        let key_fields = fields.len();
        rows = fields[0].len();
        fields.extend(values.iter().flat_map(|values| values.input().fields()).map(|field| field.slice(from, rows)));
        let mut blocks = Vec::new();
        for field in &fields {
            // A block ends early where a field's long texts do.
            let block = field.slice(0, rows).host_rows(0)?;
            rows = block.len();
            blocks.push(block);
        }
        self.rows_done += rows;

        let mut body = Vec::new();
        for (index, (field, block)) in fields.iter().zip(&blocks).enumerate() {
            encode(field, block, rows as usize, version > 1 && index < key_fields, &mut body)?;
        }
        if version == 1 {
            return self.sealed(body);
        }
        let mut part = self.sealed([&(rows as u32).to_le_bytes()[..], &(body.len() as u64).to_le_bytes()].concat())?;
        let body = self.sealed(body)?;
        reserve(&mut part, body.len())?;
        part.extend(body);
        Ok(part)
    }

    /// The bytes and their checksum.
    fn sealed(&mut self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        self.checksum.update(&bytes);
        reserve(&mut bytes, 4)?;
        bytes.extend(self.checksum.clone().finalize().to_le_bytes());
        Ok(bytes)
    }
}

/// Appends the first rows of a block: perhaps their null flags, for text their lengths, and their bytes.
fn encode(field: &Field, block: &HostRows, rows: usize, with_nulls: bool, to: &mut Vec<u8>) -> Result<()> {
    let (is_text, values) = (field.data_type.is_text(), || block.iter().take(rows));
    let null = &vec![0; if is_text { 0 } else { field.data_type.width() as usize }][..];
    reserve(to, 5 * rows + values().map(|value| value.unwrap_or(null).len()).sum::<usize>())?;
    if with_nulls {
        to.extend(values().map(|value| u8::from(value.is_none())));
    }
    if is_text {
        to.extend(values().flat_map(|value| (value.unwrap_or(null).len() as u32).to_le_bytes()));
    }
    values().for_each(|value| to.extend_from_slice(value.unwrap_or(null)));
    Ok(())
}
