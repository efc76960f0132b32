//! `RuntimeNatives.copy`. A Java array goes through a staging buffer, piece by piece, and is never pinned: the
//! garbage collector does not wait for the GPU.

use bytemuck::Pod;
use jni::Env;
use jni::objects::{JClass, JObject, JPrimitiveArray, TypeArray};
use jni::sys::{jbyte, jchar, jdouble, jfloat, jint, jlong, jshort, jsize};

use super::arena::OpenArena;
use super::pointer::buffer_address;
use super::policy::Result;
use crate::runtime::memory::Pointer;
use crate::runtime::transfer::{Place, Span, Use};
use crate::runtime::{Error, Runtime};

/// Small enough to stay in the CPU's cache, and large enough that a driver call costs little beside it.
const STAGING_BYTES: usize = 1 << 20;

natives! { "jcuhash.internal.RuntimeNatives":
    fn copy(
        target_memory: JObject, target: jlong, target_offset: jlong,
        source_memory: JObject, source: jlong, source_offset: jlong,
        bytes: jlong
    );
}

#[expect(clippy::too_many_arguments, reason = "the Java method's parameters")]
fn copy(
    env: &mut Env,
    _: JClass,
    target_memory: JObject,
    target: jlong,
    target_offset: jlong,
    source_memory: JObject,
    source: jlong,
    source_offset: jlong,
    bytes: jlong,
) -> Result<()> {
    let bytes = bytes as usize;
    let target = Side::new(env, "dst", target_memory, Pointer::new(target, target_offset), bytes, Use::Write)?;
    let source = Side::new(env, "src", source_memory, Pointer::new(source, source_offset), bytes, Use::Read)?;
    if let (Side::Native { start: target, .. }, Side::Native { start: source, .. }) = (&target, &source) {
        // SAFETY: each side holds `bytes` bytes.
        return Ok(unsafe { Runtime::get().copy(*target, *source, bytes) }?);
    }
    // Words, so that the buffer is aligned for every type of element.
    let mut words = vec![0u64; bytes.min(STAGING_BYTES).div_ceil(size_of::<u64>())];
    for at in (0..bytes).step_by(STAGING_BYTES) {
        let piece = &mut bytemuck::cast_slice_mut(&mut words)[..STAGING_BYTES.min(bytes - at)];
        match &source {
            Side::Array { array, offset } => array.read(env, offset + at, piece)?,
            // SAFETY: the side holds `bytes` bytes, and the piece ends within them.
            Side::Native { start, .. } => unsafe {
                Runtime::get().copy(Place::host(piece.as_mut_ptr()), start.plus(at), piece.len())?;
            },
        }
        match &target {
            Side::Array { array, offset } => array.write(env, offset + at, piece)?,
            // SAFETY: as above.
            Side::Native { start, .. } => unsafe {
                Runtime::get().copy(start.plus(at), Place::host(piece.as_ptr()), piece.len())?;
            },
        }
    }
    Ok(())
}

enum Side<'local> {
    /// Without a span it is a direct buffer. Java has checked its bounds, and the call's argument and the open arena
    /// keep it alive.
    Native {
        start: Place,
        _span: Option<Span>,
        _arena: Option<OpenArena>,
    },
    Array {
        array: Box<dyn ArrayBytes + 'local>,
        offset: usize,
    },
}

impl<'local> Side<'local> {
    fn new(
        env: &mut Env,
        name: &str,
        memory: JObject<'local>,
        pointer: Pointer,
        bytes: usize,
        usage: Use,
    ) -> Result<Self> {
        if memory.is_null() {
            let span = Runtime::get().span(name, pointer, bytes as u64, usage)?;
            return Ok(Self::Native { start: span.start, _span: Some(span), _arena: None });
        }
        let offset = pointer.offset as usize;
        let direct = buffer_address(env, &memory);
        if !direct.is_null() {
            let _arena = OpenArena::of(env, &memory)?;
            return Ok(Self::Native { start: Place::host(direct).plus(offset), _span: None, _arena });
        }
        macro_rules! array_of {
            ($($element:ty),*) => {
                $(if env.as_cast::<JPrimitiveArray<$element>>(&memory).is_ok() {
                    let array = Box::new(env.cast_local::<JPrimitiveArray<$element>>(memory)?);
                    return Ok(Self::Array { array, offset });
                })*
            };
        }
        array_of!(jint, jlong, jfloat, jdouble, jbyte, jshort, jchar);
        Err(Error::invalid(format!("{name} is neither an array nor a direct buffer")).into())
    }
}

/// A primitive array seen as bytes. A range may start or end inside an element.
trait ArrayBytes {
    fn read(&self, env: &Env, at: usize, bytes: &mut [u8]) -> Result<()>;
    fn write(&self, env: &Env, at: usize, bytes: &[u8]) -> Result<()>;
}

impl<T: TypeArray + Pod> ArrayBytes for JPrimitiveArray<'_, T> {
    fn read(&self, env: &Env, at: usize, bytes: &mut [u8]) -> Result<()> {
        let (first, skip) = element_at::<T>(at);
        if let (0, Ok(elements)) = (skip, bytemuck::try_cast_slice_mut(bytes)) {
            return Ok(self.get_region(env, first, elements)?);
        }
        let elements = covering_elements(env, self, first, skip + bytes.len())?;
        bytes.copy_from_slice(&bytemuck::cast_slice(&elements)[skip..skip + bytes.len()]);
        Ok(())
    }

    fn write(&self, env: &Env, at: usize, bytes: &[u8]) -> Result<()> {
        let (first, skip) = element_at::<T>(at);
        if let (0, Ok(elements)) = (skip, bytemuck::try_cast_slice(bytes)) {
            return Ok(self.set_region(env, first, elements)?);
        }
        let mut elements = covering_elements(env, self, first, skip + bytes.len())?;
        bytemuck::cast_slice_mut(&mut elements)[skip..skip + bytes.len()].copy_from_slice(bytes);
        Ok(self.set_region(env, first, &elements)?)
    }
}

/// The element that holds byte `at`, and that byte's place within it.
fn element_at<T>(at: usize) -> (jsize, usize) {
    ((at / size_of::<T>()) as jsize, at % size_of::<T>())
}

fn covering_elements<T: TypeArray + Pod>(
    env: &Env,
    array: &JPrimitiveArray<T>,
    first: jsize,
    bytes: usize,
) -> Result<Vec<T>> {
    let mut elements = vec![T::zeroed(); bytes.div_ceil(size_of::<T>())];
    array.get_region(env, first, &mut elements)?;
    Ok(elements)
}
