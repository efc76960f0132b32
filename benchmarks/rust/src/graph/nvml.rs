//! A GPU's energy counter, from the driver's library NVML.

use std::error::Error;

use cudarc::driver::result::device as cuda;
use jcuhash::Device;
use nvml_wrapper::Nvml;

use crate::window::{Meter, next_tick};

pub struct Card(nvml_wrapper::Device<'static>);

/// NVML's spelling of a card's UUID.
fn uuid_text(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

impl Card {
    /// The device's card, or why its energy cannot be measured. NVML stays loaded until the process ends.
    pub fn of(device: &Device) -> Result<Card, String> {
        let ordinal = device.ordinal().ok_or("the device is not a GPU")?;
        let card = Card::find(ordinal).map_err(|error| format!("NVML cannot open GPU {ordinal}: {error}"))?;
        next_tick(&card).map(|_| card)
    }

    /// NVML numbers the cards otherwise than CUDA, so they are matched by UUID.
    fn find(ordinal: u32) -> Result<Card, Box<dyn Error>> {
        let uuid = cuda::get_uuid(cuda::get(ordinal.try_into()?)?)?.bytes.map(|byte| byte.to_ne_bytes()[0]);
        let nvml = Box::leak(Box::new(Nvml::init()?));
        Ok(Card(nvml.device_by_uuid(uuid_text(uuid))?))
    }
}

impl Meter for Card {
    fn millijoules(&self) -> Result<u64, String> {
        self.0.total_energy_consumption().map_err(|error| format!("NVML cannot read the energy counter: {error}"))
    }

    fn sensor_watts(&self) -> Option<f64> {
        self.0.power_usage().ok().map(|milliwatts| f64::from(milliwatts) / 1e3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uuid_is_spelled_as_nvidia_smi_lists_it() {
        let bytes = std::array::from_fn(|index| 17 * index as u8);
        assert_eq!(uuid_text(bytes), "GPU-00112233-4455-6677-8899-aabbccddeeff");
    }
}
