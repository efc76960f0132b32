//! The stored form, which `docs/stored-form.md` specifies.
//!
//! The encoder and the decoder do no I/O: their caller moves the bytes. Java's streams can therefore be called from
//! Java, where a virtual thread that blocks frees its carrier thread.

mod contents;
mod decoder;
mod encoder;

pub use self::contents::Contents;
pub use self::decoder::Decoder;
pub use self::encoder::{Encoder, Snapshot};
use crate::column::DataType;
use crate::error::Error;
use crate::keys::KeyType;

const _: () = assert!(cfg!(target_endian = "little"), "elements are stored as they lie in memory");

const MAGIC: [u8; 8] = *b"\x89JCuHash";
const NEWEST_VERSION: u32 = 2;
const BLOCK_ROWS: u64 = 1 << 16;
/// The types in the order of their codes, which start at 1.
const TYPES: [DataType; 15] = {
    use DataType::*;
    [Int, Long, Float, Double, Boolean, Byte, Short, String, Bytes, Uuid, Frame, UByte, UShort, UInt, ULong]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Kind {
    Map = 1,
    Set = 2,
    Index = 3,
    Multimap = 4,
}

/// What a stream holds.
#[derive(Clone, PartialEq, Eq)]
struct Signature {
    version: u32,
    /// The kind, the key type, the value type, and how many fields a frame has.
    codes: [u8; 4],
    /// The types of a frame's fields.
    fields: Vec<u8>,
}

impl Signature {
    fn new(kind: Kind, key: &KeyType, value: Option<DataType>) -> Signature {
        let code = |data_type| TYPES.iter().position(|&known| known == data_type).expect("it has a code") as u8 + 1;
        let fields = if key.data_type() == DataType::Frame { key.fields() } else { &[] };
        Signature {
            version: if matches!(key.data_type(), DataType::Int | DataType::Long) { 1 } else { 2 },
            codes: [kind as u8, code(key.data_type()), value.map_or(0, code), fields.len() as u8],
            fields: fields.iter().copied().map(code).collect(),
        }
    }

    fn describe(&self) -> String {
        let [kind, key, value, _] = self.codes.map(|code| usize::from(code).wrapping_sub(1));
        let name = |index: usize| TYPES.get(index).map_or("?".into(), DataType::to_string);
        let fields = Vec::from_iter(self.fields.iter().map(|&code| name(usize::from(code).wrapping_sub(1))));
        let fields = if fields.is_empty() { String::new() } else { format!("({})", fields.join(", ")) };
        let values = if self.codes[2] == 0 { String::new() } else { format!(" and {} values", name(value)) };
        let kind = ["BulkMap", "BulkSet", "KeyIndex", "BulkMultimap"].get(kind).unwrap_or(&"?");
        format!("a {kind} with {}{fields} keys{values}", name(key))
    }
}

fn invalid(cause: String) -> Error {
    Error::Io(std::io::ErrorKind::InvalidData, cause)
}

fn altered(how: impl std::fmt::Display) -> Error {
    invalid(format!("the stored table has been altered: {how}"))
}
