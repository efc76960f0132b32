//! A copy of a table's memory, by which a write that runs out of room is undone.

use super::{CpuBackend, slices};
use crate::error::Result;
use crate::memory::{Buffer, Lifetime};
use crate::table::backend::Memory;
use crate::table::storage::Storage;

pub struct Backup<'a> {
    /// Each of the storage's buffers, and its copy.
    copies: Vec<(&'a Buffer, Buffer)>,
}

/// The memory that a write could spoil. An uninitialized table has nothing to lose.
fn buffers(storage: &Storage) -> impl Iterator<Item = &Buffer> {
    let stash = storage.stash.iter().map(|stash| &stash.memory);
    stash.chain([&storage.memory]).filter(|_| !storage.uninitialized)
}

impl<'a> Backup<'a> {
    /// The size that a backup of `storage` would have.
    pub fn bytes(storage: &Storage) -> u64 {
        buffers(storage).map(Buffer::bytes).sum()
    }

    pub fn of(cpu: &CpuBackend, storage: &'a Storage) -> Result<Self> {
        let copy_of = |buffer: &'a Buffer| {
            let copy = cpu.allocate(buffer.bytes(), Lifetime::Scratch)?;
            cpu.copy(copy.at(0), buffer.at(0)).map(|()| (buffer, copy))
        };
        Ok(Backup { copies: buffers(storage).map(copy_of).collect::<Result<_>>()? })
    }

    /// # Safety
    /// Nothing else uses the storage.
    pub unsafe fn restore(self) {
        for (buffer, copy) in self.copies {
            // SAFETY: the copy is ours, and by the caller's promise so is the buffer.
            unsafe { slices::elements_mut::<u8>(buffer.at(0)).copy_from_slice(slices::elements(copy.at(0))) };
        }
    }
}
