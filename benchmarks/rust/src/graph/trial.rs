//! The measuring and checking of one graph.

use std::time::{Duration, Instant};

use jcuhash::{Device, Result};
use jcuhash_graph::{Encoding, Graph};

use crate::window::{self, Meter, Schedule, Window};
use crate::workload::Edges;

/// The second is compared with the first.
pub const ENCODINGS: [(&str, Encoding); 2] = [("plain", Encoding::Plain), ("few flips", Encoding::FewFlips)];

/// The first of these calls also loads kernels and fills the memory pool, which the median leaves out.
const PUBLIC_RUNS: usize = 3;

/// The times of the public calls, from and to host memory.
pub struct PublicTimes {
    pub from_edges: Duration,
    /// `maximal_independent_set` and `to_vec`.
    pub find: Duration,
}

pub struct Outcome {
    pub name: &'static str,
    pub vertices: u64,
    pub edges: u64,
    pub set_size: usize,
    pub device: PublicTimes,
    pub cpu: PublicTimes,
    /// For each of [`ENCODINGS`]. Windows of the same index are a pair.
    pub windows: [Vec<Window>; 2],
    /// [`Meter::sensor_watts`] as the last window ended.
    pub sensor_watts: Option<f64>,
    pub wrong_answers: usize,
}

/// The median time of the calls, and the last one's result. Dropping the others' is not timed.
fn time_calls<T>(runs: usize, mut call: impl FnMut() -> Result<T>) -> Result<(Duration, T)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = call()?;
        times.push(start.elapsed());
        if times.len() == runs {
            times.sort();
            return Ok((times[runs / 2], result));
        }
    }
}

fn build_and_find(edges: &Edges, device: &Device, runs: usize) -> Result<(PublicTimes, Graph, Vec<i64>)> {
    let (from_edges, graph) = time_calls(runs, || {
        let graph = Graph::from_edges(device, &edges.from, &edges.to)?;
        device.synchronize().map(|()| graph)
    })?;
    let (find, set) = time_calls(runs, || graph.maximal_independent_set()?.to_vec())?;
    Ok((PublicTimes { from_edges, find }, graph, set))
}

pub fn measure(
    name: &'static str,
    edges: &Edges,
    device: &Device,
    meter: Option<&dyn Meter>,
    schedule: Schedule,
) -> Result<Outcome> {
    let (device_times, graph, set) = build_and_find(edges, device, PUBLIC_RUNS)?;
    let windows = window::interleave(schedule.pairs, |side| {
        window::measure(meter, schedule.window, || graph.decide(ENCODINGS[side].1).map(drop))
    })?;
    let sensor_watts = meter.and_then(Meter::sensor_watts);

    let (cpu_times, cpu_graph, cpu_set) = build_and_find(edges, &Device::cpu(), 1)?;
    let mut agreements = vec![
        graph.vertex_count() == edges.vertices as u64,
        graph.edge_count() == cpu_graph.edge_count(),
        set == cpu_set,
    ];
    for (_, encoding) in ENCODINGS {
        agreements.push(set == graph.members(graph.decide(encoding)?)?.to_vec()?);
    }
    Ok(Outcome {
        name,
        vertices: graph.vertex_count(),
        edges: graph.edge_count(),
        set_size: set.len(),
        device: device_times,
        cpu: cpu_times,
        windows,
        sensor_watts,
        wrong_answers: edges.count_faults(&set) + agreements.iter().filter(|&&agrees| !agrees).count(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::tests::{fake, steady};
    use crate::workload::Shape;

    #[test]
    fn small_graphs_pass_with_a_meter_and_without() {
        let schedule = Schedule { pairs: 2, window: Duration::from_millis(100) };
        let meter = fake(|ms| steady(20, ms));
        for shape in [
            Shape::Torus { side: 32 },
            Shape::Uniform { scale: 10, edges: 4096 },
            Shape::Rmat { scale: 10, edges: 4096 },
        ] {
            for meter in [None, Some(&meter as &dyn Meter)] {
                let outcome = measure(shape.name(), &shape.generate(), &Device::cpu(), meter, schedule).unwrap();
                assert_eq!((outcome.vertices, outcome.wrong_answers), (1024, 0));
                let metered = outcome.windows.iter().flatten().filter(|window| window.watts().is_some()).count();
                assert_eq!(metered, if meter.is_some() { 4 } else { 0 });
            }
        }
    }
}
