//! The libraries and tables behind CUDPP's handles, for both the C functions and JCudpp.

use std::{ptr, sync::Arc};

use jcuhash::cudpp::{HashTable, Kind};
use jcuhash::{Device, DeviceChoice};
use parking_lot::{Mutex, RwLock};

use super::error::{Error, Result, Status};
use crate::jcuda::memory::Loan;
use crate::registry::{self, Handle, Registered};

/// The size of a key, and of a value.
pub const WORD_BYTES: u64 = size_of::<u32>() as u64;

struct Library(Device);

impl Registered for Library {
    const NOUN: &'static str = "library";
}

pub struct Table {
    /// `None` after `cudaDeviceReset`. A call that is under way keeps the table until it ends.
    inner: RwLock<Option<Arc<HashTable>>>,
    library: Handle,
    /// On the CPU, the copy of a multivalue table's values that Java was given. An insert holds this lock too, so the
    /// table's own array cannot move while it is being copied.
    lent_values: Mutex<Option<Loan>>,
}

impl Registered for Table {
    const NOUN: &'static str = "table";
}

pub fn create(choice: DeviceChoice) -> Result<Handle> {
    Ok(registry::insert(Library(Device::choose(choice)?)))
}

pub fn destroy(library: Handle) -> Result<()> {
    registry::remove::<Library>(library)?;
    Ok(())
}

/// `input_size` is wide enough for both Java's signed field and C's unsigned one.
pub fn create_table(library: Handle, table_type: i32, input_size: i64, space_usage: f32) -> Result<Handle> {
    let owner = registry::get::<Library>(library)?;
    let kind = match table_type {
        0 => Kind::Basic,
        1 => Kind::Compacting,
        2 => Kind::Multivalue,
        _ => return Err(Error::illegal(format!("type {table_type} is no kind of hash table"))),
    };
    let input_size =
        u32::try_from(input_size).map_err(|_| Error::illegal(format!("kInputSize is negative: {input_size}")))?;
    // As in CUDPP, a library handle outlives the real CUDA runtime's `cudaDeviceReset`.
    let table = HashTable::new(&owner.0.after_reset()?, kind, input_size, space_usage)?;
    let inner = RwLock::new(Some(Arc::new(table)));
    Ok(registry::insert(Table { inner, library, lent_values: Mutex::default() }))
}

/// `library` is any live library handle, or the table's own even if that is destroyed.
pub fn destroy_table(library: Handle, handle: Handle) -> Result<()> {
    if table(handle)?.library != library {
        registry::get::<Library>(library)?;
    }
    registry::remove::<Table>(handle)?;
    Ok(())
}

pub fn table(handle: Handle) -> Result<Arc<Table>> {
    Ok(registry::get(handle)?)
}

/// Frees the tables of a GPU, or of the CPU for `None`. Their handles give errors from now on, until destroyed.
pub fn reset_tables(gpu: Option<u32>) {
    for (_, table) in registry::all::<Table>() {
        if table.inner().is_ok_and(|inner| inner.device().ordinal() == gpu) {
            let mut lent_values = table.lent_values.lock();
            let freed = (table.inner.write().take(), lent_values.take());
            drop(freed);
        }
    }
}

impl Table {
    pub fn inner(&self) -> Result<Arc<HashTable>> {
        let reset = || Error { status: Status::Unknown, cause: "cudaDeviceReset has freed this table".into() };
        self.inner.read().clone().ok_or_else(reset)
    }

    /// # Safety
    /// As for [`HashTable::insert`].
    pub unsafe fn insert(&self, keys: u64, values: u64, rows: u64) -> Result<()> {
        let mut lent_values = self.lent_values.lock();
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.inner()?.insert(keys, values, rows) };
        if !matches!(outcome, Err(jcuhash::Error::InvalidArgument(_))) {
            *lent_values = None;
        }
        Ok(outcome?)
    }

    /// The address of the array of all values, for Java. On the CPU it is a tracked copy, because Java may go on
    /// using the address after the next insert, and must then get an error and not a crash.
    pub fn tracked_values(&self) -> Result<u64> {
        let mut lent_values = self.lent_values.lock();
        let inner = self.inner()?;
        if inner.device().is_gpu() {
            return Ok(inner.all_values()?);
        }
        if let Some(loan) = &*lent_values {
            return Ok(loan.address());
        }
        let (values, bytes) = (inner.all_values()?, u64::from(inner.values_len()?) * WORD_BYTES);
        if bytes == 0 {
            return Ok(0);
        }
        let loan = lent_values.insert(Loan::new(bytes)?);
        // SAFETY: both hold `bytes` bytes. The loan is new, and the lock keeps inserts away from the table's array.
        unsafe { ptr::copy_nonoverlapping(values as *const u8, loan.address() as *mut u8, bytes as usize) };
        Ok(loan.address())
    }
}
