//! The type of a container's keys, and checking a batch against it.

use std::fmt;

use crate::column::Input;
use crate::data_type::DataType;
use crate::error::{Result, require};
use crate::passes::MAX_FIELDS;
use crate::transfer::field::Field;

#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct KeyType {
    data_type: DataType,
    /// A frame's, or else `data_type` alone.
    fields: Vec<DataType>,
    /// Whether the table holds such keys as they are. They cannot be null.
    is_plain: bool,
}

impl KeyType {
    /// Of keys that are no frames.
    pub fn of(data_type: DataType) -> Result<KeyType> {
        require!(
            !matches!(data_type, DataType::Float | DataType::Double | DataType::Boolean | DataType::Frame),
            "keys must be integers or of type STRING, BYTES or UUIDS, not {data_type}; a frame of one column takes any type"
        );
        refuse_vectors(&[data_type])?;
        let is_plain = matches!(data_type, DataType::Int | DataType::Long | DataType::UInt | DataType::ULong);
        Ok(KeyType { data_type, fields: vec![data_type], is_plain })
    }

    pub fn frame(fields: &[DataType]) -> Result<KeyType> {
        require!((1..=MAX_FIELDS).contains(&fields.len()), "a key has 1 to {MAX_FIELDS} fields, not {}", fields.len());
        require!(!fields.contains(&DataType::Frame), "a frame's field must not be a frame");
        refuse_vectors(fields)?;
        Ok(KeyType::unchecked(DataType::Frame, fields.to_vec()))
    }

    pub(crate) fn of_batch<K>(keys: Input<K>) -> Result<KeyType> {
        match keys.data_type() {
            DataType::Frame => Self::frame(&Vec::from_iter(keys.fields().iter().map(|field| field.data_type))),
            data_type => Self::of(data_type),
        }
    }

    /// Any types at all, for a message.
    pub(crate) fn unchecked(data_type: DataType, fields: Vec<DataType>) -> KeyType {
        KeyType { data_type, fields, is_plain: false }
    }

    pub(crate) fn data_type(&self) -> DataType {
        self.data_type
    }

    pub(crate) fn fields(&self) -> &[DataType] {
        &self.fields
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The bytes of a key in the table: its own, or its code's.
    pub(crate) fn code_width(&self) -> u32 {
        if self.is_plain() { self.data_type.width() } else { 8 }
    }

    /// Checks a batch, and returns its fields.
    pub(crate) fn fields_of<'a, K>(&self, keys: Input<'a, K>) -> Result<Vec<Field<'a>>> {
        let fields = keys.fields();
        let types = || fields.iter().map(|field| field.data_type);
        require!(
            keys.data_type() == self.data_type && types().eq(self.fields.iter().copied()),
            "the keys must be of type {self}, not {}",
            KeyType::unchecked(keys.data_type(), types().collect())
        );
        if !self.is_plain() || fields[0].plain().is_some() {
            return Ok(fields);
        }
        let advice = format!(", which keys of type {self} cannot be: a frame of one column takes nulls");
        Ok(vec![fields[0].without_nulls("the keys", &advice)?.into()])
    }
}

fn refuse_vectors(fields: &[DataType]) -> Result<()> {
    for field in fields {
        require!(!field.is_vector(), "a vector cannot be a key, and here is one of type {field}");
    }
    Ok(())
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.data_type {
            DataType::Frame => {
                write!(f, "FRAME({})", Vec::from_iter(self.fields.iter().map(DataType::to_string)).join(", "))
            }
            data_type => data_type.fmt(f),
        }
    }
}
