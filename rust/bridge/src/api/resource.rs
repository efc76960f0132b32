//! `Resource`: the Java object that holds a handle of the registry.

use std::sync::Arc;

use jcuhash::Error;
use jni::objects::{JClass, JObject, JString};
use jni::refs::Weak;
use jni::{Env, JavaVM, jni_sig, jni_str};
use parking_lot::RwLock;

use super::error::{ApiError, Result};
use super::fields;
use crate::jvm::natives::natives;
use crate::jvm::{classes, threads};
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.Resource":
    fn warn_unclosed(what: JString);
}

/// `Resource.class`, for threads whose class loader would not find it. It is weak, so that its loader can be collected.
static CLASS: RwLock<Option<Weak<JClass<'static>>>> = RwLock::new(None);

pub fn link(env: &mut Env) -> jni::errors::Result<()> {
    let class = classes::find(env, NATIVES.class)?;
    *CLASS.write() = Some(env.new_weak_ref(class)?);
    jcuhash::set_garbage_collector(|| release_unreachable().unwrap_or(false));
    Ok(())
}

/// Has Java free what was dropped unclosed, when a device runs out of memory. Returns whether it freed anything.
fn release_unreachable() -> Result<bool> {
    let vm = JavaVM::singleton()?;
    threads::attach(&vm)?;
    vm.with_local_frame(4, |env| {
        let class = CLASS.read().as_ref().map(|class| class.upgrade_local(env)).transpose()?.flatten();
        let Some(class) = class else { return Ok(false) };
        let any = env.call_static_method(class, jni_str!("releaseUnreachable"), jni_sig!("()Z"), &[]);
        // If that threw, the caller still reports its own lack of memory.
        env.exception_clear();
        Ok(any?.z()?)
    })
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
