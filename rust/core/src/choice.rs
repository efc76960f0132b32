//! The user's words for a device.

use std::str::FromStr;

use crate::{Error, Result};

/// Which device to work on; see [`Device::choose`](crate::Device::choose).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The calling thread's current GPU, else GPU 0, and the CPU only where no GPU works.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The GPU of this number, else the calling thread's current one or GPU 0. Never the CPU.
    Cuda(Option<u32>),
}

impl DeviceChoice {
    /// The choice in the variable `JCUHASH_DEVICE`.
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
                .and_then(|number| number.parse().ok())
                .map(|ordinal| DeviceChoice::Cuda(Some(ordinal)))
                .ok_or_else(|| {
                    Error::InvalidArgument(format!("unknown device \"{text}\": use auto, cpu, cuda or cuda:N"))
                }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceChoice::{self, Auto, Cpu, Cuda};

    #[test]
    fn takes_any_letter_case_and_lists_the_valid_values_otherwise() {
        for (text, choice) in
            [("", Auto), ("AUTO", Auto), ("Cpu", Cpu), ("cuda", Cuda(None)), ("CUDA:3", Cuda(Some(3)))]
        {
            assert_eq!(text.parse(), Ok(choice));
        }
        for text in ["gpu", "cuda:", "cuda:-1", "cuda:x", "cpu:0"] {
            let message = text.parse::<DeviceChoice>().unwrap_err().to_string();
            assert!(message.contains(text) && message.contains("auto, cpu, cuda or cuda:N"), "{message}");
        }
    }
}
