//! Tracks the runtime's allocations, so that each pointer from Java can be checked before it is used.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::error::{Error, Result};
use super::runtime::Runtime;
use super::storage::{Pages, Storage};

/// A `jcuda.Pointer` to native memory. The base finds the allocation, and the offset must stay within it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub base: u64,
    pub offset: i64,
}

impl Pointer {
    pub fn new(base: i64, offset: i64) -> Self {
        Self { base: base as u64, offset }
    }

    pub fn address(self) -> u64 {
        self.base.wrapping_add_signed(self.offset)
    }

    /// Checks that `bytes` bytes at this pointer lie within `len` bytes at `start`.
    fn check_within(self, name: &str, bytes: u64, start: u64, len: u64) -> Result<()> {
        let offset = i128::from(self.base) + i128::from(self.offset) - i128::from(start);
        if offset >= 0 && offset + i128::from(bytes) <= i128::from(len) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{name} is too short: {bytes} bytes at offset {offset} do not fit in its allocation of {len}"
        )))
    }
}

/// Who made an allocation, and so who may free it.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Malloc,
    MallocHost,
    Table,
}

/// A call holds this while it uses the memory, so a racing `cudaFree` takes effect only when the call ends.
pub struct Allocation {
    pub(super) storage: Storage,
    origin: Origin,
    /// Declared after the storage, and so dropped after it.
    _listing: Listing,
}

struct Entry {
    len: u64,
    /// `None` after `cudaFree`. The entry stays while a call still holds the memory: without it, the freed pointer
    /// would be taken for another library's, and would pass the driver's check.
    live: Option<Arc<Allocation>>,
}

/// By start address. Dropping an `Allocation` takes this lock, so none may be dropped under it.
static ALLOCATIONS: RwLock<BTreeMap<u64, Entry>> = RwLock::new(BTreeMap::new());

/// Removes an allocation's entry once its memory is gone.
struct Listing(u64);

impl Drop for Listing {
    fn drop(&mut self) {
        let mut allocations = ALLOCATIONS.write();
        // A new allocation may already have taken the address.
        if allocations.get(&self.0).is_some_and(|entry| entry.live.is_none()) {
            allocations.remove(&self.0);
        }
    }
}

fn track(storage: Storage, len: u64, origin: Origin) -> u64 {
    let address = storage.address();
    let live = Some(Arc::new(Allocation { storage, origin, _listing: Listing(address) }));
    let replaced = ALLOCATIONS.write().insert(address, Entry { len, live });
    drop(replaced);
    address
}

fn untrack(address: u64, origin: Origin) -> Option<Arc<Allocation>> {
    ALLOCATIONS.write().get_mut(&address)?.live.take_if(|allocation| allocation.origin == origin)
}

/// Frees all that `cudaMalloc` and `cudaMallocHost` gave out on a GPU, or on the CPU for `None`.
pub(super) fn free_all(gpu: Option<i32>) {
    let to_free = |held: &mut Arc<Allocation>| held.origin != Origin::Table && held.storage.gpu() == gpu;
    let freed: Vec<_> = ALLOCATIONS.write().values_mut().filter_map(|entry| entry.live.take_if(to_free)).collect();
    drop(freed);
}

/// Checks `bytes` bytes at `pointer`, and returns their allocation for the caller to hold while it uses them.
/// `None` means that the runtime does not know the memory.
pub(super) fn find(name: &str, pointer: Pointer, bytes: u64) -> Result<Option<Arc<Allocation>>> {
    if pointer.base == 0 {
        return Err(Error::invalid(format!("{name} is a null pointer or points into the Java heap: use cudaMalloc")));
    }
    let allocations = ALLOCATIONS.read();
    let nearest = allocations.range(..=pointer.base).next_back();
    let Some((&start, entry)) = nearest.filter(|&(start, entry)| pointer.base - start < entry.len) else {
        return Ok(None);
    };
    let allocation = entry.live.as_ref().ok_or_else(|| unknown(name))?;
    pointer.check_within(name, bytes, start, entry.len)?;
    Ok(Some(Arc::clone(allocation)))
}

pub(super) fn unknown(name: &str) -> Error {
    Error::invalid(format!("{name} is freed, or is not from jcuhash-runtime's cudaMalloc or cudaMallocHost"))
}

/// Like `find`, for a table's call. Unknown memory passes on a GPU, where the table asks the driver about it.
pub fn hold_for_table(name: &str, pointer: Pointer, bytes: u64, on_gpu: bool) -> Result<Option<Arc<Allocation>>> {
    match find(name, pointer, bytes)? {
        None if !on_gpu => Err(unknown(name)),
        Some(held) if on_gpu && !held.storage.gpu_can_reach() => {
            Err(Error::invalid(format!("{name} is the CPU's memory, but the table is on a GPU")))
        }
        Some(held) if !on_gpu && !held.storage.cpu_can_reach() => {
            Err(Error::invalid(format!("{name} is a GPU's memory, but the table is on the CPU")))
        }
        held => Ok(held),
    }
}

/// Host memory that a table lends to Java. Dropping the loan frees it, and `cudaFree` cannot.
pub struct Loan(u64);

impl Loan {
    pub fn new(bytes: u64) -> jcuhash::Result<Self> {
        Ok(Self(track(Storage::on_host(Pages::map(bytes)?), bytes, Origin::Table)))
    }

    pub fn address(&self) -> u64 {
        self.0
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        untrack(self.0, Origin::Table);
    }
}

impl Runtime {
    pub fn allocate(&self, bytes: u64) -> Result<u64> {
        let storage = match self.context()? {
            _ if bytes == 0 => return Ok(0),
            Some(context) => Storage::on_gpu(context, bytes)?,
            None => Storage::on_host(Pages::map(bytes)?),
        };
        Ok(track(storage, bytes, Origin::Malloc))
    }

    pub fn allocate_pinned(&self, bytes: u64) -> Result<Pages> {
        let pages = Pages::map(bytes)?;
        let storage = match self.context()? {
            Some(context) => Storage::pinned(context, pages.clone())?,
            None => Storage::on_host(pages.clone()),
        };
        track(storage, bytes, Origin::MallocHost);
        Ok(pages)
    }

    pub fn free(&self, pointer: Pointer, origin: Origin) -> Result<()> {
        // Programs call `cudaFree` on a null pointer to create their context.
        self.context()?;
        let address = pointer.address();
        if address == 0 || (pointer.offset == 0 && untrack(address, origin).is_some()) {
            return Ok(());
        }
        let maker = if origin == Origin::MallocHost { "cudaMallocHost" } else { "cudaMalloc" };
        Err(Error::invalid(format!("{address:#x} is already freed, or is not the start of memory from {maker}")))
    }
}
