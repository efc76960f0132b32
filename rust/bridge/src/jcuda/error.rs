//! The CUDA runtime's status codes, and which failure gets which.

use jcuhash::extension::api::Failure;

use crate::jvm::status::StatusException;
use crate::registry::BadHandle;

// Values of `cudaError`.
pub const INVALID_VALUE: i32 = 1;
pub const MEMORY_ALLOCATION: i32 = 2;
pub const NO_DEVICE: i32 = 100;
pub const INVALID_DEVICE: i32 = 101;
pub const INVALID_RESOURCE_HANDLE: i32 = 400;

pub struct Error {
    pub code: i32,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(code: i32, cause: impl Into<String>) -> Self {
        Self { code, cause: cause.into() }
    }

    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::new(INVALID_VALUE, cause)
    }
}

impl From<Error> for StatusException {
    fn from(Error { code, cause }: Error) -> Self {
        Self { code, cause }
    }
}

impl From<BadHandle> for Error {
    fn from(error: BadHandle) -> Self {
        Self::new(INVALID_RESOURCE_HANDLE, error.to_string())
    }
}

impl From<Failure> for Error {
    /// The driver and the runtime give a failure the same number.
    fn from(failure: Failure) -> Self {
        Self::new(failure.0, failure.to_string())
    }
}

impl From<jcuhash::Error> for Error {
    fn from(error: jcuhash::Error) -> Self {
        let code = match error {
            jcuhash::Error::InvalidArgument(_) => INVALID_VALUE,
            jcuhash::Error::OutOfMemory { .. } => MEMORY_ALLOCATION,
            _ => NO_DEVICE,
        };
        Self::new(code, error.to_string())
    }
}
