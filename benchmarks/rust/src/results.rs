//! The result format, which `benchmarks/README.md` describes, and its summary as text.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use jcuhash::Device;
use nvml_wrapper::Nvml;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Result;
use crate::timing::{Timing, rounded};

pub const OURS: &str = "JCuHash";

/// The first line of a file.
#[derive(Serialize)]
pub struct Machine {
    pub device: String,
    driver: Option<String>,
    cpu: String,
    cores: usize,
}

impl Machine {
    /// Asks NVML, since a CUDA context in this process would take memory from the measured one.
    pub fn find(on_gpu: bool) -> Result<Machine> {
        let cpu = Device::cpu().name().to_string();
        let (mut device, mut driver) = (cpu.clone(), None);
        if on_gpu {
            let nvml =
                Nvml::init().map_err(|error| format!("No GPU ({error}). For the CPU, set JCUHASH_DEVICE=cpu."))?;
            (device, driver) = (nvml.device_by_index(0)?.name()?, Some(nvml.sys_driver_version()?));
        }
        Ok(Machine { device, driver, cpu, cores: std::thread::available_parallelism()?.get() })
    }

    pub fn folder_name(&self) -> String {
        let name = self.device.to_lowercase().replace("(r)", " ").replace("(tm)", " ");
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    }
}

/// One operation of one contender: any later line of a file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Measurement {
    pub operation: String,
    pub at: Map<String, Value>,
    pub rows: u64,
    pub contender: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub setting: String,
    pub ms: f64,
    pub runs: usize,
    pub giga_rows_per_second: f64,
    pub wrong_answers: u64,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Measurement {
    pub fn new(contender: &str, operation: &str, rows: u64, Timing { ms, runs }: Timing) -> Measurement {
        Measurement { operation: operation.into(), rows, contender: contender.into(), ms, runs, ..Default::default() }
    }

    pub fn at(mut self, parameter: &str, value: impl Into<Value>) -> Measurement {
        self.at.insert(parameter.into(), value.into());
        self
    }

    pub fn detail(mut self, name: &str, value: impl Into<Value>) -> Measurement {
        self.details.insert(name.into(), value.into());
        self
    }

    pub fn wrong(self, wrong_answers: u64) -> Measurement {
        Measurement { wrong_answers, ..self }
    }

    pub fn passed(&self) -> bool {
        self.wrong_answers == 0 && self.failure.is_none()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("its keys are strings")
    }

    /// Among a contender's settings, the least is the best.
    fn cost(&self) -> f64 {
        self.details.get("joules").and_then(|joules| joules["mean"].as_f64()).unwrap_or(self.ms)
    }
}

pub struct ResultFile {
    file: File,
    pub measurements: Vec<Measurement>,
}

impl ResultFile {
    pub fn create(path: &Path, machine: &Machine) -> Result<ResultFile> {
        let mut file = File::create(path)?;
        writeln!(file, "{}", serde_json::to_string(machine)?)?;
        Ok(ResultFile { file, measurements: Vec::new() })
    }

    /// Works out the rate, so that no producer has to.
    pub fn add(&mut self, mut measurement: Measurement) -> Result {
        if measurement.ms > 0.0 {
            measurement.giga_rows_per_second = rounded(measurement.rows as f64 / measurement.ms / 1e6);
            measurement.ms = rounded(measurement.ms);
        }
        writeln!(self.file, "{}", measurement.to_json())?;
        self.measurements.push(measurement);
        Ok(())
    }
}

/// Groups in the order of their first items.
fn grouped<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(&group[0]) == key(&item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Each contender's best setting, with its time divided by the first contender's; then all that went wrong.
pub fn summary(measurements: &[Measurement]) -> String {
    let mut text = String::new();
    for place in grouped(measurements.iter().filter(|each| each.failure.is_none()), |&each| &each.at) {
        text += &format!("{}\n", Value::from(place[0].at.clone()));
        for rivals in grouped(place, |&each| (&each.operation, each.rows)) {
            let first_ms = rivals[0].ms;
            for settings in grouped(rivals, |&each| &each.contender) {
                let best = settings.into_iter().min_by(|a, b| a.cost().total_cmp(&b.cost())).expect("a group has one");
                let Measurement { operation, rows, ms, giga_rows_per_second: rate, .. } = best;
                let (name, ratio) = (format!("{} {}", best.contender, best.setting), ms / first_ms);
                text += &format!(" {operation:21} {rows:10} rows  {name:27} {ms:10.4} ms {rate:8.3} G/s {ratio:7.3}x");
                text += &best.details.get("joules").map_or("\n".into(), |joules| format!(" {} J\n", joules["mean"]));
            }
        }
    }
    text.extend(measurements.iter().filter(|each| !each.passed()).map(|each| format!("FAILED: {}\n", each.to_json())));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_has_the_best_setting_and_every_fault() {
        let took = |contender, ms| Measurement::new(contender, "put", 1, Timing { ms, runs: 1 });
        let text = summary(&[took(OURS, 2.0), took("peer", 9.0).wrong(1), took("peer", 5.0)]);
        assert!(text.contains("2.500x") && !text.contains("4.500x") && text.contains("FAILED"), "{text}");
    }
}
