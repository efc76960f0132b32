//! Runs the header for users' kernels as a user would: on a GPU or the emulator, or on host threads for a table on the CPU.

use std::process::Command;

use jcuhash::Device;
use jcuhash::testing::{self, Numbers, UserArguments, UserCall};
use libloading::Library;
use once_cell::sync::Lazy;

/// Set in a process that has ThreadSanitizer's runtime.
pub const UNDER_THREAD_SANITIZER: &str = "JCUHASH_TEST_UNDER_TSAN";

/// As `jcuhash::Outcome`.
pub const ADDED: u64 = 0;
pub const EXISTING: u64 = 1;
pub const FAILED: u64 = 2;

static HOST_THREADS: Lazy<Library> = Lazy::new(|| {
    let (folder, source) =
        (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../kernels/tests/threads.cpp"));
    let (library, mut compiler) = (folder.path().join("threads.so"), Command::new("c++"));
    compiler.args([
        "-std=c++17",
        "-O2",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fno-strict-aliasing",
        "-pthread",
        "-shared",
        "-fPIC",
        source,
    ]);
    compiler.args(std::env::var_os(UNDER_THREAD_SANITIZER).map(|_| "-fsanitize=thread")).env_remove("LD_PRELOAD");
    assert!(compiler.arg("-o").arg(&library).status().unwrap().success());
    // SAFETY: it is this project's code.
    unsafe { Library::new(library.as_os_str()) }.unwrap()
});

/// One launch, which may still be running.
pub struct Launch {
    answers: Numbers,
    _inputs: [Numbers; 2],
}

impl Launch {
    /// Has a thread make the call for each key. `words` are those of an open view or writer with these widths.
    pub fn start(
        device: &Device,
        widths: (u32, u32),
        words: &[u64],
        call: UserCall,
        [keys, values]: [&[u64]; 2],
    ) -> Launch {
        let [keys_there, values, answers] = [keys, values, keys].map(|numbers| Numbers::new(device, numbers, 8));
        let arguments = UserArguments {
            words: words.into(),
            keys: keys_there.address(),
            values: values.address(),
            answers: answers.address(),
            rows: keys.len() as u64,
            call,
        };
        if !device.is_gpu() {
            // SAFETY: the source has this function.
            let run = unsafe { HOST_THREADS.get::<extern "C" fn(&UserArguments, u32, u32)>("run_user_threads") };
            run.unwrap()(&arguments, widths.0, widths.1);
        } else if !keys.is_empty() {
            // SAFETY: the launch keeps the memory, and each test waits for its launches before it drops them.
            unsafe { testing::launch_user_kernel(device, widths, &arguments) };
        }
        Launch { answers, _inputs: [keys_there, values] }
    }

    /// Waits.
    pub fn answers(self) -> Vec<u64> {
        self.answers.read()
    }
}
