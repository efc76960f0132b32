//! What this project's other crates build on: a device's memory, its passes over columns, kernels of their own, and the
//! CUDA driver. It is no part of the API, and changes with any release.

pub use crate::backends::cpu::{Team, elements, elements_mut};
pub use crate::backends::cuda::driver::context::{Context, Primary};
pub use crate::backends::cuda::driver::{Fatbin, Grid, api, pointer};
pub use crate::backends::cuda::kernels::{Kernel, Pointer};
use crate::backends::cuda::queue::Queue;
use crate::column::{Column, Input, Output};
use crate::data_type::Element;
use crate::device::Device;
use crate::error::Result;
pub use crate::memory::host::{allocate_for_user, reserve, zeroed_vec};
pub use crate::memory::{Array, Buffer, Lifetime, Span};
use crate::passes::Backend;
pub use crate::passes::Selection;
pub use crate::system::{keep_library_loaded, prefer_huge_pages};
use crate::transfer::call::Call;

/// One call on a device. Its work is done in order; spans are never empty, and outputs overlap nothing else.
pub struct Work {
    call: Call,
    queue: Option<Queue>,
}

impl Work {
    /// Checks where the inputs lie, and uses the stream of those on the GPU.
    pub fn new<T>(device: &Device, inputs: &[Input<T>]) -> Result<Work> {
        let call = Call::new(device, &inputs.iter().flat_map(|input| input.fields()).collect::<Vec<_>>(), None)?;
        let queue =
            device.gpu().map(|gpu| Queue::new(gpu.clone(), call.device.stream(), device.tuning, device.budget.clone()));
        Ok(Work { call, queue })
    }

    /// The device, on the call's stream.
    pub fn device(&self) -> &Device {
        &self.call.device
    }

    fn backend(&self) -> &dyn Backend {
        &*self.call.backend
    }

    /// Memory with unspecified contents.
    pub fn array(&self, len: u64, width: u32, lifetime: Lifetime) -> Result<Array> {
        self.backend().array(len, width, lifetime)
    }

    /// Waits, and makes a column of an array.
    pub fn column<T: Element>(&self, array: Array) -> Result<Column<T>> {
        self.wait().map(|()| Column::of(self.device(), array, T::TYPE))
    }

    /// Fills `to` from the start of `from`, on the device or the host. Wait before touching the host memory again.
    pub fn copy(&self, to: Span, from: Span) -> Result<()> {
        self.backend().copy(to, from)
    }

    /// Waits, and reads one element.
    pub fn element(&self, span: Span, at: u64) -> Result<u64> {
        self.backend().element(span, at)
    }

    /// The numbers in unsigned order, as scratch.
    pub fn sorted(&self, numbers: Span) -> Result<Array> {
        let sorted = self.array(numbers.len(), numbers.width(), Lifetime::Scratch)?;
        let no_values = numbers.no_values();
        self.backend().sort(numbers, no_values, sorted.span(), no_values)?;
        Ok(sorted)
    }

    /// The elements of `source` in the rows that `selection` picks from `column`, as scratch. Takes under 2^32 rows.
    pub fn selected(&self, source: Span, column: Span, selection: Selection) -> Result<Array> {
        self.backend().selected(source, column, selection)
    }

    /// Starts a kernel on the GPU.
    ///
    /// # Safety
    /// `arguments` names memory of this device that is as the kernel expects.
    pub unsafe fn launch<A>(&self, kernel: Kernel<A>, grid: Grid, arguments: &A) -> Result<()> {
        self.queue.as_ref().expect("only a GPU has kernels").launch(kernel, (), grid, arguments)
    }

    /// The host's threads for a job of this many rows.
    pub fn team(&self, rows: u64) -> Team {
        crate::backends::cpu::CpuBackend::new(Some(self.device().threads()), self.device().tuning).team(rows)
    }

    /// Waits for the work so far.
    pub fn wait(&self) -> Result<()> {
        self.backend().synchronize()
    }
}

/// Where a column's elements lie.
pub fn span_of<T>(column: &Column<T>) -> Span<'_> {
    column.span()
}

/// Moves an idle column to the stream of `device`, which must equal the column's own device.
pub fn on_stream_of<T>(mut column: Column<T>, device: &Device) -> Column<T> {
    column.contents.home.device = device.clone();
    column
}

/// Checks that the argument `name` has its static type and, if given, this length. Returns its length.
pub fn check_input<T: Element>(input: Input<T>, name: &str, len: Option<u64>) -> Result<u64> {
    Ok(input.plain(name, T::TYPE, len)?.len())
}

/// Checks that the argument `name` has its static type and this length, and lends it out.
pub fn check_output<'a, T: Element>(out: &'a mut Output<T>, name: &str, len: u64) -> Result<Output<'a, T>> {
    out.expect(name, T::TYPE, len).map(Output::of)
}
