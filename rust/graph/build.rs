//! Compiles the graphs' kernels.

fn main() {
    jcuhash_kernels::compile_fatbin("graph/graph.cu");
    #[cfg(feature = "testing")]
    jcuhash_kernels::compile_for_host("graph_twin", &["graph/graph.cu"]);
}
