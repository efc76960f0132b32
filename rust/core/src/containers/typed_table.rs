//! What lies behind the map, the set and the index. It takes a user's batches to a [`Store`], and undoes a call that fails.
//! Its other calls are in [`lookups`](super::lookups), [`leaving`](super::leaving) and [`copying`](super::copying).

use super::exact_sum::ExactSum;
use super::id_table::{IdTable, Outputs};
use super::options::Options;
use super::pair_table::PairTable;
use super::store::{Entries, Store, Write};
use super::stored::Kind;
use crate::column::Input;
use crate::column::select::WholeField;
use crate::data_type::DataType;
use crate::device::{Device, PendingReads};
use crate::errand;
use crate::error::{Error, Result, require};
use crate::keys::KeyType;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans, MAX_BATCH_ROWS, Rule, Values};
use crate::state::any_value::ValueType;
use crate::table::Table;
use crate::table::sizing::has_ballooned;
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::operand::Operand;

/// What a write did with its rows. Each field is a number of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inserted {
    /// The first row of each new key.
    pub added: u64,
    /// All other rows of keys that the table now has.
    pub existing: u64,
    /// Every row of a key for which a fixed capacity or a maximum size had no room.
    pub failed: u64,
}

/// Diagnostics only: do not rely on these values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// One more than the restarts with new hash constants.
    pub build_attempts: u32,
    /// The keys that found no slot in their candidate buckets.
    pub stash_size: u64,
    /// How many keys lie in the first bucket that a lookup reads, the second and so on, and last in the stash.
    pub probe_histogram: Vec<u64>,
}

/// One call that writes, as the caller gives it.
pub struct Writing<'a> {
    /// A map's. Without any, each row has the bits of `constant`.
    pub values: Vec<Field<'a>>,
    pub constant: u64,
    pub rule: Rule,
    /// Whether the rule is a sum that must not wrap or lose precision.
    pub is_exact: bool,
    pub out: Outputs<Operand<'a>>,
}

impl<'a> Writing<'a> {
    /// Of keys alone.
    pub fn adding(ids: Option<Operand<'a>>, is_new: Option<Operand<'a>>) -> Writing<'a> {
        let out = Outputs { ids, is_new, values: None };
        Writing { values: Vec::new(), constant: 0, rule: Rule::First, is_exact: false, out }
    }

    pub fn of_values(values: Vec<Field<'a>>, rule: Rule) -> Writing<'a> {
        Writing { values, rule, ..Writing::adding(None, None) }
    }
}

pub struct TypedTable {
    pub device: Device,
    pub kind: Kind,
    pub key_type: KeyType,
    pub value_type: Option<ValueType>,
    pub options: Options,
    /// Dropped before the store, since dropping it waits for the lookups that still read that.
    pub pending_reads: PendingReads,
    pub(super) store: AnyStore,
}

pub enum AnyStore {
    Pairs(Box<PairTable>),
    Ids(Box<IdTable>),
}

impl AnyStore {
    pub fn get(&self) -> &dyn Store {
        match self {
            AnyStore::Pairs(pairs) => &**pairs,
            AnyStore::Ids(ids) => &**ids,
        }
    }

    pub fn get_mut(&mut self) -> &mut dyn Store {
        match self {
            AnyStore::Pairs(pairs) => &mut **pairs,
            AnyStore::Ids(ids) => &mut **ids,
        }
    }

    pub fn if_by_id(&self) -> Option<&IdTable> {
        if let AnyStore::Ids(ids) = self { Some(ids) } else { None }
    }

    pub fn by_id(&self) -> &IdTable {
        self.if_by_id().expect("this container has ids")
    }

    pub fn by_id_mut(&mut self) -> &mut IdTable {
        let AnyStore::Ids(ids) = self else { unreachable!("this container has ids") };
        ids
    }
}

impl TypedTable {
    pub fn new(
        device: &Device,
        kind: Kind,
        key_type: KeyType,
        value_type: Option<ValueType>,
        options: Options,
    ) -> Result<Self> {
        options.check()?;
        let (backend, values) = (&*device.backend()?, value_type.as_ref());
        let fits_slots = key_type.is_plain() && values.is_none_or(ValueType::fits_a_slot);
        let store = if fits_slots && kind != Kind::Index && options.chosen_recency().is_none() {
            let value_type = values.map(ValueType::data_type);
            AnyStore::Pairs(Box::new(PairTable::new(backend, key_type.data_type(), value_type, options)?))
        } else {
            AnyStore::Ids(Box::new(IdTable::new(backend, &key_type, values, kind == Kind::Index, options)?))
        };
        let (device, pending_reads) = (device.clone(), PendingReads::new(device));
        Ok(TypedTable { device, kind, key_type, value_type, options, pending_reads, store })
    }

    /// The table that has a slot for each key, and so gives the size.
    pub fn table(&self) -> &Table {
        self.store.get().table()
    }

    pub fn capacity(&self) -> u64 {
        self.table().capacity().min(self.options.most_keys())
    }

    pub fn bytes(&self) -> u64 {
        self.store.get().bytes()
    }

    /// Starts a call that changes the table, after its earlier lookups.
    pub(super) fn changing_call(&self, inputs: &[Field], out: Option<Operand>) -> Result<Call> {
        let call = Call::new(&self.device, inputs, out)?;
        self.pending_reads.wait()?;
        Ok(call)
    }

    pub fn write<K>(&mut self, keys: Input<K>, writing: Writing) -> Result<Inserted> {
        let (mut inputs, device) = (self.key_type.fields_of(keys)?, self.device.clone());
        let (key_fields, Writing { values, constant, rule, is_exact, out }) = (inputs.len(), writing);
        inputs.extend(values);
        let exact = self.value_type.as_ref().filter(|_| is_exact).map(|values| ExactSum::new(values.data_type()));
        let mut write = Write { device: &device, rule, exact, is_last: true };
        let has_two_outputs = out.ids.is_some() && out.is_new.is_some();
        if self
            .store
            .if_by_id()
            .is_some_and(|ids| ids.writes_at_once(keys.len()) || has_two_outputs || out.values.is_some())
        {
            return self.change_at_once(&inputs, out, |ids, backend, fields, out| {
                ids.write_at_once(backend, &mut write, fields.split_at(key_fields).into(), constant, out)
            });
        }

        let (mut rows_left, is_index) = (keys.len(), self.kind == Kind::Index);
        self.change_in_chunks(&inputs, out.ids.or(out.is_new).or(out.values), |store, backend, chunk, answers| {
            let (keys, values) = chunk.split_at(key_fields);
            rows_left -= keys[0].len();
            write.is_last = rows_left == 0;
            match store {
                AnyStore::Ids(ids) if out.ids.is_some() => ids.number(backend, keys, answers, None),
                AnyStore::Ids(ids) if is_index => {
                    ids.number(backend, keys, backend.array(keys[0].len(), 4, Lifetime::Scratch)?.span(), None)
                }
                AnyStore::Pairs(pairs) if out.values.is_some() => {
                    pairs.get_or_put(backend, keys[0].elements, values[0].elements, answers)
                }
                _ if out.is_new.is_some() => store.get_mut().add_flagging(backend, keys, answers),
                _ => {
                    let values =
                        values.first().map_or(Values::Constant(constant), |field| Values::Column(field.elements));
                    store.get_mut().write(backend, &mut write, keys, values)
                }
            }
        })
    }

    /// Has `work` change the store for all rows of the inputs together. If that fails, it has changed nothing.
    fn change_at_once(
        &mut self,
        inputs: &[Field],
        out: Outputs<Operand>,
        work: impl FnOnce(&mut IdTable, &dyn Backend, &[FieldSpans], Outputs<Span>) -> Result<Inserted>,
    ) -> Result<Inserted> {
        let rows = inputs[0].len();
        require!(
            rows <= MAX_BATCH_ROWS,
            "this table takes at most {MAX_BATCH_ROWS} rows a call, not {rows}: pass slices"
        );
        // An index has two outputs, and any other container one.
        let (first, second) = (out.ids.or(out.values), out.is_new);
        let operands = Vec::from_iter(inputs.iter().flat_map(Field::operands).chain(first));
        second.map_or(Ok(()), |second| second.check_output(&operands, "an input or the other output"))?;
        let call = self.changing_call(&Vec::from_iter(inputs.iter().copied().chain(second.map(Field::from))), first)?;
        if rows == 0 {
            return Ok(Inserted::default());
        }
        let (size_before, store, mut fields) =
            ((self.table().capacity(), self.bytes()), self.store.by_id_mut(), Vec::new());
        let changed = call.and_wait(|backend| {
            inputs.iter().try_for_each(|field| WholeField::new(&call, field).map(|field| fields.push(field)))?;
            call.with_output(first, |of_first| {
                call.with_output(second, |of_second| {
                    let [ids, values] = [out.ids, out.values].map(|out| out.map(|_| of_first));
                    let out = Outputs { ids, is_new: second.map(|_| of_second), values };
                    work(store, backend, &Vec::from_iter(fields.iter().map(WholeField::spans)), out)
                })
            })
        });
        changed.or_else(|error| self.give_back_growth(&call, size_before).and(Err(error)))
    }

    /// Has `work` change the store for each chunk of the inputs, and return how many of its rows were refused. If that
    /// fails, the contents are as they were.
    pub(super) fn change_in_chunks(
        &mut self,
        inputs: &[Field],
        out: Option<Operand>,
        mut work: impl FnMut(&mut AnyStore, &dyn Backend, &[FieldSpans], Span) -> Result<u64>,
    ) -> Result<Inserted> {
        let (call, rows) = (self.changing_call(inputs, out)?, inputs[0].len());
        self.store.get_mut().begin_change(rows);
        let (len_before, size_before, mut failed) = (self.table().len(), (self.table().capacity(), self.bytes()), 0);
        let changed = call.in_chunks(self.chunk_rows(&call, inputs, out), inputs, out, |backend, chunk, out| {
            if chunk[0].len() < rows {
                self.store.get_mut().back_up(backend)?;
            }
            failed += work(&mut self.store, backend, chunk, out)?;
            Ok(())
        });
        if let Err(error) = changed {
            call.and_wait(|backend| self.store.get_mut().undo_change(backend))?;
            return self.give_back_growth(&call, size_before).and(Err(error));
        }
        self.store.get_mut().keep_change();
        let added = self.table().len().saturating_sub(len_before);
        Ok(Inserted { added, existing: rows - added - failed, failed })
    }

    /// After a call that has failed, given the capacity and the bytes from before it.
    fn give_back_growth(&mut self, call: &Call, (capacity, bytes): (u64, u64)) -> Result<()> {
        if !has_ballooned(bytes, self.bytes()) {
            return Ok(());
        }
        let shrink = || call.and_wait(|backend| self.store.get_mut().rehash(backend, capacity));
        Error::unless_out_of_memory(errand::tidying_up(shrink))
    }

    fn chunk_rows(&self, call: &Call, inputs: &[Field], out: Option<Operand>) -> u64 {
        let types = inputs.iter().map(|field| field.data_type).chain(out.map(|out| out.data_type));
        let (rows, row_bytes) = (inputs[0].len(), types.map(DataType::width).sum::<u32>());
        if call.is_cheaper_whole(rows, row_bytes.into(), self.store.get().backup_bytes()) {
            rows.max(1)
        } else if self.key_type.is_plain() {
            call.chunk_rows(inputs, out)
        } else {
            call.chunk_rows_for_passes(inputs, out)
        }
    }

    /// Copies of all keys and, for a map, their values. An index gives its keys by id.
    pub fn export(&self) -> Result<Entries> {
        Call::new(&self.device, &[], None)?.and_wait(|backend| self.store.get().export(&self.device, backend))
    }

    pub fn rehash(&mut self, keys: u64) -> Result<()> {
        let capacity = keys.max(self.table().len());
        self.changing_call(&[], None)?.and_wait(|backend| self.store.get_mut().rehash(backend, capacity))
    }

    pub fn clear(&mut self) -> Result<()> {
        self.pending_reads.wait()?;
        self.store.get_mut().clear();
        Ok(())
    }

    pub fn statistics(&self) -> Result<Statistics> {
        Ok(Statistics {
            build_attempts: self.table().build_attempts(),
            stash_size: self.table().storage().stashed(),
            probe_histogram: self.table().probe_histogram(&*self.device.backend()?)?,
        })
    }
}
