//! `Batch` as a call's input or output.

use std::sync::Arc;

use jcuhash::{Column, DataType, Dynamic, Input, Output};
use jni::Env;
use jni::objects::JObject;
use jni::sys::jint;

use super::array::JavaArray;
use super::policy::{Result, invalid};
use super::{fields, resource};
use crate::java::arena::OpenArena;

/// `Batch`'s constants.
const ARRAY: jint = 0;
const BYTES: jint = 1;
const DIRECT: jint = 2;

/// The type that has this code in Java's `DataType`.
pub fn data_type(code: jint) -> Result<DataType> {
    let types = [DataType::Int, DataType::Long, DataType::Float, DataType::Double, DataType::Boolean];
    types.get(code as usize).copied().ok_or_else(|| invalid(format!("no type has the code {code}")))
}

/// It lives no longer than the native call, whose argument keeps a direct buffer from being collected.
pub struct Batch {
    memory: Memory,
    data_type: DataType,
    len: u64,
}

enum Memory {
    Heap(JavaArray),
    Direct { address: u64, _arena: Option<OpenArena> },
    Column { column: Arc<Column<Dynamic>>, from: u64 },
}

impl Batch {
    pub fn new(env: &mut Env, batch: &JObject) -> Result<Batch> {
        let fields = fields::batch(env, batch)?;
        let (data_type, start) = (data_type(fields.data_type)?, fields.start as u64);
        let memory = match fields.place {
            ARRAY | BYTES => {
                let stored_as = (fields.place == ARRAY).then_some(data_type);
                // SAFETY: Java's `Batch` has these places only for arrays of those types.
                Memory::Heap(unsafe { JavaArray::new(env, &fields.memory, stored_as, data_type, start) }?)
            }
            DIRECT => Memory::Direct { address: start, _arena: OpenArena::of(env, &fields.memory)? },
            _ => {
                let column = resource::get::<Column<Dynamic>>(env, &fields.memory)?;
                Memory::Column { from: (start - column.address()) / u64::from(data_type.width()), column }
            }
        };
        Ok(Batch { memory, data_type, len: fields.length as u64 })
    }

    pub fn input<T>(&self) -> jcuhash::Result<Input<'_, T>> {
        let input = match &self.memory {
            Memory::Heap(array) => Input::from_array(array, self.data_type, self.len),
            // SAFETY: the buffer is live and this long. `Column`'s contract forbids changing it during the call.
            Memory::Direct { address, .. } => unsafe { Input::from_host_address(*address, self.data_type, self.len) }?,
            Memory::Column { column, from } => column.input().slice(*from, self.len)?,
        };
        Ok(input.cast())
    }

    pub fn output<T>(&self) -> jcuhash::Result<Output<'_, T>> {
        let output = match &self.memory {
            Memory::Heap(array) => Output::from_array(array, self.data_type, self.len),
            // SAFETY: the buffer is live, writable and this long. `Column`'s contract forbids using it during the call.
            Memory::Direct { address, .. } => unsafe { Output::from_host_address(*address, self.data_type, self.len) }?,
            // SAFETY: `Column`'s contract forbids using these elements during the call.
            Memory::Column { column, from } => unsafe { column.shared_output() }.slice(*from, self.len)?,
        };
        Ok(output.cast())
    }
}
