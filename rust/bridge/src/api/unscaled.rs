//! Decimals that Java holds as a `long[]` of unscaled values. The core's have 16 bytes.

use jcuhash::{DataType, Dynamic, Error, HostArray, Input, Result};

use super::heap_elements::HeapElements;

/// So many are converted at a time, on the stack.
const BLOCK: usize = 1024;

pub struct Unscaled {
    pub numbers: HeapElements,
    /// A flag for each row. What lies under a null may have any number of digits.
    pub nulls: Option<HeapElements>,
    pub data_type: DataType,
}

impl Unscaled {
    pub fn input(&self, len: u64) -> Result<Input<'_, Dynamic>> {
        let decimals = Input::from_array(self, self.data_type, len);
        let Some(nulls) = &self.nulls else { return Ok(decimals) };
        decimals.with_nulls(Input::from_array(nulls, DataType::Boolean, len).cast::<bool>())
    }

    fn check_digits(&self, first_row: u64, numbers: &[[u8; 8]]) -> Result<()> {
        let DataType::Decimal { precision, .. } = self.data_type else { return Ok(()) };
        let bound = 10u64.saturating_pow(precision.into());
        let is_too_long = |number: &[u8; 8]| i64::from_ne_bytes(*number).unsigned_abs() >= bound;
        if !numbers.iter().fold(false, |any, number| any | is_too_long(number)) {
            return Ok(());
        }
        let mut flags = [0; BLOCK];
        self.nulls.as_ref().map_or(Ok(()), |nulls| nulls.read(first_row, &mut flags[..numbers.len()]))?;
        let Some(at) = (0..numbers.len()).find(|&at| flags[at] == 0 && is_too_long(&numbers[at])) else {
            return Ok(());
        };
        let (row, number) = (first_row + at as u64, i64::from_ne_bytes(numbers[at]));
        Err(Error::InvalidArgument(format!(
            "row {row} is {number} unscaled, which has too many digits for {}",
            self.data_type
        )))
    }
}

impl HostArray for Unscaled {
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()> {
        let mut block = [[0; 8]; BLOCK];
        for (decimals, first_row) in to.as_chunks_mut::<16>().0.chunks_mut(BLOCK).zip((first_element..).step_by(BLOCK))
        {
            let numbers = &mut block[..decimals.len()];
            self.numbers.read(first_row, numbers.as_flattened_mut())?;
            self.check_digits(first_row, numbers)?;
            for (decimal, number) in decimals.iter_mut().zip(numbers) {
                *decimal = i128::from(i64::from_ne_bytes(*number)).to_ne_bytes();
            }
        }
        Ok(())
    }

    fn write(&self, first_element: u64, from: &[u8]) -> Result<()> {
        let mut block = [[0; 8]; BLOCK];
        for (decimals, first_row) in from.as_chunks::<16>().0.chunks(BLOCK).zip((first_element..).step_by(BLOCK)) {
            let numbers = &mut block[..decimals.len()];
            for ((number, decimal), row) in numbers.iter_mut().zip(decimals).zip(first_row..) {
                let wide = i128::from_ne_bytes(*decimal);
                let overflow = |_| Error::Overflow(format!("row {row} is {wide} unscaled, which does not fit a long"));
                *number = i64::try_from(wide).map_err(overflow)?.to_ne_bytes();
            }
            self.numbers.write(first_row, numbers.as_flattened())?;
        }
        Ok(())
    }
}
