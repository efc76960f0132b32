//! [`Input`] and [`Output`]: the public operands, typed and borrowed.

use std::marker::PhantomData;

use super::call::Call;
use super::data_type::{DataType, Dynamic, Element};
use super::operand::{HostArray, Operand, Place};
use crate::backends::cpu::elements_mut;
use crate::error::{Result, require};
use crate::memory::Span;

macro_rules! typed_operand {
    ($(#[$doc:meta])* $name:ident, $($mutable:ident)?; $pointer:ident) => {
        $(#[$doc])*
        pub struct $name<'a, T> {
            pub(crate) operand: Operand<'a>,
            element: PhantomData<&'a $($mutable)? T>,
        }

        impl<'a, T> $name<'a, T> {
            pub(crate) fn of(operand: Operand<'a>) -> Self {
                $name { operand, element: PhantomData }
            }

            /// `len` of the elements, from number `from` on.
            pub fn slice(self, from: u64, len: u64) -> Result<Self> {
                let all = self.operand.len();
                require!(from <= all && len <= all - from, "a slice of {len} from {from} on passes the length, {all}");
                Ok(Self::of(self.operand.slice(from, len)))
            }

            /// The same elements under another static type. Calls still check their run-time type.
            #[doc(hidden)]
            pub fn cast<U>(self) -> $name<'a, U> {
                $name::of(self.operand)
            }
        }

        #[doc(hidden)]
        impl<'a> $name<'a, Dynamic> {
            /// The first `len` elements of an array.
            pub fn from_array(array: &'a dyn HostArray, data_type: DataType, len: u64) -> Self {
                Self::of(Operand { place: Place::Array { array, first: 0, len }, data_type })
            }

            /// `len` elements in the host's memory.
            ///
            /// # Safety
            /// For `'a` the memory is live, and nothing else writes it, or reads it if this is an output.
            pub unsafe fn from_host_address(address: u64, data_type: DataType, len: u64) -> Result<Self> {
                // SAFETY: the caller's promise.
                let span = unsafe { Span::checked(address, len, data_type.width(), "the host memory") }?;
                Ok(Self::of(Operand { place: Place::Host(span), data_type }))
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? [T]> for $name<'a, T> {
            fn from(slice: &'a $($mutable)? [T]) -> Self {
                // SAFETY: it is a slice, and only an output, which borrows it mutably, is ever written.
                let span = unsafe { Span::new(slice.$pointer() as u64, slice.len() as u64, T::TYPE.width()) };
                Self::of(Operand { place: Place::Host(span), data_type: T::TYPE })
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? Vec<T>> for $name<'a, T> {
            fn from(vector: &'a $($mutable)? Vec<T>) -> Self {
                Self::from(&$($mutable)? vector[..])
            }
        }

        impl<'a, T: Element, const N: usize> From<&'a $($mutable)? [T; N]> for $name<'a, T> {
            fn from(array: &'a $($mutable)? [T; N]) -> Self {
                Self::from(&$($mutable)? array[..])
            }
        }
    };
}

typed_operand! {
    /// A batch that a call reads: a slice or a [`Column`](crate::Column), on the host or on the table's device.
    #[derive(Clone, Copy)]
    Input, ; as_ptr
}

typed_operand! {
    /// A batch that a call writes. It is as long as the call's keys, and overlaps no input.
    Output, mut; as_mut_ptr
}

impl<T> Output<'_, T> {
    /// Copies a batch of the same length, from any device, and waits.
    pub fn copy_from<'b>(self, source: impl Into<Input<'b, T>>) -> Result<()>
    where
        T: 'b,
    {
        let to = self.operand;
        let from = source.into().operand.expect("the source", to.data_type, Some(to.len()))?;
        let copied = Call::copy(to, from);
        // An array or wrapped memory may hold any byte, but a `bool` only 0 and 1.
        if let (Place::Host(span), DataType::Boolean) = (to.place, to.data_type) {
            // SAFETY: an output is this call's alone.
            unsafe { elements_mut::<u8>(span) }.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        }
        copied
    }
}
