//! The program's arguments.

use std::path::PathBuf;
use std::time::Duration;

use crate::window::Schedule;
use crate::workload::Shape;

const USAGE: &str = "usage: jcuhash-graph-bench [--json FILE] [--driver RELEASE] [--pairs COUNT] [--window SECONDS] \
                     [--no-energy] [--egr FOLDER] [GRAPH...]\ngraphs: torus uniform rmat";

/// A spread takes two samples.
const LEAST_PAIRS: usize = 2;

pub struct CommandLine {
    pub json_file: Option<PathBuf>,
    pub driver: String,
    pub schedule: Schedule,
    pub with_energy: bool,
    pub egr_folder: Option<PathBuf>,
    pub graphs: Vec<Shape>,
}

impl CommandLine {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<CommandLine, String> {
        let mut line = CommandLine {
            json_file: None,
            driver: "unknown".into(),
            schedule: Schedule { pairs: 10, window: Duration::from_millis(500) },
            with_energy: true,
            egr_folder: None,
            graphs: Vec::new(),
        };
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or_else(|| format!("{argument} needs a value\n{USAGE}"));
            match argument.as_str() {
                "--json" => line.json_file = Some(value()?.into()),
                "--driver" => line.driver = value()?,
                "--pairs" => {
                    let pairs = value()?.parse().ok().filter(|&pairs| pairs >= LEAST_PAIRS);
                    line.schedule.pairs = pairs.ok_or(format!("--pairs needs a count of {LEAST_PAIRS} or more"))?;
                }
                "--window" => {
                    let window = value()?.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                    line.schedule.window = window.ok_or("--window needs a number of seconds")?;
                }
                "--no-energy" => line.with_energy = false,
                "--egr" => line.egr_folder = Some(value()?.into()),
                name => {
                    let shape = Shape::ALL.into_iter().find(|shape| shape.name() == name);
                    line.graphs.push(shape.ok_or_else(|| format!("no graph or option is named {name}\n{USAGE}"))?);
                }
            }
        }
        if line.graphs.is_empty() {
            line.graphs = Shape::ALL.into();
        }
        Ok(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<CommandLine, String> {
        CommandLine::parse(text.split_whitespace().map(String::from))
    }

    #[test]
    fn reads_options_and_graphs_in_any_order() {
        let line = parse("rmat --pairs 4 --no-energy --window 0.25 --egr graphs torus").unwrap();
        assert_eq!(line.graphs.iter().map(Shape::name).collect::<Vec<_>>(), ["rmat", "torus"]);
        assert_eq!((line.schedule.pairs, line.schedule.window), (4, Duration::from_millis(250)));
        assert_eq!((line.with_energy, line.egr_folder), (false, Some("graphs".into())));
        assert_eq!(parse("").unwrap().graphs.len(), Shape::ALL.len());
    }

    #[test]
    fn refuses_what_it_cannot_run() {
        for text in ["cube", "--fast", "--json", "--pairs 1", "--pairs ten", "--window -1", "--window nan"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
