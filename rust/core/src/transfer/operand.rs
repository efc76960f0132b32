//! One input or output of a call, wherever it lies.

use crate::data_type::DataType;
use crate::device::{Device, PendingReads};
use crate::error::{Result, require};
use crate::memory::Span;

/// Host memory that has no fixed address, such as a Java array. Several threads copy parts of it at once, each at most
/// a megabyte. The elements of vectors are their numbers.
#[doc(hidden)]
pub trait HostArray: Sync {
    /// Fills `to` with the elements from `first_element` on.
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()>;

    /// Sets the elements from `first_element` on.
    fn write(&self, first_element: u64, from: &[u8]) -> Result<()>;
}

/// A column's device, and the lookups there that may still use the column.
pub struct Home {
    pub device: Device,
    pub pending_reads: PendingReads,
}

impl Home {
    pub fn new(device: &Device) -> Home {
        Home { device: device.clone(), pending_reads: PendingReads::new(device) }
    }

    /// Waits for all work that may be writing the column.
    pub fn wait(&self) -> Result<()> {
        self.pending_reads.wait()?;
        self.device.gpu().map_or(Ok(()), |gpu| gpu.synchronize(self.device.stream()))
    }

    /// The same for a column in mapped memory.
    pub fn wait_for_mapped(&self) -> Result<()> {
        match self.device.gpu() {
            // The memory goes with its context.
            Some(gpu) if !gpu.may_have_unwaited_work() => gpu.check_ready(self.device.stream()),
            _ => self.wait(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Host(Span<'a>),
    Array { array: &'a dyn HostArray, first: u64, len: u64 },
    Gpu(Span<'a>, &'a Home),
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub place: Place<'a>,
    pub data_type: DataType,
}

/// As [`Span::checked`]. Vectors need only be aligned to their numbers.
///
/// # Safety
/// For `'a` the memory is live and initialised.
pub unsafe fn checked_span<'a>(address: u64, data_type: DataType, len: u64, name: &str) -> Result<Span<'a>> {
    let length = data_type.vector_length();
    // SAFETY: the caller's promise.
    let numbers =
        unsafe { Span::checked(address, len.saturating_mul(length.into()), data_type.element().width(), name) };
    Ok(numbers?.grouped(length))
}

impl<'a> Operand<'a> {
    /// # Safety
    /// For `'a` the memory is live.
    pub unsafe fn on_host(address: u64, data_type: DataType, len: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        let span = unsafe { checked_span(address, data_type, len, "the host memory") }?;
        Ok(Operand { place: Place::Host(span), data_type })
    }

    /// The same numbers, so many to a row.
    pub fn as_vectors(self, length: u32) -> Result<Self> {
        let (data_type, numbers) = (DataType::vector(self.data_type, length)?, self.len());
        require!(numbers.is_multiple_of(length.into()), "{numbers} numbers make no whole vectors of {length}");
        let place = match self.place {
            Place::Host(span) => Place::Host(span.grouped(length)),
            Place::Array { array, first, .. } => Place::Array { array, first, len: numbers / u64::from(length) },
            Place::Gpu(span, home) => Place::Gpu(span.grouped(length), home),
        };
        Ok(Operand { place, data_type })
    }

    /// `None` for an array, which has no address.
    pub fn span(self) -> Option<Span<'a>> {
        match self.place {
            Place::Host(span) | Place::Gpu(span, _) => Some(span),
            Place::Array { .. } => None,
        }
    }

    pub fn len(self) -> u64 {
        match self.place {
            Place::Host(span) | Place::Gpu(span, _) => span.len(),
            Place::Array { len, .. } => len,
        }
    }

    pub fn width(self) -> u32 {
        self.data_type.width()
    }

    pub fn slice(self, from: u64, len: u64) -> Self {
        let place = match self.place {
            Place::Host(span) => Place::Host(span.slice(from, len)),
            Place::Array { array, first, .. } => {
                Place::Array { array, first: first + from * u64::from(self.data_type.vector_length()), len }
            }
            Place::Gpu(span, home) => Place::Gpu(span.slice(from, len), home),
        };
        Operand { place, ..self }
    }

    /// Checks the type, and the length if one is given. `name` is the argument's name in the error.
    pub fn expect(self, name: &str, data_type: DataType, len: Option<u64>) -> Result<Self> {
        require!(self.data_type == data_type, "{name} must be of type {data_type}, not {}", self.data_type);
        let len = len.unwrap_or(self.len());
        require!(self.len() == len, "{name} must have length {len}, not {}", self.len());
        Ok(self)
    }

    /// Checks that this is writable and overlaps none of `inputs`, which the error calls `name`. Host and GPU memory
    /// share one address space. A [`HostArray`] has no address, so its owner must rule out overlaps.
    pub fn check_output(self, inputs: &[Operand], name: &str) -> Result<()> {
        let Some(out) = self.span() else { return Ok(()) };
        require!(out.is_writable(), "the output is wrapped memory that the GPU may only read");
        require!(
            !inputs.iter().filter_map(|input| input.span()).any(|input| input.overlaps(out)),
            "the output overlaps {name}"
        );
        Ok(())
    }
}
