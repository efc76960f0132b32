//! Arrow's fixed-size lists of numbers, which are vectors.

use jcuhash::{DataType, Dynamic, HostArray, Input};

use super::vector::{Vector, refusal};

/// As a [`HostArray`] it gives the lists' nulls, and refuses a list that is not null and has a null element.
pub struct Lists {
    pub lists: Vector,
    pub elements: Vector,
    pub length: u32,
}

impl Lists {
    pub fn input(&self, element: DataType) -> jcuhash::Result<Input<'_, Dynamic>> {
        let copied = Input::from_array(&self.elements, element, self.elements.len as u64);
        let vectors = self.elements.in_place(element)?.unwrap_or(copied).as_vectors(self.length)?.cast();
        if !self.lists.has_nulls() && !self.elements.has_nulls() {
            return Ok(vectors);
        }
        vectors.with_nulls(Input::from_array(self, DataType::Boolean, self.lists.len as u64).cast::<bool>())
    }
}

impl HostArray for Lists {
    fn read(&self, first: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        let length = self.length as usize;
        for (flag, row) in to.iter_mut().zip(first as usize..) {
            *flag = self.lists.is_marked_null(row).into();
            if *flag == 0
                && self.elements.has_nulls()
                && let Some(element) = (0..length).find(|element| self.elements.is_marked_null(row * length + element))
            {
                return Err(refusal(row, format!("element {element} of its list is null, which no vector can hold")));
            }
        }
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> jcuhash::Result<()> {
        unreachable!("it is only an input")
    }
}
