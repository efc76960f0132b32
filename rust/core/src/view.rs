//! A call's inputs and outputs, wherever they lie.

use std::marker::PhantomData;

use crate::call::Call;
use crate::column::ColumnMemory;
use crate::error::require;
use crate::memory::Span;
use crate::{Column, DataType, Device, Dynamic, Element, Result};

/// Host memory that has no fixed address, such as a Java array. Several threads copy parts of it at once, each at most
/// a megabyte.
#[doc(hidden)]
pub trait HostArray: Sync {
    /// Fills `to` with the elements from `first_element` on.
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()>;

    /// Sets the elements from `first_element` on.
    fn write(&self, first_element: u64, from: &[u8]) -> Result<()>;
}

#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Host,
    /// The span's address counts bytes from the array's start.
    Array(&'a dyn HostArray),
    Gpu(&'a ColumnMemory),
}

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub place: Place<'a>,
    pub span: Span,
    pub data_type: DataType,
}

impl View<'_> {
    pub fn len(&self) -> u64 {
        self.span.len
    }

    pub fn slice(self, from: u64, len: u64) -> Self {
        View { span: self.span.slice(from, len), ..self }
    }

    /// Checks that this has the type, and if given the length, that a call needs of the argument `name`.
    pub fn expect(self, name: &str, data_type: DataType, len: Option<u64>) -> Result<Self> {
        require!(self.data_type == data_type, "{name} must be of type {data_type}, not {}", self.data_type);
        let len = len.unwrap_or(self.len());
        require!(self.len() == len, "{name} must have length {len}, not {}", self.len());
        Ok(self)
    }
}

macro_rules! view {
    ($(#[$doc:meta])* $name:ident, $($mutable:ident)?; $pointer:ident) => {
        $(#[$doc])*
        pub struct $name<'a, T> {
            pub(crate) view: View<'a>,
            element: PhantomData<&'a $($mutable)? T>,
        }

        impl<'a, T> $name<'a, T> {
            pub(crate) fn of(view: View<'a>) -> Self {
                $name { view, element: PhantomData }
            }

            /// `len` of the elements, from number `from` on.
            pub fn slice(self, from: u64, len: u64) -> Result<Self> {
                let all = self.view.len();
                require!(from <= all && len <= all - from, "a slice of {len} from {from} on passes the length, {all}");
                Ok(Self::of(self.view.slice(from, len)))
            }

            /// The same elements under another static type. Calls still check the type that they really have.
            #[doc(hidden)]
            pub fn cast<U>(self) -> $name<'a, U> {
                $name::of(self.view)
            }
        }

        #[doc(hidden)]
        impl<'a> $name<'a, Dynamic> {
            /// The first `len` elements of an array.
            pub fn from_array(array: &'a dyn HostArray, data_type: DataType, len: u64) -> Self {
                let span = Span { address: 0, len, width: data_type.width() };
                Self::of(View { place: Place::Array(array), span, data_type })
            }

            /// `len` elements in the host's memory.
            ///
            /// # Safety
            /// For `'a` the memory is live, and nothing else writes it, or reads it if this is an output.
            pub unsafe fn from_host_address(address: u64, data_type: DataType, len: u64) -> Result<Self> {
                let span = Span::checked(address, len, data_type.width(), "the host memory")?;
                Ok(Self::of(View { place: Place::Host, span, data_type }))
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? [T]> for $name<'a, T> {
            fn from(slice: &'a $($mutable)? [T]) -> Self {
                let span = Span { address: slice.$pointer() as u64, len: slice.len() as u64, width: T::TYPE.width() };
                Self::of(View { place: Place::Host, span, data_type: T::TYPE })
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

view! {
    /// A batch that a call reads: a slice or a [`Column`], on the host or on the table's device.
    #[derive(Clone, Copy)]
    Input, ; as_ptr
}

view! {
    /// A batch that a call writes. It is as long as the call's keys, and overlaps no input.
    Output, mut; as_mut_ptr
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
    /// A copy in a new column, and waits.
    pub fn copy_to(self, device: &Device) -> Result<Column<T>> {
        let mut copy = Column::uninitialized(device, &*device.backend()?, self.view.data_type, self.view.len())?;
        copy.output().copy_from(self)?;
        Ok(copy)
    }
}

impl<T> Output<'_, T> {
    /// Copies a batch of the same length, from any device, and waits.
    pub fn copy_from<'b>(self, source: impl Into<Input<'b, T>>) -> Result<()>
    where
        T: 'b,
    {
        let to = self.view;
        let from = source.into().view.expect("the source", to.data_type, Some(to.len()))?;
        let copied = Call::copy(to, from);
        // An array or wrapped memory may hold any byte, but a `bool` only 0 and 1.
        if let (Place::Host, DataType::Boolean, 1..) = (to.place, to.data_type, to.len()) {
            // SAFETY: an output on the host is live, and this call's alone.
            let bytes = unsafe { std::slice::from_raw_parts_mut(to.span.address as *mut u8, to.len() as usize) };
            bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        }
        copied
    }
}
