//! Graphs and their sets against a model, on each back end as in the core's suite: `cpu`, `host` for the kernels
//! compiled for the host, and `gpu`, which is reported as ignored where there is none.

mod model;

use jcuhash::testing::{self, Tuning};
use jcuhash::{Column, Device, Error};
use jcuhash_graph::{Encoding, Graph};
use libtest_mimic::{Arguments, Trial};
use model::{Edges, Model};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

fn build(device: &Device, edges: &Edges) -> jcuhash::Result<Graph> {
    let (from, to): (Vec<i64>, Vec<i64>) = edges.iter().copied().unzip();
    Graph::from_edges(device, &from, &to)
}

/// Returns the set.
fn check(device: &Device, edges: &Edges) -> Vec<i64> {
    let (graph, model) = (build(device, edges).unwrap(), Model::new(edges));
    assert_eq!(graph.vertices().to_vec().unwrap(), model.vertices());
    assert_eq!(graph.vertex_count(), model.vertices().len() as u64);
    let [mut from, mut to] = [(); 2].map(|()| vec![0; graph.edge_count() as usize]);
    graph.edges(&mut from, &mut to).unwrap();
    assert!(from.into_iter().zip(to).eq(model.edges()), "the edges");
    let set = model.set();
    for encoding in [Encoding::Plain, Encoding::FewFlips] {
        assert!(graph.members(graph.decide(encoding).unwrap()).unwrap().to_vec().unwrap() == set, "{encoding:?}");
    }
    set
}

fn random_graphs(device: &Device) {
    let mut random = SmallRng::seed_from_u64(1);
    for (case, (vertices, rows)) in
        [(1, 1), (2, 9), (40, 30), (60, 2500), (2049, 5000), (5000, 6000)].iter().enumerate()
    {
        let mut ids: Vec<i64> =
            (0..*vertices).map(|id| if case % 2 == 0 { id - 20 } else { random.random() }).collect();
        ids.iter_mut().zip([-1, i64::MIN, i64::MAX, 0]).for_each(|(id, edge_case)| *id = edge_case);
        // Cubes favour the first vertices, which gives degrees of every size.
        let mut end = |power| ids[(random.random::<f64>().powi(power) * ids.len() as f64) as usize];
        check(device, &(0..*rows).map(|_| (end(1), end(3))).collect());
    }
}

fn direction_order_and_repeats_change_nothing(device: &Device) {
    let mut random = SmallRng::seed_from_u64(2);
    let mut edges: Edges = (0..900).map(|_| (random.random_range(0..500), random.random_range(0..500))).collect();
    let set = check(device, &edges);
    edges.extend(edges.clone().into_iter().flat_map(|(from, to)| [(to, from), (to, from), (to, to)]));
    edges.shuffle(&mut random);
    assert_eq!(check(device, &edges), set);
}

fn graphs_without_edges(device: &Device) {
    assert_eq!(check(device, &vec![]), []);
    assert_eq!(check(device, &vec![(7, 7), (-3, -3), (7, 7)]), [-3, 7]);
}

/// Each hub's neighbours have a leaf, and so are out; the hubs are in, but for the later of two that share an edge.
fn hubs_of_every_size_join(device: &Device) {
    let degrees = [32, 33, 126, 127, 128, 300, 301, 2048, 2049, 2500, 2501];
    let mut edges: Edges = (0..2501).map(|spoke| (spoke, 10_000 + spoke)).collect();
    edges.extend(degrees.iter().flat_map(|&degree| (0..degree).map(move |spoke| (-degree, spoke))));
    edges.extend([(-300, -301), (-2500, -2501)]);
    let hubs: Vec<i64> = check(device, &edges).into_iter().filter(|&id| id < 0).collect();
    assert_eq!(hubs, [-2500, -2049, -2048, -300, -128, -127, -126, -33, -32]);
}

fn a_clique_gives_one_vertex(device: &Device) {
    assert_eq!(check(device, &(0..140).flat_map(|from| (0..from).map(move |to| (from, to))).collect()).len(), 1);
}

/// A ring along the order takes a round for every few vertices, which is more than the GPU makes.
fn a_long_chain_ends(device: &Device) {
    let mut ids: Vec<i64> = (0..2000).collect();
    ids.sort_by_key(|&id| model::hash(id));
    assert_eq!(check(device, &(0..2000).map(|at| (ids[at], ids[(at + 1) % 2000])).collect()).len(), 1000);
}

fn a_graph_outlives_its_columns(device: &Device) {
    let graph = {
        let from = Column::from_slice(device, &[1i64, 2, 2]).unwrap();
        Graph::from_edges(device, &from, &[2i64, 3, 4]).unwrap()
    };
    let mut set = Column::<i64>::allocate(device, 3).unwrap();
    graph.maximal_independent_set().unwrap().copy_to(&mut set).unwrap();
    assert_eq!(set.to_vec().unwrap(), [1, 3, 4]);
}

fn declared_vertices_count_and_take_no_memory(device: &Device) {
    let read = |vertices: u64| {
        let file = format!("%%MatrixMarket matrix coordinate pattern general\n{vertices} {vertices} 2\n2 3\n4 3\n");
        Graph::read(device, "star.mtx", file.as_bytes()).unwrap()
    };
    assert_eq!(read(5).vertices().to_vec().unwrap(), [1, 2, 3, 4, 5]);
    assert!(
        read(300_000)
            .maximal_independent_set()
            .unwrap()
            .to_vec()
            .unwrap()
            .into_iter()
            .eq((1..=300_000).filter(|&id| id != 3))
    );
    let huge = read(2_000_000_000);
    assert_eq!((huge.vertex_count(), huge.maximal_independent_set().unwrap().len()), (2_000_000_000, 1_999_999_999));
}

fn wrong_lengths_are_named(device: &Device) {
    let refusal = |text: &str| Some(Error::InvalidArgument(text.into()));
    assert_eq!(Graph::from_edges(device, &[1i64, 2], &[3i64]).err(), refusal("to must have length 2, not 1"));
    let graph = build(device, &vec![(1, 2)]).unwrap();
    assert_eq!(graph.edges(&mut [0i64], &mut [0i64; 2]).err(), refusal("to must have length 1, not 2"));
    assert_eq!(graph.vertices().copy_to(&mut [0i64]).err(), refusal("the output must have length 2, not 1"));
}

fn failed_allocations_leak_nothing(device: &Device) {
    let edges: Edges = (0..50).map(|id| (id, id * 7 % 31 - 5)).collect();
    let live = testing::live_allocations();
    for failing in 0.. {
        let (set, failed) =
            testing::with_failing_allocation(failing, || build(device, &edges)?.maximal_independent_set()?.to_vec());
        assert_eq!(testing::live_allocations(), live);
        match set {
            Ok(set) => assert_eq!(set, Model::new(&edges).set()),
            Err(error) => assert!(failed && matches!(error, Error::OutOfMemory { .. }), "{error}"),
        }
        if !failed {
            break;
        }
    }
}

fn edges_are_listed_in_chunks_or_not_at_all(device: &Device) {
    // The emulator would be slow on more than one chunk.
    let count = if device.name() == testing::EMULATOR_NAME { 100 } else { 140_000 };
    let graph = build(device, &(0..count).map(|id| (id + 1, id)).collect()).unwrap();
    let [mut from, mut to] = [(); 2].map(|()| vec![-1; count as usize]);
    let (listed, _) = testing::with_failing_allocation(0, || graph.edges(&mut from, &mut to));
    assert!(matches!(listed, Err(Error::OutOfMemory { .. })) && from.iter().chain(&to).all(|&id| id == -1));
    graph.edges(&mut from, &mut to).unwrap();
    assert!(from.into_iter().eq(0..count) && to.into_iter().eq(1..=count));
}

macro_rules! named {
    ($($test:ident),+ $(,)?) => { [$((stringify!($test), $test as fn(&Device))),+] };
}

fn main() {
    let tests = named![
        random_graphs,
        direction_order_and_repeats_change_nothing,
        graphs_without_edges,
        hubs_of_every_size_join,
        a_clique_gives_one_vertex,
        a_long_chain_ends,
        a_graph_outlives_its_columns,
        declared_vertices_count_and_take_no_memory,
        wrong_lengths_are_named,
        failed_allocations_leak_nothing,
        edges_are_listed_in_chunks_or_not_at_all,
    ];
    let threaded =
        |device| testing::tuned(&device, Tuning { forced: testing::Forced::large_paths(true), ..Tuning::default() });
    let mut trials = Vec::new();
    for back_end in testing::back_ends() {
        for (name, test) in tests {
            let trial = Trial::test(format!("{}::{name}", back_end.name), move || {
                testing::fix_random_seeds(0);
                let device = (back_end.open)();
                test(&if device.is_gpu() { device } else { threaded(device) });
                Ok(())
            });
            trials.push(trial.with_ignored_flag(back_end.missing));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
