//! What the containers have in common.

use std::io::Write;

use super::kernel_view::KernelView;
use super::stored::Snapshot;
use super::typed_table::Statistics;
use crate::device::Device;
use crate::error::Result;

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// A map, a set, an index or a multimap. Dropping one waits for its lookups.
pub trait Container: sealed::Sealed + Send + Sync {
    /// The number of keys; of a multimap, the number of pairs.
    fn len(&self) -> u64;

    /// Whether it holds nothing.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes that it holds on its device.
    fn bytes(&self) -> u64;

    /// Its device. Calls that have no GPU column run on this device's stream.
    fn device(&self) -> &Device;

    /// A copy of the contents.
    fn snapshot(&self) -> Result<Snapshot>;

    /// Writes the stored form.
    fn write_to(&self, to: &mut dyn Write) -> Result<()> {
        self.snapshot()?.write_to(to)
    }
}

/// A container that can change.
pub trait Mutable: Container {
    /// How many keys fit without growing.
    fn capacity(&self) -> u64;

    /// Sets the capacity to the greatest of `keys`, the size and 128, and gives back the memory of removed keys.
    /// A failure changes nothing.
    fn rehash(&mut self, keys: u64) -> Result<()>;

    /// Sets the time at which keys are used from now on, in any unit. An earlier time is ignored. It starts at `i64::MIN`.
    /// Without [`Options::recency`](crate::Options::recency), this and a container's `expire` and `evict` fail.
    fn advance_time(&mut self, now: i64) -> Result<()>;

    /// Removes all keys, and keeps the capacity.
    fn clear(&mut self) -> Result<()>;

    /// How the keys are spread over their candidate buckets and the stash.
    fn statistics(&self) -> Result<Statistics>;

    /// A view for lookups from your own kernels. The keys must be integers of 4 or 8 bytes, and a map's values numbers of
    /// that size. Of the tables with recency, only an index has a view.
    fn kernel_view(&self) -> Result<KernelView<'_>>;
}

/// Implements [`crate::Container`] and [`crate::Mutable`] for a type with a field `typed`.
macro_rules! container_over_table {
    ($name:ident<$($parameter:ident),+>) => {
        impl<$($parameter),+> $crate::containers::traits::sealed::Sealed for $name<$($parameter),+> {}

        impl<$($parameter: $crate::Scalar),+> $crate::Container for $name<$($parameter),+> {
            fn len(&self) -> u64 {
                self.typed.table().len()
            }

            fn bytes(&self) -> u64 {
                self.typed.bytes()
            }

            fn device(&self) -> &$crate::Device {
                &self.typed.device
            }

            fn snapshot(&self) -> $crate::Result<$crate::Snapshot> {
                self.typed.snapshot()
            }
        }

        impl<$($parameter: $crate::Scalar),+> $crate::Mutable for $name<$($parameter),+> {
            fn capacity(&self) -> u64 {
                self.typed.capacity()
            }

            fn rehash(&mut self, keys: u64) -> $crate::Result<()> {
                self.typed.rehash(keys)
            }

            fn advance_time(&mut self, now: i64) -> $crate::Result<()> {
                self.typed.advance_time(now)
            }

            fn clear(&mut self) -> $crate::Result<()> {
                self.typed.clear()
            }

            fn statistics(&self) -> $crate::Result<$crate::Statistics> {
                self.typed.statistics()
            }

            fn kernel_view(&self) -> $crate::Result<$crate::KernelView<'_>> {
                self.typed.kernel_view()
            }
        }
    };
}
pub(crate) use container_over_table;
