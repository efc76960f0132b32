//! Moves the library's own arrays from one device to another.

use super::call::Call;
use super::field::Field;
use super::operand::Home;
use crate::data_type::DataType;
use crate::device::Device;
use crate::error::Result;
use crate::memory::{Array, Lifetime};

pub struct Moving {
    from: Home,
    to: Call,
}

impl Moving {
    /// No work may be using the arrays.
    pub fn new(from: &Device, to: &Device) -> Result<Moving> {
        Ok(Moving { from: Home::new(from), to: Call::new(to, &[], None)? })
    }

    /// Replaces an array with its copy, and waits.
    pub fn replace(&self, array: &mut Array) -> Result<()> {
        let (source, bytes) = (array.span(), array.span().bytes());
        let copy = self.to.backend.array(source.len(), source.width(), Lifetime::Kept)?;
        let source = Field::of_spans(DataType::Byte, source.cast(bytes, 1).into(), &self.from);
        self.to
            .and_wait(|_| self.to.upload(copy.span().cast(bytes, 1), source.plain().expect("it has only elements")))?;
        *array = copy;
        Ok(())
    }
}
