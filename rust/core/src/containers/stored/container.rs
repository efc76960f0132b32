//! Which tables a container has in the stored form.

use std::io::Read;

use super::description::{DescriptionReader, DescriptionWriter, malformed};
use super::{Contents, Decoder, Kind, Snapshot, altered, describe_container};
use crate::column::{Column, Input};
use crate::containers::options::Recency;
use crate::data_type::{DataType, Dynamic, Frame};
use crate::device::Device;
use crate::error::Result;
use crate::keys::KeyType;
use crate::state::any_value::ValueType;
use crate::state::recency::{Clock, History};

/// Each one's code is its place here.
const RECENCIES: [Option<Recency>; 3] = [None, Some(Recency::Write), Some(Recency::Access)];
/// No table could have come so far, and one that starts here cannot run out of stamps.
const MOST_NEXT_STAMP: u64 = 1 << 62;

/// All that a container holds, as columns of some kind.
pub struct Parts<C> {
    /// An index has a row for each id, free or not.
    pub keys: C,
    pub values: Option<C>,
    /// An index's, ascending.
    pub free_ids: Option<C>,
    pub uses: Option<StoredUses<C>>,
}

pub struct StoredUses<C> {
    pub recency: Recency,
    /// One for each row of the keys.
    pub stamps: C,
    pub history: History,
}

impl<C> Parts<C> {
    pub fn try_map<D>(self, convert: impl Fn(C) -> Result<D>) -> Result<Parts<D>> {
        let uses = self.uses.map(|StoredUses { recency, stamps, history }| {
            convert(stamps).map(|stamps| StoredUses { recency, stamps, history })
        });
        let [values, free_ids] = [self.values, self.free_ids].map(|part| part.map(&convert).transpose());
        Ok(Parts { keys: convert(self.keys)?, values: values?, free_ids: free_ids?, uses: uses.transpose()? })
    }

    pub fn borrowed<'a, D>(&'a self, lend: impl Fn(&'a C) -> D) -> Parts<D> {
        let uses = self.uses.as_ref().map(|StoredUses { recency, stamps, history }| StoredUses {
            recency: *recency,
            stamps: lend(stamps),
            history: history.clone(),
        });
        Parts {
            keys: lend(&self.keys),
            values: self.values.as_ref().map(&lend),
            free_ids: self.free_ids.as_ref().map(&lend),
            uses,
        }
    }
}

impl Snapshot {
    /// In the earliest format version that can hold them.
    pub(crate) fn of_container(
        kind: Kind,
        Parts { keys, values, free_ids, uses }: Parts<Column<Dynamic>>,
    ) -> Result<Snapshot> {
        let has_plain_values = values.as_ref().is_none_or(|values| ValueType::of_batch(values.input()).fits_a_slot());
        if has_plain_values && free_ids.is_none() && uses.is_none() {
            return Ok(Snapshot::new(kind, keys, values));
        }
        let (mut details, host) = (DescriptionWriter::default(), &Device::cpu());
        for column in [Some(&keys), values.as_ref()] {
            details.number(column.is_some_and(|column| column.data_type() == DataType::Frame).into());
        }
        let recency = uses.as_ref().map(|uses| uses.recency);
        details.number(RECENCIES.iter().position(|&known| known == recency).expect("each has a code") as u64);
        details.number(uses.as_ref().map_or(0, |uses| uses.history.next_stamp));

        let mut tables = Vec::from_iter([keys].into_iter().chain(values));
        if kind == Kind::Index {
            tables.push(free_ids.map_or_else(|| Column::allocate_as(host, DataType::Int, 0), Ok)?);
        }
        if let Some(StoredUses { stamps, history, .. }) = uses {
            let (firsts, times): (Vec<_>, Vec<_>) =
                history.clock.periods().map(|(first, time)| (first as i64, time)).unzip();
            tables.extend([
                stamps,
                Column::from_slice(host, &firsts)?.beside(Column::from_slice(host, &times)?).into_dynamic(),
            ]);
        }
        Ok(Snapshot::of_tables(kind, tables.into_iter().map(Column::cast).collect(), details))
    }
}

/// What a description of format version 3 says of a container.
pub(super) struct Description {
    kind: Kind,
    key_type: KeyType,
    value_type: Option<ValueType>,
    recency: Option<Recency>,
    next_stamp: u64,
}

impl Description {
    /// Checks it against the types and the rows of the tables.
    pub(super) fn read(kind: u8, tables: &[(Contents, u64)], details: &[u8]) -> Result<Description> {
        let kind =
            [Kind::Map, Kind::Set, Kind::Index].into_iter().find(|&known| known as u8 == kind).ok_or_else(malformed)?;
        let from = &mut DescriptionReader(details);
        let [key_is_frame, value_is_frame, recency, next_stamp] =
            [from.number()?, from.number()?, from.number()?, from.number()?];
        let recency = *RECENCIES.get(recency as usize).ok_or_else(malformed)?;
        let key_rows = tables.first().ok_or_else(malformed)?.1;
        let mut tables = tables.iter().map(|(table, rows)| (table.key_type().fields(), *rows));
        let mut type_of_next = |is_frame: u64| match (tables.next().filter(|&(_, rows)| rows == key_rows), is_frame) {
            (Some((&[only], _)), 0) => Ok(ValueType::of(only)),
            (Some((fields, _)), 1) => Ok(ValueType::frame(fields)),
            _ => Err(malformed()),
        };
        let keys = type_of_next(key_is_frame)?;
        let key_type = KeyType::unchecked(keys.data_type(), keys.fields().to_vec());
        let value_type = (kind == Kind::Map).then(|| type_of_next(value_is_frame)).transpose()?;

        let mut next_is = |types: &[DataType], wanted_rows: Option<u64>| {
            tables
                .next()
                .is_some_and(|(fields, rows)| fields == types && wanted_rows.is_none_or(|wanted| rows == wanted))
        };
        let is_well_formed = (kind != Kind::Index || next_is(&[DataType::Int], None))
            && (recency.is_none() || next_is(&[DataType::Long], Some(key_rows)) && next_is(&[DataType::Long; 2], None))
            && tables.next().is_none()
            && from.0.is_empty()
            && next_stamp <= MOST_NEXT_STAMP;
        is_well_formed.then_some(Description { kind, key_type, value_type, recency, next_stamp }).ok_or_else(malformed)
    }

    pub(super) fn describe(&self) -> String {
        describe_container(self.kind as u8, &self.key_type, self.value_type.as_ref())
    }
}

/// What a stream held.
#[doc(hidden)]
pub struct StoredContainer {
    pub kind: Kind,
    pub(crate) key_type: KeyType,
    pub(crate) value_type: Option<ValueType>,
    tables: Parts<Contents>,
}

impl StoredContainer {
    pub(crate) fn read(from: impl Read, kind: Kind, key: KeyType, value: Option<ValueType>) -> Result<StoredContainer> {
        Decoder::new(kind, key, value).fed_from(from)?.finish()
    }

    /// Without a description, the one table has the keys and the values.
    pub(super) fn new(
        (kind, key_type, value_type): (Kind, KeyType, Option<ValueType>),
        tables: Vec<Contents>,
        description: Option<Description>,
    ) -> Result<StoredContainer> {
        let mut tables = tables.into_iter();
        let Some(Description { recency, next_stamp, .. }) = description else {
            let tables = Parts { keys: tables.next().expect("it has one"), values: None, free_ids: None, uses: None };
            return Ok(StoredContainer { kind, key_type, value_type, tables });
        };
        let mut next = |data_type: DataType| {
            let mut table = tables.next().expect("the description has been checked");
            if data_type != DataType::Frame {
                table.unwrap_only_column();
            }
            table
        };
        let (keys, values) = (next(key_type.data_type()), value_type.as_ref().map(|of| next(of.data_type())));
        let free_ids = (kind == Kind::Index).then(|| next(DataType::Int));
        let uses = recency.map(|recency| {
            let (stamps, clock) = (next(DataType::Long), clock_of(&next(DataType::Frame), next_stamp));
            clock.map(|clock| StoredUses { recency, stamps, history: History { clock, next_stamp } })
        });
        Ok(StoredContainer {
            kind,
            key_type,
            value_type,
            tables: Parts { keys, values, free_ids, uses: uses.transpose()? },
        })
    }

    pub(crate) fn parts(&self) -> Parts<Input<'_, Dynamic>> {
        let parts = self.tables.borrowed(Contents::keys);
        Parts { values: parts.values.or(self.tables.keys.values()), ..parts }
    }
}

fn clock_of(periods: &Contents, next_stamp: u64) -> Result<Clock> {
    let [firsts, times] = [0, 1].map(|index| periods.keys::<Frame>().field_at::<i64>(index));
    let (firsts, times, bad_times) = (firsts?, times?, || altered("its times are not well formed"));
    if firsts.null_count()? + times.null_count()? > 0 {
        return Err(bad_times());
    }
    let periods = Vec::from_iter(firsts.to_vec()?.into_iter().map(i64::cast_unsigned).zip(times.to_vec()?));
    let has_come = periods.last().is_some_and(|&(first, _)| first <= next_stamp);
    Clock::of(periods).filter(|_| has_come).ok_or_else(bad_times)
}
