//! Answers a short batch from the host with as few calls to the driver as possible, since threads queue for those.
//!
//! The call has a stream of its own. The host puts what the GPU needs into mapped memory, and the GPU answers there, so
//! nothing is copied across the bus by a call of its own. A column that is made this way stays in mapped memory.

use super::call::{Call, Resident, ResidentField};
use super::field::Field;
use crate::backends::cpu::CpuBackend;
use crate::backends::cuda::driver::Stream;
use crate::backends::cuda::queue::Queue;
use crate::errand;
use crate::error::{Error, Result};
use crate::memory::{Allocator, Lifetime, Span};

/// Longer batches fill the bus better through the staging workers.
const MOST_ROWS: u64 = 1 << 17;
/// Kernels read a long text across the bus more than once. And a slice of a column comes with all of that column's texts.
const MOST_TEXT_WORDS: u64 = 1 << 20;
const MOST_WORDS_PER_ROW: u64 = 32;

/// Each of the two can use what the other has allocated as kept, once that has waited for its work.
#[derive(Clone, Copy)]
pub struct RoundTrip<'a> {
    pub gpu: &'a Call,
    pub host: &'a Call,
    mapped: &'a Allocator,
}

impl RoundTrip<'_> {
    /// Work that fails with this sends its call the other way.
    pub const UNSUITED: Error = Error::OutOfMemory { wanted: 0, free: 0 };

    /// Copies of fields on the host, which the GPU can read. [`RoundTrip::UNSUITED`] if they have too much text.
    pub fn mapped_copies(self, fields: &[Field]) -> Result<Vec<ResidentField<'static>>> {
        let (host, mut copies) = (self.host, Vec::new());
        let mapped = |staged: Resident| {
            errand::note_bytes_to_gpu(staged.span().bytes());
            match staged {
                Resident::Copied(array) if array.span().is_mapped() => Ok(Resident::Copied(array)),
                staged => {
                    let copy = host.backend.array(staged.span().len(), staged.span().width(), Lifetime::Kept)?;
                    host.backend.copy(copy.span(), staged.span()).map(|()| Resident::Copied(copy))
                }
            }
        };
        for field in fields {
            let (kind, suited_rows) = (field.data_type.kind(), u64::MAX);
            if let Some(plain) = field.plain() {
                let elements = host.backend.array(plain.len(), plain.width(), Lifetime::Kept)?;
                host.upload(elements.span(), plain)?;
                let (elements, heap) = (mapped(Resident::Copied(elements))?, Resident::InPlace(Span::default()));
                copies.push(ResidentField { kind, elements, heap, nulls: None, suited_rows });
                continue;
            }
            let most_words = MOST_TEXT_WORDS.min(MOST_WORDS_PER_ROW * field.len());
            // Its scratch is mapped too, so that what it stages needs no further copy.
            let staging = host.on_host_in(self.mapped, &[Lifetime::Kept, Lifetime::Scratch]);
            let ResidentField { elements, heap, nulls, .. } = staging.resident_field(field, 0, most_words)?;
            if elements.span().len() < field.len() || heap.span().len() > most_words {
                return Err(Self::UNSUITED);
            }
            let (elements, heap, nulls) = (mapped(elements)?, mapped(heap)?, nulls.map(mapped).transpose()?);
            copies.push(ResidentField { kind, elements, heap, nulls, suited_rows });
        }
        Ok(copies)
    }
}

impl Call {
    /// Runs `work` as a round trip, and waits. `None` if the inputs do not suit one or it lacks memory. The inputs lie on
    /// the host or are mapped, and `work` gets them as the host sees them.
    pub fn try_round_trip<'a, T>(
        &self,
        inputs: &[Field<'a>],
        work: impl FnOnce(RoundTrip, &[Field<'a>]) -> Result<T>,
    ) -> Result<Option<T>> {
        let (tuning, rows) = (self.device.tuning, inputs[0].len());
        let is_short =
            (1..=MOST_ROWS.min(tuning.batch_rows)).contains(&rows) && tuning.forced.round_trip != Some(false);
        // Work on a stream that the user has lent keeps its order there.
        let Some(gpu) = self.device.gpu().filter(|_| is_short && self.device.stream() == Stream::LEGACY) else {
            return Ok(None);
        };
        let Some(inputs) = Field::all_on_host(inputs)? else { return Ok(None) };
        let outcome = gpu.in_context(|| {
            let (queue, mapped) = Queue::on_own_stream(gpu, tuning, &self.device.budget)?;
            let gpu = Call::with_backend(self.device.clone(), Box::new(queue));
            let host = self.on_host_in(&mapped, &[Lifetime::Kept]);
            gpu.and_wait(|_| work(RoundTrip { gpu: &gpu, host: &host, mapped: &mapped }, &inputs))
        });
        match outcome {
            Err(Error::OutOfMemory { .. } | Error::JoinTooLarge { .. }) => Ok(None),
            outcome => outcome.inspect(|_| log::debug!(target: "plans", "{rows} rows made a round trip")).map(Some),
        }
    }

    /// A call on the host that takes its memory of these lifetimes from `mapped`.
    fn on_host_in(&self, mapped: &Allocator, lifetimes: &'static [Lifetime]) -> Call {
        let backend = CpuBackend::new(None, self.device.tuning).allocating(lifetimes, mapped);
        Call::with_backend(self.device.host(), Box::new(backend))
    }
}
