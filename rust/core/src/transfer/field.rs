//! One input of any type, with its nulls, wherever it lies.

use super::operand::{Home, Operand, Place};
use super::packed::PackedRows;
use super::text_source::TextSource;
use crate::data_type::DataType;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::Span;
use crate::passes::FieldSpans;

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub data_type: DataType,
    pub data: Data<'a>,
    /// Flags. A row is null if either says so, or its text source does.
    pub nulls: [Option<Operand<'a>>; 2],
    /// The device of its column, if that lies on the CPU.
    pub cpu: Option<&'a Device>,
}

#[derive(Clone, Copy)]
pub enum Data<'a> {
    /// In the form that a device works on: see [`crate::passes`].
    Elements { elements: Operand<'a>, heap: Option<Operand<'a>> },
    /// The rows from `first` on, which the host has to bring into that form.
    Text { source: TextSource<'a>, first: u64, len: u64 },
    /// Those rows of the field of this number, with their nulls. Only a call's chunks can read them.
    Packed { rows: &'a PackedRows<'a>, index: usize, first: u64, len: u64 },
}

impl<'a> From<Operand<'a>> for Field<'a> {
    fn from(elements: Operand<'a>) -> Self {
        Field {
            data_type: elements.data_type,
            data: Data::Elements { elements, heap: None },
            nulls: [None; 2],
            cpu: None,
        }
    }
}

impl<'a> Field<'a> {
    pub fn of_text(data_type: DataType, source: TextSource<'a>, len: u64) -> Self {
        Field { data_type, data: Data::Text { source, first: 0, len }, nulls: [None; 2], cpu: None }
    }

    /// The field of this number. If only its nulls were packed, its elements mean nothing.
    pub fn of_packed(data_type: DataType, rows: &'a PackedRows<'a>, index: usize) -> Self {
        Field { data_type, data: Data::Packed { rows, index, first: 0, len: rows.len() }, nulls: [None; 2], cpu: None }
    }

    /// Of memory on a column's device.
    pub fn of_spans(data_type: DataType, spans: FieldSpans<'a>, home: &'a Home) -> Self {
        let operand = |span: Span<'a>, data_type| Operand {
            place: if home.device.is_gpu() { Place::Gpu(span, home) } else { Place::Host(span) },
            data_type,
        };
        let heap = (spans.heap.len() > 0).then(|| operand(spans.heap, DataType::Long));
        Field {
            data_type,
            data: Data::Elements { elements: operand(spans.elements, data_type), heap },
            nulls: [spans.nulls.map(|nulls| operand(nulls, DataType::Boolean)), None],
            cpu: Some(&home.device).filter(|device| !device.is_gpu()),
        }
    }

    pub fn len(&self) -> u64 {
        match self.data {
            Data::Elements { elements, .. } => elements.len(),
            Data::Text { len, .. } | Data::Packed { len, .. } => len,
        }
    }

    pub fn slice(&self, from: u64, len: u64) -> Self {
        let data = match self.data {
            Data::Elements { elements, heap } => Data::Elements { elements: elements.slice(from, len), heap },
            Data::Text { source, first, .. } => Data::Text { source, first: first + from, len },
            Data::Packed { rows, index, first, .. } => Data::Packed { rows, index, first: first + from, len },
        };
        Field { data, nulls: self.nulls.map(|nulls| nulls.map(|nulls| nulls.slice(from, len))), ..*self }
    }

    /// Under another type that has the same elements.
    pub fn retyped(mut self, data_type: DataType) -> Self {
        if let Data::Elements { elements, .. } = &mut self.data {
            elements.data_type = data_type;
        }
        Field { data_type, ..self }
    }

    pub fn with_nulls(mut self, flags: Operand<'a>) -> Result<Self> {
        let flags = flags.expect("the nulls", DataType::Boolean, Some(self.len()))?;
        let free = self.nulls.iter_mut().find(|nulls| nulls.is_none());
        let free = free.ok_or_else(|| Error::InvalidArgument("nulls have been added twice: combine them".into()))?;
        *free = Some(flags);
        Ok(self)
    }

    /// The elements, if there is nothing else to the field.
    pub fn plain(&self) -> Option<Operand<'a>> {
        match (self.data, self.nulls) {
            (Data::Elements { elements, heap: None }, [None, None]) => Some(elements),
            _ => None,
        }
    }

    /// All that it reads, as far as that has a place.
    pub fn operands(&self) -> impl Iterator<Item = Operand<'a>> + use<'a> {
        let data = match self.data {
            Data::Elements { elements, heap } => [Some(elements), heap],
            Data::Text { source: TextSource::Offsets { offsets, bytes }, .. } => [Some(offsets), Some(bytes)],
            Data::Text { .. } | Data::Packed { .. } => [None; 2],
        };
        data.into_iter().chain(self.nulls).flatten()
    }

    /// The same field, with what lies in mapped memory as an operand on the host. It waits for the work on that.
    pub fn mapped_to_host(mut self) -> Result<Self> {
        let data = match &mut self.data {
            Data::Elements { elements, heap } => [Some(elements), heap.as_mut()],
            _ => [None, None],
        };
        let mut waited_for: Option<&Home> = None;
        for operand in data.into_iter().flatten().chain(self.nulls.iter_mut().flatten()) {
            if let Place::Gpu(span, home) = operand.place
                && span.is_mapped()
            {
                if waited_for.replace(home).is_none_or(|earlier| !std::ptr::eq(earlier, home)) {
                    home.wait_for_mapped()?;
                }
                operand.place = Place::Host(span);
            }
        }
        Ok(self)
    }

    /// The fields as the host reads them; `None` if a part of one lies in a GPU's own memory.
    pub fn all_on_host(fields: &[Self]) -> Result<Option<Vec<Self>>> {
        let is_out_of_reach = |operand: Operand| matches!(operand.place, Place::Gpu(span, _) if !span.is_mapped());
        if fields.iter().flat_map(Field::operands).any(is_out_of_reach) {
            return Ok(None);
        }
        fields.iter().map(|field| field.mapped_to_host()).collect::<Result<_>>().map(Some)
    }

    /// Where a part of it lies on a GPU, each column's home.
    pub fn homes(&self) -> impl Iterator<Item = &'a Home> + use<'a> {
        self.operands().filter_map(|operand| if let Place::Gpu(_, home) = operand.place { Some(home) } else { None })
    }
}

/// The GPU that one of the fields lies on, or else the CPU, as one of their columns has it.
pub fn device_of(fields: &[Field]) -> Device {
    let gpus = fields.iter().flat_map(Field::homes).map(|home| &home.device);
    gpus.chain(fields.iter().filter_map(|field| field.cpu)).next().map_or_else(Device::cpu, Device::clone)
}
