//! The enums of `Codes.java`, which `build.rs` translates. Java passes a constant as its ordinal.

use jcuhash::DataType;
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
    })
}
