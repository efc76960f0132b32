//! Finds a maximal independent set with both encodings of a vertex's status in turn, for their time and energy.

mod edges;
mod egr;

use std::fs;
use std::time::Duration;

use jcuhash::Device;
use jcuhash_graph::{Encoding, Graph};

use crate::results::{Measurement, OURS};
use crate::timing::Repeat;
use crate::{Result, Run, energy};
pub use edges::Shape;

const ENCODINGS: [(&str, Encoding); 2] = [("plain", Encoding::Plain), ("few flips", Encoding::FewFlips)];
const WINDOW: Duration = Duration::from_millis(500);

pub fn measure(run: &Run, shape: Shape) -> Result {
    let (edges, device) = (shape.generate(), run.device()?);
    if let Some(folder) = &run.arguments.egr {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(shape.name()).with_extension("egr"), egr::encode(&edges))?;
    }
    let report = |measurement: Measurement| run.report(measurement.at("graph", shape.name()));
    // The public calls, from and to host memory.
    let build_and_find = |contender, device: &Device, repeat: Repeat| -> Result<_> {
        let (build, graph) = repeat.on_host(|| {
            let graph = Graph::from_edges(device, &edges.from, &edges.to)?;
            Ok(device.synchronize().map(|()| graph)?)
        })?;
        let (find, set) = repeat.on_host(|| Ok(graph.maximal_independent_set()?.to_vec()?))?;
        let (rows, vertices) = (graph.edge_count(), graph.vertex_count());
        let build = Measurement::new(contender, "from_edges", rows, build).detail("vertices", vertices);
        let find = Measurement::new(contender, "set on the host", rows, find).detail("set_size", set.len());
        Ok((build.wrong(vertices.abs_diff(edges.vertices as u64)), find, graph, set))
    };
    // The first of three calls also fills the memory pool, which the median leaves out.
    let (build, find, graph, set) = build_and_find(OURS, &device, Repeat::times(3))?;

    let meter = energy::meter_of(&device).inspect_err(|cause| eprintln!("Energy is not measured: {cause}")).ok();
    let window =
        |side: usize| energy::window(meter.as_ref(), WINDOW, || Ok(graph.decide(ENCODINGS[side].1).map(drop)?));
    // A first round warms up.
    window(1).and_then(|_| window(0))?;
    let windows = energy::take_turns(ENCODINGS.len(), run.arguments.pairs, window)?;
    let sensor_watts = meter.and_then(|card| card.power_usage().ok()).map(|milliwatts| f64::from(milliwatts) / 1e3);
    for ((name, encoding), own) in ENCODINGS.into_iter().zip(&windows) {
        let differs = set != graph.members(graph.decide(encoding)?)?.to_vec()?;
        let measurement = energy::measurement(name, "set", graph.edge_count(), own, &windows[0]);
        report(measurement.detail("sensor_watts", sensor_watts).wrong(differs.into()));
    }
    report(build);
    report(find.wrong(edges.count_faults(&set) as u64));

    let (build, find, cpu_graph, cpu_set) = build_and_find("JCuHash on the CPU", &Device::cpu(), Repeat::times(1))?;
    report(build);
    report(find.wrong(cpu_graph.edge_count().abs_diff(graph.edge_count()) + u64::from(cpu_set != set)));
    Ok(())
}
