//! A map's values of any type, by id.

use std::fmt;

use crate::column::Input;
use crate::column::arrays::FieldArrays;
use crate::column::rewritable::{Rewritable, Rewrite};
use crate::data_type::DataType;
use crate::error::{Error, Result, require};
use crate::keys::{KeyType, NO_ID};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Leading, Rule, Scatter, Selection, Values, VectorMerge};
use crate::transfer::field::Field;

#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct ValueType {
    data_type: DataType,
    /// A frame's, or else `data_type` alone.
    fields: Vec<DataType>,
}

impl ValueType {
    /// Of values that are no frames.
    pub fn of(data_type: DataType) -> ValueType {
        ValueType { data_type, fields: vec![data_type] }
    }

    pub fn frame(fields: &[DataType]) -> ValueType {
        ValueType { data_type: DataType::Frame, fields: fields.to_vec() }
    }

    pub(crate) fn of_batch<V>(values: Input<V>) -> ValueType {
        ValueType {
            data_type: values.data_type(),
            fields: values.fields().iter().map(|field| field.data_type).collect(),
        }
    }

    pub(crate) fn data_type(&self) -> DataType {
        self.data_type
    }

    pub(crate) fn fields(&self) -> &[DataType] {
        &self.fields
    }

    /// Whether a table's slot can hold it.
    pub(crate) fn fits_a_slot(&self) -> bool {
        matches!(self.data_type, DataType::Int | DataType::Long | DataType::Float | DataType::Double)
    }

    /// Refuses a type that a multimap cannot hold.
    pub fn for_multimap(self) -> Result<ValueType> {
        require!(self.fits_a_slot(), "a multimap's values must be of type INT, LONG, FLOAT or DOUBLE, not {self}");
        Ok(self)
    }

    /// Whether it is a number or a vector. Those can be merged, and are never null.
    pub(crate) fn is_numeric(&self) -> bool {
        self.data_type.element().is_number()
    }

    /// Checks a batch, and returns its fields.
    pub(crate) fn fields_of<'a, V>(&self, values: Input<'a, V>, len: u64) -> Result<Vec<Field<'a>>> {
        let found = ValueType::of_batch(values);
        require!(found == *self, "the values must be of type {self}, not {found}");
        require!(values.len() == len, "the values must have length {len}, not {}", values.len());
        Ok(if self.is_numeric() {
            vec![values.plain("the values", self.data_type, None)?.into()]
        } else {
            values.fields()
        })
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        KeyType::unchecked(self.data_type, self.fields.clone()).fmt(f)
    }
}

pub struct AnyValues {
    fields: Vec<Rewritable>,
}

/// The ids that some values go to.
#[derive(Clone, Copy)]
pub struct ValueRows<'a> {
    /// [`NO_ID`] for a row that is refused.
    pub ids: Span<'a>,
    pub refused: u64,
    /// Flags the first row of each key that had no value; `None` if there is none.
    pub is_new: Option<Span<'a>>,
    /// Whether no key has several rows.
    pub is_distinct: bool,
}

/// The values of a call.
#[derive(Clone, Copy)]
pub struct ValueWrite<'a> {
    pub fields: &'a [FieldSpans<'a>],
    pub rows: ValueRows<'a>,
    pub rule: Rule,
    /// Whether an integer sum must fit.
    pub is_exact: bool,
    /// Whether the caller finds each id's last row by stamping them.
    pub has_stamps: bool,
}

/// A write that has all its memory.
pub enum PreparedValues {
    Nothing,
    /// The rows are written as they are. With these flags, only those that win. A `First` has no flags of its own.
    Flagged(Option<Array>),
    /// Likewise, once the caller has cleared the flags of the rows that are not their id's last.
    Undecided(Array),
    Rewritten {
        ids: Array,
        fields: Vec<Rewrite>,
    },
    Merged {
        ids: Array,
        vectors: Array,
    },
}

impl AnyValues {
    pub fn new(backend: &dyn Backend, value_type: &ValueType, capacity: u64) -> Result<AnyValues> {
        let fields = value_type.fields.iter().map(|&of| Rewritable::for_values(backend, of, capacity));
        Ok(AnyValues { fields: fields.collect::<Result<_>>()? })
    }

    pub fn bytes(&self) -> u64 {
        self.fields.iter().map(Rewritable::bytes).sum()
    }

    /// Each field by id.
    pub fn spans(&self) -> Vec<FieldSpans<'_>> {
        self.fields.iter().map(Rewritable::spans).collect()
    }

    /// The device must be idle.
    pub fn clear(&mut self) {
        self.fields.iter_mut().for_each(Rewritable::clear);
    }

    /// A copy without spare memory. With `ids` it has only those, numbered from 0.
    pub fn compacted(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<AnyValues> {
        Ok(AnyValues { fields: self.fields.iter().map(|field| field.compacted(backend, ids)).collect::<Result<_>>()? })
    }

    /// Makes room for so many ids. It doubles, but not beyond `most_ids`.
    pub fn reserve(&mut self, backend: &dyn Backend, ids: u64, most_ids: u64) -> Result<()> {
        self.fields.iter_mut().try_for_each(|field| field.reserve(backend, ids, most_ids))
    }

    /// Changes nothing that shows. `overflow` gives the error for a row whose key's total does not fit.
    pub fn prepare(
        &mut self,
        backend: &dyn Backend,
        write @ ValueWrite { rows, .. }: ValueWrite,
        overflow: impl Fn(u64) -> Error,
    ) -> Result<PreparedValues> {
        let is_plain = self.fields.iter().zip(write.fields).all(|(field, &given)| field.takes_as_they_are(given));
        let own_flags = match write.rule {
            _ if rows.refused == rows.ids.len() => return Ok(PreparedValues::Nothing),
            Rule::First if rows.is_new.is_none() => return Ok(PreparedValues::Nothing),
            Rule::First => None,
            Rule::Last if rows.is_distinct && rows.refused == 0 => None,
            Rule::Last if is_plain && write.has_stamps => {
                let flags = backend.array(rows.ids.len(), 1, Lifetime::Scratch)?;
                return backend.fill(flags.span(), 1).map(|()| PreparedValues::Undecided(flags));
            }
            Rule::Last => Some(last_rows(backend, rows.ids)?),
            _ => return self.prepare_merge(backend, write, overflow),
        };
        if is_plain {
            return Ok(PreparedValues::Flagged(own_flags));
        }
        let winners = winning_flags(write, &own_flags).map(|flags| backend.select(flags, Selection::Equal(1), 4));
        let winners = winners.transpose()?.flatten();
        let winners = winners.as_ref().map(Array::span);
        let ids =
            winners.map_or_else(|| backend.joined(&[rows.ids], 4), |winners| backend.gathered(rows.ids, winners))?;
        if ids.span().len() == 0 {
            return Ok(PreparedValues::Nothing);
        }
        let fields = self.fields.iter_mut().zip(write.fields);
        let fields =
            fields.map(|(field, &given)| field.prepare(backend, given, winners, ids.span())).collect::<Result<_>>()?;
        Ok(PreparedValues::Rewritten { ids, fields })
    }

    fn prepare_merge(
        &self,
        backend: &dyn Backend,
        write @ ValueWrite { rows, .. }: ValueWrite,
        overflow: impl Fn(u64) -> Error,
    ) -> Result<PreparedValues> {
        let (data_type, len) = (self.fields[0].data_type(), rows.ids.len());
        let (sorted_ids, order) =
            (backend.array(len, 4, Lifetime::Scratch)?, backend.array(len, 4, Lifetime::Scratch)?);
        backend.sort(rows.ids, backend.row_numbers(len)?.span(), sorted_ids.span(), order.span())?;
        // The refused rows come last.
        let [sorted_ids, order] = [&sorted_ids, &order].map(|array| array.span().slice(0, len - rows.refused));
        let starts =
            backend.select(sorted_ids, Selection::Changes, 4)?.map_or_else(|| backend.row_numbers(order.len()), Ok)?;
        let (ids, starts) = (backend.gathered(sorted_ids, starts.span())?, starts.span());
        let vectors = backend.array(starts.len(), data_type.width(), Lifetime::Scratch)?;
        let (length, number_width) = (data_type.vector_length(), data_type.element().width());
        let [values, stored, out] = [write.fields[0].elements, self.fields[0].spans().elements, vectors.span()]
            .map(|span| span.cast(span.len() * u64::from(length), number_width));
        let (rule, is_exact, is_new) = (write.rule, write.is_exact, rows.is_new);
        let reading = data_type.element().reading();
        let merge = VectorMerge {
            values,
            stored,
            length,
            reading,
            rule,
            is_exact,
            rows: order,
            ids: sorted_ids,
            starts,
            is_new,
        };
        match backend.merge_vectors(merge, out)? {
            Some(run) => Err(overflow(backend.element(order, backend.element(starts, run)?)?)),
            None => Ok(PreparedValues::Merged { ids, vectors }),
        }
    }

    /// For the same write. It then has `len` ids, which are reserved. It never fails for lack of memory.
    pub fn commit(
        &mut self,
        backend: &dyn Backend,
        write: ValueWrite,
        prepared: &PreparedValues,
        len: u64,
    ) -> Result<()> {
        let scatter = |values, ids, flags| Scatter { values: Values::Column(values), places: Some(ids), flags };
        for (at, field) in self.fields.iter_mut().enumerate() {
            match prepared {
                PreparedValues::Nothing => {}
                PreparedValues::Flagged(flags) => {
                    field.scatter(
                        backend,
                        scatter(write.fields[at].elements, write.rows.ids, winning_flags(write, flags)),
                        len,
                    )?;
                }
                PreparedValues::Undecided(flags) => field.scatter(
                    backend,
                    scatter(write.fields[at].elements, write.rows.ids, Some(flags.span())),
                    len,
                )?,
                PreparedValues::Rewritten { ids, fields } => field.commit(backend, &fields[at], ids.span(), len)?,
                PreparedValues::Merged { ids, vectors } => {
                    field.scatter(backend, scatter(vectors.span(), ids.span(), None), len)?
                }
            }
        }
        Ok(())
    }

    /// Prepares to give back the memory of distinct ids, at least one.
    pub fn prepare_clearing(&self, backend: &dyn Backend, ids: Span) -> Result<Vec<Rewrite>> {
        self.fields.iter().map(|field| field.prepare_clearing(backend, ids)).collect()
    }

    /// For the same ids. It never fails for lack of memory.
    pub fn commit_clearing(&mut self, backend: &dyn Backend, prepared: &[Rewrite], ids: Span) -> Result<()> {
        self.fields
            .iter_mut()
            .zip(prepared)
            .try_for_each(|(field, cleared)| field.commit(backend, cleared, ids, field.size().rows))
    }
}

/// Flags the last row of each id.
fn last_rows(backend: &dyn Backend, ids: Span) -> Result<Array> {
    let (leaders, flags) =
        (backend.array(ids.len(), 4, Lifetime::Scratch)?, backend.array(ids.len(), 1, Lifetime::Scratch)?);
    backend.find_leaders(ids, Leading::Last, leaders.span(), flags.span()).map(|()| flags)
}

/// `None` if every row wins.
fn winning_flags<'a>(write: ValueWrite<'a>, own_flags: &'a Option<Array>) -> Option<Span<'a>> {
    if write.rule == Rule::First { write.rows.is_new } else { own_flags.as_ref().map(Array::span) }
}

/// The values of these ids, or of all. With `may_lack`, an id of [`NO_ID`] gives a null. The call may not have waited yet.
pub fn take(
    backend: &dyn Backend,
    value_type: &ValueType,
    stored: &[FieldSpans],
    ids: Option<Span>,
    may_lack: bool,
) -> Result<Vec<FieldArrays>> {
    let lacking = match ids {
        Some(ids) if may_lack && ids.len() > 0 && backend.count(ids, Selection::Equal(NO_ID))? > 0 => Some(ids),
        _ => None,
    };
    let take_field = |(&data_type, &field): (&DataType, &FieldSpans)| {
        let mut taken = FieldArrays::taken(backend, data_type, field, ids)?;
        // A field that has flags has set them for the rows that it lacks.
        if let (Some(ids), None) = (lacking, taken.spans().nulls) {
            let nulls = backend.array(ids.len(), 1, Lifetime::Kept)?;
            backend.flag_by_bound(ids, NO_ID, false, nulls.span())?;
            taken.set_nulls(nulls);
        }
        Ok(taken)
    };
    value_type.fields.iter().zip(stored).map(take_field).collect()
}
