//! The stored form, which `docs/stored-form.md` specifies.
//!
//! The encoder and the decoder do no I/O: their caller moves the bytes. Java's streams can therefore be called from
//! Java, where a virtual thread that blocks frees its carrier thread.

mod container;
mod contents;
mod decoder;
pub mod description;
mod encoder;

use std::fmt::Display;

pub use self::container::{Parts, StoredContainer, StoredUses};
pub use self::contents::Contents;
pub use self::decoder::Decoder;
pub use self::encoder::{Encoder, Snapshot};
use crate::data_type::DataType;
use crate::error::Error;
use crate::keys::KeyType;

const _: () = assert!(cfg!(target_endian = "little"), "elements are stored as they lie in memory");

const MAGIC: [u8; 8] = *b"\x89JCuHash";
/// From this version on, a stream is a [`description`] and any number of tables.
const TABLES_VERSION: u32 = 3;
/// What messages call one.
const GROUP_BY: &str = "a GroupBy";
const BLOCK_ROWS: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Kind {
    Map = 1,
    Set = 2,
    Index = 3,
    Multimap = 4,
    GroupBy = 5,
}

/// What a stream holds.
#[derive(Clone, PartialEq, Eq)]
struct Signature {
    version: u32,
    /// The kind, the key type, the value type, and the length of `key_details`.
    codes: [u8; 4],
    /// The codes of a frame's fields, or a decimal's precision and scale.
    key_details: Vec<u8>,
}

impl Signature {
    fn new(kind: Kind, key: &KeyType, value: Option<DataType>) -> Signature {
        let fields = if key.data_type() == DataType::Frame { key.fields() } else { &[] };
        // Version 2 stores the Null type as what it is on a device: unsigned bytes that are all null.
        let code = |&each: &DataType| if each == DataType::Null { DataType::UByte } else { each }.code();
        let mut key_details = Vec::from_iter([key.data_type()].iter().chain(fields).flat_map(code));
        let key_code = key_details.remove(0);
        Signature {
            version: if matches!(key.data_type(), DataType::Int | DataType::Long) { 1 } else { 2 },
            codes: [kind as u8, key_code, value.map_or(0, |value| value.code()[0]), key_details.len() as u8],
            key_details,
        }
    }

    fn of_tables(kind: Kind) -> Signature {
        Signature { version: TABLES_VERSION, codes: [kind as u8, 0, 0, 0], key_details: Vec::new() }
    }

    fn describe(&self) -> String {
        let [kind, key, value, _] = self.codes;
        if kind == Kind::GroupBy as u8 {
            return GROUP_BY.into();
        }
        let name = |data_type: Option<DataType>| data_type.map_or("?".into(), |known| known.to_string());
        let mut codes = [key].into_iter().chain(self.key_details.iter().copied()).peekable();
        let key = name(DataType::from_code(&mut codes));
        let fields = Vec::from_iter(std::iter::from_fn(|| {
            codes.peek().is_some().then(|| name(DataType::from_code(&mut codes)))
        }));
        let fields = if fields.is_empty() { String::new() } else { format!("({})", fields.join(", ")) };
        let values = (value != 0).then(|| name(DataType::from_code(&mut [value].into_iter())));
        describe_container(kind, format_args!("{key}{fields}"), values)
    }
}

fn describe_container(kind: u8, keys: impl Display, values: Option<impl Display>) -> String {
    let kind = ["BulkMap", "BulkSet", "KeyIndex", "BulkMultimap"].get(usize::from(kind).wrapping_sub(1));
    let values = values.map_or(String::new(), |values| format!(" and {values} values"));
    format!("a {} with {keys} keys{values}", kind.unwrap_or(&"?"))
}

fn invalid(cause: String) -> Error {
    Error::Io(std::io::ErrorKind::InvalidData, cause)
}

pub fn altered(how: impl Display) -> Error {
    invalid(format!("the stored table has been altered: {how}"))
}
