//! Building a join's right side from batches.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, RwLock};

use super::Join;
use super::right_side::{Key, RightSide, check_length};
use crate::column::arrays::FieldArrays;
use crate::column::{Column, Fields, Input};
use crate::data_type::{DataType, Frame};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::operators::inbox::Inbox;
use crate::table::sizing::MAX_COUNT;
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::packed::{PackedRows, Piece};

/// Collects a join's right side in batches, from any threads at once. [`Join::builder`] makes one. Each call counts as a
/// whole, before or after each other one, and that decides the order of the right rows. A call that fails changes nothing.
pub struct JoinBuilder {
    device: Device,
    types: Vec<DataType>,
    keys: Vec<Key>,
    /// `add` shares it, and the other calls hold it alone.
    progress: RwLock<Progress>,
    /// Those that were accepted, and those of the calls under way.
    rows: AtomicU64,
    inbox: Inbox,
    collected: Mutex<Collected>,
}

#[derive(Default)]
struct Progress {
    nulls_match: bool,
    is_built: bool,
}

/// The rows that have left the inbox, in this order.
#[derive(Default)]
struct Collected {
    on_device: Vec<Column<Frame>>,
    packed: Vec<Piece>,
}

impl JoinBuilder {
    pub(super) fn new(device: &Device, like: Input<Frame>, keys: &[usize]) -> Result<JoinBuilder> {
        Ok(JoinBuilder {
            device: device.clone(),
            types: like.types(),
            keys: Key::all_of(like, keys)?,
            progress: RwLock::default(),
            rows: AtomicU64::new(0),
            inbox: Inbox::new(device, usize::MAX),
            collected: Mutex::default(),
        })
    }

    /// Makes a null equal a null in every key. It has to come before the first rows.
    pub fn nulls_match(&self) -> Result<&Self> {
        let mut progress = self.progress.write();
        progress.check_open()?;
        if self.rows.load(Relaxed) > 0 {
            return Err(Error::InvalidState("whether nulls match must be said before the first rows are added".into()));
        }
        progress.nulls_match = true;
        Ok(self)
    }

    /// Copies more rows. As with [`GroupBy::add`](crate::GroupBy::add), those of a short batch may reach the device later.
    pub fn add<'a>(&self, batch: impl Into<Input<'a, Frame>>) -> Result<()> {
        let (batch, progress) = (batch.into(), self.progress.read());
        progress.check_open()?;
        batch.check_types(&self.types)?;
        let with_batch = |rows: u64| rows.checked_add(batch.len()).filter(|&rows| rows <= MAX_COUNT);
        if let Err(rows) = self.rows.fetch_update(Relaxed, Relaxed, with_batch) {
            return check_length("right", rows.saturating_add(batch.len()));
        }
        self.copy(batch).inspect_err(|_| _ = self.rows.fetch_sub(batch.len(), Relaxed))
    }

    fn copy(&self, batch: Input<Frame>) -> Result<()> {
        let make_room = || {
            let mut collected = self.collected.lock();
            match self.device.is_gpu() {
                // Another thread may have made room meanwhile.
                true if self.inbox.is_full() => self.unpack_all(&mut collected),
                true => Ok(()),
                // The CPU unpacks the rows once, when it knows how many they are.
                false => {
                    collected.packed.extend(self.inbox.take());
                    Ok(())
                }
            }
        };
        if batch.is_empty() || self.inbox.offer(&batch.fields(), make_room)? {
            return Ok(());
        }
        let (copy, mut collected) = (batch.copy_to(&self.device)?, self.collected.lock());
        self.unpack_all(&mut collected)?;
        collected.on_device.push(copy);
        Ok(())
    }

    /// Brings all rows that were accepted to the device. After a failure, they are all still there.
    fn unpack_all(&self, collected: &mut Collected) -> Result<()> {
        // A GPU that lacks memory takes no more from the inbox, which so stays full.
        if self.device.is_gpu() {
            self.unpack(collected)?;
        }
        collected.packed.extend(self.inbox.take());
        self.unpack(collected)
    }

    fn unpack(&self, collected: &mut Collected) -> Result<()> {
        if collected.packed.is_empty() {
            return Ok(());
        }
        let (call, rows) = (Call::new(&self.device, &[], None)?, PackedRows::new(&collected.packed));
        let copy = |(index, &data_type)| FieldArrays::copy_of(&call, &Field::of_packed(data_type, &rows, index));
        let fields = call.and_wait(|_| self.types.iter().enumerate().map(copy).collect())?;
        collected.on_device.push(Column::of_fields(&self.device, fields, DataType::Frame));
        collected.packed.clear();
        Ok(())
    }

    /// The join of all rows. Once it has succeeded, every call of the builder fails.
    pub fn build(&self) -> Result<Join> {
        let (mut progress, mut collected) = (self.progress.write(), self.collected.lock());
        progress.check_open()?;
        self.unpack_all(&mut collected)?;
        let rows = match &collected.on_device[..] {
            [] => Input::from(&Fields::empty(&self.types)?).copy_to(&self.device)?,
            [_] => collected.on_device.remove(0),
            parts => Column::concat(&self.device, &Vec::from_iter(parts.iter().map(Column::input)))?,
        };
        collected.on_device.clear();
        let mut right = RightSide::new(rows, self.keys.clone(), progress.nulls_match);
        if let Err(error) = right.index() {
            collected.on_device.push(right.rows);
            return Err(error);
        }
        progress.is_built = true;
        Ok(Join { right: Arc::new(right) })
    }
}

impl Progress {
    fn check_open(&self) -> Result<()> {
        if self.is_built { Err(Error::InvalidState("the builder has built its join".into())) } else { Ok(()) }
    }
}
