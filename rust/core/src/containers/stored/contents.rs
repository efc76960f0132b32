//! The rows of a stream, collected on the host.

use super::altered;
use crate::column::{FieldList, Input};
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::KeyType;
use crate::memory::Span;
use crate::memory::host::reserve;
use crate::table::sizing::MAX_COUNT;
use crate::transfer::field::Field;
use crate::transfer::operand::{Operand, Place};
use crate::transfer::text_source::TextSource;

/// One table of a stream.
pub struct Contents {
    key_type: KeyType,
    keys: Vec<HostField>,
    values: Option<HostField>,
    len: u64,
}

struct HostField {
    data_type: DataType,
    /// The elements or the texts, aligned for any type.
    units: Vec<u128>,
    bytes: usize,
    /// Of text only.
    offsets: Vec<i64>,
    nulls: Vec<u8>,
}

impl HostField {
    fn new(data_type: DataType) -> HostField {
        HostField { data_type, units: Vec::new(), bytes: 0, offsets: vec![0], nulls: Vec::new() }
    }

    /// Takes this field's part from the start of a block's body. `None` if that is not well formed.
    fn extend(&mut self, body: &mut &[u8], rows: usize, with_nulls: bool) -> Result<Option<()>> {
        let mut take = |bytes: usize| body.split_off(..bytes);
        let valid_flags = u8::from(self.data_type == DataType::Null)..=1;
        let flags = take(if with_nulls { rows } else { 0 });
        let Some(nulls) = flags.filter(|flags| flags.iter().all(|flag| valid_flags.contains(flag))) else {
            return Ok(None);
        };
        reserve(&mut self.nulls, nulls.len())?;
        self.nulls.extend_from_slice(nulls);
        let (first, mut end) = (self.offsets.len() - 1, self.bytes + rows * self.data_type.width() as usize);
        if self.data_type.is_text() {
            let Some(lengths) = take(4 * rows) else { return Ok(None) };
            reserve(&mut self.offsets, rows)?;
            end = self.bytes;
            for length in lengths.chunks(4).map(bytemuck::pod_read_unaligned::<u32>) {
                if u64::from(length) > MAX_COUNT {
                    return Ok(None);
                }
                end += length as usize;
                self.offsets.push(end as i64);
            }
        }
        let Some(bytes) = take(end - self.bytes) else { return Ok(None) };
        let more = end.div_ceil(16) - self.units.len();
        reserve(&mut self.units, more)?;
        self.units.resize(end.div_ceil(16), 0);
        let all: &mut [u8] = bytemuck::cast_slice_mut(&mut self.units);
        all[std::mem::replace(&mut self.bytes, end)..end].copy_from_slice(bytes);
        let is_text = |pair: &[i64]| str::from_utf8(&all[pair[0] as usize..pair[1] as usize]).is_ok();
        Ok((self.data_type != DataType::String || self.offsets[first..].windows(2).all(is_text)).then_some(()))
    }

    fn field(&self, len: u64) -> Field<'_> {
        let on_host = |span, data_type| Operand { place: Place::Host(span), data_type };
        let units = Span::of(&self.units);
        let field = if self.data_type.is_text() {
            let (offsets, bytes) = (Span::of(&self.offsets), units.cast(self.bytes as u64, 1));
            let (offsets, bytes) = (on_host(offsets, DataType::Long), on_host(bytes, DataType::UByte));
            Field::of_text(self.data_type, TextSource::Offsets { offsets, bytes }, len)
        } else {
            on_host(units.cast(len, self.data_type.width()), self.data_type).into()
        };
        Field {
            nulls: [self.nulls.contains(&1).then(|| on_host(Span::of(&self.nulls), DataType::Boolean)), None],
            ..field
        }
    }
}

impl Contents {
    pub(super) fn new(key_type: KeyType, value: Option<DataType>) -> Contents {
        let keys = key_type.fields().iter().copied().map(HostField::new).collect();
        Contents { key_type, keys, values: value.map(HostField::new), len: 0 }
    }

    /// Makes a table of one column a batch of that column's type.
    pub(super) fn unwrap_only_column(&mut self) {
        self.key_type = KeyType::unchecked(self.key_type.fields()[0], self.key_type.fields().to_vec());
    }

    /// Takes the body of a block, whose keys may have null flags.
    pub(super) fn extend(&mut self, mut body: &[u8], rows: usize, with_nulls: bool) -> Result<()> {
        let first = self.len;
        let malformed = || altered(format_args!("the block from row {first} on is not well formed"));
        let keys = self.keys.iter_mut().map(|field| (field, with_nulls));
        for (field, with_nulls) in keys.chain(self.values.iter_mut().map(|field| (field, false))) {
            field.extend(&mut body, rows, with_nulls)?.ok_or_else(malformed)?;
        }
        let has_null_integer =
            self.key_type.is_plain() && self.keys[0].nulls.iter().skip(first as usize).any(|&flag| flag != 0);
        self.len += rows as u64;
        if body.is_empty() && !has_null_integer { Ok(()) } else { Err(malformed()) }
    }

    /// Where no field is text.
    pub(super) fn row_bytes(&self) -> u64 {
        self.keys.iter().chain(&self.values).map(|field| u64::from(field.data_type.width())).sum()
    }

    pub(super) fn key_type(&self) -> &KeyType {
        &self.key_type
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn keys<K>(&self) -> Input<'_, K> {
        match self.key_type.data_type() {
            DataType::Frame => Input::of_frame(self),
            _ => Input::of(self.keys[0].field(self.len)),
        }
    }

    /// Those of the format versions 1 and 2.
    pub(super) fn values<V>(&self) -> Option<Input<'_, V>> {
        self.values.as_ref().map(|values| Input::of(values.field(self.len)))
    }
}

impl FieldList for Contents {
    fn fields(&self) -> Vec<Field<'_>> {
        self.keys.iter().map(|field| field.field(self.len)).collect()
    }
}
