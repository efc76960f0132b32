//! The real driver: the embedded kernels, loaded into one context.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null_mut;

use parking_lot::{Mutex, RwLock};

use super::api::{
    self, CUdevice_attribute, CUevent, CUevent_flags, CUfunction, CUfunction_attribute, CUmodule, CUstream,
    CUstreamCaptureStatus, Failure, driver_call,
};
use super::context::{Context, Entered};
use super::pointer::{self, User};
use super::{Driver, Event, Fatbin, Grid, KernelName, Properties, Stream};
use crate::error::{Error, Result, require};
use crate::memory::{Span, host};

/// What a kernel with dynamic shared memory may declare besides.
const STATIC_SHARED_BYTES: u32 = 1024;
/// What an error reports as wanted for a stream or an event: one of the pages in which the driver takes its memory.
const OBJECT_BYTES: u64 = 2 << 20;

pub struct Nvidia {
    context: Context,
    primary: bool,
    /// The loaded modules, keyed by the address of their fatbin.
    modules: Mutex<HashMap<usize, usize>>,
    properties: Properties,
    /// Whether the driver answers a request that the card has no room for with the host's memory, and not an error.
    spills: bool,
    /// Each kernel's handle and block size, from its first launch on.
    functions: RwLock<HashMap<KernelName, (usize, u32)>>,
}

impl Nvidia {
    pub fn load(context: Context, primary: bool, kernels: Fatbin) -> Result<Nvidia> {
        if kernels.bytes.is_empty() {
            let cause = "this library was built without GPU kernels: take it from `make install` or `make dist`, or \
                         build it again on this machine, with nvcc and with JCUHASH_CUDA_ARCHS unset";
            return Err(Error::Device(cause.into()));
        }
        let _entered = context.enter()?;
        let properties = read_properties(context.device)?;
        let (spills, modules, functions) = (is_under_wddm(context.device)?, Mutex::default(), RwLock::default());
        let driver = Nvidia { context, primary, modules, properties, spills, functions };
        driver.module(kernels).map(|_| driver)
    }

    /// Loads the fatbin into the current context, the first time: all of its kernels, or none.
    ///
    /// The driver would load each kernel at its first use. If the card were full then, that kernel would fail for as
    /// long as its module lives, and perhaps in the middle of a change.
    fn module(&self, Fatbin { bytes, symbols }: Fatbin) -> Result<CUmodule> {
        let mut modules = self.modules.lock();
        if let Some(&module) = modules.get(&bytes.as_ptr().addr()) {
            return Ok(module as CUmodule);
        }
        let mut module = null_mut();
        // SAFETY: the context is current, and the bytes are a fatbin.
        let loaded = unsafe { api::cuModuleLoadData(&mut module, bytes.as_ptr().cast()) }.and_then(|()| {
            let all = symbols.iter().try_for_each(|symbol| function_in(module, symbol).map(drop));
            all.inspect_err(|_| _ = driver_call!(cuModuleUnload(module)))
        });
        self.check_memory(loaded, bytes.len() as u64, "cuModuleLoadData").map_err(|error| match error {
            Error::Device(cause) => {
                Error::Device(format!("cannot load the kernels on {}: {cause}", self.properties.name))
            }
            other => other,
        })?;
        modules.insert(bytes.as_ptr().addr(), module as usize);
        Ok(module)
    }

    fn function(&self, fatbin: Fatbin, kernel: KernelName, grid: Grid) -> Result<(usize, u32)> {
        if let Some(&known) = self.functions.read().get(&kernel) {
            return Ok(known);
        }
        let function = function_in(self.module(fatbin)?, &kernel.to_string())
            .map_err(|failure| failure.in_call("cuModuleGetFunction"))?;
        let mut threads = 0;
        driver_call!(cuFuncGetAttribute(
            &mut threads,
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
            function
        ))?;
        if grid.shared_bytes() > 0 {
            let most = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            driver_call!(cuFuncSetAttribute(function, most, self.properties.shared_bytes as c_int))?;
        }
        Ok(*self.functions.write().entry(kernel).or_insert((function as usize, threads as u32)))
    }

    /// Converts the result of a call that allocates `wanted` bytes on the GPU, giving out-of-memory its own error.
    fn check_memory(&self, outcome: std::result::Result<(), Failure>, wanted: u64, call: &str) -> Result<()> {
        match outcome {
            Err(Failure::OUT_OF_MEMORY) => Err(Error::OutOfMemory { wanted, free: self.free_bytes()? }),
            outcome => outcome.map_err(|failure| failure.in_call(call)),
        }
    }

    fn new_event(&self, stream: Stream, flags: CUevent_flags) -> Result<NvidiaEvent> {
        let _entered = self.context.enter()?;
        let mut handle = null_mut();
        // SAFETY: the context is current, and `handle` is a live local.
        self.check_memory(unsafe { api::cuEventCreate(&mut handle, flags as u32) }, OBJECT_BYTES, "cuEventCreate")?;
        let event = NvidiaEvent { context: self.context, handle: handle as usize };
        driver_call!(cuEventRecord(handle, stream.0 as CUstream))?;
        Ok(event)
    }

    /// Waits for the kernel just launched, and logs its time.
    fn trace(&self, stream: Stream, kernel: KernelName, start: NvidiaEvent) -> Result<()> {
        let end = self.new_event(stream, CUevent_flags::CU_EVENT_DEFAULT)?;
        end.synchronize()?;
        let mut milliseconds = 0.0;
        driver_call!(cuEventElapsedTime(&mut milliseconds, start.handle as CUevent, end.handle as CUevent))?;
        log::trace!(target: "kernels", "{kernel} {milliseconds:.3} ms");
        Ok(())
    }
}

/// A kernel of a module in the current context. The first call for it copies its code to the card.
fn function_in(module: CUmodule, symbol: &str) -> std::result::Result<CUfunction, Failure> {
    let (name, mut function) = (CString::new(symbol).expect("a kernel's name has no NUL"), null_mut());
    // SAFETY: the driver gave out the module, and the pointers are to live locals.
    unsafe { api::cuModuleGetFunction(&mut function, module, name.as_ptr()) }.map(|()| function)
}

/// Fails if the stream is being captured: a graph would replay our kernels on freed scratch, and most calls wait for
/// their results. The check leaves the capture intact. The stream's context must be current.
fn refuse_capture(stream: Stream) -> Result<()> {
    let mut status = 0;
    // SAFETY: the stream is of the current context, and `status` is a live local.
    let cause = match unsafe { api::cuStreamIsCapturing(stream.0 as CUstream, &mut status) } {
        Ok(()) if status == CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE as u32 => return Ok(()),
        Ok(()) => {
            format!("the stream {:#x} is being captured into a CUDA graph, which cannot hold this call", stream.0)
        }
        Err(Failure::STREAM_CAPTURE_IMPLICIT) => {
            "a blocking stream is being captured into a CUDA graph, so the legacy default stream cannot be used".into()
        }
        Err(failure) => return Err(failure.in_call("cuStreamIsCapturing")),
    };
    Err(Error::InvalidState(format!("{cause}: end the capture first")))
}

/// Whether Windows manages the card's memory, as it does under WSL2 too. CUDA does not tell directly, but there it lacks
/// concurrent access to managed memory. So does a Jetson, whose count of free memory is too low to go by.
fn is_under_wddm(device: c_int) -> Result<bool> {
    let has = |which| {
        let mut value = 0;
        driver_call!(cuDeviceGetAttribute(&mut value, which, device)).map(|()| value != 0)
    };
    Ok(!has(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)?
        && !has(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)?)
}

fn read_properties(device: c_int) -> Result<Properties> {
    let attribute = |which| {
        let mut value = 0;
        driver_call!(cuDeviceGetAttribute(&mut value, which, device)).map(|()| value as u32)
    };
    let (mut name, mut total_bytes) = ([0u8; 256], 0);
    driver_call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
    driver_call!(cuDeviceTotalMem_v2(&mut total_bytes, device))?;
    Ok(Properties {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        ordinal: device as u32,
        multiprocessors: attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_multiprocessor: attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        cache_bytes: attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
        shared_bytes: attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .saturating_sub(STATIC_SHARED_BYTES),
        total_bytes: total_bytes as u64,
    })
}

impl Driver for Nvidia {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn primary_context(&self) -> Option<Context> {
        self.primary.then_some(self.context)
    }

    fn enter(&self) -> Result<Option<Entered>> {
        self.context.enter().map(Some)
    }

    fn free_bytes(&self) -> Result<u64> {
        let _entered = self.context.enter()?;
        let mut free = 0;
        driver_call!(cuMemGetInfo_v2(&mut free, &mut 0))?;
        Ok(free as u64)
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        if bytes > self.properties.total_bytes || (self.spills && bytes > self.free_bytes()?) {
            return Err(Error::OutOfMemory { wanted: bytes, free: self.free_bytes()? });
        }
        let _entered = self.context.enter()?;
        let mut address = 0;
        // SAFETY: the context is current, and `address` is a live local.
        self.check_memory(unsafe { api::cuMemAlloc_v2(&mut address, bytes as usize) }, bytes, "cuMemAlloc")?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64) {
        // A context that is gone has taken its memory with it.
        if let Ok(_entered) = self.context.enter()
            && let Err(error) = driver_call!(cuMemFree_v2(address))
        {
            log::warn!("{error}");
        }
    }

    fn allocate_pinned(&self, bytes: u64) -> Result<u64> {
        let _entered = self.context.enter()?;
        let mut memory = null_mut();
        // SAFETY: the context is current, and `memory` is a live local.
        match unsafe { api::cuMemHostAlloc(&mut memory, bytes as usize, api::CU_MEMHOSTALLOC_DEVICEMAP) } {
            Ok(()) => Ok(memory as u64),
            Err(Failure::OUT_OF_MEMORY) => Err(Error::OutOfMemory { wanted: bytes, free: host::memory_info().free }),
            Err(failure) => Err(failure.in_call("cuMemHostAlloc")),
        }
    }

    unsafe fn free_pinned(&self, address: u64) {
        if let Ok(_entered) = self.context.enter() {
            let _ = driver_call!(cuMemFreeHost(address as *mut c_void));
        }
    }

    fn create_stream(&self) -> Result<Stream> {
        let (_entered, mut stream) = (self.context.enter()?, null_mut());
        // SAFETY: the context is current, and `stream` is a live local.
        let created = unsafe { api::cuStreamCreate(&mut stream, api::CUstream_flags::CU_STREAM_NON_BLOCKING as u32) };
        self.check_memory(created, OBJECT_BYTES, "cuStreamCreate")?;
        Ok(Stream(stream as u64))
    }

    fn destroy_stream(&self, stream: Stream) {
        if let Ok(_entered) = self.context.enter() {
            let _ = driver_call!(cuStreamDestroy_v2(stream.0 as CUstream));
        }
    }

    fn check_stream(&self, stream: Stream) -> Result<()> {
        /// `CU_STREAM_PER_THREAD` names another stream on each thread, and a call works on several.
        const PER_THREAD: u64 = 2;
        /// A stream's handle is an address, and none lies in the first page.
        const FIRST_ADDRESS: u64 = 4096;
        require!(stream.0 != PER_THREAD, "the per-thread default stream cannot be borrowed: create a stream");
        let _entered = self.context.enter()?;
        let (mut own, mut its) = (null_mut(), null_mut());
        driver_call!(cuCtxGetCurrent(&mut own))?;
        let plausible = stream == Stream::LEGACY || (stream.0 >= FIRST_ADDRESS && stream.0.is_multiple_of(8));
        let known = plausible && driver_call!(cuStreamGetCtx(stream.0 as CUstream, &mut its)).is_ok();
        require!(known && its == own, "{:#x} is not a stream of this device's CUDA context", stream.0);
        Ok(())
    }

    fn check_ready(&self, stream: Stream) -> Result<()> {
        let _entered = self.context.enter()?;
        refuse_capture(stream)?;
        // A call on any stream may have to follow earlier work on the legacy one.
        if stream == Stream::LEGACY { Ok(()) } else { refuse_capture(Stream::LEGACY) }
    }

    fn reach<'a>(&self, span: Span<'a>, name: &str) -> Result<Span<'a>> {
        let reach = pointer::check_range(self.context, User::Kernels, span.address(), span.bytes(), name)?;
        // SAFETY: it is the same memory, at the device's address for it.
        Ok(unsafe { Span::new(reach.address, span.len(), span.width()) }.read_only(!reach.writable))
    }

    fn fill(&self, stream: Stream, span: Span, bits: u32) -> Result<()> {
        let _entered = self.context.enter()?;
        match span.width() {
            1 => driver_call!(cuMemsetD8Async(span.address(), bits as u8, span.len() as usize, stream.0 as CUstream)),
            _ => driver_call!(cuMemsetD32Async(span.address(), bits, span.len() as usize, stream.0 as CUstream)),
        }
    }

    fn copy(&self, stream: Stream, to: Span, from: Span) -> Result<()> {
        let _entered = self.context.enter()?;
        driver_call!(cuMemcpyAsync(to.address(), from.address(), to.bytes() as usize, stream.0 as CUstream))
    }

    unsafe fn launch(
        &self,
        stream: Stream,
        fatbin: Fatbin,
        kernel: KernelName,
        grid: Grid,
        arguments: *const u8,
        _bytes: usize,
    ) -> Result<()> {
        let _entered = self.context.enter()?;
        let (function, threads) = self.function(fatbin, kernel, grid)?;
        let traced = log::log_enabled!(target: "kernels", log::Level::Trace);
        let start = traced.then(|| self.new_event(stream, CUevent_flags::CU_EVENT_DEFAULT)).transpose()?;
        let mut parameters = [arguments as *mut c_void];
        let (function, blocks, queue) = (function as CUfunction, grid.blocks(threads), stream.0 as CUstream);
        driver_call!(cuLaunchKernel(
            function,
            blocks,
            1,
            1,
            threads,
            1,
            1,
            grid.shared_bytes(),
            queue,
            parameters.as_mut_ptr(),
            null_mut()
        ))?;
        start.map_or(Ok(()), |start| self.trace(stream, kernel, start))
    }

    fn record(&self, stream: Stream) -> Result<Box<dyn Event>> {
        Ok(Box::new(self.new_event(stream, CUevent_flags::CU_EVENT_DISABLE_TIMING)?))
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        let _entered = self.context.enter()?;
        refuse_capture(stream)?;
        driver_call!(cuStreamSynchronize(stream.0 as CUstream))
    }

    fn synchronize_context(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        driver_call!(cuCtxSynchronize())
    }
}

impl Drop for Nvidia {
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            for &module in self.modules.get_mut().values() {
                let _ = driver_call!(cuModuleUnload(module as CUmodule));
            }
        }
    }
}

struct NvidiaEvent {
    context: Context,
    handle: usize,
}

impl Event for NvidiaEvent {
    fn synchronize(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        driver_call!(cuEventSynchronize(self.handle as CUevent))
    }

    fn hold_back(&self, stream: Stream) -> Result<()> {
        let _entered = self.context.enter()?;
        driver_call!(cuStreamWaitEvent(stream.0 as CUstream, self.handle as CUevent, 0))
    }
}

impl Drop for NvidiaEvent {
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            let _ = driver_call!(cuEventDestroy_v2(self.handle as CUevent));
        }
    }
}
