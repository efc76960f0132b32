//! Batches that lie on a device.

use std::marker::PhantomData;

use crate::backend::Backend;
use crate::cpu::reserve;
use crate::cuda::Uses;
use crate::error::require;
use crate::memory::{Array, Buffer, Lifetime, Span};
use crate::view::{Place, View};
use crate::{DataType, Device, Dynamic, Element, Input, Output, Result};

/// Elements in a device's memory. Calls that take it run on its device's stream.
pub struct Column<T> {
    pub(crate) memory: ColumnMemory,
    span: Span,
    data_type: DataType,
    element: PhantomData<T>,
}

pub(crate) struct ColumnMemory {
    pub device: Device,
    /// Dropped before the buffer, which it may have to wait for.
    pub uses: Uses,
    _buffer: Option<Buffer>,
    /// Only wrapped memory may not be.
    writable: bool,
}

impl ColumnMemory {
    /// Refuses an output that lies in a column which the GPU may only read.
    pub fn check_writable(out: View) -> Result<()> {
        let read_only = matches!(out.place, Place::Gpu(column) if !column.writable);
        require!(!read_only, "the output is wrapped memory that the GPU may only read");
        Ok(())
    }
}

impl<T> Column<T> {
    /// Takes over a kept array whose contents are complete.
    pub(crate) fn of(device: &Device, array: Array, data_type: DataType) -> Column<T> {
        Column::over(device, array.span, Some(array.buffer), data_type)
    }

    fn over(device: &Device, span: Span, buffer: Option<Buffer>, data_type: DataType) -> Column<T> {
        let memory = ColumnMemory { device: device.clone(), uses: device.uses(), _buffer: buffer, writable: true };
        Column { memory, span, data_type, element: PhantomData }
    }

    pub(crate) fn uninitialized(
        device: &Device,
        backend: &dyn Backend,
        data_type: DataType,
        len: u64,
    ) -> Result<Column<T>> {
        Ok(Column::of(device, backend.array(len, data_type.width(), Lifetime::Kept)?, data_type))
    }

    /// The column itself if it is on `device` and its stream, else a copy there.
    pub(crate) fn moved_to(self, device: &Device) -> Result<Column<T>> {
        if self.device() == device && self.device().stream() == device.stream() {
            Ok(self)
        } else {
            self.input().copy_to(device)
        }
    }

    fn cast<U>(self) -> Column<U> {
        Column { memory: self.memory, span: self.span, data_type: self.data_type, element: PhantomData }
    }

    /// The same column, with its type known only at run time.
    #[doc(hidden)]
    pub fn into_dynamic(self) -> Column<Dynamic> {
        self.cast()
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    /// Where the first element lies on the device.
    pub fn address(&self) -> u64 {
        self.span.address
    }

    /// The type of the elements.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The column's device, with its stream.
    pub fn device(&self) -> &Device {
        &self.memory.device
    }

    fn view(&self) -> View<'_> {
        let place = if self.device().is_gpu() { Place::Gpu(&self.memory) } else { Place::Host };
        View { place, span: self.span, data_type: self.data_type }
    }

    /// The column as a call's input.
    pub fn input(&self) -> Input<'_, T> {
        Input::of(self.view())
    }

    /// The column as a call's output.
    pub fn output(&mut self) -> Output<'_, T> {
        Output::of(self.view())
    }

    /// As [`Column::output`], for a column that is shared.
    ///
    /// # Safety
    /// No other call uses the elements that are written until the call that takes this returns.
    #[doc(hidden)]
    pub unsafe fn shared_output(&self) -> Output<'_, T> {
        Output::of(self.view())
    }
}

#[doc(hidden)]
impl Column<Dynamic> {
    /// As [`Column::allocate`].
    pub fn allocate_as(device: &Device, data_type: DataType, len: u64) -> Result<Column<Dynamic>> {
        let backend = &*device.backend()?;
        let column = Column::uninitialized(device, backend, data_type, len)?;
        backend.fill(column.span, 0)?;
        backend.synchronize().map(|()| column)
    }

    /// As [`Column::wrap`].
    ///
    /// # Safety
    /// As for [`Column::wrap`].
    pub unsafe fn wrap_as(device: &Device, data_type: DataType, address: u64, len: u64) -> Result<Column<Dynamic>> {
        require!(device.is_gpu(), "only a GPU's memory can be wrapped, and this is the CPU");
        let span = Span::checked(address, len, data_type.width(), "the wrapped memory")?;
        if len == 0 {
            return Ok(Column::over(device, span, None, data_type));
        }
        let reach = device.backend()?.check_range(span, "the wrapped memory")?;
        let mut column = Column::over(device, Span { address: reach.address, ..span }, None, data_type);
        column.memory.writable = reach.writable;
        Ok(column)
    }
}

impl<T: Element> Column<T> {
    /// `len` zeros.
    pub fn allocate(device: &Device, len: u64) -> Result<Column<T>> {
        Column::allocate_as(device, T::TYPE, len).map(Column::cast)
    }

    /// A copy of `elements` on the device.
    pub fn from_slice(device: &Device, elements: &[T]) -> Result<Column<T>> {
        Input::from(elements).copy_to(device)
    }

    /// Another library's GPU memory, checked as far as the driver can tell.
    ///
    /// # Safety
    /// The memory holds `len` values of `T`, and outlives all work on it.
    pub unsafe fn wrap(device: &Device, address: u64, len: u64) -> Result<Column<T>> {
        // SAFETY: the caller's promise.
        unsafe { Column::wrap_as(device, T::TYPE, address, len) }.map(Column::cast)
    }

    /// Waits for earlier work on the column, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        reserve(&mut elements, self.len() as usize)?;
        elements.resize(self.len() as usize, T::default());
        Output::from(&mut elements).copy_from(self)?;
        Ok(elements)
    }
}
