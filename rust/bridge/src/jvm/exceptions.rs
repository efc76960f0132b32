//! Turns every error and every panic of a native method into a Java exception.

use std::any::Any;
use std::fmt::Display;

use jni::errors::{ErrorPolicy, Result};
use jni::objects::JThrowable;
use jni::signature::MethodSignature;
use jni::{Env, JValue};

use super::classes;
use crate::diagnostics;

/// The error type of an API's native methods.
pub trait Failure {
    fn from_panic(cause: String) -> Self;

    fn cause(&self) -> impl Display;

    /// Throws the exception that the API documents for this failure.
    fn throw(&self, env: &mut Env) -> Result<()>;
}

/// The error policy of every native method. Java sees the exception, and never the default value returned with it.
pub struct Throw;

impl<T: Default, F: Failure> ErrorPolicy<T, F> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(env: &mut Env<'local>, _: &mut (), failure: F) -> Result<T> {
        // An exception that is already pending, such as a closed arena's, is the one to report.
        if !env.exception_check() {
            // The jni crate returns an error when throwing works, so only a pending exception shows success.
            let thrown = failure.throw(env);
            if !env.exception_check() {
                env.throw(format!("{} (and it could not be reported: {thrown:?})", failure.cause())).ok();
            }
        }
        Ok(T::default())
    }

    fn on_panic<'local: 'method, 'method>(env: &mut Env<'local>, _: &mut (), panic: Box<dyn Any + Send>) -> Result<T> {
        Self::on_error(env, &mut (), F::from_panic(diagnostics::panic_cause(&*panic)))
    }
}

/// Throws an exception of one of this library's classes, whose constructor takes more than a message.
pub fn throw_new(env: &mut Env, class: &str, constructor: &MethodSignature, arguments: &[JValue]) -> Result<()> {
    let class = classes::find(env, class)?;
    let exception = env.new_object(class, constructor, arguments)?;
    let exception = env.cast_local::<JThrowable>(exception)?;
    env.throw(exception)
}
