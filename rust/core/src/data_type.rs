//! The types of keys, values and answers.

use std::fmt;

use bytemuck::Zeroable;

use crate::error::{Result, require};
use crate::memory::host::zeroed_vec;
use crate::passes::{FieldKind, Reading};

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
    /// Days since 1970, as `i32`. Batches get this type and the following ones from [`Input::as_type`](crate::Input).
    Date,
    /// Milliseconds since 1970 that make whole days, as `i64`.
    DateMillis,
    /// Since midnight: seconds and milliseconds as `i32`, and the finer units as `i64`.
    Time(TimeUnit),
    /// Since 1970, as `i64`.
    Timestamp(TimeUnit),
    /// As `i64`.
    Duration(TimeUnit),
    /// An `i128` of up to `precision` digits, of which `scale` follow the point.
    Decimal {
        /// 1 to 38.
        precision: u8,
        /// It may be negative.
        scale: i8,
    },
    /// A [`Vector`]: see [`DataType::vector`].
    Vector(VectorType),
    /// Arrow's Null type, in which every row is null. A row is a byte and its null flag. Only the language bindings make
    /// batches of it.
    #[doc(hidden)]
    Null,
}

/// The type of a vector's numbers, and how many they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    /// A place in `CODED_TYPES`.
    element: u8,
    length: u32,
}

/// What a time, a timestamp or a duration counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum TimeUnit {
    Seconds,
    Millis,
    Micros,
    Nanos,
}

/// The most digits of a decimal.
pub(crate) const MAX_PRECISION: u8 = 38;

const MOST_VECTOR_LENGTH: u32 = 1 << 16;

/// The types without parameters in the order of their codes, which start at 1. The stored form has these codes.
const CODED_TYPES: [DataType; 29] = {
    use {DataType::*, TimeUnit::*};
    [
        Int,
        Long,
        Float,
        Double,
        Boolean,
        Byte,
        Short,
        String,
        Bytes,
        Uuid,
        Frame,
        UByte,
        UShort,
        UInt,
        ULong,
        Date,
        DateMillis,
        Time(Seconds),
        Time(Millis),
        Time(Micros),
        Time(Nanos),
        Timestamp(Seconds),
        Timestamp(Millis),
        Timestamp(Micros),
        Timestamp(Nanos),
        Duration(Seconds),
        Duration(Millis),
        Duration(Micros),
        Duration(Nanos),
    ]
};
const DECIMAL_CODE: u8 = CODED_TYPES.len() as u8 + 1;
const NULL_CODE: u8 = DECIMAL_CODE + 1;
const VECTOR_CODE: u8 = NULL_CODE + 1;

impl DataType {
    /// Rows of 1 to 65,536 integers or floats.
    pub fn vector(element: DataType, length: u32) -> Result<DataType> {
        require!(element.is_number(), "a vector holds integers or floats, not {element}");
        require!(
            (1..=MOST_VECTOR_LENGTH).contains(&length),
            "a vector has 1 to {MOST_VECTOR_LENGTH} numbers, not {length}"
        );
        Ok(DataType::Vector(VectorType { element: element.code()[0] - 1, length }))
    }

    /// The type of a vector's numbers. Any other type is its own.
    pub fn element(self) -> DataType {
        if let DataType::Vector(vector) = self { CODED_TYPES[usize::from(vector.element)] } else { self }
    }

    /// How many numbers a vector has; 1 for any other type.
    pub fn vector_length(self) -> u32 {
        if let DataType::Vector(vector) = self { vector.length } else { 1 }
    }

    /// Whether it is a [`DataType::Vector`].
    #[doc(hidden)]
    pub fn is_vector(self) -> bool {
        matches!(self, DataType::Vector(_))
    }

    /// Whether it is a plain integer or float.
    pub(crate) fn is_number(self) -> bool {
        self.is_integer() && self != DataType::Null || matches!(self, DataType::Float | DataType::Double)
    }

    /// The bits that a pass repeats to fill a row with this number.
    pub(crate) fn filling(self, number: u64) -> u64 {
        let ones = u64::MAX >> (64 - 8 * self.element().width().clamp(1, 8));
        if self.is_vector() { (number & ones) * (u64::MAX / ones) } else { number }
    }

    /// The bytes of one element on a device. Text and bytes take more if they are longer than twelve, and a frame takes
    /// only those of its fields.
    pub fn width(self) -> u32 {
        match self {
            DataType::Frame => 0,
            DataType::Boolean | DataType::Byte | DataType::UByte | DataType::Null => 1,
            DataType::Short | DataType::UShort => 2,
            DataType::Int | DataType::UInt | DataType::Float => 4,
            DataType::Date | DataType::Time(TimeUnit::Seconds | TimeUnit::Millis) => 4,
            DataType::Long | DataType::ULong | DataType::Double => 8,
            DataType::DateMillis | DataType::Time(_) | DataType::Timestamp(_) | DataType::Duration(_) => 8,
            DataType::String | DataType::Bytes | DataType::Uuid | DataType::Decimal { .. } => 16,
            DataType::Vector(vector) => self.element().width() * vector.length,
        }
    }

    /// Its code in the stored form, which a decimal's precision and scale follow, or a vector's element and length.
    pub(crate) fn code(self) -> Vec<u8> {
        match self {
            DataType::Decimal { precision, scale } => vec![DECIMAL_CODE, precision, scale.cast_unsigned()],
            DataType::Null => vec![NULL_CODE],
            DataType::Vector(vector) => [&[VECTOR_CODE, vector.element + 1][..], &vector.length.to_le_bytes()].concat(),
            _ => vec![CODED_TYPES.iter().position(|&known| known == self).expect("it has a code") as u8 + 1],
        }
    }

    /// Takes one type from the start of some codes.
    pub(crate) fn from_code(codes: &mut impl Iterator<Item = u8>) -> Option<DataType> {
        match codes.next()? {
            DECIMAL_CODE => Some(DataType::Decimal { precision: codes.next()?, scale: codes.next()?.cast_signed() }),
            NULL_CODE => Some(DataType::Null),
            VECTOR_CODE => {
                let element = *CODED_TYPES.get(usize::from(codes.next()?).wrapping_sub(1))?;
                let length = [codes.next()?, codes.next()?, codes.next()?, codes.next()?];
                DataType::vector(element, u32::from_le_bytes(length)).ok()
            }
            code => CODED_TYPES.get(usize::from(code).wrapping_sub(1)).copied(),
        }
    }

    /// Refuses a view of such elements as those of another type, unless both are held alike.
    pub(crate) fn check_is_held_like(self, other: DataType) -> Result<()> {
        require!(
            other.storage() == self.storage(),
            "{other} is held as {}, not as {}",
            other.storage(),
            self.storage()
        );
        if let DataType::Decimal { precision, .. } = other {
            require!(
                (1..=MAX_PRECISION).contains(&precision),
                "a decimal has 1 to {MAX_PRECISION} digits, not {precision}"
            );
        }
        Ok(())
    }

    /// The type of the [`Element`] that holds one of these.
    pub(crate) fn storage(self) -> DataType {
        match self {
            DataType::Decimal { .. } => i128::TYPE,
            DataType::Date
            | DataType::DateMillis
            | DataType::Time(_)
            | DataType::Timestamp(_)
            | DataType::Duration(_) => {
                if self.width() == 4 {
                    DataType::Int
                } else {
                    DataType::Long
                }
            }
            _ => self,
        }
    }

    /// Whether it is summed as an integer. `Null` is, so that its sum or mean is null, as for any group without values.
    pub(crate) fn is_integer(self) -> bool {
        use DataType::*;
        matches!(self, Byte | Short | Int | Long | UByte | UShort | UInt | ULong | Null)
    }

    pub(crate) fn reading(self) -> Reading {
        use DataType::*;
        match self {
            Boolean | UByte | UShort | UInt | ULong | Null => Reading::Unsigned,
            Float | Double => Reading::Float,
            String | Bytes | Uuid | Frame | Vector(_) => Reading::Bytes,
            _ => Reading::Signed,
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
            DataType::Decimal { scale, .. } => {
                format!("{}E{}", bytemuck::pod_read_unaligned::<i128>(bytes), -i32::from(scale))
            }
            _ if self.reading() == Reading::Signed => {
                let unused = 64 - 8 * self.width();
                ((unsigned << unused).cast_signed() >> unused).to_string()
            }
            _ => unsigned.to_string(),
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DataType::Uuid => f.write_str("UUIDS"),
            DataType::DateMillis => f.write_str("DATE(MILLIS)"),
            DataType::Decimal { precision, scale } => write!(f, "DECIMAL({precision}, {scale})"),
            DataType::Vector(vector) => write!(f, "VECTOR({}, {})", self.element(), vector.length),
            _ => f.write_str(&format!("{self:?}").to_uppercase()),
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// The type parameter of a column or a container: an [`Element`], [`Text`], [`Binary`], [`Frame`], a [`Vector`], or a run-time type in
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

    /// A vector that the caller overwrites at once.
    #[doc(hidden)]
    fn zeros(len: usize) -> Result<Vec<Self>>;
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

/// Stands for rows of equally many numbers. A batch of them is a flat one, through
/// [`Input::as_vectors`](crate::Input::as_vectors). As a value it is the vector that has this number throughout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector<T>(pub T);

impl<T: Element> sealed::Sealed for Vector<T> {}

impl<T: Element> Scalar for Vector<T> {
    fn bits(self) -> u64 {
        self.0.bits()
    }
}

/// The bytes of a UUID, in the order in which it is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(C, align(16))]
pub struct Uuid(pub [u8; 16]);

// SAFETY: it is bytes.
unsafe impl Zeroable for Uuid {}

/// Stands for a type that is known only at run time, as bindings to other languages need. It holds one value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Dynamic(pub u64);

macro_rules! scalar {
    ($type:ty $(= $data_type:expr)?, |$value:ident| $bits:expr) => {
        impl sealed::Sealed for $type {}

        impl Scalar for $type {
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }

        $(impl Element for $type {
            const TYPE: DataType = $data_type;

            fn zeros(len: usize) -> Result<Vec<Self>> {
                zeroed_vec(len)
            }
        })?
    };
}

scalar!(i32 = DataType::Int, |value| value.cast_unsigned().into());
scalar!(i64 = DataType::Long, |value| value.cast_unsigned());
scalar!(f32 = DataType::Float, |value| value.to_bits().into());
scalar!(f64 = DataType::Double, |value| value.to_bits());
scalar!(bool = DataType::Boolean, |value| value.into());
scalar!(i8 = DataType::Byte, |value| value.cast_unsigned().into());
scalar!(i16 = DataType::Short, |value| value.cast_unsigned().into());
scalar!(u8 = DataType::UByte, |value| value.into());
scalar!(u16 = DataType::UShort, |value| value.into());
scalar!(u32 = DataType::UInt, |value| value.into());
scalar!(u64 = DataType::ULong, |value| value);
scalar!(Uuid = DataType::Uuid, |value| u128::from_le_bytes(value.0) as u64);
scalar!(i128 = DataType::Decimal { precision: MAX_PRECISION, scale: 0 }, |value| value as u64);
scalar!(Text, |value| match value {});
scalar!(Binary, |value| match value {});
scalar!(Frame, |value| match value {});
scalar!(Dynamic, |value| value.0);
