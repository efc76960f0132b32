//! The error policy of the APIs with status codes: every failure and every panic becomes a `StatusException`.

use std::any::Any;
use std::fmt::Display;

use jni::errors::ErrorPolicy;
use jni::objects::JThrowable;
use jni::{Env, JValue, jni_sig};

use crate::{cudpp, diagnostics, runtime};

/// `JCUDPP_INTERNAL_ERROR`, and `jcudaInternalError` too.
const INTERNAL_ERROR: i32 = 0x8000_0001_u32 as i32;

pub enum Failure {
    /// Becomes a `StatusException`.
    Status { code: i32, cause: String },
    /// A JNI call failed, and may have left its own exception pending.
    Jni(jni::errors::Error),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jni(error)
    }
}

impl From<cudpp::Error> for Failure {
    fn from(error: cudpp::Error) -> Self {
        Self::Status { code: error.status as i32, cause: error.cause }
    }
}

impl From<runtime::Error> for Failure {
    fn from(error: runtime::Error) -> Self {
        Self::Status { code: error.code, cause: error.cause }
    }
}

/// No native method returns a status, so the default value that goes with an exception is never seen.
pub struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        match failure {
            Failure::Status { code, cause } => throw_status(env, code, &cause),
            Failure::Jni(error) => throw_status(env, INTERNAL_ERROR, &format!("a JNI call failed: {error}")),
        }
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        throw_status(env, INTERNAL_ERROR, &diagnostics::panic_cause(&*payload))
    }
}

fn throw_status<T: Default>(env: &mut Env, code: i32, cause: &str) -> jni::errors::Result<T> {
    leave_exception(env, cause, |env| new_status_exception(env, code, cause).and_then(|exception| env.throw(exception)))
}

/// Ends a failed call with an exception pending: one that already is, such as a closed arena's, else that of `throw`.
pub fn leave_exception<T: Default>(
    env: &mut Env,
    cause: impl Display,
    throw: impl FnOnce(&mut Env) -> jni::errors::Result<()>,
) -> jni::errors::Result<T> {
    if !env.exception_check() {
        let thrown = throw(env);
        // Throwing returns an error when it works. Without a pending exception the call would pass for a success.
        if !env.exception_check() {
            env.throw(format!("{cause} (and it could not be reported: {thrown:?})")).ok();
        }
    }
    Ok(T::default())
}

fn new_status_exception<'local>(
    env: &mut Env<'local>,
    code: i32,
    cause: &str,
) -> jni::errors::Result<JThrowable<'local>> {
    let class = super::classes::find(env, "jcuhash.internal.StatusException")?;
    let cause = env.new_string(cause)?;
    let exception = env.new_object(class, jni_sig!("(ILjava/lang/String;)V"), &[JValue::Int(code), (&cause).into()])?;
    env.cast_local::<JThrowable>(exception)
}
