//! What Linux and macOS have in common.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;

use memmap2::{MmapOptions, MmapRaw};

/// Pages of zeros, which cost nothing until they are written. Dropping them unmaps them.
pub struct Mapping(MmapRaw);

impl Mapping {
    pub fn new(bytes: usize) -> Option<Mapping> {
        MmapOptions::new().len(bytes).map_anon().map(|pages| Mapping(pages.into())).ok()
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

pub fn page_bytes() -> usize {
    // SAFETY: `sysconf` touches none of our memory.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// How much of these pages is not resident.
pub fn absent_bytes(address: usize, bytes: usize) -> usize {
    let page_bytes = page_bytes();
    let mut flags = [0u8; 4096];
    let most = flags.len() * page_bytes;
    let absent_pages = (0..bytes).step_by(most).map(|from| {
        let flags = &mut flags[..most.min(bytes - from).div_ceil(page_bytes)];
        flags.fill(0);
        // SAFETY: the call only looks the pages up, and writes one flag for each. If it fails, all count as absent.
        unsafe { libc::mincore((address + from) as *mut _, flags.len() * page_bytes, flags.as_mut_ptr().cast()) };
        flags.iter().filter(|&flag| flag & 1 == 0).count()
    });
    absent_pages.sum::<usize>() * page_bytes
}

/// The path of the loaded library that holds `code`.
pub fn library_of(code: usize) -> Option<String> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address. If it finds a library it fills `info`, whose name lives as long as that.
    unsafe {
        (libc::dladdr(code as *const c_void, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname).to_string_lossy().into())
    }
}

/// Our threads outlive whoever loaded this library, so its code must stay mapped. On Linux a linker flag sees to that,
/// and macOS never unloads a library that has thread-local variables.
#[cfg(feature = "extension")]
pub fn keep_library_loaded() {}
