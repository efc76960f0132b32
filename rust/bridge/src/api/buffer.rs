//! `BufferNatives`: where a buffer's elements lie, which `java.nio.Buffer` keeps private.

use jni::objects::{JClass, JObject};
use jni::sys::jlong;
use jni::{Env, jni_sig, jni_str};

use super::error::Result;
use crate::jvm::natives::natives;

natives! { "jcuhash.internal.BufferNatives":
    fn base(buffer: "java.nio.Buffer") -> JObject;
    fn address(buffer: "java.nio.Buffer") -> jlong;
}

fn base<'local>(env: &mut Env<'local>, _: JClass, buffer: JObject) -> Result<JObject<'local>> {
    Ok(env.call_method(buffer, jni_str!("base"), jni_sig!("()Ljava/lang/Object;"), &[])?.l()?)
}

fn address(env: &mut Env, _: JClass, buffer: JObject) -> Result<jlong> {
    Ok(env.get_field(buffer, jni_str!("address"), jni_sig!("J"))?.j()?)
}
