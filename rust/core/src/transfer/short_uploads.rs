//! Sends short operands to a GPU without a wait, which would take longer than they need to cross the bus.

use parking_lot::Mutex;

use super::call::Call;
use super::operand::Operand;
use super::staging::{need_no_worker, read};
use crate::errand;
use crate::error::Result;
use crate::memory::{Budget, Buffer, Span};

/// Once a call has so many blocks, it waits and starts anew.
const MOST_BLOCKS: usize = 16;

/// The mapped blocks that a call's stream may still be reading.
#[derive(Default)]
pub struct ShortUploads(Mutex<Vec<Buffer>>);

impl Call {
    /// Starts to copy an operand on the host, if it is short and the device is a GPU. Returns whether it has. The operand
    /// is then no longer in use.
    pub(super) fn start_short_upload(&self, to: Span, source: Operand) -> Result<bool> {
        let Some(gpu) = self.device.gpu().filter(|_| need_no_worker(&self.device, to)) else { return Ok(false) };
        // Like the staging buffers, a block does not count towards the device's limit.
        let Ok(block) = gpu.allocate_mapped(to.bytes(), None, &Budget::default()) else { return Ok(false) };
        errand::go_on(to.bytes())?;
        read(source, block.span(to.len(), to.width()))?;
        let mut blocks = self.short_uploads.0.lock();
        if blocks.len() == MOST_BLOCKS {
            self.backend.synchronize()?;
            blocks.clear();
        }
        errand::note_bytes_to_gpu(to.bytes());
        self.backend.copy(to, block.span(to.len(), to.width()))?;
        blocks.push(block);
        Ok(true)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if !self.short_uploads.0.get_mut().is_empty() {
            // A stream that has failed reads no more.
            let _ = self.backend.finish();
        }
    }
}

#[cfg(emulator)]
#[test]
fn no_block_is_reused_before_its_copy() {
    use super::operand::Place;
    use crate::data_type::DataType;
    use crate::memory::Lifetime;

    let device = crate::testing::emulated_gpu();
    let (backend, numbers) = (device.backend().unwrap(), Vec::from_iter(0..5 * MOST_BLOCKS as i32));
    let copies = backend.array(numbers.len() as u64, 4, Lifetime::Kept).unwrap();
    for of_call in numbers.chunks(MOST_BLOCKS + 3) {
        let call = Call::new(&device, &[], None).unwrap();
        for &number in of_call {
            let short_lived = [number];
            let source = Operand { place: Place::Host(Span::of(&short_lived)), data_type: DataType::Int };
            assert_eq!(call.start_short_upload(copies.span().slice(number as u64, 1), source), Ok(true));
        }
    }
    assert_eq!(backend.to_vec::<i32>(copies.span()), Ok(numbers));
}
