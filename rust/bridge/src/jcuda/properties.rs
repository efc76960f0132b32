//! The fields of `cudaDeviceProp`.

use std::ffi::CStr;
use std::thread;

use jcuhash::Device;
use jcuhash::extension::api::{self, CUdevice_attribute};

use super::error::{Error, Result};
use super::runtime::Runtime;

impl Runtime {
    pub fn device_name(&self, ordinal: i32) -> Result<String> {
        match self.gpu(ordinal)? {
            Some(gpu) => {
                let mut name = [0u8; 256];
                // SAFETY: `name` is longer than the driver is told.
                unsafe { api::cuDeviceGetName(name.as_mut_ptr().cast(), 255, gpu) }?;
                Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into())
            }
            None => Ok(Device::cpu().name().to_owned()),
        }
    }

    pub fn device_property(&self, ordinal: i32, field: &str) -> Result<i64> {
        let gpu = self.gpu(ordinal)?;
        if field == "totalGlobalMem" {
            let Some(gpu) = gpu else { return Ok(Device::cpu().memory_info()?.total as i64) };
            let mut bytes = 0;
            // SAFETY: `bytes` is writable.
            unsafe { api::cuDeviceTotalMem_v2(&mut bytes, gpu) }?;
            return Ok(bytes as i64);
        }
        let (attribute, on_cpu) =
            source(field).ok_or_else(|| Error::invalid(format!("no property is named {field}")))?;
        let Some(gpu) = gpu else { return Ok(on_cpu) };
        let mut value = 0;
        // SAFETY: `value` is writable.
        unsafe { api::cuDeviceGetAttribute(&mut value, attribute, gpu) }?;
        Ok(value.into())
    }
}

/// A field's attribute in the driver, and its value on the CPU.
fn source(field: &str) -> Option<(CUdevice_attribute, i64)> {
    use CUdevice_attribute::*;
    Some(match field {
        // JCudpp programs stop when they see less than 2.0.
        "major" => (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 2),
        "minor" => (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0),
        "multiProcessorCount" => (CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, hardware_threads()),
        "warpSize" => (CU_DEVICE_ATTRIBUTE_WARP_SIZE, 1),
        "maxThreadsPerBlock" => (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1),
        "maxThreadsPerMultiProcessor" => (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 1),
        "maxThreadsDim[0]" => (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1),
        "maxThreadsDim[1]" => (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1),
        "maxThreadsDim[2]" => (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 1),
        "maxGridSize[0]" => (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 1),
        "maxGridSize[1]" => (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 1),
        "maxGridSize[2]" => (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 1),
        "sharedMemPerBlock" => (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 0),
        "sharedMemPerBlockOptin" => (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0),
        "sharedMemPerMultiprocessor" => (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 0),
        "totalConstMem" => (CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 0),
        "regsPerBlock" => (CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 0),
        "regsPerMultiprocessor" => (CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 0),
        "l2CacheSize" => (CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 0),
        "memPitch" => (CU_DEVICE_ATTRIBUTE_MAX_PITCH, 0),
        "textureAlignment" => (CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 0),
        "clockRate" => (CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 0),
        "memoryClockRate" => (CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 0),
        "memoryBusWidth" => (CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 0),
        "asyncEngineCount" => (CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 0),
        "deviceOverlap" => (CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 0),
        "concurrentKernels" => (CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 0),
        "kernelExecTimeoutEnabled" => (CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 0),
        "integrated" => (CU_DEVICE_ATTRIBUTE_INTEGRATED, 1),
        "canMapHostMemory" => (CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1),
        "unifiedAddressing" => (CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1),
        "managedMemory" => (CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 0),
        "computeMode" => (CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 0),
        "ECCEnabled" => (CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 0),
        "pciDomainID" => (CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0),
        "pciBusID" => (CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0),
        "pciDeviceID" => (CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0),
        _ => return None,
    })
}

fn hardware_threads() -> i64 {
    thread::available_parallelism().map_or(1, |threads| threads.get() as i64)
}
