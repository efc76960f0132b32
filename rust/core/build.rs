//! Compiles the tables' kernels.

fn main() {
    jcuhash_kernels::generate_bindings("jcuhash.cu");
    jcuhash_kernels::compile_fatbin("jcuhash.cu");
    #[cfg(feature = "testing")]
    {
        jcuhash_kernels::generate_bindings("tests/users.cu");
        jcuhash_kernels::compile_fatbin("tests/users.cu");
        jcuhash_kernels::compile_for_host("emulated_kernels", &["jcuhash.cu", "tests/users.cu", "host/fibers.cpp"]);
    }
}
