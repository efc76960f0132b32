//! `Resource`: Java's hold on an object in the registry.

use std::sync::Arc;

use jcuhash::Error;
use jni::objects::{JClass, JObject, JString};
use jni::refs::Weak;
use jni::{Env, JavaVM, jni_sig, jni_str};
use parking_lot::RwLock;

use super::fields;
use super::policy::{Failure, Result};
use crate::java::{classes, threads};
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.Resource":
    fn warn_unclosed(what: JString);
}

/// The class, for threads whose loader would not find it. A strong reference would keep that loader alive.
static CLASS: RwLock<Option<Weak<JClass<'static>>>> = RwLock::new(None);

pub fn link(env: &mut Env) -> jni::errors::Result<()> {
    let class = classes::find(env, NATIVES.class)?;
    *CLASS.write() = Some(env.new_weak_ref(class)?);
    jcuhash::set_garbage_collector(|| release_unreachable().unwrap_or(false));
    Ok(())
}

/// Calls the Java method of this name.
fn release_unreachable() -> Result<bool> {
    let vm = JavaVM::singleton()?;
    threads::attach(&vm)?;
    vm.with_local_frame(4, |env| {
        let class = CLASS.read().as_ref().map(|class| class.upgrade_local(env)).transpose()?.flatten();
        let Some(class) = class else { return Ok(false) };
        let any = env.call_static_method(class, jni_str!("releaseUnreachable"), jni_sig!("()Z"), &[]);
        // The call goes on to fail for its own lack of memory.
        env.exception_clear();
        Ok(any?.z()?)
    })
}

fn warn_unclosed(env: &mut Env, _: JClass, what: JString) -> Result<()> {
    let what = what.try_to_string(env)?;
    log::warn!("a {what} was dropped without close(): its memory stayed in use until the garbage collector ran");
    Ok(())
}

/// The object of a `Resource`, which lives at least as long as the result.
pub fn get<T: Registered>(env: &mut Env, resource: &JObject) -> Result<Arc<T>> {
    registry::get(fields::handle(env, resource)?).map_err(|_| closed::<T>())
}

/// Ends a handle.
pub fn remove<T: Registered>(handle: Handle) -> Result<Arc<T>> {
    registry::remove(handle).map_err(|_| closed::<T>())
}

pub fn closed<T: Registered>() -> Failure {
    Error::InvalidState(format!("the {} is closed", T::NOUN)).into()
}
