//! NVML, the library behind `nvidia-smi`. It comes with the driver, but a container may lack it.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use libloading::Library;
use once_cell::sync::OnceCell;

use crate::error::{Error, Result};
use crate::system::NVML_NAME;

/// `NVML_DEVICE_UUID_V2_BUFFER_SIZE`.
const UUID_BYTES: usize = 96;
/// `NVML_ERROR_INVALID_ARGUMENT`, the answer to an index past the last.
const INVALID_ARGUMENT: c_int = 2;

pub struct Nvml {
    handle_by_index: unsafe extern "C" fn(c_uint, *mut *mut c_void) -> c_int,
    uuid: unsafe extern "C" fn(*mut c_void, *mut c_char, c_uint) -> c_int,
    _library: Library,
}

impl Nvml {
    /// Initializes NVML once per process, since that is slow. After a failure the next call tries again.
    pub fn get() -> Result<&'static Nvml> {
        static STARTED: OnceCell<Nvml> = OnceCell::new();
        STARTED.get_or_try_init(|| {
            let missing = |_| Error::Device(format!("{NVML_NAME} cannot be loaded"));
            // SAFETY: the signatures are those of `nvml.h`, and the functions do not outlive the library.
            unsafe {
                let library = Library::new(NVML_NAME).map_err(missing)?;
                let start: unsafe extern "C" fn() -> c_int = *library.get("nvmlInit_v2").map_err(missing)?;
                let handle_by_index = *library.get("nvmlDeviceGetHandleByIndex_v2").map_err(missing)?;
                let uuid = *library.get("nvmlDeviceGetUUID").map_err(missing)?;
                check(start(), "nvmlInit")?;
                Ok(Nvml { handle_by_index, uuid, _library: library })
            }
        })
    }

    /// The UUID of the GPU that `nvidia-smi` numbers `index`.
    pub fn uuid(&self, index: u32) -> Result<String> {
        let (mut device, mut text) = (null_mut(), [0u8; UUID_BYTES]);
        // SAFETY: `device` is a live local.
        match unsafe { (self.handle_by_index)(index, &mut device) } {
            INVALID_ARGUMENT => return Err(Error::Device(format!("nvidia-smi has no GPU {index}"))),
            code => check(code, "nvmlDeviceGetHandleByIndex")?,
        }
        // SAFETY: NVML gave out the handle, and `text` has that length.
        check(unsafe { (self.uuid)(device, text.as_mut_ptr().cast(), UUID_BYTES as c_uint) }, "nvmlDeviceGetUUID")?;
        Ok(CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into())
    }
}

fn check(code: c_int, call: &str) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Error::Device(format!("{call} failed with NVML's code {code}"))) }
}
