//! How a user names a device.

use std::str::FromStr;

use crate::backends::cuda::gpu::identity::parse_uuid;
use crate::error::{Error, Result};

/// Which device to work on; see [`Device::choose`](crate::Device::choose).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The calling thread's current GPU, else the first that works, and the CPU only where no GPU works.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The GPU of this number, else the calling thread's current one or the first that works. Never the CPU.
    Cuda(Option<u32>),
    /// The GPU or MIG instance with this UUID, as `nvidia-smi -L` shows it.
    CudaUuid(u128),
}

impl DeviceChoice {
    /// The choice in the environment variable `JCUHASH_DEVICE`.
    pub fn from_env() -> Result<DeviceChoice> {
        std::env::var_os("JCUHASH_DEVICE").unwrap_or_default().to_string_lossy().parse()
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<DeviceChoice> {
        match text.trim().to_ascii_lowercase().as_str() {
            "" | "auto" => Ok(DeviceChoice::Auto),
            "cpu" => Ok(DeviceChoice::Cpu),
            "cuda" => Ok(DeviceChoice::Cuda(None)),
            other => other
                .strip_prefix("cuda:")
                .and_then(|gpu| match gpu.parse() {
                    Ok(ordinal) => Some(DeviceChoice::Cuda(Some(ordinal))),
                    Err(_) => parse_uuid(gpu).map(DeviceChoice::CudaUuid),
                })
                .ok_or_else(|| {
                    Error::InvalidArgument(format!(
                        "unknown device \"{text}\": use auto, cpu, cuda, cuda:N or cuda:GPU-<uuid>"
                    ))
                }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceChoice::{self, Auto, Cpu, Cuda, CudaUuid};

    #[test]
    fn takes_any_letter_case_and_lists_the_valid_values_otherwise() {
        for (text, choice) in
            [("", Auto), ("AUTO", Auto), ("Cpu", Cpu), ("cuda", Cuda(None)), ("CUDA:3", Cuda(Some(3)))]
        {
            assert_eq!(text.parse(), Ok(choice));
        }
        for text in ["gpu", "cuda:", "cuda:-1", "cuda:x", "cpu:0"] {
            let message = text.parse::<DeviceChoice>().unwrap_err().to_string();
            assert!(message.contains(text) && message.contains("auto, cpu, cuda, cuda:N"), "{message}");
        }
    }

    #[test]
    fn takes_only_a_whole_uuid() {
        let uuid = "00112233-4455-6677-8899-aabbccddEEFF";
        for kind in ["GPU", "mig"] {
            assert_eq!(format!("cuda:{kind}-{uuid}").parse(), Ok(CudaUuid(0x00112233_4455_6677_8899_aabbccddeeff)));
        }
        for gpu in [uuid, "GPU-", "GPU-00112233", &format!("GPU-{uuid}0"), &format!("GPU-+{}", &uuid[1..])] {
            assert!(format!("cuda:{gpu}").parse::<DeviceChoice>().is_err(), "{gpu}");
        }
    }
}
