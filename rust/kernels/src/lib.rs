//! For build scripts: compiles kernels with nvcc into the fatbin that a crate embeds and, for tests, for the host.
//!
//! `JCUHASH_NVCC` names the compiler, else it is taken from the PATH; without one the library runs on the CPU alone.
//! `JCUHASH_CUDA_ARCHS` is `all`, `all-major` or a list such as `80,90`.

mod architectures;
mod bindings;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use architectures::Architectures;

const KERNELS: &str = "../../kernels";

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

struct Nvcc {
    program: String,
    /// The output of `--list-gpu-arch`.
    listed_architectures: String,
}

impl Nvcc {
    /// The named compiler, else the one on the PATH if there is one.
    fn find() -> Option<Nvcc> {
        let named = setting("JCUHASH_NVCC");
        let program = named.clone().unwrap_or("nvcc".into());
        let output = match Command::new(&program).arg("--list-gpu-arch").output() {
            Err(error) if named.is_none() && error.kind() == io::ErrorKind::NotFound => return None,
            output => output.unwrap_or_else(|error| panic!("cannot run {program}: {error}")),
        };
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{program} cannot list its architectures: {complaint}");
        Some(Nvcc { program, listed_architectures: String::from_utf8_lossy(&output.stdout).into() })
    }

    fn compile(&self, source: &Path, wanted_architectures: &str, fatbin: &Path) {
        let architectures = Architectures::choose(&self.listed_architectures, wanted_architectures)
            .unwrap_or_else(|cause| panic!("{cause}"));
        let status = Command::new(&self.program)
            .args(["-fatbin", "-std=c++17", "-O3", "--threads=0", "-Xfatbin=-compress-all"])
            .args(["-Werror=all-warnings", "-Wno-deprecated-gpu-targets"])
            .args(architectures.options())
            .arg(source)
            .arg("-o")
            .arg(fatbin)
            .status();
        assert!(status.is_ok_and(|status| status.success()), "nvcc failed on {}", source.display());
    }
}

/// Compiles a file of `kernels/` to `$OUT_DIR/kernels.fatbin`, which is empty if there is no nvcc.
pub fn compile_fatbin(source: &str) {
    println!("cargo::rerun-if-changed={KERNELS}");
    let fatbin = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("kernels.fatbin");
    let architectures = setting("JCUHASH_CUDA_ARCHS").unwrap_or_default();
    match Nvcc::find() {
        Some(nvcc) => nvcc.compile(&Path::new(KERNELS).join(source), &architectures, &fatbin),
        None => {
            println!("cargo::warning=nvcc is not on the PATH and JCUHASH_NVCC is unset: building for the CPU only");
            std::fs::write(fatbin, []).expect("OUT_DIR is writable");
        }
    }
}

/// Writes Rust's side of a file of `kernels/` to `$OUT_DIR/kernels.rs`.
pub fn generate_bindings(source: &str) {
    let source = bindings::read_with_headers(&Path::new(KERNELS).join(source), &mut Default::default());
    let file = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("kernels.rs");
    std::fs::write(file, bindings::generate(&source)).expect("OUT_DIR is writable");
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

#[cfg(test)]
mod tests {
    use std::{env, fs, process};

    use super::Nvcc;

    /// Kernels that ask for more threads than any multiprocessor holds. nvcc refuses bounds that do not fit.
    const GREEDY_KERNELS: &str = "
        #include \"platform.cuh\"
        DEVICE void nothing(int) {}
        KERNEL(small_blocks, int, 8 * WARP, 16, nothing)
        KERNEL(large_blocks, int, 1024, 4, nothing)";

    #[test]
    fn launch_bounds_suit_every_architecture() {
        let Some(nvcc) = Nvcc::find() else { return eprintln!("skipped: it needs nvcc") };
        let folder = env::temp_dir().join(format!("jcuhash-launch-bounds-{}", process::id()));
        let (source, fatbin) = (folder.join("greedy.cu"), folder.join("greedy.fatbin"));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("platform.cuh"), include_str!("../../../kernels/primitives/platform.cuh")).unwrap();
        fs::write(&source, GREEDY_KERNELS).unwrap();
        nvcc.compile(&source, "all", &fatbin);
        assert!(fs::metadata(fatbin).unwrap().len() > 0);
        fs::remove_dir_all(folder).unwrap();
    }
}
