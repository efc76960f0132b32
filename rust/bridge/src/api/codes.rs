//! The enums of `Codes.java`, which `build.rs` translates. Java passes a constant as its ordinal.

use jcuhash::{DataType, KeyType};
use jni::Env;
use jni::objects::JIntArray;
use jni::sys::jint;

use super::error::{Result, invalid};

macro_rules! code {
    ($name:ident: $($variant:ident),*) => {
        #[derive(Clone, Copy)]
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

/// The core's type for a code of [`Type`].
pub fn data_type(code: jint) -> Result<DataType> {
    Ok(match Type::from_code(code)? {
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
    })
}

/// The key type for the code of a [`Type`], which for a frame is followed by those of its fields.
pub fn key_type(env: &Env, codes: &JIntArray) -> Result<KeyType> {
    let mut copy = vec![0; codes.len(env)?];
    codes.get_region(env, 0, &mut copy)?;
    Ok(match copy.into_iter().map(data_type).collect::<Result<Vec<_>>>()?[..] {
        [DataType::Frame, ref fields @ ..] => KeyType::frame(fields),
        [single] => KeyType::of(single),
        _ => unreachable!("only a frame has fields"),
    }?)
}
