//! Some rows of a field on the host, as a field of their own. Only those rows are read.

use std::ops::Range;

use super::call::Call;
use super::field::{Data, Field};
use super::operand::{HostArray, Operand, Place};
use super::staging::read;
use super::text_block::TextBlock;
use super::text_source::{HostText, TextSource};
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::memory::host::Scratch;

/// Reading a listed row costs as much as reading this many rows in order: of text,
const TEXT_ROW_COST: u64 = 2;
/// of numbers that have an address,
const NUMBER_ROW_COST: u64 = 16;
/// and of those in an array that has none, which takes a call for each.
const ARRAY_ROW_COST: u64 = 64;

/// Row numbers on the host. One that a field lacks stands for a null.
pub struct RowList {
    bytes: Scratch<u8>,
    width: usize,
}

impl RowList {
    /// From numbers of 4 or 8 bytes on the call's device. Waits.
    pub fn download(call: &Call, rows: Span) -> Result<RowList> {
        let mut bytes = Scratch::<u8>::new(rows.bytes() as usize)?;
        let place = Place::Host(Span::of_mut(&mut bytes).cast(rows.len(), rows.width()));
        let data_type = if rows.width() == 4 { DataType::Int } else { DataType::Long };
        call.download(Operand { place, data_type }, rows)?;
        Ok(RowList { bytes, width: rows.width() as usize })
    }

    fn len(&self) -> u64 {
        (self.bytes.len() / self.width) as u64
    }

    /// The numbers in these places of the list; `None` for one that is negative or not below `bound`.
    fn at(&self, places: Range<u64>, bound: u64) -> impl Iterator<Item = Option<u64>> {
        let bytes = &self.bytes[places.start as usize * self.width..places.end as usize * self.width];
        bytes.chunks(self.width).map(move |number| {
            let row = if self.width == 4 {
                i64::from(*bytemuck::from_bytes::<i32>(number))
            } else {
                *bytemuck::from_bytes(number)
            };
            u64::try_from(row).ok().filter(|&row| row < bound)
        })
    }
}

/// Whether so many listed rows of a field should be read one by one, in place of bringing all of it to the call's device.
pub fn pays(call: &Call, field: &Field, rows: u64) -> bool {
    let row_cost = match field.data {
        Data::Elements { elements: Operand { place: Place::Array { .. }, .. }, .. } => ARRAY_ROW_COST,
        Data::Elements { heap: None, .. } => NUMBER_ROW_COST,
        _ => TEXT_ROW_COST,
    };
    let row_cost = row_cost.div_ceil(field.data_type.vector_length().into()).max(TEXT_ROW_COST);
    // A list of four bytes holds no row beyond 2^31.
    let is_on_host = field.homes().next().is_none() && field.len() <= i32::MAX as u64;
    is_on_host && call.streams(&[*field], None) && rows * row_cost <= field.len()
}

/// Lends `work` the listed rows of a field on the host. A row that the field lacks is zero, and null if the field is
/// text or has flags.
pub fn with_listed<T>(field: &Field, rows: &RowList, work: impl FnOnce(&Field) -> Result<T>) -> Result<T> {
    let flags = field.nulls.map(|flags| flags.map(|source| ListedArray { source, rows, missing: 1 }));
    let nulls = [&flags[0], &flags[1]].map(|flags| flags.as_ref().map(ListedArray::operand));
    let (source, first) = match field.data {
        Data::Elements { elements: source, heap: None } => {
            let elements = ListedArray { source, rows, missing: 0 };
            return work(&Field { nulls, ..elements.operand().into() });
        }
        Data::Elements { elements: records, heap: Some(heap) } => (TextSource::Records { records, heap }, 0),
        Data::Text { source, first, .. } => (source, first),
        Data::Packed { .. } => unreachable!("no user's batch is packed"),
    };
    let text = ListedText { source, first, len: field.len(), rows };
    work(&Field { nulls, ..Field::of_text(field.data_type, TextSource::Foreign(&text), rows.len()) })
}

struct ListedArray<'a> {
    source: Operand<'a>,
    rows: &'a RowList,
    /// Each byte of a row that the source lacks.
    missing: u8,
}

impl ListedArray<'_> {
    fn operand(&self) -> Operand<'_> {
        Operand { place: Place::Array { array: self, first: 0, len: self.rows.len() }, ..self.source }
    }
}

impl HostArray for ListedArray<'_> {
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()> {
        let (width, first) =
            (self.source.width() as usize, first_element / u64::from(self.source.data_type.vector_length()));
        let rows = self.rows.at(first..first + (to.len() / width) as u64, self.source.len());
        for (element, row) in to.chunks_mut(width).zip(rows) {
            match row {
                Some(row) => read(self.source.slice(row, 1), Span::of_mut(element))?,
                None => element.fill(self.missing),
            }
        }
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> Result<()> {
        unreachable!("it is only an input")
    }
}

/// Some of the `len` rows of a source from `first` on.
struct ListedText<'a> {
    source: TextSource<'a>,
    first: u64,
    len: u64,
    rows: &'a RowList,
}

impl HostText for ListedText<'_> {
    fn read(&self, places: Range<u64>, block: &mut TextBlock) -> Result<()> {
        let mut rows = self.rows.at(places, self.len).peekable();
        while let Some(row) = rows.next() {
            if row.is_none() {
                block.push_null()?;
                continue;
            }
            let mut stretch = Vec::from_iter(row.map(|row| self.first + row));
            stretch.extend(std::iter::from_fn(|| rows.next_if(Option::is_some).flatten()).map(|row| self.first + row));
            let wanted = block.len() + stretch.len();
            block.call_rows_from(self.first);
            self.source.read_listed(&stretch, block)?;
            if block.len() < wanted {
                break;
            }
        }
        Ok(())
    }
}
