//! For build scripts: compiles kernels with nvcc into the fatbin that a crate embeds and, for tests, for the host.
//!
//! `JCUHASH_NVCC` names the compiler, else it is taken from the PATH; without one the library runs on the CPU alone.
//! `JCUHASH_CUDA_ARCHS` is `all`, `all-major`, a list such as `80,90`, the same after `only:` for no PTX, or `none`.
//! `JCUHASH_KERNEL_CACHE` names a folder in which builds share their fatbins.

mod architectures;
mod bindings;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, io};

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

    /// The command that compiles `source`, less its output file.
    fn command(&self, source: &Path, wanted_architectures: &str) -> Command {
        let architectures = Architectures::choose(&self.listed_architectures, wanted_architectures)
            .unwrap_or_else(|cause| panic!("{cause}"));
        let mut command = Command::new(&self.program);
        command
            .args(["-fatbin", "-std=c++17", "-O3", "--threads=0", "-Xfatbin=-compress-all"])
            .args(["-Werror=all-warnings", "-Wno-deprecated-gpu-targets"])
            .args(architectures.options())
            .arg(source);
        command
    }

    /// A hash of all that decides the output of `command`: the compiler, its options and every file that it reads.
    /// There is none if a file cannot be found, and then the compiler has the better message.
    fn fingerprint(&self, command: &Command) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        Command::new(&self.program).arg("--version").output().ok()?.stdout.hash(&mut hasher);
        ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"].map(env::var_os).hash(&mut hasher);
        command.get_args().for_each(|argument| argument.hash(&mut hasher));

        // `-M` prints a rule for make: the output, a colon, and the files.
        let arguments = command.get_args().filter(|&argument| argument != "-fatbin");
        let rule = Command::new(&self.program).arg("-M").args(arguments).output().ok()?;
        let rule = String::from_utf8(rule.stdout).ok().filter(|_| rule.status.success())?;
        for file in rule.split_once(':')?.1.split_whitespace().filter(|&word| word != "\\") {
            fs::read(file).ok()?.hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    fn compile(&self, source: &Path, wanted_architectures: &str, fatbin: &Path, cache: Option<&Path>) {
        let mut command = self.command(source, wanted_architectures);
        let cached = cache.and_then(|folder| Some(folder.join(format!("{:016x}.fatbin", self.fingerprint(&command)?))));
        if cached.as_ref().is_some_and(|cached| fs::copy(cached, fatbin).is_ok()) {
            return;
        }
        let status = command.arg("-o").arg(fatbin).status();
        assert!(status.is_ok_and(|status| status.success()), "nvcc failed on {}", source.display());
        if let Some(cached) = cached {
            publish(fatbin, &cached).unwrap_or_else(|error| panic!("cannot write {}: {error}", cached.display()));
        }
    }
}

/// Copies a file so that no other build sees half of it.
fn publish(file: &Path, destination: &Path) -> io::Result<()> {
    let partial = destination.with_extension(process::id().to_string());
    destination.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(file, &partial)?;
    fs::rename(partial, destination)
}

/// Compiles a file of `kernels/` to `$OUT_DIR/kernels.fatbin`, which is empty in a build without kernels.
pub fn compile_fatbin(source: &str) {
    println!("cargo::rerun-if-changed={KERNELS}");
    let fatbin = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("kernels.fatbin");
    let architectures = setting("JCUHASH_CUDA_ARCHS").unwrap_or_default();
    if !architectures.trim().eq_ignore_ascii_case("none") {
        if let Some(nvcc) = Nvcc::find() {
            // Not a `setting`: another cache is no reason to build again.
            let cache = env::var_os("JCUHASH_KERNEL_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
            return nvcc.compile(&Path::new(KERNELS).join(source), &architectures, &fatbin, cache.as_deref());
        }
        println!("cargo::warning=nvcc is not on the PATH and JCUHASH_NVCC is unset: building for the CPU only");
    }
    fs::write(fatbin, []).expect("OUT_DIR is writable");
}

/// Writes Rust's side of a file of `kernels/` to `$OUT_DIR/kernels.rs`.
pub fn generate_bindings(source: &str) {
    let source = bindings::read_with_headers(&Path::new(KERNELS).join(source), &mut Default::default());
    let file = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("kernels.rs");
    std::fs::write(file, bindings::generate(&source)).expect("OUT_DIR is writable");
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
        nvcc.compile(&source, "all", &fatbin, None);
        assert!(fs::metadata(fatbin).unwrap().len() > 0);
        fs::remove_dir_all(folder).unwrap();
    }

    #[test]
    fn the_cache_serves_only_the_same_files_and_architectures() {
        let Some(nvcc) = Nvcc::find() else { return eprintln!("skipped: it needs nvcc") };
        let folder = env::temp_dir().join(format!("jcuhash-kernel-cache-{}", process::id()));
        let (source, fatbin, cache) = (folder.join("set.cu"), folder.join("set.fatbin"), folder.join("cache"));
        fs::create_dir_all(&folder).unwrap();
        fs::write(&source, "#include \"value.h\"\n__global__ void set(int* out) { *out = VALUE; }").unwrap();
        let compile = |value: u32, architectures| {
            fs::write(folder.join("value.h"), format!("#define VALUE {value}")).unwrap();
            nvcc.compile(&source, architectures, &fatbin, Some(&cache));
            fs::read(&fatbin).unwrap()
        };

        compile(1, "80");
        fs::write(fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path(), "cached").unwrap();
        assert_eq!(compile(1, "80"), b"cached");
        assert_ne!(compile(2, "80"), b"cached");
        assert_ne!(compile(1, "only:80"), b"cached");
        fs::remove_dir_all(folder).unwrap();
    }
}
