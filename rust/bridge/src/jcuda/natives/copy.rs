//! `RuntimeNatives.copy`. A Java array goes through a staging buffer, chunk by chunk, and is never pinned, so the
//! garbage collector does not wait for the GPU.

use jni::Env;
use jni::objects::{JClass, JObject};
use jni::sys::jlong;

use super::pointer::buffer_address;
use crate::jcuda::error::Error;
use crate::jcuda::memory::Pointer;
use crate::jcuda::runtime::Runtime;
use crate::jcuda::transfer::{Access, Span};
use crate::jvm::arena::OpenArena;
use crate::jvm::arrays::JavaArray;
use crate::jvm::natives::natives;
use crate::jvm::status::Result;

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
    let (runtime, bytes) = (Runtime::get(), bytes as usize);
    let target = Side::new(env, "dst", &target_memory, Pointer::new(target, target_offset), bytes, Access::Write)?;
    let source = Side::new(env, "src", &source_memory, Pointer::new(source, source_offset), bytes, Access::Read)?;
    if let (Side::Native { span: target, .. }, Side::Native { span: source, .. }) = (&target, &source) {
        return Ok(runtime.copy(target, source)?);
    }
    // It is made of words, so that it is aligned for every type of element.
    let mut staging = vec![0u64; bytes.min(STAGING_BYTES).div_ceil(size_of::<u64>())];
    for at in (0..bytes).step_by(STAGING_BYTES) {
        let len = STAGING_BYTES.min(bytes - at);
        let chunk = &mut bytemuck::cast_slice_mut(&mut staging)[..len];
        match &source {
            Side::Array { array, offset } => array.read(offset + at, chunk).map_err(Error::from)?,
            Side::Native { span, .. } => runtime.copy(&Span::of(chunk), &span.slice(at, len))?,
        }
        match &target {
            Side::Array { array, offset } => array.write(offset + at, chunk).map_err(Error::from)?,
            Side::Native { span, .. } => runtime.copy(&span.slice(at, len), &Span::of(chunk))?,
        }
    }
    Ok(())
}

/// The source or the target of a copy.
enum Side<'a> {
    Native { span: Span<'a>, _arena: Option<OpenArena> },
    Array { array: JavaArray, offset: usize },
}

impl<'a> Side<'a> {
    /// `memory` is an array, a direct buffer, or null for memory that `pointer` alone names.
    fn new(
        env: &mut Env,
        name: &str,
        memory: &'a JObject,
        pointer: Pointer,
        len: usize,
        access: Access,
    ) -> Result<Self> {
        if memory.is_null() {
            return Ok(Self::Native { span: Runtime::get().span(name, pointer, len as u64, access)?, _arena: None });
        }
        let (direct, offset) = (buffer_address(env, memory), pointer.offset as usize);
        if !direct.is_null() {
            let _arena = OpenArena::of(env, memory)?;
            // SAFETY: `Memcpy.java` has checked the bounds, and that a target is writable. The reference keeps the
            // buffer from being collected, and its arena is held open.
            return Ok(Self::Native { span: unsafe { Span::on_host(direct.add(offset), len) }, _arena });
        }
        let neither = || Error::invalid(format!("{name} is neither an array nor a direct buffer"));
        Ok(Self::Array { array: JavaArray::checked(env, memory)?.ok_or_else(neither)?, offset })
    }
}
