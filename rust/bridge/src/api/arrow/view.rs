//! A vector as the input of calls.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use jcuhash::{DataType, Dynamic, Encoding, HostText, Input, TextBlock};
use parking_lot::Mutex;

use super::lists::Lists;
use super::vector::{Nulls, Vector};
use crate::registry::Registered;

/// A vector whose buffers Java retains until `release` returns.
pub struct View {
    pub data_type: DataType,
    vector: Vector,
    nulls: Option<Nulls>,
    /// If its rows are vectors.
    lists: Option<Lists>,
    /// The receiver hangs up once this is dropped, which is when the last call that uses it ends.
    in_use: (Sender<()>, Mutex<Option<Receiver<()>>>),
}

impl Registered for View {
    const NOUN: &'static str = "column";
}

impl View {
    pub(super) fn new(data_type: DataType, vector: Vector, list_elements: Option<Vector>) -> View {
        let ((sender, receiver), nulls) = (channel(), vector.nulls());
        let lists =
            list_elements.map(|elements| Lists { lists: vector.clone(), elements, length: data_type.vector_length() });
        View { data_type, vector, nulls, lists, in_use: (sender, Mutex::new(Some(receiver))) }
    }

    /// Drops a view that has left the registry, and waits for the calls that still use it.
    pub(super) fn release(self: Arc<Self>) {
        let in_use = self.in_use.1.lock().take();
        drop(self);
        in_use.into_iter().flatten().for_each(drop);
    }

    pub fn input(&self) -> jcuhash::Result<Input<'_, Dynamic>> {
        let (data_type, len) = (self.data_type, self.vector.len as u64);
        if let Some(lists) = &self.lists {
            return lists.input(data_type.element());
        }
        let values = match self.vector.in_place(data_type)? {
            Some(values) => values,
            None if matches!(data_type, DataType::String | DataType::Bytes) => {
                return Ok(Input::from_host_text(self, data_type, len));
            }
            None => Input::from_array(&self.vector, data_type, len),
        };
        let flags = |nulls| Input::from_array(nulls, DataType::Boolean, len).cast::<bool>();
        self.nulls.as_ref().map_or(Ok(values), |nulls| values.with_nulls(flags(nulls)))
    }
}

impl HostText for View {
    fn read(&self, rows: Range<u64>, block: &mut TextBlock) -> jcuhash::Result<()> {
        self.vector.read(rows, block)
    }

    fn encoding(&self) -> Option<Encoding<'_>> {
        self.vector.encoding(self.nulls.as_ref())
    }
}
