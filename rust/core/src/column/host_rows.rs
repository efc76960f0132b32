//! Reading a field of any type back on the host, a block of rows at a time.

use super::input::Input;
use super::output::Output;
use crate::backends::cpu::elements;
use crate::data_type::{Binary, DataType, Element, Text, Vector};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::host::reserve;
use crate::passes::{FieldKind, TextRecord};
use crate::transfer::call::{Call, Resident, ResidentField};
use crate::transfer::field::Field;

/// A block has at most this many rows, and ends early once its long texts or its vectors pass this many words.
const BLOCK_ROWS: u64 = 1 << 16;
const BLOCK_WORDS: u64 = 1 << 19;

/// Some rows of a field, at least one, on the host.
#[doc(hidden)]
pub struct HostRows<'a>(ResidentField<'a>);

impl HostRows<'_> {
    #[expect(clippy::len_without_is_empty, reason = "it never is")]
    pub fn len(&self) -> u64 {
        self.0.spans().len()
    }

    /// The bytes of each element or text; `None` for a null.
    pub fn iter(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let field = self.0.spans();
        // SAFETY: they lie on the host, and are ours or an input, which does not change.
        let (bytes, heap, nulls) = unsafe {
            let bytes: &[u8] = elements(field.elements.cast(field.elements.bytes(), 1));
            (
                bytes,
                elements::<u64>(field.heap.cast(field.heap.len(), 8)),
                field.nulls.map(|nulls| elements::<u8>(nulls)),
            )
        };
        bytes.chunks(field.elements.width() as usize).enumerate().map(move |(row, element)| match field.kind {
            _ if nulls.is_some_and(|nulls| nulls[row] != 0) => None,
            FieldKind::Text => Some(bytemuck::from_bytes::<TextRecord>(element).text(heap)),
            _ => Some(element),
        })
    }
}

impl<'a> Field<'a> {
    /// The next block of rows from number `from` on, where there is one.
    pub fn host_rows(&self, from: u64) -> Result<HostRows<'a>> {
        let most_rows = BLOCK_ROWS.min(8 * BLOCK_WORDS / u64::from(self.data_type.width()));
        let rows = self.slice(from, most_rows.min(self.len() - from)).mapped_to_host()?;
        // One thread reads the rows in order, so it reads none in vain.
        let mut block =
            Call::copying(&Device::cpu_with_threads(1)?, &[rows])?.resident_field(&rows, from, BLOCK_WORDS)?;
        block.limit_text(BLOCK_WORDS);
        Ok(HostRows(block))
    }
}

impl ResidentField<'_> {
    /// For text on the host that was not copied there: keeps only the first rows, if the long texts pass `most_words`.
    fn limit_text(&mut self, most_words: u64) {
        if let (FieldKind::Text, Resident::InPlace(records)) = (self.kind, &mut self.elements) {
            let mut words = 0;
            let fits = |record: &&TextRecord| {
                let before = words;
                words += record.words().len() as u64;
                before <= most_words
            };
            // SAFETY: they lie on the host, and are an input, which does not change.
            *records =
                records.slice(0, unsafe { elements::<TextRecord>(*records) }.iter().take_while(fits).count() as u64);
        }
    }
}

impl<'a, T> Input<'a, T> {
    /// The next block of rows from number `from` on, which is below the length.
    #[doc(hidden)]
    pub fn host_rows(self, from: u64) -> Result<HostRows<'a>> {
        self.field("a batch that is read by rows")?.host_rows(from)
    }

    fn to_rows<R>(self, convert: impl Fn(&[u8]) -> Result<R>) -> Result<Vec<Option<R>>> {
        let mut rows = Vec::new();
        reserve(&mut rows, self.len() as usize)?;
        while rows.len() < self.len() as usize {
            for bytes in self.host_rows(rows.len() as u64)?.iter() {
                rows.push(bytes.map(&convert).transpose()?);
            }
        }
        Ok(rows)
    }
}

impl<T: Element> Input<'_, T> {
    /// Waits for earlier work on the batch, and copies it to the host. A null is refused.
    pub fn to_vec(self) -> Result<Vec<T>> {
        let mut elements = T::zeros(self.len() as usize)?;
        Output::from(&mut elements).copy_from(self)?;
        Ok(elements)
    }
}

impl<T: Element> Input<'_, Vector<T>> {
    /// Waits for earlier work on the batch, and copies all its numbers to the host. A null is refused.
    pub fn to_vec(self) -> Result<Vec<T>> {
        let length = self.data_type().vector_length();
        let mut numbers = T::zeros(self.len() as usize * length as usize)?;
        Output::from(&mut numbers).as_vectors(length)?.copy_from(self)?;
        Ok(numbers)
    }
}

impl Input<'_, Text> {
    /// Copies the text to the host, with `None` for a null.
    pub fn to_strings(self) -> Result<Vec<Option<String>>> {
        let not_text =
            |_| Error::InvalidArgument(format!("the batch is of type {}, not {}", self.data_type(), DataType::String));
        self.to_rows(|bytes| String::from_utf8(bytes.to_vec()).map_err(not_text))
    }
}

impl Input<'_, Binary> {
    /// Copies the bytes to the host, with `None` for a null.
    pub fn to_byte_strings(self) -> Result<Vec<Option<Vec<u8>>>> {
        self.to_rows(|bytes| Ok(bytes.to_vec()))
    }
}
