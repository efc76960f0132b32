//! Finds the NVIDIA driver's library.
//!
//! A CUDA toolkit has a stub of it to link against, in which every function fails. That is called `libcuda.so`, and
//! container images often link `libcuda.so.1` to it too. Its folder may come first on the library path.

use std::env;
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::path::PathBuf;

use libloading::Library;
use once_cell::sync::Lazy;

const NAME: &str = "libcuda.so.1";
/// Where distributions, container runtimes and WSL put the driver.
const DRIVER_FOLDERS: [&str; 6] = [
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
];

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
    load(NAME.into()).or_else(|missing| match missing {
        Missing::OnlyStub(_) => behind_stub().find_map(|path| load(path).ok()).ok_or(missing),
        // A few hosts have the driver only under the stub's name.
        Missing::NotInstalled(_) => load("libcuda.so".into()).map_err(|other| match other {
            Missing::OnlyStub(_) => other,
            Missing::NotInstalled(_) => missing,
        }),
    })
});

/// The paths to try when the dynamic linker found a stub first.
fn behind_stub() -> impl Iterator<Item = PathBuf> {
    let library_path: Vec<_> = env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).collect();
    let folders = library_path.into_iter().chain(DRIVER_FOLDERS.map(PathBuf::from));
    folders.map(|folder| folder.join(NAME))
}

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
        Err(Missing::OnlyStub(file_of(get_version as *const _).unwrap_or(path.display().to_string())))
    }
}

/// The path of the loaded library that holds `code`.
fn file_of(code: *const libc::c_void) -> Option<String> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address. If it finds a library it fills `info`, whose name lives as long as that.
    unsafe {
        (libc::dladdr(code, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname).to_string_lossy().into())
    }
}
