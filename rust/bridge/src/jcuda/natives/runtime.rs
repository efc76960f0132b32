//! `RuntimeNatives`, except for `copy`.

use std::sync::Arc;

use jni::Env;
use jni::objects::{JByteBuffer, JClass, JLongArray, JString};
use jni::sys::{jboolean, jbyte, jfloat, jint, jlong};

use crate::jcuda::error::Error;
use crate::jcuda::event::{self, Event};
use crate::jcuda::memory::{self, Origin, Pointer};
use crate::jcuda::runtime::Runtime;
use crate::jcuda::storage::Pages;
use crate::jvm::arrays::longs;
use crate::jvm::device_property;
use crate::jvm::natives::natives;
use crate::jvm::status::Result;
use crate::registry::{self, Handle};

natives! { "jcuhash.internal.RuntimeNatives":
    fn start(property: JString);
    fn device_count() -> jint;
    fn current_device() -> jint;
    fn set_device(device: jint);
    fn device_name(device: jint) -> JString;
    fn device_property(device: jint, name: JString) -> jlong;
    fn memory_info() -> [jlong];
    fn synchronize();
    fn reset();
    fn allocate(bytes: jlong) -> jlong;
    fn allocate_pinned(bytes: jlong, address_and_pages: [jlong]) -> JByteBuffer;
    fn release_pages(pages: jlong);
    fn free(base: jlong, offset: jlong, pinned: jboolean);
    fn fill(base: jlong, offset: jlong, value: jbyte, bytes: jlong);
    fn create_event() -> jlong;
    fn record_event(event: jlong);
    fn await_event(event: jlong);
    fn elapsed_millis(start: jlong, end: jlong) -> jfloat;
    fn destroy_event(event: jlong);
}

fn start(env: &mut Env, _: JClass, property: JString) -> Result<()> {
    Ok(Runtime::start(device_property::choice(env, &property)?.map_err(Error::from)?)?)
}

fn device_count(_: &mut Env, _: JClass) -> Result<jint> {
    Ok(Runtime::get().device_count())
}

fn current_device(_: &mut Env, _: JClass) -> Result<jint> {
    Ok(Runtime::get().current_device())
}

fn set_device(_: &mut Env, _: JClass, device: jint) -> Result<()> {
    Ok(Runtime::get().set_device(device)?)
}

fn device_name<'local>(env: &mut Env<'local>, _: JClass, device: jint) -> Result<JString<'local>> {
    Ok(env.new_string(Runtime::get().device_name(device)?)?)
}

fn device_property(env: &mut Env, _: JClass, device: jint, name: JString) -> Result<jlong> {
    Ok(Runtime::get().device_property(device, &name.try_to_string(env)?)?)
}

fn memory_info<'local>(env: &mut Env<'local>, _: JClass) -> Result<JLongArray<'local>> {
    let (free, total) = Runtime::get().memory_info()?;
    Ok(longs(env, &[free, total])?)
}

fn synchronize(_: &mut Env, _: JClass) -> Result<()> {
    Ok(Runtime::get().synchronize()?)
}

/// Frees the events and the memory of the calling thread's device, but keeps its context. Other threads and libraries
/// may be working in it, and destroying it would unmap pinned memory that they are using.
fn reset(_: &mut Env, _: JClass) -> Result<()> {
    event::destroy_all(Runtime::get().current_gpu());
    memory::free_all(Runtime::get().current_gpu());
    jcuhash::release_idle_memory();
    Ok(())
}

fn allocate(_: &mut Env, _: JClass, bytes: jlong) -> Result<jlong> {
    Ok(Runtime::get().allocate(size(bytes)?)? as jlong)
}

fn allocate_pinned<'local>(
    env: &mut Env<'local>,
    _: JClass,
    bytes: jlong,
    address_and_pages: JLongArray,
) -> Result<JByteBuffer<'local>> {
    let pages = Runtime::get().allocate_pinned(size(bytes)?)?;
    let address = pages.address();
    address_and_pages.set_region(env, 0, &[address as jlong, registry::insert(pages) as jlong])?;
    // SAFETY: the registry keeps the pages mapped until Java finds the buffer unreachable and calls `release_pages`.
    Ok(unsafe { env.new_direct_byte_buffer(address as *mut u8, bytes.min(jint::MAX.into()) as usize) }?)
}

fn release_pages(_: &mut Env, _: JClass, pages: jlong) -> Result<()> {
    registry::remove::<Pages>(pages as Handle).map_err(Error::from)?;
    Ok(())
}

fn free(_: &mut Env, _: JClass, base: jlong, offset: jlong, pinned: jboolean) -> Result<()> {
    let origin = if pinned { Origin::MallocHost } else { Origin::Malloc };
    Ok(Runtime::get().free(Pointer::new(base, offset), origin)?)
}

fn fill(_: &mut Env, _: JClass, base: jlong, offset: jlong, value: jbyte, bytes: jlong) -> Result<()> {
    Ok(Runtime::get().fill(Pointer::new(base, offset), value as u8, size(bytes)?)?)
}

fn create_event(_: &mut Env, _: JClass) -> Result<jlong> {
    Ok(registry::insert(Runtime::get().create_event()?) as jlong)
}

fn record_event(_: &mut Env, _: JClass, handle: jlong) -> Result<()> {
    Ok(Runtime::get().record(&*event(handle)?)?)
}

fn await_event(_: &mut Env, _: JClass, handle: jlong) -> Result<()> {
    Ok(Runtime::get().await_event(&*event(handle)?)?)
}

fn elapsed_millis(_: &mut Env, _: JClass, start: jlong, end: jlong) -> Result<jfloat> {
    Ok(Runtime::get().elapsed_millis(&*event(start)?, &*event(end)?)?)
}

fn destroy_event(_: &mut Env, _: JClass, handle: jlong) -> Result<()> {
    registry::remove::<Event>(handle as Handle).map_err(Error::from)?;
    Ok(())
}

fn event(handle: jlong) -> Result<Arc<Event>> {
    Ok(registry::get(handle as Handle).map_err(Error::from)?)
}

fn size(bytes: jlong) -> Result<u64> {
    bytes.try_into().map_err(|_| Error::invalid(format!("the number of bytes is negative: {bytes}")).into())
}
