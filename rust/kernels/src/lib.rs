//! For build scripts: compiles kernels with nvcc into the fatbin that a crate embeds and, for tests, for the host.
//!
//! `JCUHASH_NVCC` names the compiler, else it is taken from the PATH; without one the library runs on the CPU alone.
//! `JCUHASH_CUDA_ARCHS` is `all` or a list such as `80,90`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const KERNELS: &str = "../../kernels";
const RELEASE_ARCHS: &str = "70,75,80,90,100,120";
const DEVELOPMENT_ARCHS: &str = "90";
/// The driver compiles this PTX for any card that has no machine code in the fatbin.
const PTX_ARCH: &str = "70";

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Compiles a file of `kernels/` to `$OUT_DIR/kernels.fatbin`, which is empty if there is no nvcc.
pub fn compile_fatbin(source: &str) {
    println!("cargo::rerun-if-changed={KERNELS}");
    let source = &Path::new(KERNELS).join(source);
    let fatbin = &PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("kernels.fatbin");
    let named = setting("JCUHASH_NVCC");
    let archs = match setting("JCUHASH_CUDA_ARCHS") {
        Some(all) if all == "all" => RELEASE_ARCHS.into(),
        list => list.unwrap_or(DEVELOPMENT_ARCHS.into()),
    };
    let mut nvcc = Command::new(named.as_deref().unwrap_or("nvcc"));
    nvcc.args(["-fatbin", "-std=c++17", "-O3", "--threads=0", "-Werror=all-warnings", "-Wno-deprecated-gpu-targets"])
        .arg("-Xfatbin=-compress-all")
        .args(archs.split([',', ' ']).map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch}")))
        .arg(format!("-gencode=arch=compute_{PTX_ARCH},code=compute_{PTX_ARCH}"))
        .arg(source)
        .arg("-o")
        .arg(fatbin);
    match nvcc.status() {
        Ok(status) => assert!(status.success(), "nvcc failed on {}", source.display()),
        Err(error) => {
            assert!(named.is_none(), "cannot run JCUHASH_NVCC: {error}");
            println!("cargo::warning=nvcc is not on the PATH and JCUHASH_NVCC is unset: building for the CPU only");
            std::fs::write(fatbin, []).expect("OUT_DIR is writable");
        }
    }
}

/// Compiles files of `kernels/` for the host, and links them into the crate.
#[cfg(feature = "testing")]
pub fn compile_for_host(library: &str, sources: &[&str]) {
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
