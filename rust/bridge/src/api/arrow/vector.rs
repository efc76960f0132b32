//! One of Arrow's vectors, in any of its layouts. Whatever its buffers hold, nothing outside them is read.

use std::ops::Range;
use std::sync::Arc;

use jcuhash::{DataType, Dynamic, Encoding, Error, HostArray, HostText, Input, TextBlock};

use super::bits::{bit, spread};
use crate::api::codes::Layout;
use crate::api::error::{Result, invalid};

/// A view has a length, and then the text itself if that is no longer than this. Else it says where the text lies.
const VIEW_INLINE_BYTES: usize = 12;

#[derive(Clone)]
pub struct Vector {
    layout: Layout,
    /// Of an element, an offset, a view or an index.
    width: usize,
    pub len: usize,
    /// `None` if every row is valid.
    validity: Option<&'static [u8]>,
    /// The elements, offsets, views or indexes; and then what those point into.
    buffers: Vec<&'static [u8]>,
    dictionary: Option<Arc<Vector>>,
}

/// A vector's nulls as flags.
pub struct Nulls(Vector);

/// A value's length, and its bytes with those that follow them; or why the row is refused.
type Value<'a> = std::result::Result<Option<(usize, &'a [u8])>, String>;

/// A little-endian integer of up to eight bytes.
fn integer(bytes: &[u8], signed: bool) -> i64 {
    let sign = -i64::from(signed && bytes[bytes.len() - 1] >= 0x80);
    bytes.iter().rfold(sign, |number, &byte| number << 8 | i64::from(byte))
}

impl Vector {
    /// Takes a description that `ArrowNatives.view` specifies.
    ///
    /// # Safety
    /// The buffers are there, and do not change during a call, for as long as this or a clone of it lives.
    pub unsafe fn new(numbers: &mut impl Iterator<Item = usize>) -> Result<Vector> {
        let mut next = || numbers.next().expect("the description is whole");
        let (layout, width, len, count) = (Layout::from_code(next() as i32)?, next(), next(), next());
        let mut buffers = Vec::from_iter((0..count).map(|_| match (next(), next()) {
            (_, 0) => &[][..],
            // SAFETY: the caller's promise.
            (address, bytes) => unsafe { std::slice::from_raw_parts(address as *const u8, bytes) },
        }));
        let validity = buffers.remove(0);
        let needed = match layout {
            Layout::Bits => len.div_ceil(8),
            Layout::Offsets if len > 0 => (len + 1) * width,
            _ => len * width,
        };
        if buffers[0].len() < needed || (!validity.is_empty() && validity.len() < len.div_ceil(8)) {
            return Err(invalid(format!("its buffers are too short for {len} rows")));
        }
        let all_valid = validity.is_empty()
            || (validity[..len / 8].iter().fold(u8::MAX, |all, byte| all & byte) == u8::MAX
                && (len / 8 * 8..len).all(|row| bit(validity, row)));
        let is_encoded = matches!(layout, Layout::SignedIndexes | Layout::UnsignedIndexes);
        // SAFETY: the caller's promise.
        let dictionary = is_encoded.then(|| unsafe { Vector::new(numbers) }.map(Arc::new)).transpose()?;
        Ok(Vector { layout, width, len, validity: (!all_valid).then_some(validity), buffers, dictionary })
    }

    /// Refuses values that are not as wide as this type's elements, since reading those would leave the buffer.
    pub fn check_holds(&self, data_type: DataType) -> Result<()> {
        let values = self.dictionary.as_deref().unwrap_or(self);
        let is_text = matches!(data_type, DataType::String | DataType::Bytes);
        let has_elements = matches!(values.layout, Layout::Fixed | Layout::Bits);
        if is_text || (has_elements && values.width == data_type.width() as usize) {
            return Ok(());
        }
        Err(invalid(format!("its field has the type {data_type}, but its vector holds another")))
    }

    /// Whether its own validity says so. A dictionary may have nulls too.
    #[inline]
    pub fn is_marked_null(&self, row: usize) -> bool {
        self.validity.is_some_and(|validity| !bit(validity, row))
    }

    pub fn has_nulls(&self) -> bool {
        self.validity.is_some() || self.dictionary.as_ref().is_some_and(|dictionary| dictionary.has_nulls())
    }

    pub fn nulls(&self) -> Option<Nulls> {
        self.has_nulls().then(|| Nulls(self.clone()))
    }

    /// The values, if the core can read them as they lie.
    pub fn in_place(&self, data_type: DataType) -> jcuhash::Result<Option<Input<'_, Dynamic>>> {
        let input = |buffer: &[u8], of, len: usize| {
            // SAFETY: the promise made to `new`, which has checked the first buffer's length.
            unsafe { Input::from_host_address(buffer.as_ptr() as u64, of, len as u64) }
        };
        let is_text = matches!(data_type, DataType::String | DataType::Bytes);
        Ok(match self.layout {
            _ if !self.buffers[0].as_ptr().addr().is_multiple_of(self.width.max(1)) => None,
            Layout::Fixed if !is_text => Some(input(self.buffers[0], data_type, self.len)?),
            Layout::Offsets if self.len > 0 => {
                let offsets =
                    input(self.buffers[0], if self.width == 4 { DataType::Int } else { DataType::Long }, self.len + 1)?;
                let bytes = input(self.buffers[1], DataType::UByte, self.buffers[1].len())?.cast::<u8>();
                Some(match data_type {
                    DataType::String => Input::from_utf8::<Dynamic>(offsets, bytes)?.cast(),
                    _ => Input::from_binary::<Dynamic>(offsets, bytes)?.cast(),
                })
            }
            _ => None,
        })
    }

    /// If it is indexes into a dictionary, and those can be read as they lie. `nulls` are its own.
    pub fn encoding<'a>(&'a self, nulls: Option<&'a Nulls>) -> Option<Encoding<'a>> {
        use DataType::{Byte, Int, Long, Short, UByte, UInt, ULong, UShort};
        let values =
            self.dictionary.as_deref().filter(|_| self.buffers[0].as_ptr().addr().is_multiple_of(self.width))?;
        let types =
            if self.layout == Layout::SignedIndexes { [Byte, Short, Int, Long] } else { [UByte, UShort, UInt, ULong] };
        Some(Encoding {
            indexes: self.buffers[0],
            index_type: types.into_iter().find(|index_type| index_type.width() as usize == self.width)?,
            nulls: nulls.map(|nulls| nulls as &dyn HostArray),
            values,
            value_count: values.len as u64,
        })
    }

    #[inline]
    fn value(&self, row: usize) -> Value<'_> {
        if self.is_marked_null(row) {
            return Ok(None);
        }
        let own = || &self.buffers[0][row * self.width..];
        let within = |buffer: i64, start: i64, len: i64| {
            let buffer = usize::try_from(buffer).ok().and_then(|buffer| self.buffers[1..].get(buffer));
            let rest = buffer.zip(usize::try_from(start).ok()).and_then(|(buffer, start)| buffer.get(start..));
            let value = usize::try_from(len).ok().zip(rest).filter(|&(len, rest)| len <= rest.len());
            value.map(Some).ok_or_else(|| format!("its {len} bytes from {start} on are not within its buffer"))
        };
        match (self.layout, &self.dictionary) {
            (_, Some(dictionary)) => {
                let index = integer(&own()[..self.width], self.layout == Layout::SignedIndexes);
                let known = usize::try_from(index).ok().filter(|&index| index < dictionary.len);
                dictionary.value(
                    known.ok_or_else(|| {
                        format!("its index, {index}, is outside its dictionary of {}", dictionary.len)
                    })?,
                )
            }
            (Layout::Bits, _) => Ok(Some((1, if bit(self.buffers[0], row) { &[1] } else { &[0] }))),
            (Layout::Offsets, _) => {
                let [start, end] = [0, self.width].map(|at| integer(&own()[at..at + self.width], true));
                within(0, start, end.wrapping_sub(start))
            }
            (Layout::Views, _) => match [0, 8, 12].map(|at| integer(&own()[at..at + 4], true)) {
                [len, ..] if len as usize <= VIEW_INLINE_BYTES => Ok(Some((len as usize, &own()[4..]))),
                [len, buffer, start] => within(buffer, start, len),
            },
            _ => Ok(Some((self.width, own()))),
        }
    }
}

impl HostText for Vector {
    fn read(&self, rows: Range<u64>, block: &mut TextBlock) -> jcuhash::Result<()> {
        for row in rows {
            let value = if block.next_is_null() { Ok(None) } else { self.value(row as usize) };
            match value.map_err(|cause| block.refusal(format_args!("{cause}")))? {
                None => block.push_null()?,
                Some((len, bytes)) if block.push(bytes, len)? => {}
                Some(_) => break,
            }
        }
        Ok(())
    }
}

impl HostArray for Vector {
    fn read(&self, first: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        match (self.layout, &self.dictionary) {
            (Layout::Bits, _) => spread(self.buffers[0], first as usize, false, to),
            (_, None) => to.copy_from_slice(&self.buffers[0][first as usize * self.width..][..to.len()]),
            (_, Some(dictionary)) => {
                for (element, row) in to.chunks_mut(dictionary.width).zip(first as usize..) {
                    match self.value(row).map_err(|cause| refusal(row, cause))? {
                        Some((len, bytes)) => element.copy_from_slice(&bytes[..len]),
                        None => element.fill(0),
                    }
                }
            }
        }
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> jcuhash::Result<()> {
        unreachable!("it is only an input")
    }
}

impl HostArray for Nulls {
    fn read(&self, first: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        if let (Some(validity), false) = (self.0.validity, self.0.dictionary.as_deref().is_some_and(Vector::has_nulls))
        {
            spread(validity, first as usize, true, to);
            return Ok(());
        }
        to.iter_mut().zip(first as usize..).try_for_each(|(flag, row)| {
            self.0.value(row).map(|value| *flag = value.is_none().into()).map_err(|cause| refusal(row, cause))
        })
    }

    fn write(&self, _: u64, _: &[u8]) -> jcuhash::Result<()> {
        unreachable!("it is only an input")
    }
}

pub fn refusal(row: usize, cause: String) -> Error {
    Error::InvalidArgument(format!("row {row} is refused: {cause}"))
}
