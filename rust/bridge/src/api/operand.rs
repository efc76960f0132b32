//! Java's `Operand`, which says where one argument or output of a call lies, as the core's [`Input`] or [`Output`].

use std::sync::Arc;

use jcuhash::{Column, DataType, Dynamic, HostArray, Input, Output};
use jni::Env;
use jni::objects::JObject;
use jni::signature::Primitive;

use super::codes::{Place, data_type};
use super::error::Result;
use super::{fields, resource};
use crate::jvm::arena::OpenArena;
use crate::jvm::arrays::JavaArray;

/// It must not outlive the native call, because only the call's argument keeps a direct buffer from being collected.
pub struct Operand {
    memory: Memory,
    data_type: DataType,
    len: u64,
}

enum Memory {
    Heap(HeapElements),
    Direct { address: u64, _arena: Option<OpenArena> },
    Column { column: Arc<Column<Dynamic>>, from: u64 },
}

impl Operand {
    pub fn new(env: &mut Env, operand: &JObject) -> Result<Operand> {
        let fields = fields::operand(env, operand)?;
        let (data_type, start) = (data_type(fields.data_type)?, fields.start as u64);
        let width = u64::from(data_type.width());
        let on_heap = |element| -> Result<Memory> {
            // SAFETY: Java's `Operand` has the places `ARRAY` and `BYTES` only for arrays of the types passed below.
            let array = unsafe { JavaArray::new(env, &fields.memory, element) }?;
            Ok(Memory::Heap(HeapElements { array, start, width }))
        };
        let memory = match Place::from_code(fields.place)? {
            Place::Array => on_heap(primitive(data_type))?,
            Place::Bytes => on_heap(Primitive::Byte)?,
            Place::Direct => Memory::Direct { address: start, _arena: OpenArena::of(env, &fields.memory)? },
            Place::Column => {
                let column = resource::get::<Column<Dynamic>>(env, &fields.memory)?;
                Memory::Column { from: (start - column.address()) / width, column }
            }
        };
        Ok(Operand { memory, data_type, len: fields.length as u64 })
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

/// The element of the Java array that holds a type.
fn primitive(data_type: DataType) -> Primitive {
    match data_type {
        DataType::Int => Primitive::Int,
        DataType::Long => Primitive::Long,
        DataType::Float => Primitive::Float,
        DataType::Double => Primitive::Double,
        DataType::Boolean => Primitive::Boolean,
        other => unreachable!("Java has no code for {other}"),
    }
}

/// Elements of `width` bytes in a Java array, from byte `start` on. The core copies them chunk by chunk.
pub struct HeapElements {
    pub array: JavaArray,
    pub start: u64,
    pub width: u64,
}

impl HostArray for HeapElements {
    fn read(&self, first_element: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        self.array.read((self.start + first_element * self.width) as usize, to)
    }

    fn write(&self, first_element: u64, from: &[u8]) -> jcuhash::Result<()> {
        self.array.write((self.start + first_element * self.width) as usize, from)
    }
}
