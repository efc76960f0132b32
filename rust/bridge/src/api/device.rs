//! `DeviceNatives`.

use jcuhash::Device;
use jni::Env;
use jni::objects::{JClass, JObject, JString};
use jni::sys::{jboolean, jint, jlong};

use super::error::{Result, unsigned};
use super::resource;
use crate::jvm::device_property::choice;
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.DeviceNatives":
    fn choose(property: JString) -> jlong;
    fn cpu() -> jlong;
    fn cpu_with_threads(threads: jint) -> jlong;
    fn cuda(ordinal: jint) -> jlong;
    fn named_by_nvidia_smi(name: JString) -> jlong;
    fn gpu_count() -> jint;
    fn with_stream(device: "jcuhash.internal.Resource", stream: jlong) -> jlong;
    fn with_memory_limit(device: "jcuhash.internal.Resource", bytes: jlong) -> jlong;
    fn name(device: "jcuhash.internal.Resource") -> JString;
    fn ordinal(device: "jcuhash.internal.Resource") -> jint;
    fn same(device: "jcuhash.internal.Resource", other: "jcuhash.internal.Resource") -> jboolean;
    fn synchronize(device: "jcuhash.internal.Resource");
    fn bytes_in_use(device: "jcuhash.internal.Resource") -> jlong;
    fn release(device: jlong);
}

impl Registered for Device {
    const NOUN: &'static str = "device";
}

fn register(device: Device) -> Result<jlong> {
    Ok(registry::insert(device) as jlong)
}

fn choose(env: &mut Env, _: JClass, property: JString) -> Result<jlong> {
    register(Device::choose(choice(env, &property)??)?)
}

fn cpu(_: &mut Env, _: JClass) -> Result<jlong> {
    register(Device::cpu())
}

fn cpu_with_threads(_: &mut Env, _: JClass, threads: jint) -> Result<jlong> {
    register(Device::cpu_with_threads(unsigned("threads", threads)?)?)
}

fn cuda(_: &mut Env, _: JClass, ordinal: jint) -> Result<jlong> {
    register(Device::cuda(unsigned("ordinal", ordinal)?)?)
}

fn named_by_nvidia_smi(env: &mut Env, _: JClass, name: JString) -> Result<jlong> {
    register(Device::named_by_nvidia_smi(&name.try_to_string(env)?)?)
}

fn gpu_count(_: &mut Env, _: JClass) -> Result<jint> {
    Ok(Device::gpu_count().unwrap_or(0) as jint)
}

fn with_stream(env: &mut Env, _: JClass, device: JObject, stream: jlong) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    // SAFETY: `Device.withStream` asks the same promise of its caller.
    register(unsafe { device.with_stream(stream as u64) }?)
}

fn with_memory_limit(env: &mut Env, _: JClass, device: JObject, bytes: jlong) -> Result<jlong> {
    register(resource::get::<Device>(env, &device)?.with_memory_limit(unsigned("the memory limit", bytes)?)?)
}

fn name<'local>(env: &mut Env<'local>, _: JClass, device: JObject) -> Result<JString<'local>> {
    let device = resource::get::<Device>(env, &device)?;
    Ok(env.new_string(device.name())?)
}

fn ordinal(env: &mut Env, _: JClass, device: JObject) -> Result<jint> {
    Ok(resource::get::<Device>(env, &device)?.ordinal().map_or(-1, |ordinal| ordinal as jint))
}

fn same(env: &mut Env, _: JClass, device: JObject, other: JObject) -> Result<jboolean> {
    Ok(resource::get::<Device>(env, &device)? == resource::get::<Device>(env, &other)?)
}

fn synchronize(env: &mut Env, _: JClass, device: JObject) -> Result<()> {
    Ok(resource::get::<Device>(env, &device)?.synchronize()?)
}

fn bytes_in_use(env: &mut Env, _: JClass, device: JObject) -> Result<jlong> {
    Ok(resource::get::<Device>(env, &device)?.bytes_in_use() as jlong)
}

fn release(_: &mut Env, _: JClass, device: jlong) -> Result<()> {
    resource::remove::<Device>(device as Handle).map(drop)
}
