//! Copying all that a table holds, and making a table of such a copy: on another device, or from the stored form.

use super::options::Options;
use super::stored::{Kind, Parts, Snapshot, StoredContainer, StoredUses, altered};
use super::typed_table::{TypedTable, Writing};
use crate::column::arrays::FieldArrays;
use crate::column::select::with_spans;
use crate::column::{Column, Input};
use crate::data_type::{DataType, Dynamic};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::memory::{Lifetime, chunks};
use crate::passes::{NO_STAMP, Rule, Selection, Values};
use crate::table::sizing::MIN_CAPACITY;
use crate::transfer::call::Call;

/// A table that takes each call at once gets its rows in slices of about this size, which bounds the scratch.
const SLICE_BYTES: u64 = 256 << 20;

impl TypedTable {
    fn parts(&self) -> Result<Parts<Column<Dynamic>>> {
        let (keys, values) = self.export()?;
        let mut parts = Parts { keys, values, free_ids: None, uses: None };
        let Some(by_id) = self.store.if_by_id() else { return Ok(parts) };
        // Earlier lookups may still be stamping.
        self.pending_reads.wait()?;
        Call::new(&self.device, &[], None)?.and_wait(|backend| {
            if let Some((uses, recency)) = by_id.uses().zip(self.options.chosen_recency()) {
                let (stamps, history) =
                    uses.export(backend, by_id.exported_ids(backend)?.as_ref().map(|ids| ids.span()))?;
                parts.uses =
                    Some(StoredUses { recency, stamps: Column::of(&self.device, stamps, DataType::Long), history });
            }
            if let Some(flags) = by_id.dictionary().free_flags(backend)?.filter(|_| self.kind == Kind::Index) {
                let ids = backend.selected(
                    backend.row_numbers(flags.span().len())?.span(),
                    flags.span(),
                    Selection::Equal(1),
                )?;
                let ids = FieldArrays::taken(backend, DataType::Int, ids.span().into(), None)?;
                parts.free_ids = Some(Column::of_fields(&self.device, vec![ids], DataType::Int));
            }
            Ok(parts)
        })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::of_container(self.kind, self.parts()?)
    }

    /// A copy with the same capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<TypedTable> {
        let options = self.options.expected_size(self.capacity());
        let mut copy = TypedTable::new(device, self.kind, self.key_type.clone(), self.value_type.clone(), options)?;
        let parts = self.parts()?.try_map(|column| column.moved_to(device))?;
        let parts = parts.borrowed(Column::input);
        copy.fill(&parts, &free_ids_of(&parts)?).map(|()| copy)
    }

    /// Without options it has the stored recency, and room for its keys.
    pub fn from_stored(device: &Device, stored: &StoredContainer, options: Option<Options>) -> Result<TypedTable> {
        let parts = stored.parts();
        let with_stored_recency = |uses: &StoredUses<_>| Options::default().recency(uses.recency);
        let mut options =
            options.unwrap_or_else(|| parts.uses.as_ref().map_or(Options::default(), with_stored_recency));
        let free_ids = free_ids_of(&parts)?;
        let keys = parts.keys.len() - free_ids.len() as u64;
        if options.fixed_capacity {
            let capacity = options.expected_size.max(MIN_CAPACITY);
            require!(keys <= capacity, "the stored table has {keys} keys, and the fixed capacity is {capacity}");
        } else {
            options = options.expected_size(options.expected_size.max(keys));
        }
        let most = options.most_keys();
        require!(keys <= most, "the stored table has {keys} keys, and the maximum size is {most}");
        let ids_below_most = most - free_ids.partition_point(|&id| (id as u64) < most) as u64;
        require!(
            keys <= ids_below_most,
            "the stored index has ids of {most} or more, which that maximum size rules out"
        );

        let mut table =
            TypedTable::new(device, stored.kind, stored.key_type.clone(), stored.value_type.clone(), options)?;
        match table.fill(&parts, &free_ids) {
            Err(Error::InvalidArgument(cause)) => Err(altered(cause)),
            filled => filled.map(|()| table),
        }
    }

    /// For an empty table that can hold the keys.
    fn fill(&mut self, parts: &Parts<Input<Dynamic>>, free_ids: &[i32]) -> Result<()> {
        let next_id = parts.keys.len().min(self.options.most_keys());
        let free_ids = &free_ids[..free_ids.partition_point(|&id| (id as u64) < next_id)];
        let (call, keys) = (Call::new(&self.device, &[], None)?, parts.keys.slice(0, next_id)?);
        let free_ids = Column::from_slice(&self.device, free_ids)?;
        if free_ids.is_empty() {
            self.put_distinct(keys, parts.values)?;
        } else {
            let used_ids = call.and_wait(|backend| {
                let is_free = backend.array(next_id, 1, Lifetime::Scratch)?;
                backend.fill(is_free.span(), 0)?;
                backend.flag_rows(free_ids.span(), is_free.span())?;
                let ids = backend.select(is_free.span(), Selection::Equal(0), 4)?.expect("some id is free");
                self.store.by_id_mut().expect_ids(backend, next_id, ids.span())?;
                Ok(Column::<i32>::of(&self.device, ids, DataType::Int))
            })?;
            self.put_distinct(keys.take(&used_ids)?.input(), None)?;
            call.and_wait(|backend| self.store.by_id_mut().free_unused_ids(backend, free_ids.span()))?;
        }

        let Some(uses) = parts.uses.as_ref().filter(|_| self.options.chosen_recency().is_some()) else { return Ok(()) };
        call.and_wait(|backend| {
            let stamps = with_spans(&call, &uses.stamps.slice(0, next_id)?.field("the places")?, |stamps| {
                require!(stamps.nulls.is_none(), "a key has no place in the order of use");
                backend.joined(&[stamps.elements], 8)
            })?;
            backend.scatter_values(Values::Constant(NO_STAMP), free_ids.span(), stamps.span())?;
            let beyond = Selection::AtLeast(uses.history.next_stamp);
            let unused = if next_id == 0 { 0 } else { backend.count(stamps.span(), beyond)? };
            require!(unused == free_ids.len(), "a key's place in the order of use has not come yet");
            self.store.by_id_mut().restore_uses(backend, stamps.span(), uses.history.clone())
        })
    }

    /// Gives the keys their ids in the order of the rows.
    fn put_distinct(&mut self, keys: Input<Dynamic>, values: Option<Input<Dynamic>>) -> Result<()> {
        let fields = keys.fields().into_iter().chain(values.iter().flat_map(|values| values.fields()));
        let row_bytes: u64 = fields.map(|field| u64::from(field.data_type.width())).sum();
        let is_at_once = self.store.if_by_id().is_some_and(|by_id| by_id.writes_at_once(keys.len()));
        for (from, rows) in chunks(keys.len(), if is_at_once { SLICE_BYTES.div_ceil(row_bytes) } else { u64::MAX }) {
            let writing = match values.zip(self.value_type.as_ref()) {
                Some((values, value_type)) => {
                    Writing::of_values(value_type.fields_of(values.slice(from, rows)?, rows)?, Rule::Last)
                }
                None => Writing::adding(None, None),
            };
            require!(self.write(keys.slice(from, rows)?, writing)?.added == rows, "it holds a key twice");
        }
        Ok(())
    }
}

/// They ascend, and each has a row of the keys.
fn free_ids_of(parts: &Parts<Input<Dynamic>>) -> Result<Vec<i32>> {
    let Some(ids) = parts.free_ids else { return Ok(Vec::new()) };
    let ids = if ids.null_count()? == 0 { ids.cast::<i32>().to_vec()? } else { vec![-1] };
    let is_valid =
        ids.is_sorted_by(|lower, higher| lower < higher) && ids.iter().all(|&id| (id as u64) < parts.keys.len());
    if is_valid { Ok(ids) } else { Err(altered("its free ids are not well formed")) }
}
