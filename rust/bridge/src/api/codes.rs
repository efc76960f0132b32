//! The enums of `Codes.java`, which `build.rs` translates. Java passes a constant as its ordinal.

use jcuhash::{DataType, Fields, KeyType, TimeUnit, ValueType};
use jni::Env;
use jni::objects::{JIntArray, JObjectArray, JString};
use jni::sys::jint;

use super::error::{Result, invalid};
use crate::jvm::arrays::{ints, strings};

macro_rules! code {
    ($name:ident: $($variant:ident),*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            pub fn from_code(code: jint) -> Result<Self> {
                let unknown = || invalid(format!("no {} has the code {code}", stringify!($name).to_lowercase()));
                [$(Self::$variant),*].get(code as usize).copied().ok_or_else(unknown)
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/codes.rs"));

const UNITS: [TimeUnit; 4] = [TimeUnit::Seconds, TimeUnit::Millis, TimeUnit::Micros, TimeUnit::Nanos];

/// The core's type for what Java's `TypeCode` packs: a [`Type`], and then a unit, a precision and a scale, or a vector's
/// element and its length less one.
pub fn data_type(code: jint) -> Result<DataType> {
    let [of, detail, scale, _] = code.to_le_bytes();
    let unit = UNITS[usize::from(detail) % UNITS.len()];
    Ok(match Type::from_code(of.into())? {
        Type::Int => DataType::Int,
        Type::Long => DataType::Long,
        Type::Float => DataType::Float,
        Type::Double => DataType::Double,
        Type::Boolean => DataType::Boolean,
        Type::Byte => DataType::Byte,
        Type::Short => DataType::Short,
        Type::String => DataType::String,
        Type::Bytes => DataType::Bytes,
        Type::Uuids => DataType::Uuid,
        Type::Frame => DataType::Frame,
        Type::Ubyte => DataType::UByte,
        Type::Ushort => DataType::UShort,
        Type::Uint => DataType::UInt,
        Type::Ulong => DataType::ULong,
        Type::Date if unit == TimeUnit::Millis => DataType::DateMillis,
        Type::Date => DataType::Date,
        Type::Time => DataType::Time(unit),
        Type::Timestamp => DataType::Timestamp(unit),
        Type::Duration => DataType::Duration(unit),
        Type::Null => DataType::Null,
        Type::Decimal => DataType::Decimal { precision: detail, scale: scale.cast_signed() },
        Type::Vector => DataType::vector(data_type(detail.into())?, (code.cast_unsigned() >> 16) + 1)?,
        Type::Unreadable => return Err(invalid("no call takes a type of Arrow's that JCuHash cannot read".into())),
    })
}

/// The way back from [`data_type`].
pub fn type_code(of: DataType) -> jint {
    if let DataType::Decimal { precision, scale } = of {
        return jint::from_le_bytes([Type::Decimal as u8, precision, scale.cast_unsigned(), 0]);
    }
    if let DataType::Vector(_) = of {
        return Type::Vector as jint | type_code(of.element()) << 8 | (of.vector_length() as jint - 1) << 16;
    }
    let mut codes =
        (0..UNITS.len() as jint).flat_map(|unit| (0..Type::Decimal as jint).map(move |code| unit << 8 | code));
    codes.find(|&code| data_type(code).is_ok_and(|known| known == of)).expect("Java has every type")
}

/// A frame without rows, whose fields have these codes and names.
pub fn empty_frame(env: &mut Env, codes: &JIntArray, names: &JObjectArray<JString>) -> Result<Fields<'static>> {
    let types = ints(env, codes)?.into_iter().map(data_type).collect::<Result<Vec<_>>>()?;
    Ok(Fields::empty(&types)?.named(strings(env, names)?))
}

/// The type for a code, and if that is a frame's, for the codes of its fields that follow it.
fn type_and_fields(env: &Env, codes: &JIntArray) -> Result<(DataType, Vec<DataType>)> {
    let mut types = ints(env, codes)?.into_iter().map(data_type).collect::<Result<Vec<_>>>()?;
    Ok((types.remove(0), types))
}

pub fn key_type(env: &Env, codes: &JIntArray) -> Result<KeyType> {
    Ok(match type_and_fields(env, codes)? {
        (DataType::Frame, fields) => KeyType::frame(&fields)?,
        (single, _) => KeyType::of(single)?,
    })
}

pub fn value_type(env: &Env, codes: &JIntArray) -> Result<ValueType> {
    Ok(match type_and_fields(env, codes)? {
        (DataType::Frame, fields) => ValueType::frame(&fields),
        (single, _) => ValueType::of(single),
    })
}
