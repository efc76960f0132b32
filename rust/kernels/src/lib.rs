//! For build scripts: compiles kernels with nvcc into the fatbin that a crate embeds and, for tests, for the host.
//!
//! `JCUHASH_NVCC` names the compiler, else it is taken from the PATH; without one the library runs on the CPU alone.
//! `JCUHASH_CUDA_ARCHS` is `all`, `all-major`, a list such as `80,90`, the same after `only:` for no PTX, or `none`.
//! `JCUHASH_KERNEL_CACHE` names a folder in which builds share their fatbins.

mod architectures;
mod bindings;
mod nvcc;

use std::path::{Path, PathBuf};
use std::{env, fs};

pub use nvcc::Nvcc;

const KERNELS: &str = "../../kernels";

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Where the build puts what it makes of a source: `$OUT_DIR/graph.rs` for `graph/graph.cu`, for instance.
fn output(source: &str, extension: &str) -> PathBuf {
    let name = Path::new(source).with_extension(extension);
    PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join(name.file_name().expect("it is a file"))
}

/// Compiles a file of `kernels/` to a fatbin, which is empty in a build without kernels.
pub fn compile_fatbin(source: &str) {
    println!("cargo::rerun-if-changed={KERNELS}");
    println!("cargo::rerun-if-changed={KERNELS}/../include");
    let fatbin = output(source, "fatbin");
    let architectures = setting("JCUHASH_CUDA_ARCHS").unwrap_or_default();
    if !architectures.trim().eq_ignore_ascii_case("none") {
        if let Some(nvcc) = Nvcc::find(setting("JCUHASH_NVCC")) {
            // Not a `setting`: another cache is no reason to build again.
            let cache = env::var_os("JCUHASH_KERNEL_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
            return nvcc.compile(&Path::new(KERNELS).join(source), &architectures, &fatbin, cache.as_deref());
        }
        println!("cargo::warning=nvcc is not on the PATH and JCUHASH_NVCC is unset: building for the CPU only");
    }
    fs::write(fatbin, []).expect("OUT_DIR is writable");
}

/// Writes Rust's side of a file of `kernels/`.
pub fn generate_bindings(source: &str) {
    let text = bindings::read_with_headers(&Path::new(KERNELS).join(source), &mut Default::default());
    fs::write(output(source, "rs"), bindings::generate(&text)).expect("OUT_DIR is writable");
}

/// Compiles files of `kernels/` for the host, links them into the crate, and sets `cfg(emulator)`. The emulator's fibers
/// need GCC and glibc, so any other build goes without it.
#[cfg(feature = "testing")]
pub fn compile_for_host(library: &str, sources: &[&str]) {
    let target = env::var("TARGET").expect("Cargo sets it");
    if !target.ends_with("linux-gnu") || env::var("HOST") != Ok(target) {
        return;
    }
    println!("cargo::rustc-cfg=emulator");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flags(["-xc++", "-fno-strict-aliasing", "-fcf-protection=none", "-Wno-maybe-uninitialized"])
        .files(sources.iter().map(|source| Path::new(KERNELS).join(source)))
        // Kernels register themselves, so no symbol would draw them out of the archive.
        .link_lib_modifier("+whole-archive")
        .compile(library);
}
