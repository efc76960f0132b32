//! The functions that `include/cudpp.h` and `include/cudpp_hash.h` declare.

use std::ffi::{c_int, c_uint, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;

use jcuhash::DeviceChoice;

use super::error::{Error, Result, Status};
use super::handles;
use crate::diagnostics;
use crate::registry::Handle;

// The headers' `CUDPPHandle` and counts are `size_t`.
const _: () = assert!(size_of::<usize>() == size_of::<Handle>());

/// `CUDPPHashTableConfig`. The type is an integer because C may put any value in an enum.
#[repr(C)]
struct Config {
    table_type: c_int,
    input_size: c_uint,
    space_usage: f32,
}

#[unsafe(no_mangle)]
static CUDPP_HASH_KEY_NOT_FOUND: c_uint = jcuhash::cudpp::KEY_NOT_FOUND;

/// Runs the body of a C function, and turns every failure and panic into a status.
fn status(body: impl FnOnce() -> Result<()>) -> Status {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        diagnostics::start();
        body()
    }))
    .unwrap_or_else(|panic| Err(Error { status: Status::Unknown, cause: diagnostics::panic_cause(&*panic) }));
    match outcome {
        Ok(()) => Status::Success,
        Err(Error { status, cause }) => {
            diagnostics::log_failure(format_args!("{status:?}: {cause}"));
            status
        }
    }
}

fn required<T>(name: &str, pointer: *mut T) -> Result<NonNull<T>> {
    NonNull::new(pointer)
        .filter(|pointer| pointer.is_aligned())
        .ok_or_else(|| Error::illegal(format!("{name} is null or misaligned")))
}

#[unsafe(export_name = "cudppCreate")]
unsafe extern "C" fn create(library: *mut Handle) -> Status {
    status(|| {
        let out = required("theCudpp", library)?;
        let handle = handles::create(DeviceChoice::from_env()?)?;
        // SAFETY: the header asks for a pointer to a handle.
        unsafe { out.write(handle) };
        Ok(())
    })
}

#[unsafe(export_name = "cudppDestroy")]
extern "C" fn destroy(library: Handle) -> Status {
    status(|| handles::destroy(library))
}

#[unsafe(export_name = "cudppHashTable")]
unsafe extern "C" fn create_table(library: Handle, table: *mut Handle, config: *const Config) -> Status {
    status(|| {
        let (out, config) = (required("plan", table)?, required("config", config.cast_mut())?);
        // SAFETY: the header asks for a pointer to a configuration.
        let config = unsafe { config.read() };
        let handle = handles::create_table(library, config.table_type, config.input_size.into(), config.space_usage)?;
        // SAFETY: the header asks for a pointer to a handle.
        unsafe { out.write(handle) };
        Ok(())
    })
}

#[unsafe(export_name = "cudppDestroyHashTable")]
extern "C" fn destroy_table(library: Handle, table: Handle) -> Status {
    status(|| handles::destroy_table(library, table))
}

#[unsafe(export_name = "cudppHashInsert")]
unsafe extern "C" fn insert(table: Handle, keys: *const c_void, values: *const c_void, rows: u64) -> Status {
    // SAFETY: the header asks for arrays of `rows` elements.
    status(|| unsafe { handles::table(table)?.insert(keys as u64, values as u64, rows) })
}

#[unsafe(export_name = "cudppHashRetrieve")]
unsafe extern "C" fn retrieve(table: Handle, keys: *const c_void, out: *mut c_void, rows: u64) -> Status {
    // SAFETY: the header asks for arrays of `rows` elements.
    status(|| Ok(unsafe { handles::table(table)?.inner()?.retrieve(keys as u64, out as u64, rows) }?))
}

#[unsafe(export_name = "cudppMultivalueHashGetValuesSize")]
unsafe extern "C" fn values_size(table: Handle, size: *mut c_uint) -> Status {
    status(|| {
        let len = handles::table(table)?.inner()?.values_len()?;
        // SAFETY: the header asks for a pointer to an unsigned int.
        unsafe { required("size", size)?.write(len) };
        Ok(())
    })
}

#[unsafe(export_name = "cudppMultivalueHashGetAllValues")]
unsafe extern "C" fn all_values(table: Handle, values: *mut *mut c_uint) -> Status {
    status(|| {
        let address = handles::table(table)?.inner()?.all_values()?;
        // SAFETY: the header asks for a pointer to a pointer.
        unsafe { required("d_vals", values)?.write(address as *mut c_uint) };
        Ok(())
    })
}
