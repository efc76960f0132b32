//! Numbers as batches of any type, in each place where a batch can lie.

use std::cell::Cell;

use jcuhash::{Column, DataType, Device, Dynamic, HostArray, Input, Output, Result};
use parking_lot::Mutex;

pub struct Bytes {
    bytes: Mutex<Vec<u8>>,
    width: usize,
}

impl HostArray for Bytes {
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()> {
        to.copy_from_slice(&self.bytes.lock()[first_element as usize * self.width..][..to.len()]);
        Ok(())
    }

    fn write(&self, first_element: u64, from: &[u8]) -> Result<()> {
        self.bytes.lock()[first_element as usize * self.width..][..from.len()].copy_from_slice(from);
        Ok(())
    }
}

pub enum TestColumn {
    Array(Bytes, DataType, u64),
    Column(Column<Dynamic>),
}

thread_local! {
    static MADE: Cell<u32> = const { Cell::new(0) };
}

impl TestColumn {
    fn array(numbers: &[u64], data_type: DataType) -> TestColumn {
        let width = data_type.width() as usize;
        let bytes =
            Mutex::new(numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect());
        TestColumn::Array(Bytes { bytes, width }, data_type, numbers.len() as u64)
    }

    /// The low bytes of each number: in an array, on the host or on `device`, in an order that gives every mix.
    pub fn anywhere(device: &Device, numbers: &[u64], data_type: DataType) -> TestColumn {
        let array = TestColumn::array(numbers, data_type);
        match MADE.replace(MADE.get() + 1).wrapping_mul(0x9e37_79b1).count_ones() % 4 {
            0 => array,
            1 => TestColumn::Column(array.input::<Dynamic>().copy_to(&Device::cpu()).unwrap()),
            _ => TestColumn::Column(array.input::<Dynamic>().copy_to(device).unwrap()),
        }
    }

    /// Room for `len` answers, none of them right by chance.
    pub fn for_answers(device: &Device, len: usize, data_type: DataType) -> TestColumn {
        TestColumn::anywhere(device, &vec![0x5a5a_5a5a_5a5a_5a5a; len], data_type)
    }

    pub fn input<T>(&self) -> Input<'_, T> {
        match self {
            TestColumn::Array(bytes, data_type, len) => Input::from_array(bytes, *data_type, *len).cast(),
            TestColumn::Column(column) => column.input().cast(),
        }
    }

    pub fn output<T>(&mut self) -> Output<'_, T> {
        match self {
            TestColumn::Array(bytes, data_type, len) => Output::from_array(bytes, *data_type, *len).cast(),
            TestColumn::Column(column) => column.output().cast(),
        }
    }

    pub fn read(&self) -> Vec<u64> {
        match self {
            TestColumn::Array(Bytes { bytes, width }, ..) => {
                let number = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
                bytes.lock().chunks(*width).map(number).collect()
            }
            TestColumn::Column(column) => read(column),
        }
    }
}

pub fn read<T>(column: &Column<T>) -> Vec<u64> {
    let mut copy = TestColumn::array(&vec![0; column.len() as usize], column.data_type());
    copy.output().copy_from(column).unwrap();
    copy.read()
}

/// The integer type of this width.
pub fn integer(width: u32) -> DataType {
    if width == 4 { DataType::Int } else { DataType::Long }
}
