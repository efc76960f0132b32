//! macOS. It has no NVIDIA driver, so the names are there only to be found missing.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::ptr::null_mut;

use super::{Limit, MemoryLimits};

pub const DRIVER_NAMES: &[&str] = &["libcuda.dylib"];
pub const NVML_NAME: &str = "libnvidia-ml.dylib";

pub fn driver_folders() -> Vec<PathBuf> {
    Vec::new()
}

/// Its bytes, padded with zeros.
fn setting<const BYTES: usize>(name: &CStr) -> Option<[u8; BYTES]> {
    let (mut value, mut len) = ([0; BYTES], BYTES);
    // SAFETY: the call writes at most `len` bytes.
    (unsafe { libc::sysctlbyname(name.as_ptr(), value.as_mut_ptr().cast(), &mut len, null_mut(), 0) } == 0)
        .then_some(value)
}

pub fn processor_name() -> Option<String> {
    let name: [u8; 128] = setting(c"machdep.cpu.brand_string")?;
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into())
}

/// Several cores share one.
pub fn second_level_cache_bytes() -> Option<u64> {
    let number = |name| setting(name).map(u64::from_le_bytes);
    number(c"hw.perflevel0.l2cachesize")?.checked_div(number(c"hw.perflevel0.cpusperl2")?)
}

/// The system compresses and swaps other programs' pages to make room, so only our own count against its memory.
pub fn memory_limits() -> MemoryLimits {
    let mut usage = MaybeUninit::<libc::rusage_info_v0>::zeroed();
    // SAFETY: the call fills the structure of that version, and all zeros are one too.
    let used = unsafe {
        libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V0, usage.as_mut_ptr().cast());
        usage.assume_init().ri_phys_footprint
    };
    let machine = setting(c"hw.memsize").map(|bytes| Limit { bytes: u64::from_le_bytes(bytes), used });
    MemoryLimits { resident: Vec::from_iter(machine), ..MemoryLimits::default() }
}

/// It has none to ask for.
pub fn prefer_huge_pages(_address: usize, _bytes: usize) {}

/// As on Linux. Here no advice frees pages at once, so new ones are mapped over them.
///
/// # Safety
/// They are part of a [`Mapping`](super::Mapping), and no Rust reference points into them.
pub unsafe fn discard(address: usize, bytes: usize) {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: the caller's promise.
    unsafe { libc::mmap(address as *mut _, bytes, access, flags, -1, 0) };
}
