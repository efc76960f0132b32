//! Aggregating rows by key.
//!
//! A [`GroupBy`] has a [`grouping`], which says what each [`aggregate`] needs, and its [`running`] groups. Short batches
//! wait in an inbox or in [`partials`] first, so every call that looks at the groups has them *settle*: take in what waits.

mod aggregate;
mod by_parts;
mod draining;
mod encoded_keys;
mod grouping;
mod groups;
mod in_map;
mod partials;
mod running;
mod stored;

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

pub use self::aggregate::Aggregate;
use self::draining::can_be_drained_by;
use self::encoded_keys::EncodedKeys;
use self::grouping::Grouping;
use self::groups::Groups;
use self::in_map::run_in_map;
use self::partials::Partials;
use self::running::{RunningGroups, groups_by_indexes};
pub use self::stored::{ColumnLabel, GroupLabels, StoredGroups};
use super::inbox::{Inbox, MOST_WAITING_ROWS};
use crate::column::arrays::FieldArrays;
use crate::column::{Column, Input};
use crate::containers::stored::{Decoder, Snapshot};
use crate::data_type::{DataType, Frame};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::table::sizing::MAX_COUNT;
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::moving::Moving;

/// Grouping a batch by itself takes a GPU as long as decoding so many rows takes the host.
const ENCODED_GPU_ROWS: u64 = 1 << 17;

/// Groups rows by some of their fields, and aggregates others, by SQL's rules. Nulls form a group, and groups come in no
/// promised order. Its memory follows the number of groups, and not of rows, plus buffers of at most 32 MB for each thread
/// that adds.
///
/// Any threads may call it at once. Each call counts as a whole, before or after each other one.
///
/// ```
/// use jcuhash::{Aggregate, Device, Fields, GroupBy, Input, Text};
///
/// let (cities, amounts) = (["Oslo", "Rome", "Oslo"], [3, 4, 5]);
/// let sales = Fields::of::<Text>(&cities)?.and::<i32>(&amounts)?;
/// let totals = GroupBy::run(&Device::cpu(), &sales, &[0], &[Aggregate::Sum(1)])?;
/// let mut sums = Input::from(&totals).field_at::<i64>(1)?.to_vec()?;
/// sums.sort();
/// assert_eq!(sums, [4, 8]);
/// # Ok::<(), jcuhash::Error>(())
/// ```
pub struct GroupBy {
    device: Device,
    grouping: Arc<Grouping>,
    inbox: Inbox,
    partials: Partials,
    groups: Mutex<RunningGroups>,
    /// Whether waiting rows might pass the limit on ids, which a call has to refuse at once.
    is_near_limit: AtomicBool,
}

impl GroupBy {
    /// Aggregates one batch, as [`GroupBy::new`], [`GroupBy::add`] and [`GroupBy::result`] would.
    pub fn run<'a>(
        device: &Device,
        rows: impl Into<Input<'a, Frame>>,
        keys: &[usize],
        aggregates: &[Aggregate],
    ) -> Result<Column<Frame>> {
        let rows = rows.into();
        if let Some(result) = run_in_map(device, rows, keys, aggregates)? {
            return Ok(result);
        }
        let grouping = Grouping::new(&*device.backend()?, rows, keys, aggregates)?;
        let fields = grouping.fields_of(rows)?;
        let call = Call::new(device, &fields, None)?;
        let result = call.and_wait(|backend| {
            if let Some(encoded) = EncodedKeys::of(&call, &grouping, &fields)? {
                let by_indexes = result_of_batch(&call, &grouping, &encoded.fields, rows.len())?;
                if let Some(result) = encoded.decode_result(backend, by_indexes)? {
                    return Ok(result);
                }
            }
            result_of_batch(&call, &grouping, &fields, rows.len())
        })?;
        Ok(Column::of_fields(device, result, DataType::Frame))
    }

    /// One without rows, for batches that have the fields of `like`. The keys are up to 64 of those. With none, there
    /// is always one group.
    pub fn new<'a>(
        device: &Device,
        like: impl Into<Input<'a, Frame>>,
        keys: &[usize],
        aggregates: &[Aggregate],
    ) -> Result<GroupBy> {
        GroupBy::empty(device, Arc::new(Grouping::new(&*device.backend()?, like.into(), keys, aggregates)?))
    }

    fn empty(device: &Device, grouping: Arc<Grouping>) -> Result<GroupBy> {
        let call = Call::new(device, &[], None)?;
        let groups = call.and_wait(|backend| Groups::new(backend, grouping.key_types(), &grouping.blank))?;
        let (inbox, groups) = (Inbox::new(device, grouping.first_counted), Mutex::new(RunningGroups::of(vec![groups])));
        let partials = Partials::new(device, &grouping);
        Ok(GroupBy { device: device.clone(), grouping, inbox, partials, groups, is_near_limit: AtomicBool::new(false) })
    }

    /// Takes more rows, and reads only the fields that it needs. A call that fails changes nothing.
    ///
    /// A short batch on the host is checked and copied, and its work may come with a later call. If memory runs out for
    /// that work, the later call fails, and the rows stay accepted.
    pub fn add<'a>(&self, batch: impl Into<Input<'a, Frame>>) -> Result<()> {
        let batch = batch.into();
        let fields = self.grouping.fields_of(batch)?;
        let make_room = || {
            let mut groups = self.groups.lock();
            // Another thread may have made room meanwhile.
            if self.inbox.is_full() || self.partials.are_due() { self.settle(&mut groups).map(drop) } else { Ok(()) }
        };
        let may_wait = !self.is_near_limit.load(Relaxed) && !self.has_few_encoded_keys(&fields);
        if self.partials.are_due() {
            make_room()?;
        }
        let adder = self.partials.enter();
        if may_wait && (adder.offer(&self.device, &self.grouping, &fields)? || self.inbox.offer(&fields, make_room)?) {
            return Ok(());
        }
        let call = Call::new(&self.device, &fields, None)?;
        match groups_by_indexes(&call, &self.grouping, &fields)? {
            Some(of_batch) => self.with_groups(|call, groups| groups.merge(call, vec![of_batch])),
            None => {
                self.with_groups(|_, groups| call.and_wait(|_| groups.add(&call, &self.grouping, &fields, batch.len())))
            }
        }
    }

    /// Whether a batch is better grouped by the indexes of its keys' dictionaries, than decoded row by row for the inbox.
    fn has_few_encoded_keys(&self, fields: &[Field]) -> bool {
        let keys = &fields[..self.grouping.key_count];
        let is_long_enough = |key: &Field| !self.device.is_gpu() || key.len() >= ENCODED_GPU_ROWS;
        !keys.is_empty() && keys.iter().all(|key| is_long_enough(key) && EncodedKeys::may_pay(key))
    }

    /// As if the other's rows came now. It has the same keys, aggregates and types, may lie on any device, and is unchanged.
    pub fn merge(&self, other: &GroupBy) -> Result<()> {
        require!(!std::ptr::eq(self, other), "a group-by cannot be merged into itself");
        self.absorb(other.copy_to(&self.device)?)
    }

    /// The same without a copy, for one on this device.
    #[doc(hidden)]
    pub fn absorb(&self, other: GroupBy) -> Result<()> {
        require!(self.grouping.is_like(&other.grouping), "the other group-by has other keys, aggregates or types");
        let others = other.with_groups(|_, groups| Ok(std::mem::take(&mut groups.parts)))?;
        let others = relocated(others, &other.device, &self.device)?;
        self.with_groups(|call, groups| groups.merge(call, others))
    }

    /// The result of the groups whose key of this number, an integer, date, time or duration, is below the bound. They leave,
    /// so such a key that comes again starts a new group. A null is not below.
    pub fn drain(&self, key: usize, bound: i64) -> Result<Column<Frame>> {
        let Grouping { read, key_count, types, .. } = &*self.grouping;
        let place = read[..*key_count].iter().position(|&field| field == key);
        let place = place.ok_or_else(|| Error::InvalidArgument(format!("field {key} is none of the keys")))?;
        require!(
            can_be_drained_by(types[place]),
            "{} is of type {}, and drain takes only integers and temporal types",
            self.grouping.label(place),
            types[place]
        );
        let fields = self.with_groups(|call, groups| groups.drain(call, &self.grouping, place, bound))?;
        Ok(Column::of_fields(&self.device, fields, DataType::Frame))
    }

    /// A copy with the same groups, on any device.
    pub fn copy_to(&self, device: &Device) -> Result<GroupBy> {
        GroupBy::of_parts(device, self.grouping.clone(), self.copy_of_parts(device)?)
    }

    fn of_parts(device: &Device, grouping: Arc<Grouping>, parts: Vec<Groups>) -> Result<GroupBy> {
        let group_by = GroupBy::empty(device, grouping)?;
        group_by.with_groups(|call, groups| {
            if parts.len() > 1 && device.is_gpu() {
                return groups.merge(call, parts);
            }
            groups.parts = parts;
            Ok(())
        })?;
        Ok(group_by)
    }

    fn copy_of_parts(&self, device: &Device) -> Result<Vec<Groups>> {
        let copy = |call: &Call, groups: &Groups| call.and_wait(|backend| groups.copy(backend, None));
        relocated(self.with_groups(|call, groups| groups.map_parts(call, copy))?, &self.device, device)
    }

    /// Writes the stored form. It does not flush.
    pub fn write_to(&self, to: impl Write) -> Result<()> {
        self.snapshot(&GroupLabels::default())?.write_to(to)
    }

    /// A copy on the host, for the stored form.
    #[doc(hidden)]
    pub fn snapshot(&self, labels: &GroupLabels) -> Result<Snapshot> {
        let host = self.device.host();
        let parts = self.copy_of_parts(&host)?;
        stored::snapshot(&Call::new(&host, &[], None)?, &self.grouping, parts, labels)
    }

    /// Reads the stored form, and not a byte more. That holds the fields' numbers and types, the keys and the aggregates.
    pub fn read_from(device: &Device, from: impl Read) -> Result<GroupBy> {
        GroupBy::from_stored(device, StoredGroups::new(Decoder::of_group_by().fed_from(from)?)?)
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, stored: StoredGroups) -> Result<GroupBy> {
        let (grouping, groups) = stored.restore(&device.host())?;
        GroupBy::of_parts(device, Arc::new(grouping), relocated(vec![groups], &device.host(), device)?)
    }

    /// Where it lives.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The number of groups.
    ///
    /// # Panics
    /// Where [`GroupBy::try_len`] fails.
    pub fn len(&self) -> u64 {
        self.try_len().expect("the rows that were accepted can be grouped")
    }

    /// The same, or why the rows that were accepted cannot be grouped now, such as a lack of memory.
    pub fn try_len(&self) -> Result<u64> {
        self.with_groups(|_, groups| Ok(groups.len()))
    }

    /// Whether there are no groups. It panics as [`GroupBy::len`] does.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that its groups hold on its device. Rows that cannot be grouped now do not count.
    pub fn bytes(&self) -> u64 {
        self.with_groups(|_, groups| Ok(groups.bytes())).unwrap_or_else(|_| self.groups.lock().bytes())
    }

    /// A row for each group: its keys, and then the aggregates. More batches may follow.
    pub fn result(&self) -> Result<Column<Frame>> {
        let fields = self.with_groups(|call, groups| groups.result(call, &self.grouping))?;
        Ok(Column::of_fields(&self.device, fields, DataType::Frame))
    }

    /// Lends `work` the groups, once they have taken in all rows that were accepted.
    fn with_groups<T>(&self, work: impl FnOnce(&Call, &mut RunningGroups) -> Result<T>) -> Result<T> {
        let mut groups = self.groups.lock();
        let outcome = work(&self.settle(&mut groups)?, &mut groups);
        self.note_size(&groups);
        outcome
    }

    fn settle(&self, groups: &mut RunningGroups) -> Result<Call> {
        let call = Call::new(&self.device, &[], None)?;
        groups.settle(&call, &self.grouping, &self.inbox, &self.partials)?;
        self.note_size(groups);
        Ok(call)
    }

    fn note_size(&self, groups: &RunningGroups) {
        let ids: u64 = groups.parts.iter().map(|part| part.states.most_ids()).sum();
        self.is_near_limit.store(ids + MOST_WAITING_ROWS > MAX_COUNT, Relaxed);
    }
}

/// Copies of groups, on another device or the same.
fn relocated(mut parts: Vec<Groups>, from: &Device, to: &Device) -> Result<Vec<Groups>> {
    if from != to {
        let moving = Moving::new(from, to)?;
        parts.iter_mut().try_for_each(|groups| groups.relocate(&moving))?;
    }
    Ok(parts)
}

fn result_of_batch(call: &Call, grouping: &Grouping, fields: &[Field], len: u64) -> Result<Vec<FieldArrays>> {
    if let Some(result) = by_parts::result(call, grouping, fields)? {
        return Ok(result);
    }
    let mut groups = grouping.start(&*call.backend, fields)?;
    groups.add(call, fields, len)?;
    grouping.last_result(&*call.backend, groups)
}
