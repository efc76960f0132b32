//! Lookups from a user's own kernels. `include/jcuhash_view.cuh` is the other side.

use std::marker::PhantomData;

use super::stored::Kind;
use super::typed_table::TypedTable;
use crate::device::Device;
use crate::error::{Result, require};
use crate::layout::Geometry;
use crate::memory::Buffer;
use crate::table::Table;

/// Which of the header's classes an argument is for. As there, the low byte changes with any change to a layout.
#[derive(Clone, Copy)]
pub enum Role {
    View = 1,
    Writer = 0x101,
    Indexer = 0x201,
    Eraser = 0x301,
}

/// A read-only view of a map, set or index with keys of 4 or 8 bytes, for kernels that include [`KernelView::header`].
/// They must run in the container's context. Dropping the view waits for all work there.
pub struct KernelView<'a> {
    words: [u64; 5],
    device: Device,
    container: PhantomData<&'a ()>,
}

impl KernelView<'_> {
    /// The text of `jcuhash_view.cuh`, which defines `jcuhash::View` and the classes of a
    /// [`KernelWriter`](crate::KernelWriter).
    pub fn header() -> &'static str {
        include_str!("../../../../include/jcuhash_view.cuh")
    }

    /// The bytes of the `jcuhash::View` that a kernel takes by value.
    pub fn words(&self) -> [u64; 5] {
        self.words
    }

    /// # Safety
    /// The container lives and does not change until the view is dropped.
    #[doc(hidden)]
    pub unsafe fn unborrowed(mut self) -> KernelView<'static> {
        // What is left of `self` then has nothing to wait for.
        let device = std::mem::replace(&mut self.device, Device::cpu());
        KernelView { words: self.words, device, container: PhantomData }
    }
}

impl Drop for KernelView<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.device.wait_for_all_streams() {
            log::warn!("a kernel view could not wait for its kernels: {error}");
        }
    }
}

impl TypedTable {
    pub fn kernel_view(&self) -> Result<KernelView<'_>> {
        require!(self.key_type.is_plain(), "a kernel view needs keys of type INT or LONG, not {}", self.key_type);
        let has_its_answers = self.kind == Kind::Index || self.store.if_by_id().is_none();
        require!(
            has_its_answers,
            "a kernel view of a map or a set needs one without recency, and with INT, LONG, FLOAT or DOUBLE values"
        );
        Ok(KernelView {
            words: words_of(self.table(), Role::View),
            device: self.device.clone(),
            container: PhantomData,
        })
    }
}

/// The header's `Table`.
pub fn words_of(table: &Table, role: Role) -> [u64; 5] {
    let storage = table.storage();
    let Geometry { seed, buckets, segment_bits, choices, .. } = storage.geometry;
    let address = |memory: &Buffer| if table.len() == 0 { 0 } else { memory.at(0).address() };
    let stash = storage.stash.as_ref();
    let small = [segment_bits, choices, storage.shape.key, storage.shape.value].map(|number| number as u8);
    [
        address(&storage.memory),
        stash.map_or(0, |stash| address(&stash.memory)),
        seed,
        u64::from(stash.map_or(0, |stash| stash.buckets)) << 32 | u64::from(buckets),
        (role as u64) << 32 | u64::from(u32::from_le_bytes(small)),
    ]
}
