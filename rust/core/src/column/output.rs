//! [`Output`]: a batch that a call writes, typed and borrowed.

use std::marker::PhantomData;

use super::input::{Input, check_slice};
use crate::backends::cpu::elements_mut;
use crate::data_type::{DataType, Dynamic, Element, Scalar, Vector};
use crate::error::{Error, Result, require};
use crate::memory::Span;
use crate::transfer::operand::{HostArray, Operand, Place};

/// A batch that a call writes. It is as long as the call's keys, and overlaps no input.
pub struct Output<'a, T> {
    /// Or else why a column cannot be one.
    operand: std::result::Result<Operand<'a>, &'static str>,
    element: PhantomData<&'a mut T>,
}

impl<'a, T> Output<'a, T> {
    pub(crate) fn of(operand: Operand<'a>) -> Self {
        Output { operand: Ok(operand), element: PhantomData }
    }

    pub(super) fn refused(cause: &'static str) -> Self {
        Output { operand: Err(cause), element: PhantomData }
    }

    pub(crate) fn operand(&self) -> Result<Operand<'a>> {
        self.operand.map_err(|cause| Error::InvalidArgument(cause.into()))
    }

    /// The elements, which must be of this type and length. `name` is for the error.
    pub(crate) fn expect(&self, name: &str, data_type: DataType, len: u64) -> Result<Operand<'a>> {
        self.operand()?.expect(name, data_type, Some(len))
    }

    /// `len` of the elements, from number `from` on.
    pub fn slice(self, from: u64, len: u64) -> Result<Self> {
        check_slice(from, len, self.operand()?.len())?;
        Ok(Self::of(self.operand()?.slice(from, len)))
    }

    /// The same numbers, `length` to a row.
    pub fn as_vectors(self, length: u32) -> Result<Output<'a, Vector<T>>> {
        self.operand()?.as_vectors(length).map(Output::of)
    }

    /// As [`Input::as_type`].
    pub fn as_type(self, data_type: DataType) -> Result<Self> {
        let operand = self.operand()?;
        operand.data_type.check_is_held_like(data_type)?;
        Ok(Output::of(Operand { data_type, ..operand }))
    }

    /// The same elements under another static type. Calls still check their run-time type.
    #[doc(hidden)]
    pub fn cast<U>(self) -> Output<'a, U> {
        Output { operand: self.operand, element: PhantomData }
    }

    /// Copies a batch of the same length, from any device, and waits. A null is refused.
    pub fn copy_from<'b>(self, source: impl Into<Input<'b, T>>) -> Result<()>
    where
        T: 'b,
    {
        self.copy_filling(source.into(), None)
    }

    /// As [`Output::copy_from`], with `missing` for each null.
    pub fn copy_from_or<'b>(self, source: impl Into<Input<'b, T>>, missing: T) -> Result<()>
    where
        T: Scalar,
    {
        let data_type = self.operand()?.data_type;
        require!(data_type.element().width() <= 8, "only a number or a flag can stand for a null");
        self.copy_filling(source.into(), Some(data_type.filling(missing.bits())))
    }

    /// As [`Output::copy_from`], with zeros for each null.
    #[doc(hidden)]
    pub fn copy_from_or_zeros(self, source: Input<T>) -> Result<()> {
        self.copy_filling(source, Some(0))
    }

    fn copy_filling(self, source: Input<T>, missing: Option<u64>) -> Result<()> {
        let (to, name) = (self.operand()?, "the source");
        require!(
            source.data_type() == to.data_type,
            "{name} must be of type {}, not {}",
            to.data_type,
            source.data_type()
        );
        require!(source.len() == to.len(), "{name} must have length {}, not {}", to.len(), source.len());
        let copied = source.field(name)?.copy_filling(to, missing);
        // An array or wrapped memory may hold any byte, but a `bool` only 0 and 1.
        if let (Place::Host(span), DataType::Boolean) = (to.place, to.data_type) {
            // SAFETY: an output is this call's alone.
            unsafe { elements_mut::<u8>(span) }.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        }
        copied
    }
}

#[doc(hidden)]
impl<'a> Output<'a, Dynamic> {
    /// The first `len` elements of an array.
    pub fn from_array(array: &'a dyn HostArray, data_type: DataType, len: u64) -> Self {
        Self::of(Operand { place: Place::Array { array, first: 0, len }, data_type })
    }

    /// `len` elements in the host's memory.
    ///
    /// # Safety
    /// For `'a` the memory is live, and nothing else reads or writes it.
    pub unsafe fn from_host_address(address: u64, data_type: DataType, len: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Operand::on_host(address, data_type, len) }.map(Self::of)
    }
}

impl<'a, T: Element> From<&'a mut [T]> for Output<'a, T> {
    fn from(slice: &'a mut [T]) -> Self {
        // SAFETY: it is a slice, which the output borrows mutably.
        let span = unsafe { Span::new(slice.as_mut_ptr() as u64, slice.len() as u64, T::TYPE.width()) };
        Self::of(Operand { place: Place::Host(span), data_type: T::TYPE })
    }
}

impl<'a, T: Element> From<&'a mut Vec<T>> for Output<'a, T> {
    fn from(vector: &'a mut Vec<T>) -> Self {
        Self::from(&mut vector[..])
    }
}

impl<'a, T: Element, const N: usize> From<&'a mut [T; N]> for Output<'a, T> {
    fn from(array: &'a mut [T; N]) -> Self {
        Self::from(&mut array[..])
    }
}
