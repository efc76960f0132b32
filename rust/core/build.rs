//! Compiles the tables' kernels.

fn main() {
    jcuhash_kernels::compile_fatbin("jcuhash.cu");
    #[cfg(feature = "testing")]
    jcuhash_kernels::compile_for_host("twin", &["jcuhash.cu", "host/fibers.cpp"]);
}
