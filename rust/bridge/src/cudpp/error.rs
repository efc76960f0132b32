//! CUDPP's status codes, and which failure gets which.

use crate::registry::BadHandle;

/// `CUDPPResult`, less the codes that no hash function returns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum Status {
    Success = 0,
    InvalidHandle = 1,
    IllegalConfiguration = 2,
    InsufficientResources = 4,
    Unknown = 9999,
}

pub struct Error {
    pub status: Status,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn illegal(cause: impl Into<String>) -> Self {
        Self { status: Status::IllegalConfiguration, cause: cause.into() }
    }
}

impl From<BadHandle> for Error {
    fn from(error: BadHandle) -> Self {
        Self { status: Status::InvalidHandle, cause: error.to_string() }
    }
}

impl From<jcuhash::Error> for Error {
    fn from(error: jcuhash::Error) -> Self {
        let status = match error {
            jcuhash::Error::InvalidArgument(_) | jcuhash::Error::InvalidState(_) => Status::IllegalConfiguration,
            jcuhash::Error::OutOfMemory { .. } => Status::InsufficientResources,
            _ => Status::Unknown,
        };
        Self { status, cause: error.to_string() }
    }
}
