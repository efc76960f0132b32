//! The part of a stream that says which tables follow, and what they are of.

use super::altered;
use crate::data_type::{DataType, MAX_PRECISION};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct DescriptionWriter(pub(super) Vec<u8>);

impl DescriptionWriter {
    pub fn number(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend(text.as_bytes());
    }

    pub fn data_type(&mut self, data_type: DataType) {
        self.0.extend(data_type.code());
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }
}

/// Holds the bytes that are still to be read.
pub struct DescriptionReader<'a>(pub &'a [u8]);

pub fn malformed() -> Error {
    altered("its description is not well formed")
}

impl DescriptionReader<'_> {
    fn bytes(&mut self, len: u64) -> Result<&[u8]> {
        self.0.split_off(..len as usize).ok_or_else(malformed)
    }

    pub fn number(&mut self) -> Result<u64> {
        self.bytes(8).map(bytemuck::pod_read_unaligned)
    }

    pub fn text(&mut self) -> Result<String> {
        let len = self.number()?;
        str::from_utf8(self.bytes(len)?).map(String::from).map_err(|_| malformed())
    }

    /// Any but a frame.
    pub fn data_type(&mut self) -> Result<DataType> {
        match DataType::from_code(&mut std::iter::from_fn(|| self.0.split_off_first().copied())) {
            Some(DataType::Decimal { precision, .. }) if !(1..=MAX_PRECISION).contains(&precision) => Err(malformed()),
            None | Some(DataType::Frame) => Err(malformed()),
            Some(data_type) => Ok(data_type),
        }
    }

    /// Each item takes at least a byte, so a false length takes no memory.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (len, mut items) = (self.number()?, Vec::new());
        for _ in 0..len {
            items.push(read(self)?);
        }
        Ok(items)
    }
}
