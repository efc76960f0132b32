//! Compiles the graphs' kernels.

fn main() {
    jcuhash_kernels::generate_bindings("graph/graph.cu");
    jcuhash_kernels::compile_fatbin("graph/graph.cu");
    #[cfg(feature = "testing")]
    jcuhash_kernels::compile_for_host("emulated_graph_kernels", &["graph/graph.cu"]);
}
