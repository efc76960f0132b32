//! What the GPU back end needs of CUDA, behind [`Driver`], so that tests can run the same kernels on the host.

pub mod api;
pub mod context;
#[cfg(emulator)]
pub mod emulator;
#[cfg(emulator)]
mod lazy_streams;
pub mod library;
pub mod nvidia;
pub mod nvml;
pub mod pointer;

use std::fmt;

use self::context::Context;
use crate::error::Result;
use crate::memory::Span;

/// The emulated device's name.
#[cfg(feature = "testing")]
pub const EMULATOR_NAME: &str = "emulator";

/// A `CUstream`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub u64);

impl Stream {
    pub const LEGACY: Stream = Stream(0);
}

/// A point in a stream's work.
pub trait Event: Send + Sync {
    /// Waits until the work before it is done.
    fn synchronize(&self) -> Result<()>;

    /// Makes later work on `stream` wait for this event.
    fn hold_back(&self, stream: Stream) -> Result<()>;
}

pub struct Properties {
    pub name: String,
    pub ordinal: u32,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    pub cache_bytes: u64,
    /// The most shared memory that a launch may ask for.
    pub shared_bytes: u32,
    pub total_bytes: u64,
}

/// Compiled kernels.
#[derive(Clone, Copy)]
pub struct Fatbin {
    /// Empty in a build without nvcc. Their address identifies the fatbin.
    pub bytes: &'static [u8],
    /// The name of every kernel in it, as `KernelName` prints it.
    pub symbols: &'static [&'static str],
}

/// Declares the kernels of the calling crate's build script, with their structs and constants.
#[doc(hidden)]
#[macro_export]
macro_rules! include_kernels {
    ($source:literal) => {
        #[repr(align(16))]
        struct Aligned<T: ?Sized>(T);
        static BYTES: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $source, ".fatbin")));
        pub static FATBIN: Fatbin = Fatbin { bytes: &BYTES.0, symbols: KERNEL_SYMBOLS };
        include!(concat!(env!("OUT_DIR"), "/", $source, ".rs"));
    };
}

/// A kernel's name in `kernels/`, unique across all fatbins, and the widths that it is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelName {
    pub name: &'static str,
    pub widths: [Option<u32>; 2],
}

impl fmt::Display for KernelName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)?;
        self.widths.iter().flatten().try_for_each(|width| write!(f, "_{width}"))
    }
}

/// The size of a launch, which must not be zero. The block size comes from the kernel's launch bounds.
#[derive(Clone, Copy)]
pub enum Grid {
    /// Exactly this many blocks.
    Blocks(u64),
    /// At least this many threads.
    Threads(u64),
    /// Exactly this many blocks, each with this many bytes of dynamic shared memory.
    WithShared(u64, u32),
}

impl Grid {
    fn shared_bytes(self) -> u32 {
        if let Grid::WithShared(_, bytes) = self { bytes } else { 0 }
    }

    fn blocks(self, block_threads: u32) -> u32 {
        let blocks = match self {
            Grid::Blocks(blocks) | Grid::WithShared(blocks, _) => blocks,
            Grid::Threads(threads) => threads.div_ceil(block_threads.into()),
        };
        assert!((1..1 << 31).contains(&blocks), "a grid of {blocks} blocks");
        blocks as u32
    }
}

/// One CUDA context. Every call leaves the thread's current context as it was.
pub trait Driver: Send + Sync {
    fn properties(&self) -> &Properties;

    /// The context, if it is a GPU's primary one.
    fn primary_context(&self) -> Option<Context>;

    /// Keeps the context current on this thread, if there is one. No other method needs that.
    fn enter(&self) -> Result<Option<context::Entered>> {
        Ok(None)
    }

    fn free_bytes(&self) -> Result<u64>;

    fn allocate(&self, bytes: u64) -> Result<u64>;

    /// # Safety
    /// `allocate` gave this address, and nothing uses the memory any longer.
    unsafe fn free(&self, address: u64);

    /// Host memory that kernels reach at the same address.
    fn allocate_pinned(&self, bytes: u64) -> Result<u64>;

    /// # Safety
    /// As for `free`.
    unsafe fn free_pinned(&self, address: u64);

    /// A stream that waits for no other.
    fn create_stream(&self) -> Result<Stream>;

    fn destroy_stream(&self, stream: Stream);

    /// Checks a caller's stream as far as the driver can tell.
    fn check_stream(&self, stream: Stream) -> Result<()>;

    /// Checks that the context still exists, and that work on `stream` would run now and not be captured into a graph.
    fn check_ready(&self, stream: Stream) -> Result<()>;

    /// Checks that kernels can reach a caller's memory, which is not empty. `name` is for the error.
    fn reach<'a>(&self, span: Span<'a>, name: &str) -> Result<Span<'a>>;

    /// Sets elements of 1 or 4 bytes.
    fn fill(&self, stream: Stream, span: Span, bits: u32) -> Result<()>;

    /// Copies between spans of one size, on the host or the device, in the stream's order.
    fn copy(&self, stream: Stream, to: Span, from: Span) -> Result<()>;

    /// `arguments` points to the kernel's argument struct, which is `bytes` long.
    ///
    /// # Safety
    /// The memory that the struct names is as the kernel expects, and lives until the kernel ends.
    unsafe fn launch(
        &self,
        stream: Stream,
        fatbin: Fatbin,
        kernel: KernelName,
        grid: Grid,
        arguments: *const u8,
        bytes: usize,
    ) -> Result<()>;

    fn record(&self, stream: Stream) -> Result<Box<dyn Event>>;

    /// Fails with `InvalidState`, and does not wait, where waiting would ruin a capture.
    fn synchronize(&self, stream: Stream) -> Result<()>;

    /// Waits for every stream, those of other libraries too.
    fn synchronize_context(&self) -> Result<()>;
}
