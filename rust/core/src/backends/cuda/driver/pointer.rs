//! Checks a caller's memory with the driver, since an illegal address in a kernel ruins the whole context.
//!
//! Two kinds of memory need more than the bounds of an allocation.
//! - Registered host memory may have another address on the device, as it has under WSL2.
//! - With virtual memory management (`cuMemMap`), an "allocation" is a reserved range of addresses. Each part of it
//!   may be mapped or not, each mapping has its own access rights, and an array may run on into the next range.

use std::ffi::c_void;
use std::ops::Range;

use super::api::CUpointer_attribute::{self, *};
use super::api::{self, CUmemLocation, CUmemLocationType, CUmemorytype};
use super::context::Context;
use crate::error::{Result, require};

/// How the device reaches a user's memory.
pub struct Reach {
    /// The first byte's address on the device. For pinned host memory it may differ from the host address.
    pub address: u64,
    /// Whether all of it may be written.
    pub writable: bool,
}

/// Access rights, as both `CUmemAccess_flags` and a pointer's `ACCESS_FLAGS` have them.
const NO_ACCESS: u64 = 0;
const READ: u64 = 1;
const READ_WRITE: u64 = 3;

/// Who is to use the memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum User {
    /// Kernels of the context.
    Kernels,
    /// The driver's copies and fills, which also reach other GPUs.
    #[cfg(feature = "extension")]
    Driver,
}

/// Checks `bytes` bytes at `address`, 1 or more. `name` is for the error.
pub fn check_range(context: Context, user: User, address: u64, bytes: u64, name: &str) -> Result<Reach> {
    let _entered = context.enter()?;
    let start = attribute(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address).or((user != User::Kernels).then_some(address));
    let Some((start, allocated)) = start.and_then(|start| Some((start, bytes_to_end_of_range(address, start)?))) else {
        return Err(crate::error::Error::InvalidArgument(format!(
            "{name} ({address:#x}) is not memory that the GPU can reach: it is on the host, freed, unmapped or of \
             another context"
        )));
    };
    let (mut checked, mut writable) = (0, true);
    while checked < bytes {
        let at = start + checked;
        let in_range = checked < allocated;
        require!(
            in_range || (is_mapped_by_caller(at - 1) && is_mapped_by_caller(at)),
            "{name} needs {bytes} bytes, but its allocation ends after {checked}"
        );
        let mapped = match mapping_around(at) {
            Some(mapping) if in_range => (mapping.end - start).min(allocated),
            Some(mapping) => mapping.end - start,
            // The driver promises to describe the mappings of device memory only. Any other is mapped as a whole.
            None if checked == 0 && attribute(CU_POINTER_ATTRIBUTE_MAPPED, address).is_some_and(|is| is != 0) => {
                allocated
            }
            None => checked,
        };
        require!(mapped > checked, "{name} needs {bytes} bytes, but no memory is mapped after the first {checked}");
        let rights = access_rights(context, at);
        require!(rights != NO_ACCESS, "{name} needs {bytes} bytes, but the GPU has access only to the first {checked}");
        writable &= rights == READ_WRITE;
        checked = mapped;
    }
    Ok(Reach { address: start, writable })
}

/// No attribute that we ask for is wider than 64 bits. A narrower one fills the low bytes.
fn attribute(which: CUpointer_attribute, address: u64) -> Option<u64> {
    let mut value = 0u64;
    // SAFETY: `value` is wide enough, and the driver only looks the address up.
    unsafe { api::cuPointerGetAttribute((&raw mut value).cast(), which, address) }.ok().map(|()| value)
}

/// The bytes from `address` to the end of its allocation or reserved range. If the memory has both a host and a device
/// address, the driver does not say which one the range refers to, so both are tried.
fn bytes_to_end_of_range(address: u64, on_device: u64) -> Option<u64> {
    let start = attribute(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address)?;
    let range = start..start + attribute(CU_POINTER_ATTRIBUTE_RANGE_SIZE, address)?;
    let left = |at: u64| range.contains(&at).then(|| range.end - at);
    left(address).or(left(on_device)).or_else(|| left(attribute(CU_POINTER_ATTRIBUTE_HOST_POINTER, address)?))
}

fn mapping_around(address: u64) -> Option<Range<u64>> {
    let (mut start, mut bytes) = (0, 0);
    // SAFETY: the pointers are to live locals, and the driver only looks the address up.
    unsafe { api::cuMemGetAddressRange_v2(&mut start, &mut bytes, address) }.ok()?;
    Some(start..start + bytes as u64).filter(|mapping| mapping.contains(&address))
}

/// Whether `cuMemMap` has put memory there. Only such memory has a handle.
fn is_mapped_by_caller(address: u64) -> bool {
    let mut handle = 0;
    // SAFETY: the driver only looks the address up, and the reference that it hands out is given back.
    unsafe {
        api::cuMemRetainAllocationHandle(&mut handle, address as *mut c_void).and_then(|()| api::cuMemRelease(handle))
    }
    .is_ok()
}

/// Only `cuMemSetAccess` and read-only registration limit the access to memory that has an address on the device.
fn access_rights(context: Context, address: u64) -> u64 {
    let on_host =
        || attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == Some(CUmemorytype::CU_MEMORYTYPE_HOST as u64);
    match attribute(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address) {
        Some(READ_WRITE) => READ_WRITE,
        _ if is_mapped_by_caller(address) => {
            let gpu = CUmemLocation { type_: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id: context.device };
            let mut rights = NO_ACCESS;
            // SAFETY: the pointers are to live locals, and the driver only looks the address up.
            unsafe { api::cuMemGetAccess(&mut rights, &gpu, address) }.map_or(NO_ACCESS, |()| rights)
        }
        Some(READ) if on_host() => READ,
        _ => READ_WRITE,
    }
}
