//! Which of the Java API's documented exceptions each error becomes.

use std::fmt::Display;

use jcuhash::{Error, errand};
use jni::strings::JNIString;
use jni::sys::jlong;
use jni::{Env, JValue, jni_sig};

use crate::jvm::classes;
use crate::jvm::exceptions::{self, Failure};

pub struct ApiError(Error);

pub type Result<T> = std::result::Result<T, ApiError>;

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        error.0
    }
}

impl From<jni::errors::Error> for ApiError {
    fn from(error: jni::errors::Error) -> Self {
        Self(Error::InvalidState(format!("a JNI call failed: {error}")))
    }
}

impl Failure for ApiError {
    fn from_panic(cause: String) -> Self {
        Self(Error::Device(cause))
    }

    fn cause(&self) -> impl Display {
        &self.0
    }

    fn throw(&self, env: &mut Env) -> jni::errors::Result<()> {
        let name = match self.0 {
            Error::InvalidArgument(_) => "java.lang.IllegalArgumentException",
            Error::InvalidState(_) => "java.lang.IllegalStateException",
            Error::Overflow(_) => "java.lang.ArithmeticException",
            Error::Io(..) => "java.io.IOException",
            Error::OutOfMemory { .. } | Error::JoinTooLarge { .. } if errand::is_called_off() => {
                let class = classes::find(env, "java.util.concurrent.CancellationException")?;
                return env.throw_new(class, JNIString::new("the thread was interrupted"));
            }
            Error::OutOfMemory { wanted, free } | Error::JoinTooLarge { wanted, free, .. } => {
                let limit = errand::take_refusing_limit().map(|bytes| format!(", under a memory limit of {bytes}"));
                let [wanted, free] = [wanted, free].map(|bytes| JValue::Long(bytes.try_into().unwrap_or(jlong::MAX)));
                let (message, constructor) = (
                    env.new_string(format!("{}{}", self.0, limit.unwrap_or_default()))?,
                    jni_sig!("(Ljava/lang/String;JJ)V"),
                );
                let arguments = [JValue::Object(&message), wanted, free];
                return exceptions::throw_new(env, "jcuhash.DeviceMemoryException", &constructor, &arguments);
            }
            _ => "jcuhash.DeviceException",
        };
        let class = classes::find(env, name)?;
        env.throw_new(class, JNIString::new(self.0.to_string()))
    }
}

/// Refuses an argument.
pub fn invalid(cause: String) -> ApiError {
    ApiError(Error::InvalidArgument(cause))
}

/// Checks a size or a count, for which Java has only signed types.
pub fn unsigned<S: Copy + Display, U: TryFrom<S>>(name: &str, value: S) -> Result<U> {
    U::try_from(value).map_err(|_| invalid(format!("{name} is negative: {value}")))
}
