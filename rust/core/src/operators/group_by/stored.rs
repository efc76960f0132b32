//! A group-by's stored form, which `docs/stored-form.md` specifies: a table of the keys, and one for each state.

use std::collections::BTreeMap;

use super::aggregate::Aggregate;
use super::by_parts::concatenated;
use super::grouping::Grouping;
use super::groups::Groups;
use crate::column::arrays::FieldArrays;
use crate::column::{Column, Fields, Input};
use crate::containers::stored::description::{DescriptionReader, DescriptionWriter, malformed};
use crate::containers::stored::{Contents, Decoder, Kind, Snapshot, altered};
use crate::data_type::{DataType, Frame};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::state::TableName;
use crate::transfer::call::Call;

const KEYS_TABLE: TableName = ("keys", 0);

/// What a language binding knows of a group-by besides, and the stored form keeps for it.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct GroupLabels {
    /// By the number of a field. One that has none is stored with the default.
    pub columns: BTreeMap<usize, ColumnLabel>,
    /// For each aggregate, the name of its column; or none.
    pub aggregates: Vec<String>,
}

#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct ColumnLabel {
    pub zone: String,
    pub has_dictionary_order: bool,
}

/// The tables of some groups on the CPU. The first of them is `first_id` among all.
fn tables_of(
    call: &Call,
    grouping: &Grouping,
    groups: &Groups,
    first_id: u64,
) -> Result<BTreeMap<TableName, Vec<FieldArrays>>> {
    let mut tables = groups.states.stored(&*call.backend, first_id)?;
    if grouping.key_count > 0 {
        tables.insert(KEYS_TABLE, grouping.copy_of_keys(&*call.backend, groups).collect::<Result<_>>()?);
    }
    Ok(tables)
}

/// Of groups on the CPU, in parts that have none in common.
pub fn snapshot(call: &Call, grouping: &Grouping, parts: Vec<Groups>, labels: &GroupLabels) -> Result<Snapshot> {
    let (mut parts_by_table, mut first_id) = (BTreeMap::<_, Vec<_>>::new(), 0);
    for groups in parts {
        for (name, table) in tables_of(call, grouping, &groups, first_id)? {
            parts_by_table.entry(name).or_default().push(table);
        }
        first_id += groups.len();
    }
    let mut details = DescriptionWriter::default();
    details.list(&Vec::from_iter(0..grouping.read.len()), |to, &place| {
        let label = labels.columns.get(&grouping.read[place]).cloned().unwrap_or_default();
        to.number(grouping.read[place] as u64);
        to.text(&grouping.names[place]);
        to.data_type(grouping.types[place]);
        to.text(&label.zone);
        to.number(label.has_dictionary_order.into());
    });
    details.number(grouping.key_count as u64);
    let mut names = labels.aggregates.iter();
    details.list(&grouping.aggregates, |to, aggregate| {
        to.text(aggregate.name());
        to.number(aggregate.fields().first().map_or(0, |&place| place as u64));
        to.text(names.next().map_or("", String::as_str));
        aggregate.parameter().into_iter().for_each(|parameter| to.number(parameter));
    });
    details.list(&Vec::from_iter(parts_by_table.keys()), |to, (name, place)| {
        to.text(name);
        to.number(*place as u64);
    });
    let table = |parts| Ok(Column::of_fields(&call.device, concatenated(call, parts)?, DataType::Frame));
    Ok(Snapshot::of_tables(Kind::GroupBy, parts_by_table.into_values().map(table).collect::<Result<_>>()?, details))
}

/// What a stream held. Its columns are those that the group-by reads, the keys first, and it counts them from 0.
#[doc(hidden)]
pub struct StoredGroups {
    /// Each column's number in the group-by's batches.
    pub fields: Vec<usize>,
    pub names: Vec<String>,
    pub types: Vec<DataType>,
    pub key_count: usize,
    pub aggregates: Vec<Aggregate>,
    pub labels: GroupLabels,
    tables: Vec<((String, usize), Contents)>,
}

impl StoredGroups {
    pub fn new(decoder: Decoder) -> Result<StoredGroups> {
        let ((tables, details), mut labels) = (decoder.finish_tables()?, GroupLabels::default());
        let from = &mut DescriptionReader(&details);
        let columns = from.list(|from| {
            let column = (from.number()? as usize, from.text()?, from.data_type()?);
            let label = ColumnLabel { zone: from.text()?, has_dictionary_order: from.number()? != 0 };
            labels.columns.insert(labels.columns.len(), label);
            Ok(column)
        })?;
        let key_count = from.number()? as usize;
        let aggregates = from.list(|from| {
            let (function, column) = (from.text()?, from.number()? as usize);
            labels.aggregates.push(from.text()?);
            let mut aggregate = Aggregate::named(&function, column)
                .ok_or_else(|| altered(format_args!("it has the unknown aggregate {function:?}")))?;
            if aggregate.parameter().is_some() {
                aggregate = aggregate.with_parameter(from.number()?);
            }
            aggregate.fields().iter().all(|&column| column < columns.len()).then_some(aggregate).ok_or_else(malformed)
        })?;
        let table_names = from.list(|from| Ok((from.text()?, from.number()? as usize)))?;
        if !from.0.is_empty() || table_names.len() != tables.len() || key_count > columns.len() {
            return Err(malformed());
        }
        let (fields, names, types) = columns.into_iter().collect();
        let tables = table_names.into_iter().zip(tables).collect();
        Ok(StoredGroups { fields, names, types, key_count, aggregates, labels, tables })
    }

    /// The grouping, and the groups on the CPU.
    pub(super) fn restore(self, host: &Device) -> Result<(Grouping, Groups)> {
        let call = &Call::new(host, &[], None)?;
        let (backend, grouping) = (&*call.backend, self.grouping(call)?);
        let mut groups = Groups::new(backend, grouping.key_types(), &grouping.blank)?;
        let mut expected = tables_of(call, &grouping, &groups, 0)?;
        let mut tables = self.tables;
        // The keys say how many groups there are.
        tables.sort_by_key(|((name, _), _)| name != KEYS_TABLE.0);
        if tables.len() != expected.len() {
            return Err(malformed());
        }
        for ((name, place), contents) in tables {
            let known = expected.keys().copied().find(|known| *known == (&*name, place)).ok_or_else(malformed)?;
            let (table, like) = (contents.keys::<Frame>(), expected.remove(&known).expect("it has just been found"));
            if !table.types().into_iter().eq(like.iter().map(|column| column.data_type)) {
                return Err(malformed());
            }
            let table = table.copy_to(host)?;
            if known == KEYS_TABLE && !groups.restore_keys(backend, &table.spans())? {
                return Err(altered("it holds a key twice"));
            }
            if known != KEYS_TABLE && !groups.states.restore(backend, known, &table.spans())? {
                return Err(altered(format_args!("its table {name:?} is not well formed")));
            }
        }
        Ok((grouping, groups))
    }

    fn grouping(&self, call: &Call) -> Result<Grouping> {
        // A frame has at least one field, even if only its rows are counted.
        let like = Fields::empty(if self.types.is_empty() { &[DataType::Null] } else { &self.types })?;
        let is_named = self.names.iter().any(|name| !name.is_empty());
        let like = like.named(self.names.iter().filter(|_| is_named));
        let keys = Vec::from_iter(0..self.key_count);
        let mut grouping = match Grouping::new(&*call.backend, Input::from(&like), &keys, &self.aggregates) {
            Err(Error::InvalidArgument(cause)) => return Err(altered(cause)),
            grouping => grouping?,
        };
        let distinct_fields = std::collections::BTreeSet::from_iter(&self.fields).len();
        if !grouping.read.iter().copied().eq(0..self.types.len()) || distinct_fields < self.fields.len() {
            return Err(malformed());
        }
        grouping.read = self.fields.clone();
        Ok(grouping)
    }
}
