//! `Resource`: Java's hold on an object in the registry.

use std::sync::Arc;

use jcuhash::Error;
use jni::Env;
use jni::objects::{JClass, JObject, JString};

use super::fields;
use super::policy::{Failure, Result};
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.Resource":
    fn warn_unclosed(what: JString);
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
