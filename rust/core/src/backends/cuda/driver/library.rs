//! Finds the NVIDIA driver's library.
//!
//! A CUDA toolkit has a stub of it to link against, in which every function fails. That is called `libcuda.so`, and
//! container images often link `libcuda.so.1` to it too. Its folder may come first on the library path.

use std::ffi::c_int;
use std::path::PathBuf;

use libloading::Library;
use once_cell::sync::Lazy;

use crate::system::{DRIVER_NAMES, driver_folders, library_of};

pub struct Loaded {
    pub library: Library,
    /// The CUDA version that it supports: 12040 for 12.4.
    pub version: c_int,
}

pub enum Missing {
    /// Holds the dynamic linker's error message.
    NotInstalled(String),
    /// Holds the stub's path.
    OnlyStub(String),
}

pub static DRIVER: Lazy<Result<Loaded, Missing>> = Lazy::new(|| {
    let (name, other_names) = (DRIVER_NAMES[0], &DRIVER_NAMES[1..]);
    load(name.into()).or_else(|missing| match missing {
        Missing::OnlyStub(_) => driver_folders().iter().find_map(|folder| load(folder.join(name)).ok()).ok_or(missing),
        Missing::NotInstalled(_) => {
            let mut others = other_names.iter().map(|name| load(name.into()));
            others.find(|other| !matches!(other, Err(Missing::NotInstalled(_)))).unwrap_or(Err(missing))
        }
    })
});

/// A stub is unloaded again, or it would be handed to other libraries that ask for the driver.
fn load(path: PathBuf) -> Result<Loaded, Missing> {
    let not_installed = |error: libloading::Error| {
        Missing::NotInstalled(std::error::Error::source(&error).unwrap_or(&error).to_string())
    };
    let mut version = 0;
    // SAFETY: a library of this name is the driver or its stub, and both have this function with this signature.
    unsafe {
        let library = Library::new(path.as_os_str()).map_err(not_installed)?;
        let get_version: unsafe extern "C" fn(*mut c_int) -> c_int =
            *library.get(c"cuDriverGetVersion").map_err(not_installed)?;
        // A driver always answers this, even before `cuInit` and without a GPU.
        if get_version(&mut version) == 0 {
            return Ok(Loaded { library, version });
        }
        Err(Missing::OnlyStub(library_of(get_version as usize).unwrap_or(path.display().to_string())))
    }
}
