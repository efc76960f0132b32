//! `PointerNatives`. Fields are found by name at each call: their classes may differ from one class loader to the next.

use jni::objects::{JClass, JObject};
use jni::signature::RuntimeFieldSignature;
use jni::sys::jlong;
use jni::{Env, JValue, jni_sig, jni_str};

use crate::jvm::natives::natives;
use crate::jvm::status::Result;

natives! { "jcuhash.internal.PointerNatives":
    fn native_pointer(object: JObject) -> jlong;
    fn set_native_pointer(object: JObject, value: jlong);
    fn byte_offset(pointer: JObject) -> jlong;
    fn buffer(pointer: JObject) -> "java.nio.Buffer";
    fn pointers(pointer: JObject) -> JObject;
    fn assign(pointer: JObject, address: jlong, buffer: "java.nio.Buffer");
    fn direct_address(buffer: "java.nio.Buffer") -> jlong;
}

fn native_pointer(env: &mut Env, _: JClass, object: JObject) -> Result<jlong> {
    Ok(env.get_field(object, jni_str!("nativePointer"), jni_sig!("J"))?.j()?)
}

fn set_native_pointer(env: &mut Env, _: JClass, object: JObject, value: jlong) -> Result<()> {
    Ok(env.set_field(object, jni_str!("nativePointer"), jni_sig!("J"), JValue::Long(value))?)
}

fn byte_offset(env: &mut Env, _: JClass, pointer: JObject) -> Result<jlong> {
    Ok(env.get_field(pointer, jni_str!("byteOffset"), jni_sig!("J"))?.j()?)
}

fn buffer<'local>(env: &mut Env<'local>, _: JClass, pointer: JObject) -> Result<JObject<'local>> {
    Ok(env.get_field(pointer, jni_str!("buffer"), jni_sig!("Ljava/nio/Buffer;"))?.l()?)
}

fn pointers<'local>(env: &mut Env<'local>, _: JClass, pointer: JObject) -> Result<JObject<'local>> {
    let signature = type_of_pointers(env, &pointer)?;
    Ok(env.get_field(pointer, jni_str!("pointers"), signature.field_signature())?.l()?)
}

/// The type `NativePointerObject[]`. A shaded jar renames that class, so it is found as the ancestor below `Object`.
fn type_of_pointers(env: &mut Env, pointer: &JObject) -> Result<RuntimeFieldSignature> {
    let mut ancestors = vec![env.get_object_class(pointer)?];
    while let Some(parent) = env.get_superclass(&ancestors[ancestors.len() - 1])? {
        ancestors.push(parent);
    }
    let name = ancestors[ancestors.len() - 2].get_name(env)?.try_to_string(env)?;
    Ok(RuntimeFieldSignature::from_str(format!("[L{};", name.replace('.', "/")))?)
}

fn assign(env: &mut Env, class: JClass, pointer: JObject, address: jlong, buffer: JObject) -> Result<()> {
    env.set_field(&pointer, jni_str!("byteOffset"), jni_sig!("J"), JValue::Long(0))?;
    env.set_field(&pointer, jni_str!("buffer"), jni_sig!("Ljava/nio/Buffer;"), JValue::Object(&buffer))?;
    let signature = type_of_pointers(env, &pointer)?;
    env.set_field(&pointer, jni_str!("pointers"), signature.field_signature(), JValue::Object(&JObject::null()))?;
    set_native_pointer(env, class, pointer, address)
}

fn direct_address(env: &mut Env, _: JClass, buffer: JObject) -> Result<jlong> {
    Ok(buffer_address(env, &buffer) as jlong)
}

/// The address of a direct buffer of any element type, which the jni crate offers only for bytes. It is null for
/// any other object.
pub fn buffer_address(env: &Env, object: &JObject) -> *mut u8 {
    let raw = env.get_raw();
    // SAFETY: `raw` is this thread's JNI interface, of version 1.4 or later, and the function takes any object.
    unsafe { ((**raw).v1_4.GetDirectBufferAddress)(raw, object.as_raw()) }.cast()
}
