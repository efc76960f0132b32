//! What is kept by id: a map's values, and what a group-by knows of its groups.
//!
//! Each kind of [`State`] has a file, which also defines the aggregates that it serves. [`States`] holds those of one
//! map or group-by.
//!
//! | File | For each id | Serves |
//! |---|---|---|
//! | [`count`] | Its rows and nulls | `count`, and every other result's nulls |
//! | [`sum`] | An exact sum, or one of floats | `sum`, `mean`, a map's exact sums |
//! | [`moments`] | The sum of squares | `variance`, `stddev` |
//! | [`extreme`] | The least or greatest rank | `min`, `max` of up to eight bytes |
//! | [`pick`] | The place of a value in a log | `first`, `last`, wider `min` and `max` |
//! | [`distinct`] | A count, and the values seen | `countDistinct` |
//! | [`quantile`] | All its values | `median`, `quantile` |
//! | [`correlation`] | Two means, the squares and the products | `correlation` |
//! | [`value`] | One number of four or eight bytes | A map |
//!
//! Two more are a container's alone, whose ids come and go: [`any_value`] and [`recency`].

pub mod any_value;
mod cells;
pub mod correlation;
pub mod count;
pub mod distinct;
pub mod extreme;
mod folded;
mod logged;
pub mod moments;
pub mod pick;
pub mod quantile;
pub mod recency;
mod results;
mod states;
mod stored;
pub mod sum;
pub mod value;

use std::any::Any;

use self::cells::Cells;
use self::count::Counts;
pub use self::results::{Finish, MadeAhead, Results};
pub use self::states::{Checkpoint, Handle, States, TableName};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Backend, Commit, FieldSpans, GroupedValues};

/// The field that a state reads.
#[derive(Clone, Copy)]
pub struct Source {
    /// Its number among a chunk's fields.
    pub field: usize,
    pub data_type: DataType,
}

/// Some rows, at least one and no more than a batch, each with an id.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub ids: Span<'a>,
    /// The last ones may be left out, if they have no nulls and their values are only counted.
    pub fields: &'a [FieldSpans<'a>],
    /// As [`GroupedValues::in_order`].
    pub in_order: bool,
}

impl<'a> Chunk<'a> {
    fn values(self, source: Source) -> GroupedValues<'a> {
        let Chunk { ids, fields, in_order } = self;
        GroupedValues { ids, values: Some(fields[source.field]), reading: source.data_type.reading(), in_order }
    }

    fn nulls(self, field: usize) -> Option<Span<'a>> {
        self.fields.get(field)?.nulls
    }
}

/// A state that is merged into one of the same kind. It has at least one id.
#[derive(Clone, Copy)]
pub struct Other<'a> {
    /// Our id for each of its ids. No id comes twice.
    ids: Span<'a>,
    state: &'a dyn State,
    counts: &'a Counts,
    overlap: Overlap,
}

/// What is known of the rows behind two states that are merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    Any,
    /// No group has the same value on both sides, in a field whose distinct values are counted. Only the counts are
    /// merged, so what comes of it is good for results and for more such merges, and takes no rows.
    NoCommonValues,
}

impl<'a> Other<'a> {
    fn state<S: State>(self) -> &'a S {
        (self.state as &dyn Any).downcast_ref().expect("only states of one kind are merged")
    }
}

/// Something that is kept for each id.
///
/// A change has two halves. *Preparing* takes all the memory that it needs, and changes nothing that a result would
/// show. Only when every state is prepared do they all [`Commit`].
pub trait State: Any + Send + Sync {
    /// The arrays that have an element for each id. [`States`] makes them grow.
    fn cells(&self) -> &[Cells];

    fn cells_mut(&mut self) -> &mut [Cells];

    /// The values that it holds besides its cells, for moving them to another device. It gives up any other memory.
    fn values_mut(&mut self) -> &mut [FieldArrays] {
        &mut []
    }

    /// The memory that it holds besides its cells.
    fn other_bytes(&self) -> u64 {
        0
    }

    /// How many of anything it has numbered, besides the ids.
    fn other_ids(&self) -> u64 {
        0
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>>;

    /// As if the other's rows came now.
    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>>;

    /// Undoes what was prepared and not committed, besides the growth of the cells. It never fails for lack of memory.
    fn abandon(&mut self, _backend: &dyn Backend) -> Result<()> {
        Ok(())
    }

    /// A copy without spare memory. With `ids`, it has only those, numbered from 0.
    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>>;

    /// Its table in the stored form, with a row for each id. On the CPU, where this state's first id is `first_id`.
    fn stored(&self, results: &Results, first_id: u64) -> Result<Vec<FieldArrays>>;

    /// Takes such a table, into ids that have had no rows. On the CPU. Returns false if it is not well formed.
    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool>;
}
