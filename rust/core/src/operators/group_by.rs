//! Aggregating rows by key.

use super::accumulators::Accumulators;
use super::aggregate::Aggregate;
use crate::column::arrays::FieldArrays;
use crate::column::call::Call;
use crate::column::field::Field;
use crate::column::{Column, DataType, Dynamic, Frame, Input};
use crate::containers::{BulkMap, Merge, Options};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::keys::{Dictionary, KeyType};
use crate::memory::{Lifetime, chunks};
use crate::table::backend::Backend;
use crate::table::field::FieldSpans;
use crate::table::sizing::Sizing;

/// Rows of which no field is read are counted this many at a time.
const COUNTED_ROWS: u64 = 1 << 22;

/// Groups rows by some of their fields, and aggregates others, by SQL's rules. Nulls form a group, and groups come in no
/// promised order. Its memory follows the number of groups, and not of rows.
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
    /// The numbers of the fields that are read, the keys first.
    read: Vec<usize>,
    /// `None` without keys.
    dictionary: Option<Dictionary>,
    accumulators: Accumulators,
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
        let mut group_by = GroupBy::new(device, rows, keys, aggregates)?;
        group_by.add(rows)?;
        let GroupBy { dictionary, accumulators, .. } = group_by;
        Call::new(device, &[], None)?.and_wait(|backend| {
            let keys = dictionary.into_iter().flat_map(Dictionary::into_stored).map(|field| field.finished(backend));
            result_of(device, keys, accumulators.results(backend)?)
        })
    }

    /// One without rows, for batches that have the fields of `like`. The keys are up to 64 of those. With none, there
    /// is always one group.
    pub fn new<'a>(
        device: &Device,
        like: impl Into<Input<'a, Frame>>,
        keys: &[usize],
        aggregates: &[Aggregate],
    ) -> Result<GroupBy> {
        require!(!keys.is_empty() || !aggregates.is_empty(), "a group-by needs a key or an aggregate");
        let (like, backend, mut read) = (like.into(), &*device.backend()?, keys.to_vec());
        let key_type = (!keys.is_empty()).then(|| KeyType::fastest_for(&like.fields_at(keys)?)).transpose()?;
        let plan = |aggregate: &Aggregate| {
            let Some(field) = aggregate.field() else { return aggregate.plan(0, DataType::Long, String::new()) };
            let at = read.iter().position(|&known| known == field).unwrap_or(read.len());
            read.extend((at == read.len()).then_some(field));
            aggregate.plan(at, like.fields_at(&[field])?[0].data_type, like.label(field))
        };
        let plans = aggregates.iter().map(plan).collect::<Result<_>>()?;
        let types = Vec::from_iter(like.fields_at(&read)?.iter().map(|field| field.data_type));
        let dictionary =
            key_type.map(|key_type| Dictionary::new(backend, &key_type, 0, Sizing::default())).transpose()?;
        let accumulators = Accumulators::new(backend, types, plans, keys.is_empty())?;
        backend.finish().map(|()| GroupBy { device: device.clone(), read, dictionary, accumulators })
    }

    /// Takes more rows, and reads only the fields that it needs. A call that fails changes nothing.
    pub fn add<'a>(&mut self, batch: impl Into<Input<'a, Frame>>) -> Result<()> {
        let batch = batch.into();
        let fields = batch.fields_at(&self.read)?;
        for ((field, &wanted), &index) in fields.iter().zip(self.accumulators.types()).zip(&self.read) {
            require!(
                field.data_type == wanted,
                "{} must be of type {wanted}, not {}",
                batch.label(index),
                field.data_type
            );
        }
        let call = Call::new(&self.device, &fields, None)?;
        if let Some(dictionary) =
            self.dictionary.as_mut().filter(|known| known.key_type().is_plain() && fields[0].plain().is_none())
        {
            *dictionary = call.and_wait(|backend| dictionary.taking_nulls(backend))?;
        }
        let (mark, mut checkpoint) = (self.dictionary.as_ref().map(Dictionary::mark), self.accumulators.checkpoint());
        let chunk_rows = self.chunk_rows(&call, &fields, batch.len());
        let mut add = |backend: &dyn Backend, chunk: &[FieldSpans], rows: u64| {
            if rows < batch.len() {
                self.accumulators.back_up(backend, &mut checkpoint)?;
            }
            self.add_chunk(backend, chunk, rows)
        };
        let added = match fields.len() {
            0 => call.and_wait(|backend| {
                chunks(batch.len(), COUNTED_ROWS).try_for_each(|(_, rows)| add(backend, &[], rows))
            }),
            _ => call.in_chunks(chunk_rows, &fields, None, |backend, chunk, _| add(backend, chunk, chunk[0].len())),
        };
        if added.is_err() {
            call.and_wait(|backend| {
                self.accumulators.restore(backend, checkpoint)?;
                self.dictionary
                    .iter_mut()
                    .zip(mark)
                    .try_for_each(|(dictionary, mark)| dictionary.roll_back(backend, &mark))
            })?;
        }
        added
    }

    fn chunk_rows(&self, call: &Call, fields: &[Field], rows: u64) -> u64 {
        let row_bytes: u64 = self.accumulators.types().iter().map(|each| u64::from(each.width())).sum();
        let whole = call.is_cheaper_whole(rows, row_bytes, self.accumulators.state_bytes());
        if whole { rows.max(1) } else { call.chunk_rows_for_passes(fields, None) }
    }

    fn add_chunk(&mut self, backend: &dyn Backend, fields: &[FieldSpans], rows: u64) -> Result<()> {
        let ids = backend.array(rows, 4, Lifetime::Scratch)?;
        match &mut self.dictionary {
            Some(dictionary) => {
                let keys = &fields[..dictionary.key_type().fields().len()];
                dictionary.add(backend, keys, u64::MAX, ids.span(), None)?;
            }
            None => backend.fill(ids.span(), 0)?,
        }
        self.accumulators.add(backend, ids.span(), fields, self.dictionary.as_ref().map_or(1, Dictionary::next_id))
    }

    /// The number of groups.
    pub fn len(&self) -> u64 {
        self.accumulators.groups()
    }

    /// Whether there are no groups.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that it holds on its device.
    pub fn bytes(&self) -> u64 {
        self.accumulators.bytes() + self.dictionary.as_ref().map_or(0, Dictionary::bytes)
    }

    /// A row for each group: its keys, and then the aggregates. More batches may follow.
    pub fn result(&self) -> Result<Column<Frame>> {
        Call::new(&self.device, &[], None)?.and_wait(|backend| {
            let keys = self.dictionary.iter().flat_map(Dictionary::stored).zip(self.accumulators.types());
            let keys = keys.map(|(stored, &data_type)| FieldArrays::taken(backend, data_type, stored, None));
            result_of(&self.device, keys, self.accumulators.results(backend)?)
        })
    }
}

fn result_of(
    device: &Device,
    keys: impl Iterator<Item = Result<FieldArrays>>,
    aggregates: Vec<FieldArrays>,
) -> Result<Column<Frame>> {
    let fields = keys.chain(aggregates.into_iter().map(Ok)).collect::<Result<_>>()?;
    Ok(Column::of_fields(device, fields, DataType::Frame))
}

/// Where there is one integer key, one aggregate and no null, a map needs no ids: it combines the values as it meets
/// their keys. `None` for any other batch.
fn run_in_map(
    device: &Device,
    rows: Input<Frame>,
    keys: &[usize],
    aggregates: &[Aggregate],
) -> Result<Option<Column<Frame>>> {
    use DataType::{Double, Int, Long};
    let (&[key], &[aggregate]) = (keys, aggregates) else { return Ok(None) };
    let (key, value) = (rows.fields_at(&[key])?[0], rows.fields_at(&[aggregate.field().unwrap_or(key)])?[0]);
    let (value_type, how) = match (aggregate, value.data_type) {
        (Aggregate::CountRows, _) => (Long, None),
        (Aggregate::Sum(_), Long | Double) => (value.data_type, Some(Merge::Sum)),
        (Aggregate::Min(_), Int | Long) => (value.data_type, Some(Merge::Min)),
        (Aggregate::Max(_), Int | Long) => (value.data_type, Some(Merge::Max)),
        _ => return Ok(None),
    };
    let is_plain = matches!(key.data_type, Int | Long) && key.plain().and(value.plain()).is_some();
    // A map's exact sum of longs may take memory for each row, which a long batch on the host should not.
    let takes_rows = (value_type, how) == (Long, Some(Merge::Sum))
        && Call::new(device, &[key, value], None)?.streams(&[key, value], None);
    if !is_plain || takes_rows || rows.len() > device.tuning.batch_rows {
        return Ok(None);
    }
    let mut map =
        BulkMap::<Dynamic, Dynamic>::with_types(device, KeyType::of(key.data_type)?, value_type, Options::default())?;
    let written = match how {
        Some(how) => map.merge(Input::of(key), Input::of(value), how),
        None => map.increment(Input::of(key)),
    };
    if let Err(Error::Overflow(_)) = written {
        // The general way finds that too, and its error names the column.
        return Ok(None);
    }
    written.and_then(|_| map.entries()).map(|(keys, values)| Some(keys.beside(values)))
}
