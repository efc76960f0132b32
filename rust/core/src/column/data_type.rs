//! The types of keys, values and answers.

use std::fmt;

use crate::table::field::FieldKind;

/// The type of a column's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// `i32`
    Int,
    /// `i64`
    Long,
    /// `f32`
    Float,
    /// `f64`
    Double,
    /// One byte, 0 or 1.
    Boolean,
    /// `i8`
    Byte,
    /// `i16`
    Short,
    /// `u8`
    UByte,
    /// `u16`
    UShort,
    /// `u32`
    UInt,
    /// `u64`
    ULong,
    /// [`Text`]
    String,
    /// [`Binary`]
    Bytes,
    /// [`Uuid`]
    Uuid,
    /// [`Frame`]
    Frame,
}

impl DataType {
    /// The bytes of one element on a device. Text and bytes take more if they are longer than twelve, and a frame takes
    /// only those of its fields.
    pub fn width(self) -> u32 {
        match self {
            DataType::Frame => 0,
            DataType::Boolean | DataType::Byte | DataType::UByte => 1,
            DataType::Short | DataType::UShort => 2,
            DataType::Int | DataType::UInt | DataType::Float => 4,
            DataType::Long | DataType::ULong | DataType::Double => 8,
            DataType::String | DataType::Bytes | DataType::Uuid => 16,
        }
    }

    pub(crate) fn kind(self) -> FieldKind {
        match self {
            DataType::Boolean => FieldKind::Flag,
            DataType::Float | DataType::Double => FieldKind::Float,
            DataType::String | DataType::Bytes => FieldKind::Text,
            _ => FieldKind::Bits,
        }
    }

    pub(crate) fn is_text(self) -> bool {
        self.kind() == FieldKind::Text
    }

    /// One element or text, for a message.
    pub(crate) fn describe(self, bytes: &[u8]) -> String {
        const MOST_BYTES: usize = 100;
        let (shown, more) = if bytes.len() > MOST_BYTES { (&bytes[..MOST_BYTES], "...") } else { (bytes, "") };
        let unsigned = shown.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
        let hex = String::from_iter(shown.iter().map(|byte| format!("{byte:02x}")));
        match self {
            DataType::String => format!("{:?}{more}", String::from_utf8_lossy(shown)),
            DataType::Bytes => format!("0x{hex}{more}"),
            DataType::Uuid => [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"),
            DataType::Boolean => (unsigned != 0).to_string(),
            DataType::Float => f32::from_bits(unsigned as u32).to_string(),
            DataType::Double => f64::from_bits(unsigned).to_string(),
            DataType::Byte | DataType::Short | DataType::Int | DataType::Long => {
                let unused = 64 - 8 * self.width();
                ((unsigned << unused).cast_signed() >> unused).to_string()
            }
            _ => unsigned.to_string(),
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}{}", if *self == DataType::Uuid { "s" } else { "" }).to_uppercase())
    }
}

mod sealed {
    pub trait Sealed {}
}

/// The type parameter of a column or a container: an [`Element`], [`Text`], [`Binary`], [`Frame`], or a run-time type in
/// the language bindings.
pub trait Scalar: Copy + Send + Sync + 'static + sealed::Sealed {
    /// The value as it lies in memory, in the low bits.
    #[doc(hidden)]
    fn bits(self) -> u64;
}

/// A Rust type that columns hold.
pub trait Element: Scalar + Default {
    /// The matching [`DataType`].
    const TYPE: DataType;
}

/// A type of keys that needs no more description, as a [`Frame`] does.
pub trait Key: Scalar {
    #[doc(hidden)]
    const KEY_TYPE: DataType;
}

impl<T: Element> Key for T {
    const KEY_TYPE: DataType = T::TYPE;
}

impl Key for Text {
    const KEY_TYPE: DataType = DataType::String;
}

impl Key for Binary {
    const KEY_TYPE: DataType = DataType::Bytes;
}

/// Stands for text. A batch of it is a slice of `&str`, `String` or `Option<&str>`.
#[derive(Clone, Copy, Debug)]
pub enum Text {}

/// Stands for strings of bytes. A batch of them is a slice of `&[u8]`, `Vec<u8>` or `Option<&[u8]>`.
#[derive(Clone, Copy, Debug)]
pub enum Binary {}

/// Stands for rows of several fields, of any other types. A batch of them is a [`Fields`](crate::Fields).
#[derive(Clone, Copy, Debug)]
pub enum Frame {}

/// The bytes of a UUID, in the order in which it is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(C, align(16))]
pub struct Uuid(pub [u8; 16]);

/// Stands for a type that is known only at run time, as bindings to other languages need. It holds one value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Dynamic(pub u64);

macro_rules! scalar {
    ($type:ty $(= $data_type:ident)?, |$value:ident| $bits:expr) => {
        impl sealed::Sealed for $type {}

        impl Scalar for $type {
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }

        $(impl Element for $type {
            const TYPE: DataType = DataType::$data_type;
        })?
    };
}

scalar!(i32 = Int, |value| value.cast_unsigned().into());
scalar!(i64 = Long, |value| value.cast_unsigned());
scalar!(f32 = Float, |value| value.to_bits().into());
scalar!(f64 = Double, |value| value.to_bits());
scalar!(bool = Boolean, |value| value.into());
scalar!(i8 = Byte, |value| value.cast_unsigned().into());
scalar!(i16 = Short, |value| value.cast_unsigned().into());
scalar!(u8 = UByte, |value| value.into());
scalar!(u16 = UShort, |value| value.into());
scalar!(u32 = UInt, |value| value.into());
scalar!(u64 = ULong, |value| value);
scalar!(Uuid = Uuid, |value| u128::from_le_bytes(value.0) as u64);
scalar!(Text, |value| match value {});
scalar!(Binary, |value| match value {});
scalar!(Frame, |value| match value {});
scalar!(Dynamic, |value| value.0);
