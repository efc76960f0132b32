//! The map.

use std::io::Read;
use std::marker::PhantomData;

use super::kernel_writer::KernelWriter;
use super::options::Options;
use super::store::with_values;
use super::stored::{Kind, StoredContainer};
use super::traits::container_over_table;
use super::typed_table::{Inserted, TypedTable, Writing};
use crate::column::{Column, Input, Output};
use crate::data_type::{DataType, Element, Frame, Key, Scalar, Vector};
use crate::device::Device;
use crate::error::{Result, require};
use crate::keys::KeyType;
use crate::passes::{Answer, Reading, Rule};
use crate::state::any_value::ValueType;

/// How [`BulkMap::merge`] combines a key's values. Vectors are combined element by element, floats in their own precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merge {
    /// An integer total that does not fit the value type is an [`Error::Overflow`](crate::Error::Overflow). One call adds
    /// `f32` values as `f64`, and rounds each total once. Floating-point sums may differ in rounding from run to run.
    Sum,
    /// NaN wins, and -0 is below +0.
    Min,
    /// NaN wins, and +0 is above -0.
    Max,
    /// As `Sum`, but integers wrap around.
    WrappingSum,
}

/// A map from keys of any type to values of any type. Every operation takes a batch. A number or a vector cannot be null.
///
/// A lookup from columns on a GPU into a column there does not wait; every other call does. A call that fails has
/// changed no contents, so it can be repeated.
///
/// ```
/// use jcuhash::{BulkMap, Device, DeviceChoice, Merge, Options};
///
/// let mut totals = BulkMap::<i64, f64>::new(&Device::choose(DeviceChoice::Auto)?, Options::default())?;
/// totals.merge(&[7, 3, 7], &[1.5, 2.0, 0.25], Merge::Sum)?;
/// let mut spent = [0.0; 2];
/// totals.get(&[7, 8], 0.0, &mut spent)?;
/// assert_eq!(spent, [1.75, 0.0]);
/// # Ok::<(), jcuhash::Error>(())
/// ```
pub struct BulkMap<K, V> {
    pub(crate) typed: TypedTable,
    types: PhantomData<(K, V)>,
}

container_over_table!(BulkMap<K, V>);

impl<K: Key, V: Key> BulkMap<K, V> {
    /// An empty map.
    pub fn new(device: &Device, options: Options) -> Result<Self> {
        Self::with_types(device, KeyType::of(K::KEY_TYPE)?, ValueType::of(V::KEY_TYPE), options)
    }

    /// Reads the stored form, and not a byte more. It keeps the recency that was stored.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::read(device, KeyType::of(K::KEY_TYPE)?, ValueType::of(V::KEY_TYPE), from, None)
    }
}

impl<V: Key> BulkMap<Frame, V> {
    /// An empty map whose keys have fields of these types, up to 64.
    pub fn with_fields(device: &Device, fields: &[DataType], options: Options) -> Result<Self> {
        Self::with_types(device, KeyType::frame(fields)?, ValueType::of(V::KEY_TYPE), options)
    }

    /// Reads the stored form of such keys, and not a byte more.
    pub fn read_with_fields(device: &Device, fields: &[DataType], from: impl Read) -> Result<Self> {
        Self::read(device, KeyType::frame(fields)?, ValueType::of(V::KEY_TYPE), from, None)
    }
}

impl<K: Key, T: Element> BulkMap<K, Vector<T>> {
    /// An empty map to vectors of this length.
    ///
    /// ```
    /// use jcuhash::{BulkMap, Device, Input, Options, Vector};
    ///
    /// let mut rows = BulkMap::<i64, Vector<f32>>::of_vectors(&Device::cpu(), 2, Options::default().maximum_size(2))?;
    /// rows.put(&[7, 8], Input::from(&[0.5, 1.5, 2.5, 3.5]).as_vectors(2)?)?;
    /// assert_eq!(rows.take(&[7])?.to_vec()?, [0.5, 1.5]);
    /// rows.put(&[9], Input::from(&[4.5, 5.5]).as_vectors(2)?)?;
    /// assert_eq!(rows.take(&[7, 8, 9])?.input().null_count()?, 1);
    /// # Ok::<(), jcuhash::Error>(())
    /// ```
    pub fn of_vectors(device: &Device, length: u32, options: Options) -> Result<Self> {
        Self::with_types(device, KeyType::of(K::KEY_TYPE)?, ValueType::of(DataType::vector(T::TYPE, length)?), options)
    }
}

impl<K: Scalar, V: Scalar> BulkMap<K, V> {
    /// An empty map for keys and values of the types of these batches, which need have no rows.
    pub fn like<'a>(
        device: &Device,
        keys: impl Into<Input<'a, K>>,
        values: impl Into<Input<'a, V>>,
        options: Options,
    ) -> Result<Self> {
        Self::with_types(device, KeyType::of_batch(keys.into())?, ValueType::of_batch(values.into()), options)
    }

    /// Reads the stored form of such a map. Options that cannot hold its keys are refused. Without any, it keeps the recency
    /// that was stored.
    pub fn read_like<'a>(
        device: &Device,
        keys: impl Into<Input<'a, K>>,
        values: impl Into<Input<'a, V>>,
        from: impl Read,
        options: Option<Options>,
    ) -> Result<Self> {
        Self::read(device, KeyType::of_batch(keys.into())?, ValueType::of_batch(values.into()), from, options)
    }

    #[doc(hidden)]
    pub fn with_types(device: &Device, key: KeyType, value: ValueType, options: Options) -> Result<Self> {
        TypedTable::new(device, Kind::Map, key, Some(value), options).map(Self::of)
    }

    fn of(typed: TypedTable) -> Self {
        BulkMap { typed, types: PhantomData }
    }

    fn read(
        device: &Device,
        key: KeyType,
        value: ValueType,
        from: impl Read,
        options: Option<Options>,
    ) -> Result<Self> {
        Self::from_stored(device, &StoredContainer::read(from, Kind::Map, key, Some(value))?, options)
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, stored: &StoredContainer, options: Option<Options>) -> Result<Self> {
        TypedTable::from_stored(device, stored, options).map(Self::of)
    }

    /// A copy with the same capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        self.typed.copy_to(device).map(Self::of)
    }

    fn value_type(&self) -> &ValueType {
        self.typed.value_type.as_ref().expect("a map has values")
    }

    fn writing<'a>(&self, keys: Input<K>, values: Input<'a, V>, rule: Rule) -> Result<Writing<'a>> {
        Ok(Writing::of_values(self.value_type().fields_of(values, keys.len())?, rule))
    }

    fn check_numeric(&self, call: &str) -> Result<()> {
        let value_type = self.value_type();
        require!(value_type.is_numeric(), "{call} needs values that are numbers or vectors, not of type {value_type}");
        Ok(())
    }

    fn combine(&mut self, keys: Input<K>, writing: Writing, how: Merge) -> Result<Inserted> {
        let value_type = self.value_type().data_type();
        let floating = value_type.element().reading() == Reading::Float;
        let rule = match how {
            Merge::Sum | Merge::WrappingSum if floating => Rule::FloatSum,
            Merge::Min if floating => Rule::FloatMin,
            Merge::Max if floating => Rule::FloatMax,
            Merge::Sum | Merge::WrappingSum => Rule::Sum,
            Merge::Min => Rule::Min,
            Merge::Max => Rule::Max,
        };
        let is_exact =
            if floating { rule == Rule::FloatSum && value_type == DataType::Float } else { how == Merge::Sum };
        self.typed.write(keys, Writing { rule, is_exact, ..writing })
    }

    /// Stores the pairs. The last value of a key wins.
    pub fn put<'a>(&mut self, keys: impl Into<Input<'a, K>>, values: impl Into<Input<'a, V>>) -> Result<Inserted> {
        let keys = keys.into();
        self.typed.write(keys, self.writing(keys, values.into(), Rule::Last)?)
    }

    /// Stores the pairs of absent keys. The first value of a key wins.
    pub fn put_if_absent<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        values: impl Into<Input<'a, V>>,
    ) -> Result<Inserted> {
        let keys = keys.into();
        self.typed.write(keys, self.writing(keys, values.into(), Rule::First)?)
    }

    /// As `put_if_absent`, and writes each key's value after that. A row whose key is refused gets its own. For numbers and
    /// vectors.
    pub fn get_or_put<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        values: impl Into<Input<'a, V>>,
        out: impl Into<Output<'a, V>>,
    ) -> Result<Inserted> {
        self.check_numeric("getOrPut")?;
        let keys = keys.into();
        let mut writing = self.writing(keys, values.into(), Rule::First)?;
        writing.out.values = Some(out.into().expect("the output", self.value_type().data_type(), keys.len())?);
        self.typed.write(keys, writing)
    }

    /// Combines each number or vector with the one stored for its key. An absent key starts from its first value.
    pub fn merge<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        values: impl Into<Input<'a, V>>,
        how: Merge,
    ) -> Result<Inserted> {
        self.check_numeric("merge")?;
        let keys = keys.into();
        self.combine(keys, self.writing(keys, values.into(), Rule::Sum)?, how)
    }

    /// Adds one to a key's number for each of its rows, as [`Merge::Sum`] does.
    pub fn increment<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<Inserted> {
        let constant = match self.value_type().data_type() {
            DataType::Float => 1f32.bits(),
            DataType::Double => 1f64.bits(),
            other => {
                require!(
                    other.is_number(),
                    "increment needs values that are numbers, not of type {}",
                    self.value_type()
                );
                1
            }
        };
        self.combine(keys.into(), Writing { constant, ..Writing::adding(None, None) }, Merge::Sum)
    }

    /// Writes each key's value, or `missing` if that is absent or null. For vectors, and values of up to eight bytes.
    pub fn get<'a>(&self, keys: impl Into<Input<'a, K>>, missing: V, out: impl Into<Output<'a, V>>) -> Result<()> {
        let value_type = self.value_type().data_type();
        require!(
            (1..=8).contains(&value_type.element().width()),
            "nothing can stand for a missing value of type {}: get the values as a column, with nulls",
            self.value_type()
        );
        self.typed.find(keys.into(), Answer::ValueOr(value_type.filling(missing.bits())), out.into(), value_type)
    }

    /// Each key's value in a new column, or a null if the key is absent. Waits.
    pub fn take<'a>(&self, keys: impl Into<Input<'a, K>>) -> Result<Column<V>> {
        self.typed.take_values(keys.into())
    }

    /// Writes whether the map has each key.
    pub fn contains<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, bool>>) -> Result<()> {
        self.typed.find(keys.into(), Answer::Presence, out.into(), DataType::Boolean)
    }

    /// Removes the keys, and returns how many were removed.
    pub fn remove<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<u64> {
        self.typed.remove(keys.into())
    }

    /// Removes the keys that were last used while the time was under `before`, and returns them with their values.
    pub fn expire(&mut self, before: i64) -> Result<(Column<K>, Column<V>)> {
        self.typed.expire(before).map(with_values)
    }

    /// Removes so many keys, or all: those that were used longest ago. Returns them with their values.
    pub fn evict(&mut self, count: u64) -> Result<(Column<K>, Column<V>)> {
        self.typed.evict(count).map(with_values)
    }

    /// Lets your own kernels add keys, through a `jcuhash::Writer<Key, Value>`. At least `new_keys` new ones fit. Its `find_or_insert` gives a new key
    /// the value `initial`.
    ///
    /// The keys must be integers of 4 or 8 bytes, and the values numbers of that size. A table with a fixed capacity or recency is refused.
    pub fn kernel_writer(&mut self, new_keys: u64, initial: V) -> Result<KernelWriter<'_>> {
        self.typed.kernel_writer(new_keys, initial.bits())
    }

    /// Lets your own kernels remove keys, through a `jcuhash::Eraser<Key, Value>`. It takes the tables that `kernel_writer` does.
    pub fn kernel_eraser(&mut self) -> Result<KernelWriter<'_>> {
        self.typed.kernel_eraser()
    }

    /// Copies of all keys and their values, in no order.
    pub fn entries(&self) -> Result<(Column<K>, Column<V>)> {
        self.typed.export().map(with_values)
    }
}
