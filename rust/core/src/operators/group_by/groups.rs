//! The groups so far: their keys, and their states.

use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::errand;
use crate::error::{Error, Result};
use crate::keys::{KeyIds, KeysMark};
use crate::memory::{Lifetime, Span, chunks};
use crate::passes::{Backend, FieldSpans};
use crate::state::{Checkpoint, Chunk, Overlap, States};
use crate::table::sizing::has_ballooned;
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::moving::Moving;

/// Rows of which no field is read are counted this many at a time.
const COUNTED_ROWS: u64 = 1 << 22;

pub struct Groups {
    /// Without keys, there is always one group.
    keys: Option<KeyIds>,
    pub states: States,
}

/// What a change that fails goes back to.
pub struct WayBack {
    keys: Option<KeysMark>,
    states: Checkpoint,
    bytes: u64,
}

impl Groups {
    pub fn new(backend: &dyn Backend, key_types: &[DataType], blank: &States) -> Result<Groups> {
        let keys = (!key_types.is_empty()).then(|| KeyIds::new(backend, key_types.iter().copied())).transpose()?;
        let mut groups = Groups { keys, states: blank.copy(backend, None)? };
        groups.states.grow(backend, groups.keys_numbered()).map(|()| groups)
    }

    /// Makes room for about so many.
    pub fn expect(&mut self, backend: &dyn Backend, groups: u64) -> Result<()> {
        self.keys.iter_mut().for_each(|keys| keys.expect(groups));
        self.states.reserve(backend, groups)
    }

    pub fn len(&self) -> u64 {
        self.states.ids()
    }

    pub fn bytes(&self) -> u64 {
        self.states.bytes() + self.keys.as_ref().map_or(0, KeyIds::bytes)
    }

    pub fn keys(&self) -> Vec<FieldSpans<'_>> {
        self.keys.as_ref().map_or(Vec::new(), KeyIds::stored)
    }

    /// The device must be idle.
    pub fn into_keys(self) -> Vec<FieldArrays> {
        self.keys.map_or(Vec::new(), KeyIds::into_stored)
    }

    fn keys_numbered(&self) -> u64 {
        self.keys.as_ref().map_or(1, KeyIds::len)
    }

    /// Takes a chunk, whose first fields are the keys. After a failure the groups are spoiled.
    pub fn add_chunk(&mut self, backend: &dyn Backend, fields: &[FieldSpans], rows: u64) -> Result<()> {
        let ids = backend.array(rows, 4, Lifetime::Scratch)?;
        let in_order = match &mut self.keys {
            Some(keys) => keys.add(backend, &fields[..keys.field_count()], ids.span())?,
            None => backend.fill(ids.span(), 0).map(|()| true)?,
        };
        self.states.add(backend, Chunk { ids: ids.span(), fields, in_order }, self.keys_numbered())
    }

    /// Takes in other groups. After a failure the groups are spoiled.
    pub fn absorb(&mut self, backend: &dyn Backend, other: &Groups, overlap: Overlap) -> Result<()> {
        let ids = match &mut self.keys {
            Some(ours) => ours.add_all(backend, &other.keys())?,
            None => backend.row_numbers(1)?,
        };
        self.states.merge(backend, &other.states, ids.span(), self.keys_numbered(), overlap)
    }

    /// Takes a batch, chunk by chunk, and waits. A failure changes nothing.
    pub fn add(&mut self, call: &Call, fields: &[Field], len: u64) -> Result<()> {
        let row_bytes: u64 = fields.iter().map(|field| u64::from(field.data_type.width())).sum();
        let is_whole = call.is_cheaper_whole(len, row_bytes, self.states.bytes());
        let chunk_rows = if is_whole { len.max(1) } else { call.chunk_rows_for_passes(fields, None) };
        self.change(call, |this, checkpoint| {
            let mut add = |backend: &dyn Backend, chunk: &[FieldSpans], rows: u64| {
                if rows < len {
                    this.states.back_up(backend, checkpoint)?;
                }
                this.add_chunk(backend, chunk, rows)
            };
            if fields.is_empty() {
                return call
                    .and_wait(|backend| chunks(len, COUNTED_ROWS).try_for_each(|(_, rows)| add(backend, &[], rows)));
            }
            call.in_chunks(chunk_rows, fields, None, |backend, chunk, _| add(backend, chunk, chunk[0].len()))
        })
    }

    /// As `absorb`, but it waits, and a failure changes nothing.
    pub fn merge(&mut self, call: &Call, other: &Groups) -> Result<()> {
        self.change(call, |this, _| call.and_wait(|backend| this.absorb(backend, other, Overlap::Any)))
    }

    /// As `add_chunk`, on the CPU, and a failure changes nothing.
    pub fn add_chunk_or_nothing(&mut self, call: &Call, fields: &[FieldSpans]) -> Result<()> {
        self.change(call, |this, _| this.add_chunk(&*call.backend, fields, fields[0].len()))
    }

    /// The groups of these ids, or all, without spare memory. Waits.
    pub fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Groups> {
        let keys = self.keys.as_ref().map(|keys| keys.copy(backend, ids)).transpose()?;
        let states = self.states.copy(backend, ids)?;
        backend.synchronize().map(|()| Groups { keys, states })
    }

    /// The same groups, with other values for some key fields. The keys stay distinct. Waits.
    pub fn with_keys_replaced(self, backend: &dyn Backend, replacements: Vec<Option<FieldArrays>>) -> Result<Groups> {
        let Groups { keys, states } = self;
        backend.synchronize()?;
        let fields = keys.into_iter().flat_map(KeyIds::into_stored).zip(replacements);
        let fields = Vec::from_iter(fields.map(|(own, replacement)| replacement.unwrap_or(own)));
        let mut keys = KeyIds::new(backend, fields.iter().map(|field| field.data_type))?;
        let appended = keys.append_new(backend, &Vec::from_iter(fields.iter().map(FieldArrays::spans)), None);
        appended.and(backend.synchronize()).map(|()| Groups { keys: Some(keys), states })
    }

    /// Moves a copy to another device. After a failure it is spoiled.
    pub fn relocate(&mut self, moving: &Moving) -> Result<()> {
        self.keys.iter_mut().flat_map(KeyIds::stored_mut).try_for_each(|field| field.relocate(moving))?;
        self.states.relocate(moving)
    }

    /// Gives groups without rows these keys, in their order. Returns false if two are the same.
    pub fn restore_keys(&mut self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<bool> {
        let ours = self.keys.as_mut().expect("only keys that it has are restored");
        let mut distinct = ours.copy(backend, None)?;
        distinct.add_all(backend, keys)?;
        if distinct.len() < keys[0].len() {
            return Ok(false);
        }
        drop(distinct);
        ours.append_new(backend, keys, None)?;
        self.states.grow(backend, ours.len()).map(|()| true)
    }

    /// It holds for one step that fails.
    fn way_back(&self) -> WayBack {
        WayBack { keys: self.keys.as_ref().map(KeyIds::mark), states: self.states.checkpoint(), bytes: self.bytes() }
    }

    /// It holds across any steps.
    pub fn backed_up(&self, backend: &dyn Backend) -> Result<WayBack> {
        let mut way_back = self.way_back();
        self.states.back_up(backend, &mut way_back.states).map(|()| way_back)
    }

    /// Waits, and never fails for lack of memory.
    pub fn go_back(&mut self, call: &Call, way_back: WayBack) -> Result<()> {
        call.backend.synchronize()?;
        call.and_wait(|backend| {
            self.states.go_back(backend, way_back.states)?;
            if let (Some(keys), Some(mark)) = (&mut self.keys, way_back.keys) {
                keys.roll_back(&mark);
            }
            if has_ballooned(way_back.bytes, self.bytes()) {
                Error::unless_out_of_memory(
                    errand::tidying_up(|| self.copy(backend, None)).map(|compact| *self = compact),
                )?;
            }
            Ok(())
        })
    }

    /// Runs `work`, which waits for the device. If it fails, undoes what it did.
    fn change(&mut self, call: &Call, work: impl FnOnce(&mut Groups, &mut Checkpoint) -> Result<()>) -> Result<()> {
        let mut way_back = self.way_back();
        let Err(error) = work(self, &mut way_back.states) else { return Ok(()) };
        self.go_back(call, way_back).and(Err(error))
    }
}
