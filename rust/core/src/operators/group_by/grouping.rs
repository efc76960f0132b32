//! What a group-by reads and computes, apart from any rows.

use std::collections::{HashMap, HashSet};

use super::aggregate::Aggregate;
use super::groups::Groups;
use crate::column::arrays::FieldArrays;
use crate::column::{Input, label};
use crate::data_type::{DataType, Frame};
use crate::error::{Error, Result, require};
use crate::keys::KeyType;
use crate::passes::Backend;
use crate::state::{Finish, MadeAhead, Results, States, count};
use crate::transfer::field::{Data, Field};
use crate::transfer::packed::PackedRows;

pub struct Grouping {
    /// The numbers of the fields that are read: the keys, those with values to aggregate, and those that are only counted.
    /// Elsewhere a field goes by its *place* in this list.
    pub read: Vec<usize>,
    pub types: Vec<DataType>,
    /// Empty for a field without one.
    pub names: Vec<String>,
    pub key_count: usize,
    pub first_counted: usize,
    /// With places for their fields.
    pub aggregates: Vec<Aggregate>,
    outputs: Vec<Output>,
    /// The states that the aggregates need, without ids.
    pub blank: States,
}

/// One aggregate's column of the result.
struct Output {
    finish: Finish,
    /// What errors call its field.
    label: String,
}

impl Grouping {
    pub fn new(
        backend: &dyn Backend,
        like: Input<Frame>,
        keys: &[usize],
        aggregates: &[Aggregate],
    ) -> Result<Grouping> {
        require!(!keys.is_empty() || !aggregates.is_empty(), "a group-by needs a key or an aggregate");
        let types_at = |fields: &[usize]| -> Result<Vec<_>> {
            Ok(like.fields_at(fields)?.iter().map(|field| field.data_type).collect())
        };
        if !keys.is_empty() {
            KeyType::frame(&types_at(keys)?)?;
        }
        let (mut read, mut seen) = (keys.to_vec(), HashSet::<usize>::from_iter(keys.iter().copied()));
        let with_values = aggregates.iter().filter(|aggregate| !matches!(aggregate, Aggregate::Count(_)));
        read.extend(with_values.flat_map(|aggregate| aggregate.fields()).filter(|&field| seen.insert(field)));
        let first_counted = read.len();
        read.extend(aggregates.iter().flat_map(|aggregate| aggregate.fields()).filter(|&field| seen.insert(field)));
        let (types, place_of) = (types_at(&read)?, HashMap::<usize, usize>::from_iter(read.iter().copied().zip(0..)));

        let aggregates =
            Vec::from_iter(aggregates.iter().map(|aggregate| aggregate.renumbered(|field| place_of[&field])));
        let (mut blank, mut outputs) = (States::default(), Vec::new());
        for &aggregate in &aggregates {
            let mut label = String::new();
            for place in aggregate.fields() {
                label = like.label(read[place]);
                aggregate.check(types[place], &label)?;
            }
            outputs.push(Output { finish: aggregate.start(&mut blank, backend, &types)?, label });
        }
        if keys.is_empty() {
            count::count_rows(&mut blank);
        }
        let names = read.iter().map(|&field| like.name(field).unwrap_or_default().into()).collect();
        Ok(Grouping { read, types, names, key_count: keys.len(), first_counted, aggregates, outputs, blank })
    }

    pub fn is_like(&self, other: &Grouping) -> bool {
        (self.key_count, &self.read, &self.types, &self.aggregates)
            == (other.key_count, &other.read, &other.types, &other.aggregates)
    }

    /// What an error calls the field in this place.
    pub fn label(&self, place: usize) -> String {
        label(self.read[place], Some(&*self.names[place]).filter(|name| !name.is_empty()))
    }

    pub fn key_types(&self) -> &[DataType] {
        &self.types[..self.key_count]
    }

    /// Checks a batch, and returns what has to be read of it, by place. Of a field that is only counted, that is its nulls.
    pub fn fields_of<'a>(&self, batch: Input<'a, Frame>) -> Result<Vec<Field<'a>>> {
        let mut fields = batch.fields_at(&self.read)?;
        for ((field, &wanted), &index) in fields.iter().zip(&self.types).zip(&self.read) {
            let found = field.data_type;
            require!(found == wanted, "{} must be of type {wanted}, not {found}", batch.label(index));
        }
        for field in &mut fields[self.first_counted..] {
            if let (Data::Elements { .. }, Some(flags)) = (field.data, field.nulls[0]) {
                *field = Field { nulls: field.nulls, ..flags.into() };
            }
        }
        let has_no_nulls = |field: &Field| matches!(field.data, Data::Elements { .. }) && field.nulls[0].is_none();
        while fields.len() > self.first_counted && fields.last().is_some_and(has_no_nulls) {
            fields.pop();
        }
        Ok(fields)
    }

    /// The same for rows that have been packed from those.
    pub fn fields_of_packed<'a>(&self, rows: &'a PackedRows) -> Vec<Field<'a>> {
        let needed = (self.first_counted..self.types.len()).rfind(|&place| rows.has_nulls(place));
        let type_at = |place: usize| if place < self.first_counted { self.types[place] } else { DataType::Boolean };
        // Where only rows are counted, one field tells how many they are.
        (0..needed.map_or(self.first_counted.max(1), |last| last + 1))
            .map(|place| Field::of_packed(type_at(place), rows, place))
            .collect()
    }

    /// Groups without rows, for keys like the first of these fields.
    pub fn start(&self, backend: &dyn Backend, fields: &[Field]) -> Result<Groups> {
        Groups::new(backend, &Vec::from_iter(fields[..self.key_count].iter().map(|key| key.data_type)), &self.blank)
    }

    /// A copy of each key field, and then the aggregates. The call may not have waited yet.
    pub fn result(&self, backend: &dyn Backend, groups: &Groups) -> Result<Vec<FieldArrays>> {
        self.copy_of_keys(backend, groups).chain(self.aggregated(backend, groups)).collect()
    }

    pub fn copy_of_keys(&self, backend: &dyn Backend, groups: &Groups) -> impl Iterator<Item = Result<FieldArrays>> {
        let keys = groups.keys().into_iter().zip(&self.types);
        keys.map(move |(stored, &data_type)| FieldArrays::taken(backend, data_type, stored, None))
    }

    /// As `result`, without a copy of the keys. Waits.
    pub fn last_result(&self, backend: &dyn Backend, groups: Groups) -> Result<Vec<FieldArrays>> {
        let aggregated = self.aggregated(backend, &groups).collect::<Result<Vec<_>>>()?;
        backend.synchronize()?;
        groups.into_keys().into_iter().map(|key| key.finished(backend)).chain(aggregated.into_iter().map(Ok)).collect()
    }

    fn aggregated(&self, backend: &dyn Backend, groups: &Groups) -> impl Iterator<Item = Result<FieldArrays>> {
        let made_ahead = MadeAhead::default();
        self.outputs.iter().map(move |Output { finish, label }| {
            let overflow =
                &|_, data_type| Error::Overflow(format!("a sum of {label} does not fit the type {data_type}"));
            finish(&Results { states: &groups.states, backend, overflow, made_ahead: &made_ahead })
        })
    }
}
