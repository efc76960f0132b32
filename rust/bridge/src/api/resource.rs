//! `Resource`: the Java object that holds a handle of the registry.

use std::sync::Arc;

use jcuhash::Error;
use jni::objects::{JClass, JObject, JString};
use jni::{Env, JavaVM, jni_str};

use super::error::{ApiError, Result};
use super::fields;
use crate::jvm::natives::natives;
use crate::jvm::question::Question;
use crate::jvm::threads;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.Resource":
    fn warn_unclosed(what: JString);
}

/// Has Java free what was dropped unclosed, when a device runs out of memory. Answers whether it freed anything.
static RELEASE_UNREACHABLE: Question = Question::new(jni_str!("releaseUnreachable"));

pub fn link(env: &mut Env) -> jni::errors::Result<()> {
    jcuhash::set_garbage_collector(|| {
        JavaVM::singleton().is_ok_and(|vm| threads::attach(&vm).is_ok()) && RELEASE_UNREACHABLE.ask()
    });
    RELEASE_UNREACHABLE.link(env, NATIVES.class)
}

fn warn_unclosed(env: &mut Env, _: JClass, what: JString) -> Result<()> {
    let what = what.try_to_string(env)?;
    log::warn!("a {what} was dropped without close(): its memory stayed in use until the garbage collector ran");
    Ok(())
}

/// The object behind a `Resource`. The `Arc` keeps it alive even if the resource is closed meanwhile.
pub fn get<T: Registered>(env: &mut Env, resource: &JObject) -> Result<Arc<T>> {
    by_handle(fields::handle(env, resource)?)
}

pub fn by_handle<T: Registered>(handle: Handle) -> Result<Arc<T>> {
    registry::get(handle).map_err(|_| closed::<T>())
}

pub fn remove<T: Registered>(handle: Handle) -> Result<Arc<T>> {
    registry::remove(handle).map_err(|_| closed::<T>())
}

pub fn closed<T: Registered>() -> ApiError {
    Error::InvalidState(format!("the {} is closed", T::NOUN)).into()
}
