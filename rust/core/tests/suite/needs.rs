//! What a test may need of its back end. Where that is lacking, the test is reported as ignored.

use jcuhash::testing::HAS_EMULATOR;

#[derive(Clone, Copy)]
pub enum Need {
    Cpu,
    /// The real card or the emulated one.
    Gpu,
    RealGpu,
    /// Only an emulated GPU belongs to one test, so only there do the amounts of memory tell anything.
    EmulatedGpu,
    /// Tables in the host's memory, and a compiler for code that reads them. A build with the emulator has one.
    HostCompiler,
    /// A GPU, or that compiler.
    UserKernels,
    ThreadSanitizer,
    /// The test sets its own, or takes long and would only repeat itself.
    DefaultThresholds,
}

impl Need {
    pub fn is_met_by(self, back_end: &str, thresholds: &str) -> bool {
        // A bundle of the tests has no sources.
        let can_compile = HAS_EMULATOR && std::path::Path::new(env!("CARGO_MANIFEST_DIR")).exists();
        match self {
            Need::Cpu => back_end == "cpu",
            Need::Gpu => back_end != "cpu",
            Need::RealGpu => back_end == "gpu",
            Need::EmulatedGpu => back_end == "host",
            Need::HostCompiler => back_end != "gpu" && HAS_EMULATOR,
            Need::UserKernels => back_end != "cpu" || can_compile,
            Need::ThreadSanitizer => back_end == "cpu" && thresholds == "default" && can_compile,
            Need::DefaultThresholds => thresholds == "default",
        }
    }
}
