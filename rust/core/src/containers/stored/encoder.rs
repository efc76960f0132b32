//! Writing the stored form.

use std::io::Write;

use crc32fast::Hasher;

use super::{BLOCK_ROWS, Kind, MAGIC, Signature};
use crate::column::field::Field;
use crate::column::{Column, Dynamic, HostRows};
use crate::error::Result;
use crate::keys::KeyType;
use crate::memory::host::reserve;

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
        let signature =
            Signature::new(*kind, &KeyType::of_batch(keys.input())?, values.as_ref().map(Column::data_type));
        let Some(from) = self.rows_done else {
            self.rows_done = Some(0);
            let version = signature.version.to_le_bytes();
            let mut header =
                self.sealed([&MAGIC[..], &version, &signature.codes, &keys.len().to_le_bytes()].concat())?;
            if !signature.key_details.is_empty() {
                header.extend(self.sealed(signature.key_details)?);
            }
            return Ok(Some(header));
        };
        if from == keys.len() {
            return Ok(None);
        }
        let fields = keys.input().fields();
        let (key_fields, mut rows) = (fields.len(), BLOCK_ROWS.min(keys.len() - from));
        let fields = Vec::from_iter(fields.into_iter().chain(values.iter().flat_map(|values| values.input().fields())));
        // A block ends early where a field's long texts do.
        let blocks =
            fields.iter().map(|field| field.slice(0, from + rows).host_rows(from).inspect(|block| rows = block.len()));
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        self.rows_done = Some(from + rows);

        let mut body = Vec::new();
        for (index, (field, block)) in fields.iter().zip(&blocks).enumerate() {
            encode(field, block, rows as usize, signature.version > 1 && index < key_fields, &mut body)?;
        }
        if signature.version == 1 {
            return self.sealed(body).map(Some);
        }
        let mut part = self.sealed([&(rows as u32).to_le_bytes()[..], &(body.len() as u64).to_le_bytes()].concat())?;
        let body = self.sealed(body)?;
        reserve(&mut part, body.len())?;
        part.extend(body);
        Ok(Some(part))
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
    let null: &[u8] = &[0; 16][..if is_text { 0 } else { field.data_type.width() as usize }];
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
