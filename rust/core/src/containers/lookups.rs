//! A table's calls that look keys up.

use super::typed_table::{AnyStore, TypedTable};
use crate::column::arrays::FieldArrays;
use crate::column::{Column, Input, Output};
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Answer, Backend, FieldSpans, Selection};
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::operand::Home;

impl TypedTable {
    /// Writes each key's presence, or its value: a map's own, or else its id.
    pub fn find<K, A>(&self, keys: Input<K>, answer: Answer, out: Output<A>, out_type: DataType) -> Result<()> {
        let (fields, out) = (self.key_type.fields_of(keys)?, out.expect("the output", out_type, keys.len())?);
        let (call, store) = (Call::new(&self.device, &fields, Some(out))?, self.store.get());
        let find = |backend: &dyn Backend, keys: &[FieldSpans], out: Span| store.find(backend, keys, answer, out);
        let Some(by_id) = self.store.if_by_id().filter(|by_id| by_id.counts_lookups() || out_type.is_vector()) else {
            return call.look_up(&self.pending_reads, &fields, out, find);
        };
        if call.look_up_at_once(&self.pending_reads, &fields, out, find)? {
            return Ok(());
        }
        // A call that fails has used no key, so the stamps come after the last chunk. And vectors need shorter chunks than keys.
        call.and_wait(|backend| {
            let (ids, home) = (self.ids_of(&call, &fields)?, Home::new(&call.device));
            let of_ids = [Field::of_spans(DataType::Int, ids.span().into(), &home)];
            call.look_up(&self.pending_reads, &of_ids, out, |backend, ids, out| {
                by_id.answer(backend, ids[0].elements, answer, out)
            })?;
            by_id.note_lookup(backend, ids.span())
        })
    }

    /// The ids of all rows, as scratch. It counts no use, and waits.
    fn ids_of(&self, call: &Call, keys: &[Field]) -> Result<Array> {
        let dictionary = self.store.by_id().dictionary();
        call.ids_of(keys, Lifetime::Scratch, |backend, keys, ids| dictionary.find(backend, keys, ids))
    }

    /// A copy of a map's value for each key, or a null.
    pub fn take_values<K, V>(&self, keys: Input<K>) -> Result<Column<V>> {
        let fields = self.key_type.fields_of(keys)?;
        let call = Call::new(&self.device, &fields, None)?;
        call.and_wait(|backend| {
            let AnyStore::Ids(by_id) = &self.store else { return self.take_numbers(&call, fields[0]) };
            let ids = self.ids_of(&call, &fields)?;
            let values = by_id.take_values(&call.device, backend, Some(ids.span()), true)?.expect("a map has values");
            by_id.note_lookup(backend, ids.span()).map(|()| values)
        })
    }

    /// The same where the table itself has the values.
    fn take_numbers<V>(&self, call: &Call, keys: Field) -> Result<Column<V>> {
        let (backend, data_type) = (&*call.backend, self.value_type.as_ref().expect("a map has values").data_type());
        let keys = call.resident(keys.plain().expect("such keys are plain"))?;
        let (keys, numbers) = (keys.span(), backend.array(keys.span().len(), data_type.width(), Lifetime::Kept)?);
        let is_present = backend.array(keys.len(), 1, Lifetime::Scratch)?;
        self.table().find(backend, keys, Answer::ValueOr(0), numbers.span())?;
        self.table().find(backend, keys, Answer::Presence, is_present.span())?;
        let mut values = FieldArrays::of(numbers, data_type);
        if keys.len() > 0 && backend.count(is_present.span(), Selection::Equal(0))? > 0 {
            let nulls = backend.array(keys.len(), 1, Lifetime::Kept)?;
            backend.fill(nulls.span(), 1)?;
            backend.fill_flagged(is_present.span(), 0, nulls.span())?;
            values.set_nulls(nulls);
        }
        Ok(Column::of_fields(&call.device, vec![values], data_type))
    }
}
