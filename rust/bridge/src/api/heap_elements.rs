//! A Java array of numbers, as the core reads and writes it.

use jcuhash::HostArray;

use crate::jvm::arrays::JavaArray;

/// Elements of `width` bytes in a Java array, from byte `start` on. The core copies them chunk by chunk.
pub struct HeapElements {
    pub array: JavaArray,
    pub start: u64,
    pub width: u64,
}

impl HostArray for HeapElements {
    fn read(&self, first_element: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        self.array.read((self.start + first_element * self.width) as usize, to)
    }

    fn write(&self, first_element: u64, from: &[u8]) -> jcuhash::Result<()> {
        self.array.write((self.start + first_element * self.width) as usize, from)
    }
}
