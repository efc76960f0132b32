//! Finds maximal independent sets with both encodings of a vertex's status in turn, and reports their time and energy.
//! The exit status is 0 only if every set was right. `JCUHASH_DEVICE` chooses the device.

mod command_line;
mod egr;
mod nvml;
mod report;
mod statistics;
mod trial;
mod window;
mod workload;

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use jcuhash::{Device, DeviceChoice};

use command_line::CommandLine;
use nvml::Card;
use report::Report;
use window::Meter;

fn run(line: &CommandLine) -> Result<(), Box<dyn Error>> {
    let device = Device::choose(DeviceChoice::from_env()?)?;
    let card = if line.with_energy { Card::of(&device) } else { Err("--no-energy was given".into()) };
    let mut report = Report { line, card: device.name(), no_energy: card.as_ref().err(), graphs: Vec::new() };
    print!("{}", report.heading());

    let meter = card.as_ref().ok().map(|card| card as &dyn Meter);
    for shape in &line.graphs {
        let edges = shape.generate();
        if let Some(folder) = &line.egr_folder {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(shape.name()).with_extension("egr"), egr::encode(&edges))?;
        }
        let outcome = trial::measure(shape.name(), &edges, &device, meter, line.schedule)?;
        print!("{}", report::text(&outcome));
        report.graphs.push(outcome);
        // A graph that fails does not cost the results of those before it.
        if let Some(file) = &line.json_file {
            fs::write(file, report.json())?;
        }
    }
    match report.graphs.iter().map(|graph| graph.wrong_answers).sum() {
        0usize => Ok(()),
        wrong => Err(format!("{wrong} answers were wrong").into()),
    }
}

fn main() -> ExitCode {
    let result = CommandLine::parse(env::args().skip(1)).map_err(Into::into).and_then(|line| run(&line));
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
