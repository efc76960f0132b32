//! [`Input`]: a batch that a call reads, typed and borrowed, and the ways to make one.

use std::marker::PhantomData;

use crate::data_type::{Binary, DataType, Dynamic, Element, Frame, Text, Vector};
use crate::error::{Result, require};
use crate::memory::Span;
use crate::transfer::field::Field;
use crate::transfer::operand::{HostArray, Operand, Place};
use crate::transfer::text_source::{HostText, TextSource};

/// A batch that a call reads: a slice or a [`Column`](crate::Column), on the host or on the table's device.
pub struct Input<'a, T> {
    source: Source<'a>,
    element: PhantomData<&'a T>,
}

impl<T> Clone for Input<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Input<'_, T> {}

#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "an input is copied, and lives on the stack")]
enum Source<'a> {
    Field(Field<'a>),
    Frame { fields: &'a dyn FieldList, from: u64, len: u64 },
}

/// What holds the fields of a frame, at least one.
pub(crate) trait FieldList: Sync {
    fn fields(&self) -> Vec<Field<'_>>;

    /// As many of the fields' names as are known.
    fn names(&self) -> &[String] {
        &[]
    }
}

impl<'a, T> Input<'a, T> {
    pub(crate) fn of(field: impl Into<Field<'a>>) -> Self {
        Input { source: Source::Field(field.into()), element: PhantomData }
    }

    pub(crate) fn of_frame(fields: &'a dyn FieldList) -> Self {
        Input { source: Source::Frame { fields, from: 0, len: fields.fields()[0].len() }, element: PhantomData }
    }

    /// The one field, or those of a frame.
    pub(crate) fn fields(self) -> Vec<Field<'a>> {
        match self.source {
            Source::Field(field) => vec![field],
            Source::Frame { fields, from, len } => fields.fields().iter().map(|field| field.slice(from, len)).collect(),
        }
    }

    pub(crate) fn name(self, index: usize) -> Option<&'a str> {
        let Source::Frame { fields, .. } = self.source else { return None };
        fields.names().get(index).map(String::as_str)
    }

    /// What an error calls the field of this number.
    pub(crate) fn label(self, index: usize) -> String {
        label(index, self.name(index))
    }

    /// The fields of these numbers, none of which may come twice.
    pub(crate) fn fields_at(self, indexes: &[usize]) -> Result<Vec<Field<'a>>> {
        let fields = self.fields();
        let mut is_named = vec![false; fields.len()];
        for &index in indexes {
            require!(index < fields.len(), "there is no field {index}: the frame has {}", fields.len());
            require!(!is_named[index], "{} is named twice", self.label(index));
            is_named[index] = true;
        }
        Ok(indexes.iter().map(|&index| fields[index]).collect())
    }

    /// The one field, unless this is a frame. `name` is for the error.
    pub(crate) fn field(self, name: &str) -> Result<Field<'a>> {
        match self.source {
            Source::Field(field) => Ok(field),
            Source::Frame { .. } => Err(crate::Error::InvalidArgument(format!("{name} must not be a frame"))),
        }
    }

    /// The elements, which must be of this type and perhaps length, and have no null.
    pub(crate) fn plain(self, name: &str, data_type: DataType, len: Option<u64>) -> Result<Operand<'a>> {
        require!(self.data_type() == data_type, "{name} must be of type {data_type}, not {}", self.data_type());
        self.field(name)?.without_nulls(name, "")?.expect(name, data_type, len)
    }

    /// The number of rows.
    pub fn len(self) -> u64 {
        match self.source {
            Source::Field(field) => field.len(),
            Source::Frame { len, .. } => len,
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The type of the rows.
    pub fn data_type(self) -> DataType {
        match self.source {
            Source::Field(field) => field.data_type,
            Source::Frame { .. } => DataType::Frame,
        }
    }

    /// `len` of the elements, from number `from` on.
    pub fn slice(self, from: u64, len: u64) -> Result<Self> {
        check_slice(from, len, self.len())?;
        let source = match self.source {
            Source::Field(field) => Source::Field(field.slice(from, len)),
            Source::Frame { fields, from: first, .. } => Source::Frame { fields, from: first + from, len },
        };
        Ok(Input { source, ..self })
    }

    /// The same rows, but null where the flags say so. What lies under a null is never looked at.
    pub fn with_nulls(self, is_null: impl Into<Input<'a, bool>>) -> Result<Self> {
        let flags = is_null.into().plain("the nulls", DataType::Boolean, None)?;
        self.field("a batch that takes nulls")?.with_nulls(flags).map(Input::of)
    }

    /// The same numbers as dates, times, timestamps, durations or decimals, or such as plain numbers again.
    pub fn as_type(self, data_type: DataType) -> Result<Self> {
        let field = self.field("a batch that takes another type")?;
        field.data_type.check_is_held_like(data_type)?;
        Ok(Input::of(field.retyped(data_type)))
    }

    /// The same numbers, `length` to a row. It waits if they have nulls, and refuses any: add nulls to the vectors.
    pub fn as_vectors(self, length: u32) -> Result<Input<'a, Vector<T>>> {
        DataType::vector(self.data_type(), length)?;
        self.plain("the numbers of the vectors", self.data_type(), None)?.as_vectors(length).map(Input::of)
    }

    /// The same elements under another static type. Calls still check their run-time type.
    #[doc(hidden)]
    pub fn cast<U>(self) -> Input<'a, U> {
        Input { source: self.source, element: PhantomData }
    }

    fn by_offsets<O>(data_type: DataType, offsets: Input<'a, O>, bytes: Input<'a, u8>) -> Result<Self> {
        let offset_type = if offsets.data_type() == DataType::Long { DataType::Long } else { DataType::Int };
        let offsets = offsets.plain("the offsets", offset_type, None)?;
        let bytes = bytes.plain(
            "the bytes",
            if bytes.data_type() == DataType::Byte { DataType::Byte } else { DataType::UByte },
            None,
        )?;
        let on_host = |operand: Operand| !matches!(operand.place, Place::Gpu(..));
        require!(on_host(offsets) && on_host(bytes), "the offsets and their bytes must lie on the host");
        // Arrow lets an array without rows leave out its one offset.
        Ok(Input::of(Field::of_text(
            data_type,
            TextSource::Offsets { offsets, bytes },
            offsets.len().saturating_sub(1),
        )))
    }
}

/// What an error calls the field of this number and perhaps name.
pub(crate) fn label(index: usize, name: Option<&str>) -> String {
    name.map_or_else(|| format!("field {index}"), |name| format!("the column \"{name}\""))
}

pub(super) fn check_slice(from: u64, len: u64, all: u64) -> Result<()> {
    require!(from <= all && len <= all - from, "a slice of {len} from {from} on passes the length, {all}");
    Ok(())
}

impl<'a> Input<'a, Text> {
    /// Text as Arrow holds it: row `i` is the bytes from offset `i` to the next. The offsets are `i32` or `i64`. A call
    /// refuses a row whose offsets fall or leave the bytes, or that is not UTF-8.
    pub fn from_utf8<O: 'a>(offsets: impl Into<Input<'a, O>>, bytes: impl Into<Input<'a, u8>>) -> Result<Self> {
        Self::by_offsets(DataType::String, offsets.into(), bytes.into())
    }
}

impl<'a> Input<'a, Binary> {
    /// As [`Input::from_utf8`], for any bytes.
    pub fn from_binary<O: 'a>(offsets: impl Into<Input<'a, O>>, bytes: impl Into<Input<'a, u8>>) -> Result<Self> {
        Self::by_offsets(DataType::Bytes, offsets.into(), bytes.into())
    }
}

impl<'a> Input<'a, Frame> {
    /// The field of this number, which must be of the type `T`. Dates and the like come as their plain numbers.
    pub fn field_at<T: crate::data_type::Key>(self, index: usize) -> Result<Input<'a, T>> {
        let field = self.fields_at(&[index])?[0];
        require!(
            field.data_type.storage() == T::KEY_TYPE,
            "field {index} is of type {}, not {}",
            field.data_type,
            T::KEY_TYPE
        );
        Ok(Input::of(field.retyped(T::KEY_TYPE)))
    }

    /// The field of this number, which must hold vectors of `T`.
    pub fn vectors_at<T: Element>(self, index: usize) -> Result<Input<'a, Vector<T>>> {
        let field = self.fields_at(&[index])?[0];
        let (found, wanted) = (field.data_type, T::TYPE);
        require!(
            found.is_vector() && found.element() == wanted,
            "field {index} is of type {found}, not a vector of {wanted}"
        );
        Ok(Input::of(field))
    }

    /// Refuses a batch whose fields are not of these types.
    pub(crate) fn check_types(self, wanted: &[DataType]) -> Result<()> {
        let found = self.types();
        require!(found.len() == wanted.len(), "the batch must have {} fields, not {}", wanted.len(), found.len());
        for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
            require!(found == wanted, "{} must be of type {wanted}, not {found}", self.label(index));
        }
        Ok(())
    }

    /// The type of each field.
    pub fn types(self) -> Vec<DataType> {
        self.fields().iter().map(|field| field.data_type).collect()
    }
}

#[doc(hidden)]
impl<'a> Input<'a, Dynamic> {
    /// The first `len` elements of an array.
    pub fn from_array(array: &'a dyn HostArray, data_type: DataType, len: u64) -> Self {
        Self::of(Operand { place: Place::Array { array, first: 0, len }, data_type })
    }

    /// The first `len` rows of text, bytes, UUIDs or decimals.
    pub fn from_host_text(text: &'a dyn HostText, data_type: DataType, len: u64) -> Self {
        Self::of(Field::of_text(data_type, TextSource::Foreign(text), len))
    }

    /// `len` elements in the host's memory.
    ///
    /// # Safety
    /// For `'a` the memory is live, and nothing writes it.
    pub unsafe fn from_host_address(address: u64, data_type: DataType, len: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Operand::on_host(address, data_type, len) }.map(Self::of)
    }
}

/// Lets a slice, a vector or an array of `$item` stand for an input of `$type`.
macro_rules! input_from {
    ([$($parameter:tt)*] $item:ty => $type:ty, |$slice:ident| $field:expr) => {
        impl<'a, $($parameter)*> From<&'a [$item]> for Input<'a, $type> {
            fn from($slice: &'a [$item]) -> Self {
                Self::of($field)
            }
        }

        impl<'a, $($parameter)*> From<&'a Vec<$item>> for Input<'a, $type> {
            fn from(vector: &'a Vec<$item>) -> Self {
                Self::from(&vector[..])
            }
        }

        impl<'a, $($parameter)* const N: usize> From<&'a [$item; N]> for Input<'a, $type> {
            fn from(array: &'a [$item; N]) -> Self {
                Self::from(&array[..])
            }
        }
    };
    ($item:ty => $type:ty, $source:ident) => {
        input_from!([] $item => $type, |slice| {
            Field::of_text(<$type as crate::data_type::Key>::KEY_TYPE, TextSource::$source(slice), slice.len() as u64)
        });
    };
}

input_from!([T: Element,] T => T, |slice| {
    // SAFETY: it is a slice, and an input is never written.
    let span = unsafe { Span::new(slice.as_ptr() as u64, slice.len() as u64, T::TYPE.width()) };
    Operand { place: Place::Host(span), data_type: T::TYPE }
});
input_from!(&'a str => Text, Strs);
input_from!(String => Text, Strings);
input_from!(Option<&'a str> => Text, OptionalStrs);
input_from!(&'a [u8] => Binary, Slices);
input_from!(Vec<u8> => Binary, Vectors);
input_from!(Option<&'a [u8]> => Binary, OptionalSlices);
