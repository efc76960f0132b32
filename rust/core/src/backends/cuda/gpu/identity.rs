//! From the names that `nvidia-smi` gives a GPU to CUDA's number for it.
//!
//! `nvidia-smi` counts all GPUs that the process may open, in the order of the bus. CUDA counts the fastest first, and
//! only those of `CUDA_VISIBLE_DEVICES`. Both know a GPU's UUID.

use std::env;
use std::ffi::c_int;

use super::discovery::gpu_count;
use crate::backends::cuda::driver::api::driver_call;
use crate::backends::cuda::driver::nvml::Nvml;
use crate::error::{Error, Result};

/// Reads `GPU-` or `MIG-` and then 32 hex digits in groups of 8, 4, 4, 4 and 12, in any letter case.
pub fn parse_uuid(text: &str) -> Option<u128> {
    let text = text.to_ascii_lowercase();
    let groups: Vec<_> = text.strip_prefix("gpu-").or(text.strip_prefix("mig-"))?.split('-').collect();
    let digits = groups.concat();
    let well_formed = groups.iter().map(|group| group.len()).eq([8, 4, 4, 4, 12])
        && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    u128::from_str_radix(&digits, 16).ok().filter(|_| well_formed)
}

/// A GPU that is split by MIG stands for the first of its instances that CUDA sees.
pub fn ordinal_of_uuid(uuid: u128) -> Result<u32> {
    for ordinal in 0..gpu_count()? {
        let (mut device, mut instance, mut card) = (0, [0; 16], [0; 16]);
        driver_call!(cuDeviceGet(&mut device, ordinal as c_int))?;
        driver_call!(cuDeviceGetUuid_v2(&mut instance, device))?;
        driver_call!(cuDeviceGetUuid(&mut card, device))?;
        if [instance, card].contains(&uuid.to_be_bytes()) {
            return Ok(ordinal);
        }
    }
    let hex = format!("{uuid:032x}");
    let uuid = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
    let hint = visible_devices().map(|list| format!("; CUDA_VISIBLE_DEVICES is \"{list}\"")).unwrap_or_default();
    Err(Error::Device(format!("CUDA sees no GPU with the UUID {uuid}{hint}")))
}

/// `index` is the number that `nvidia-smi` shows.
pub fn ordinal_of_index(index: u32) -> Result<u32> {
    let count = gpu_count()?;
    match Nvml::get() {
        Ok(nvml) => {
            let name = nvml.uuid(index)?;
            let uuid = parse_uuid(&name).ok_or_else(|| Error::Device(format!("NVML gives the odd UUID {name}")))?;
            ordinal_of_uuid(uuid)
        }
        // With a single GPU, nvidia-smi and CUDA both number it 0.
        Err(_) if index == 0 && count == 1 && visible_devices().is_none() => Ok(0),
        Err(cause) => Err(Error::Device(format!(
            "only NVML can tell which GPU nvidia-smi numbers {index}, and {cause}; name the GPU by its UUID"
        ))),
    }
}

fn visible_devices() -> Option<String> {
    env::var_os("CUDA_VISIBLE_DEVICES").map(|list| list.to_string_lossy().into())
}
