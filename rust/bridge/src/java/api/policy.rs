//! The error policy of the Java API: every failure and every panic becomes one of its documented exceptions.

use std::any::Any;

use jcuhash::Error;
use jni::errors::ErrorPolicy;
use jni::objects::JThrowable;
use jni::strings::JNIString;
use jni::sys::jlong;
use jni::{Env, JValue, jni_sig};

use crate::diagnostics;
use crate::java::classes;
use crate::java::policy::leave_exception;

pub struct Failure(Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self(Error::InvalidState(format!("a JNI call failed: {error}")))
    }
}

/// Refuses an argument.
pub fn invalid(cause: String) -> Failure {
    Failure(Error::InvalidArgument(cause))
}

/// A size or a count, which Java passes with a sign.
pub fn unsigned<S: Copy + std::fmt::Display, U: TryFrom<S>>(name: &str, value: S) -> Result<U> {
    U::try_from(value).map_err(|_| invalid(format!("{name} is negative: {value}")))
}

pub struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        Failure(error): Failure,
    ) -> jni::errors::Result<T> {
        report(env, &error)
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        report(env, &Error::Device(diagnostics::panic_cause(&*payload)))
    }
}

fn report<T: Default>(env: &mut Env, error: &Error) -> jni::errors::Result<T> {
    leave_exception(env, error, |env| throw(env, error))
}

fn throw(env: &mut Env, error: &Error) -> jni::errors::Result<()> {
    let name = match error {
        Error::InvalidArgument(_) => "java.lang.IllegalArgumentException",
        Error::InvalidState(_) => "java.lang.IllegalStateException",
        Error::Io(..) => "java.io.IOException",
        Error::OutOfMemory { .. } => "jcuhash.DeviceMemoryException",
        _ => "jcuhash.DeviceException",
    };
    let class = classes::find(env, name)?;
    let Error::OutOfMemory { wanted, free } = *error else {
        return env.throw_new(class, JNIString::new(error.to_string()));
    };
    let bytes = [wanted, free].map(|bytes| JValue::Long(bytes.try_into().unwrap_or(jlong::MAX)));
    let exception = env.new_object(class, jni_sig!("(JJ)V"), &bytes)?;
    let exception = env.cast_local::<JThrowable>(exception)?;
    env.throw(exception)
}
