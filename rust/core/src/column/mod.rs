//! Typed data, as users see it.
//!
//! A [`Column`] holds rows of any type on a device, in [`arrays`]. An [`Input`] or an [`Output`] borrows a column, or a
//! slice or an array on the host.

pub mod arrays;
mod extremes;
mod fields;
mod filter;
mod host_rows;
mod input;
mod nulls;
mod output;
mod packed_text;
mod parts;
pub mod rewritable;
pub mod select;

use std::marker::PhantomData;

use self::arrays::FieldArrays;
pub use self::fields::Fields;
pub use self::host_rows::HostRows;
pub use self::input::Input;
pub(crate) use self::input::{FieldList, label};
pub use self::output::Output;
use crate::data_type::{DataType, Dynamic, Element, Frame, Vector};
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::FieldSpans;
use crate::transfer::field::Field;
use crate::transfer::operand::{Home, checked_span};

/// Why no call can write rows of these types into a column that exists already.
const UNKNOWN_SIZE: &str =
    "text, bytes and frames have no fixed size, so they cannot be allocated, wrapped or overwritten";

/// Rows in a device's memory. Calls that take it run on its device's stream.
pub struct Column<T> {
    pub(crate) contents: OwnFields,
    data_type: DataType,
    element: PhantomData<T>,
}

pub(crate) struct OwnFields {
    /// Dropped before the memory, since dropping it waits for pending reads of that memory.
    pub home: Home,
    /// One, or those of a frame.
    fields: Vec<Memory>,
}

enum Memory {
    Own(FieldArrays),
    /// Whoever wrapped it has promised that it outlives the column.
    Wrapped(Span<'static>, DataType),
}

impl Memory {
    fn spans(&self) -> (DataType, FieldSpans<'_>) {
        match self {
            Memory::Own(arrays) => (arrays.data_type, arrays.spans()),
            &Memory::Wrapped(elements, data_type) => (data_type, elements.into()),
        }
    }
}

impl OwnFields {
    fn field<'a>(&'a self, memory: &'a Memory) -> Field<'a> {
        let (data_type, spans) = memory.spans();
        Field::of_spans(data_type, spans, &self.home)
    }
}

impl FieldList for OwnFields {
    fn fields(&self) -> Vec<Field<'_>> {
        self.fields.iter().map(|memory| self.field(memory)).collect()
    }
}

impl<T> Column<T> {
    /// Takes ownership of a [`Lifetime::Kept`] array that is completely written.
    pub(crate) fn of(device: &Device, array: Array, data_type: DataType) -> Column<T> {
        Column::of_fields(device, vec![FieldArrays::of(array, data_type)], data_type)
    }

    /// Takes ownership of the one field, or those of a frame.
    pub(crate) fn of_fields(device: &Device, fields: Vec<FieldArrays>, data_type: DataType) -> Column<T> {
        Column::over(device, fields.into_iter().map(Memory::Own).collect(), data_type)
    }

    fn over(device: &Device, fields: Vec<Memory>, data_type: DataType) -> Column<T> {
        Column { contents: OwnFields { home: Home::new(device), fields }, data_type, element: PhantomData }
    }

    /// The memory that it owns.
    pub(crate) fn bytes(&self) -> u64 {
        self.contents
            .fields
            .iter()
            .map(|memory| if let Memory::Own(arrays) = memory { arrays.bytes() } else { 0 })
            .sum()
    }

    /// Each field, on the column's device.
    pub(crate) fn spans(&self) -> Vec<FieldSpans<'_>> {
        self.contents.fields.iter().map(|memory| memory.spans().1).collect()
    }

    /// The elements of the first field.
    pub(crate) fn span(&self) -> Span<'_> {
        self.contents.fields[0].spans().1.elements
    }

    /// The column itself if it is on `device` and its stream, else a copy there.
    pub(crate) fn moved_to(self, device: &Device) -> Result<Column<T>> {
        if self.device().shares_stream_with(device) { Ok(self) } else { self.input().copy_to(device) }
    }

    /// A frame of this column and another that is like it in length and place.
    pub(crate) fn beside<U>(mut self, other: Column<U>) -> Column<Frame> {
        self.contents.fields.extend(other.contents.fields);
        Column { data_type: DataType::Frame, ..self.cast() }
    }

    pub(crate) fn cast<U>(self) -> Column<U> {
        Column { contents: self.contents, data_type: self.data_type, element: PhantomData }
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
        if let Some(gpu) = self.device().gpu().filter(|_| self.span().is_mapped()) {
            gpu.expect_unwaited_work();
        }
        self.private_address()
    }

    /// The same, for a caller that lets no kernel have it.
    #[doc(hidden)]
    pub fn private_address(&self) -> u64 {
        self.span().address()
    }

    /// The type of the elements.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The column's device, with its stream.
    pub fn device(&self) -> &Device {
        &self.contents.home.device
    }

    /// The column as a call's input. That is also the way to its nulls, its text and a frame's fields.
    pub fn input(&self) -> Input<'_, T> {
        match self.data_type {
            DataType::Frame => Input::of_frame(&self.contents),
            _ => Input::of(self.contents.field(&self.contents.fields[0])),
        }
    }

    /// The column as a call's output. Calls refuse one that has nulls, or whose rows have no fixed size.
    pub fn output(&mut self) -> Output<'_, T> {
        // SAFETY: the column is borrowed mutably.
        unsafe { self.shared_output() }
    }

    /// A column for each of a frame's fields, or else this one. It waits for the lookups that use it.
    #[doc(hidden)]
    pub fn into_fields(self) -> Vec<Column<Dynamic>> {
        let OwnFields { home, fields } = self.contents;
        let column = |memory: Memory| {
            let data_type = memory.spans().0;
            Column::over(&home.device, vec![memory], data_type)
        };
        fields.into_iter().map(column).collect()
    }

    /// As [`Column::output`], for a column that is shared.
    ///
    /// # Safety
    /// No other call uses the elements that are written until the call that takes this returns.
    #[doc(hidden)]
    pub unsafe fn shared_output(&self) -> Output<'_, T> {
        match self.contents.field(&self.contents.fields[0]).plain() {
            _ if !has_fixed_size(self.data_type) => Output::refused(UNKNOWN_SIZE),
            Some(elements) => Output::of(elements),
            None => Output::refused("a column that has nulls cannot be an output"),
        }
    }
}

fn has_fixed_size(data_type: DataType) -> bool {
    !data_type.is_text() && data_type != DataType::Frame
}

#[doc(hidden)]
impl Column<Dynamic> {
    /// As [`Column::allocate`].
    pub fn allocate_as(device: &Device, data_type: DataType, len: u64) -> Result<Column<Dynamic>> {
        require!(has_fixed_size(data_type), "{UNKNOWN_SIZE}");
        let backend = &*device.backend()?;
        let elements = backend.array(len, data_type.width(), Lifetime::Kept)?;
        backend.fill(elements.span().cast(elements.span().bytes(), 1), 0)?;
        backend.synchronize().map(|()| Column::of(device, elements, data_type))
    }

    /// As [`Column::wrap`].
    ///
    /// # Safety
    /// As for [`Column::wrap`].
    pub unsafe fn wrap_as(device: &Device, data_type: DataType, address: u64, len: u64) -> Result<Column<Dynamic>> {
        require!(has_fixed_size(data_type), "{UNKNOWN_SIZE}");
        require!(device.is_gpu(), "only a GPU's memory can be wrapped, and this is the CPU");
        // SAFETY: the caller's promise.
        let span = unsafe { checked_span(address, data_type, len, "the wrapped memory") }?;
        let span = if len == 0 { span } else { device.backend()?.reach(span, "the wrapped memory")? };
        Ok(Column::over(device, vec![Memory::Wrapped(span, data_type)], data_type))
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

    /// Waits for earlier work on the column, and copies it to the host. A null is refused.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.input().to_vec()
    }
}

impl<T: Element> Column<Vector<T>> {
    /// Waits for earlier work on the column, and copies all its numbers to the host. A null is refused.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.input().to_vec()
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
