//! The types of keys, values and answers.

use std::fmt;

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
}

impl DataType {
    /// The bytes of one element.
    pub fn width(self) -> u32 {
        match self {
            DataType::Boolean => 1,
            DataType::Int | DataType::Float => 4,
            DataType::Long | DataType::Double => 8,
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

mod sealed {
    pub trait Sealed {}
}

/// The type parameter of a column or a container: an [`Element`], or a run-time type in the language bindings.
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
scalar!(Dynamic, |value| value.0);
