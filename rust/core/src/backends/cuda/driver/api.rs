//! The functions of CUDA's driver API that this project calls, as `cuda.h` declares them.
//!
//! Only the types are the cudarc crate's. Its functions would load `libcuda.so` before `libcuda.so.1`, and so prefer a
//! toolkit's stub to the driver.
#![allow(non_snake_case, clippy::too_many_arguments)]
// Some functions are used only by the bridge's CUDA runtime.
#![cfg_attr(not(feature = "extension"), allow(dead_code, unused_imports))]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{fmt, ptr};

pub use cudarc::driver::sys::{
    CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTREGISTER_DEVICEMAP, CU_MEMHOSTREGISTER_PORTABLE, CUcontext,
    CUdevice_attribute, CUevent, CUevent_flags, CUfunction, CUfunction_attribute, CUmemLocation, CUmemLocationType,
    CUmemorytype, CUmodule, CUpointer_attribute, CUstream, CUstream_flags, CUstreamCaptureMode, CUstreamCaptureStatus,
};
use once_cell::sync::Lazy;

use super::library::DRIVER;

/// A `CUresult` other than success. It is a number because a newer driver has codes that we do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure(pub c_int);

impl Failure {
    pub(crate) const OUT_OF_MEMORY: Failure = Failure(2);
    pub(crate) const NO_DEVICE: Failure = Failure(100);
    pub(crate) const NOT_FOUND: Failure = Failure(500);
    pub(crate) const STREAM_CAPTURE_IMPLICIT: Failure = Failure(906);

    /// The crate's error for this failure of the function `call`.
    pub fn in_call(self, call: &str) -> crate::error::Error {
        crate::error::Error::Device(format!("{call} failed with {self}"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut name, mut words) = (ptr::null(), ptr::null());
        // SAFETY: the pointers are to live locals, and on success the driver sets them to strings that stay.
        unsafe {
            if cuGetErrorName(self.0, &mut name).and(cuGetErrorString(self.0, &mut words)).is_err() {
                return write!(f, "CUDA error {}", self.0);
            }
            write!(f, "{}: {}", CStr::from_ptr(name).to_string_lossy(), CStr::from_ptr(words).to_string_lossy())
        }
    }
}

/// Calls the driver, and turns a failure into the crate's error. The arguments must suit the function.
macro_rules! driver_call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: callers pass handles that the driver gave out and pointers to live locals.
        unsafe { $crate::backends::cuda::driver::api::$function($($argument),*) }.map_err(|failure| failure.in_call(stringify!($function)))
    };
}
pub(crate) use driver_call;

/// Each function is looked up at its first call, and fails with `NOT_FOUND` if there is no driver that has it.
macro_rules! driver_functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        /// # Safety
        /// As `cuda.h` says of the function of this name.
        pub unsafe fn $name($($argument: $type),*) -> Result<(), Failure> {
            static FUNCTION: Lazy<Option<unsafe extern "C" fn($($type),*) -> c_int>> = Lazy::new(|| {
                // SAFETY: the signature is the header's, and the library is never unloaded.
                unsafe { DRIVER.as_ref().ok()?.library.get(stringify!($name)).ok().map(|symbol| *symbol) }
            });
            // SAFETY: the caller's promise.
            match unsafe { FUNCTION.ok_or(Failure::NOT_FOUND)?($($argument),*) } {
                0 => Ok(()),
                code => Err(Failure(code)),
            }
        }
    )*};
}

driver_functions! {
    cuInit(flags: c_uint);
    cuGetErrorName(code: c_int, name: *mut *const c_char);
    cuGetErrorString(code: c_int, words: *mut *const c_char);

    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetAttribute(value: *mut c_int, which: CUdevice_attribute, device: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: c_int);
    cuDeviceGetUuid(uuid: *mut [u8; 16], device: c_int);
    cuDeviceGetUuid_v2(uuid: *mut [u8; 16], device: c_int);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int);

    cuDevicePrimaryCtxGetState(device: c_int, flags: *mut c_uint, active: *mut c_int);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuCtxGetDevice(device: *mut c_int);
    cuCtxGetId(context: CUcontext, id: *mut u64);
    cuCtxSynchronize();

    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, which: CUfunction_attribute, function: CUfunction);
    cuFuncSetAttribute(function: CUfunction, which: CUfunction_attribute, value: c_int);
    cuLaunchKernel(
        function: CUfunction,
        blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint,
        shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(memory: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(memory: *mut c_void);
    cuMemHostRegister_v2(memory: *mut c_void, bytes: usize, flags: c_uint);
    cuMemHostUnregister(memory: *mut c_void);
    cuMemcpy(to: u64, from: u64, bytes: usize);
    cuMemcpyAsync(to: u64, from: u64, bytes: usize, stream: CUstream);
    cuMemsetD8_v2(address: u64, value: u8, len: usize);
    cuMemsetD8Async(address: u64, value: u8, len: usize, stream: CUstream);
    cuMemsetD32Async(address: u64, value: c_uint, len: usize, stream: CUstream);

    cuPointerGetAttribute(value: *mut c_void, which: CUpointer_attribute, address: u64);
    cuMemGetAddressRange_v2(start: *mut u64, bytes: *mut usize, address: u64);
    cuMemGetAccess(flags: *mut u64, location: *const CUmemLocation, address: u64);
    cuMemRetainAllocationHandle(handle: *mut u64, address: *mut c_void);
    cuMemRelease(handle: u64);

    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
    cuStreamIsCapturing(stream: CUstream, status: *mut c_uint);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    cuThreadExchangeStreamCaptureMode(mode: *mut c_uint);

    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
}
