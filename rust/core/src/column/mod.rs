//! Typed data, and how it gets to a device and back.
//!
//! A [`Column`] holds elements on a device. An [`Input`] or an [`Output`] borrows a column, or a slice or an array on
//! the host. An [`operand`] is either of those without its static type. A [`call`] moves its operands to its device
//! through [`staging`].

pub mod call;
mod data_type;
mod input_output;
pub mod operand;
mod staging;

use std::marker::PhantomData;

pub use self::data_type::{DataType, Dynamic, Element, Scalar};
pub use self::input_output::{Input, Output};
use self::operand::{Home, Operand, Place};
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::host::reserve;
use crate::memory::{Array, Lifetime, Span};
use crate::table::backend::Backend;

/// Elements in a device's memory. Calls that take it run on its device's stream.
pub struct Column<T> {
    /// Dropped before the memory, since dropping it waits for pending reads of that memory.
    pub(crate) home: Home,
    memory: Memory,
    data_type: DataType,
    element: PhantomData<T>,
}

enum Memory {
    Own(Array),
    /// Whoever wrapped it has promised that it outlives the column.
    Wrapped(Span<'static>),
}

impl<T> Column<T> {
    /// Takes ownership of a [`Lifetime::Kept`] array that is completely written.
    pub(crate) fn of(device: &Device, array: Array, data_type: DataType) -> Column<T> {
        Column::over(device, Memory::Own(array), data_type)
    }

    fn over(device: &Device, memory: Memory, data_type: DataType) -> Column<T> {
        let home = Home { device: device.clone(), pending_reads: device.pending_reads() };
        Column { home, memory, data_type, element: PhantomData }
    }

    pub(crate) fn span(&self) -> Span<'_> {
        match &self.memory {
            Memory::Own(array) => array.span(),
            Memory::Wrapped(span) => *span,
        }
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
        Column { home: self.home, memory: self.memory, data_type: self.data_type, element: PhantomData }
    }

    /// The same column, with its type known only at run time.
    #[doc(hidden)]
    pub fn into_dynamic(self) -> Column<Dynamic> {
        self.cast()
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.span().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span().len() == 0
    }

    /// Where the first element lies on the device.
    pub fn address(&self) -> u64 {
        self.span().address()
    }

    /// The type of the elements.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The column's device, with its stream.
    pub fn device(&self) -> &Device {
        &self.home.device
    }

    fn operand(&self) -> Operand<'_> {
        let place = if self.device().is_gpu() { Place::Gpu(self.span(), &self.home) } else { Place::Host(self.span()) };
        Operand { place, data_type: self.data_type }
    }

    /// The column as a call's input.
    pub fn input(&self) -> Input<'_, T> {
        Input::of(self.operand())
    }

    /// The column as a call's output.
    pub fn output(&mut self) -> Output<'_, T> {
        Output::of(self.operand())
    }

    /// As [`Column::output`], for a column that is shared.
    ///
    /// # Safety
    /// No other call uses the elements that are written until the call that takes this returns.
    #[doc(hidden)]
    pub unsafe fn shared_output(&self) -> Output<'_, T> {
        Output::of(self.operand())
    }
}

#[doc(hidden)]
impl Column<Dynamic> {
    /// As [`Column::allocate`].
    pub fn allocate_as(device: &Device, data_type: DataType, len: u64) -> Result<Column<Dynamic>> {
        let backend = &*device.backend()?;
        let column = Column::uninitialized(device, backend, data_type, len)?;
        backend.fill(column.span(), 0)?;
        backend.synchronize().map(|()| column)
    }

    /// As [`Column::wrap`].
    ///
    /// # Safety
    /// As for [`Column::wrap`].
    pub unsafe fn wrap_as(device: &Device, data_type: DataType, address: u64, len: u64) -> Result<Column<Dynamic>> {
        require!(device.is_gpu(), "only a GPU's memory can be wrapped, and this is the CPU");
        // SAFETY: the caller's promise.
        let span = unsafe { Span::checked(address, len, data_type.width(), "the wrapped memory") }?;
        let span = if len == 0 { span } else { device.backend()?.reach(span, "the wrapped memory")? };
        Ok(Column::over(device, Memory::Wrapped(span), data_type))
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

impl<'a, T> From<&'a Column<T>> for Input<'a, T> {
    fn from(column: &'a Column<T>) -> Self {
        column.input()
    }
}

impl<'a, T> From<&'a mut Column<T>> for Output<'a, T> {
    fn from(column: &'a mut Column<T>) -> Self {
        column.output()
    }
}

impl<T> Input<'_, T> {
    /// Copies the elements into a new column, and waits.
    pub fn copy_to(self, device: &Device) -> Result<Column<T>> {
        let mut copy = Column::uninitialized(device, &*device.backend()?, self.operand.data_type, self.operand.len())?;
        copy.output().copy_from(self)?;
        Ok(copy)
    }
}
