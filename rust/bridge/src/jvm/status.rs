//! `StatusException`: how a native method fails in the APIs that report with status codes, JCuda's and CUDPP's.

use std::fmt;

use jni::{Env, JValue};

use super::exceptions::{self, Failure};

/// `JCUDPP_INTERNAL_ERROR`, and `jcudaInternalError` too.
const INTERNAL_ERROR: i32 = 0x8000_0001_u32 as i32;

pub struct StatusException {
    pub code: i32,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, StatusException>;

impl From<jni::errors::Error> for StatusException {
    fn from(error: jni::errors::Error) -> Self {
        Self { code: INTERNAL_ERROR, cause: format!("a JNI call failed: {error}") }
    }
}

impl Failure for StatusException {
    fn from_panic(cause: String) -> Self {
        Self { code: INTERNAL_ERROR, cause }
    }

    fn cause(&self) -> impl fmt::Display {
        &self.cause
    }

    fn throw(&self, env: &mut Env) -> jni::errors::Result<()> {
        let cause = env.new_string(&self.cause)?;
        let (constructor, arguments) =
            (jni::jni_sig!("(ILjava/lang/String;)V"), [JValue::Int(self.code), (&cause).into()]);
        exceptions::throw_new(env, "jcuhash.internal.StatusException", &constructor, &arguments)
    }
}
