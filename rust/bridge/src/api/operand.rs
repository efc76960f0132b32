//! Java's `Operand`, which says where one argument or output of a call lies, as the core's [`Input`] or [`Output`].

use std::sync::Arc;

use jcuhash::{Column, DataType, Dynamic, Error, Fields, HostArray, Input, Output};
use jni::Env;
use jni::objects::{JObject, JObjectArray};
use jni::signature::Primitive;

use super::arrow::view::View;
use super::codes::{Place, data_type};
use super::error::Result;
use super::heap_elements::HeapElements;
use super::object_rows::ObjectRows;
use super::unscaled::Unscaled;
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
    Unscaled(Unscaled),
    Direct {
        address: u64,
        _arena: Option<OpenArena>,
    },
    Column {
        column: Arc<Column<Dynamic>>,
        from: u64,
    },
    Objects(ObjectRows),
    Arrow {
        view: Arc<View>,
        from: u64,
    },
    AllNull,
    /// The offsets and their bytes.
    Offsets(Vec<Operand>),
    /// The rows and their flags.
    Nulls(Vec<Operand>),
    Frame(Vec<Operand>),
}

impl Memory {
    fn with_nulls(mut parts: Vec<Operand>) -> Memory {
        let flags = parts.pop().expect("Java passes the rows and their flags");
        match (&mut parts[0].memory, flags) {
            (Memory::Unscaled(unscaled), Operand { memory: Memory::Heap(flags), .. }) => {
                unscaled.nulls = Some(flags);
                parts.remove(0).memory
            }
            (_, flags) => {
                parts.push(flags);
                Memory::Nulls(parts)
            }
        }
    }
}

/// Lends an operand as an input, which for a frame has to borrow a list of the fields.
#[expect(clippy::large_enum_variant, reason = "it lives on the stack, for one call")]
pub enum Batch<'a> {
    Field(Input<'a, Dynamic>),
    Frame(Fields<'a>),
}

impl Batch<'_> {
    pub fn input<T>(&self) -> Input<'_, T> {
        match self {
            Batch::Field(input) => input.cast(),
            Batch::Frame(fields) => Input::from(fields).cast(),
        }
    }
}

impl Operand {
    pub fn new(env: &mut Env, operand: &JObject) -> Result<Operand> {
        let fields = fields::operand(env, operand)?;
        let (data_type, start) = (data_type(fields.data_type)?, fields.start as u64);
        let width = u64::from(data_type.element().width());
        let on_heap = |element, width| -> Result<HeapElements> {
            // SAFETY: Java's `Operand` has the places on the heap only for arrays of the types passed below.
            let array = unsafe { JavaArray::new(env, &fields.memory, element) }?;
            Ok(HeapElements { array, start, width })
        };
        let memory = match Place::from_code(fields.place)? {
            Place::Array => Memory::Heap(on_heap(primitive(data_type.element()), width)?),
            Place::Bytes => Memory::Heap(on_heap(Primitive::Byte, width)?),
            Place::Unscaled => {
                Memory::Unscaled(Unscaled { numbers: on_heap(Primitive::Long, 8)?, nulls: None, data_type })
            }
            Place::Direct => Memory::Direct { address: start, _arena: OpenArena::of(env, &fields.memory)? },
            Place::Column => {
                let column = resource::get::<Column<Dynamic>>(env, &fields.memory)?;
                Memory::Column {
                    from: (start - column.private_address()) / u64::from(column.data_type().width()),
                    column,
                }
            }
            Place::Objects => Memory::Objects(ObjectRows::new(env, &fields.memory, start)?),
            Place::Arrow => Memory::Arrow { view: resource::get(env, &fields.memory)?, from: start },
            Place::AllNull => Memory::AllNull,
            Place::Offsets => Memory::Offsets(parts(env, fields.memory)?),
            Place::Nulls => Memory::with_nulls(parts(env, fields.memory)?),
            Place::Frame => Memory::Frame(parts(env, fields.memory)?),
        };
        Ok(Operand { memory, data_type, len: fields.length as u64 })
    }

    /// For an argument that may be a frame.
    pub fn batch(&self) -> jcuhash::Result<Batch<'_>> {
        if self.data_type == DataType::Frame { self.frame().map(Batch::Frame) } else { self.input().map(Batch::Field) }
    }

    /// A frame's fields, or the frames of a list.
    pub fn parts(&self) -> &[Operand] {
        if let Memory::Frame(parts) = &self.memory { parts } else { &[] }
    }

    pub fn frame(&self) -> jcuhash::Result<Fields<'_>> {
        let Memory::Frame(fields) = &self.memory else { return Fields::of::<Dynamic>(self.input()?) };
        let first = Fields::of::<Dynamic>(fields[0].input()?)?;
        fields[1..].iter().try_fold(first, |frame, field| frame.and::<Dynamic>(field.input()?))
    }

    /// The type and the number of the elements in memory. Vectors and times may be views of plain numbers,
    /// and those of times.
    fn stored(&self) -> (DataType, u64) {
        let data_type = match &self.memory {
            Memory::Heap(_) => self.data_type.element(),
            Memory::Column { column, .. } => column.data_type(),
            Memory::Arrow { view, .. } => view.data_type,
            _ => self.data_type,
        };
        (data_type, self.len * u64::from(self.data_type.vector_length() / data_type.vector_length()))
    }

    pub fn input<T>(&self) -> jcuhash::Result<Input<'_, T>> {
        let (data_type, len) = self.stored();
        let input = match &self.memory {
            Memory::Heap(array) => Input::from_array(array, data_type, len),
            Memory::Unscaled(unscaled) => unscaled.input(len)?,
            // SAFETY: the buffer is live and this long. `Column`'s contract forbids changing it during the call.
            Memory::Direct { address, .. } => unsafe { Input::from_host_address(*address, data_type, len) }?,
            Memory::Column { column, from } => column.input().slice(*from, len)?,
            Memory::Objects(rows) => Input::from_host_text(rows, data_type, len),
            Memory::Arrow { view, from } => view.input()?.slice(*from, len)?,
            Memory::AllNull => {
                let is_null = Input::from_array(&RepeatedByte(1), DataType::Boolean, len).cast::<bool>();
                Input::from_array(&RepeatedByte(0), data_type, len).with_nulls(is_null)?
            }
            Memory::Offsets(parts) if data_type == DataType::String => {
                Input::from_utf8::<Dynamic>(parts[0].input()?, parts[1].input()?)?.cast()
            }
            Memory::Offsets(parts) => Input::from_binary::<Dynamic>(parts[0].input()?, parts[1].input()?)?.cast(),
            Memory::Nulls(parts) => parts[0].input()?.with_nulls(parts[1].input()?)?,
            Memory::Frame(_) => return Err(Error::InvalidArgument("this argument cannot be a frame".into())),
        };
        if data_type == self.data_type {
            return Ok(input.cast());
        }
        let input = input.as_type(self.data_type.element())?;
        Ok(if self.data_type.is_vector() {
            input.as_vectors(self.data_type.vector_length())?.cast()
        } else {
            input.cast()
        })
    }

    pub fn output<T>(&self) -> jcuhash::Result<Output<'_, T>> {
        let (data_type, len) = self.stored();
        let output = match &self.memory {
            Memory::Heap(array) => Output::from_array(array, data_type, len),
            Memory::Unscaled(unscaled) => Output::from_array(unscaled, data_type, len),
            // SAFETY: the buffer is live, writable and this long. `Column`'s contract forbids using it during the call.
            Memory::Direct { address, .. } => unsafe { Output::from_host_address(*address, data_type, len) }?,
            // SAFETY: `Column`'s contract forbids using these elements during the call.
            Memory::Column { column, from } => unsafe { column.shared_output() }.slice(*from, len)?,
            _ => {
                return Err(Error::InvalidArgument(format!(
                    "this column of type {} cannot be an output",
                    self.data_type
                )));
            }
        };
        if data_type == self.data_type {
            return Ok(output.cast());
        }
        let output = output.as_type(self.data_type.element())?;
        Ok(if self.data_type.is_vector() {
            output.as_vectors(self.data_type.vector_length())?.cast()
        } else {
            output.cast()
        })
    }
}

/// The operands in an `Operand[]`.
fn parts(env: &mut Env, array: JObject) -> Result<Vec<Operand>> {
    let array = env.cast_local::<JObjectArray>(array)?;
    let len = array.len(env)?;
    let part = |index| {
        env.with_local_frame(16, |env| {
            let part = array.get_element(env, index)?;
            Operand::new(env, &part)
        })
    };
    (0..len).map(part).collect()
}

/// The element of the Java array that holds a type.
fn primitive(data_type: DataType) -> Primitive {
    match data_type {
        DataType::Float => Primitive::Float,
        DataType::Double => Primitive::Double,
        DataType::Boolean => Primitive::Boolean,
        integer => match integer.width() {
            1 => Primitive::Byte,
            2 => Primitive::Short,
            4 => Primitive::Int,
            8 => Primitive::Long,
            _ => unreachable!("no primitive array holds {integer}"),
        },
    }
}

/// An input of any length that holds one byte throughout.
struct RepeatedByte(u8);

impl HostArray for RepeatedByte {
    fn read(&self, _: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        to.fill(self.0);
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> jcuhash::Result<()> {
        unreachable!("it is only an input")
    }
}
