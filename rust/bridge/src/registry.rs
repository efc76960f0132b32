//! Handles: the integers by which Java and C name this library's objects.
//!
//! A handle is a slot and that slot's generation, so a stale or invented one finds nothing. A call holds its object
//! by an `Arc`, so a racing destroy takes effect when the call ends.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::RwLock;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

/// Never 0, which is what an unused handle holds.
pub type Handle = u64;

/// A kind of object that has handles.
pub trait Registered: Any + Send + Sync {
    /// What messages call it.
    const NOUN: &'static str;
}

struct Entry {
    noun: &'static str,
    object: Arc<dyn Any + Send + Sync>,
}

static OBJECTS: Lazy<RwLock<SlotMap<DefaultKey, Entry>>> = Lazy::new(RwLock::default);

/// A handle that names no object of the wanted kind.
#[derive(Debug)]
pub struct BadHandle {
    handle: Handle,
    wanted: &'static str,
    found: Option<&'static str>,
}

impl fmt::Display for BadHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { handle, wanted, found } = self;
        match found {
            Some(found) => write!(f, "the {wanted} handle is of another kind: {found}"),
            None if *handle == 0 => write!(f, "the {wanted} handle is unused"),
            None => write!(f, "the {wanted} handle {handle:#x} is destroyed, or was never created"),
        }
    }
}

pub fn insert<T: Registered>(object: T) -> Handle {
    OBJECTS.write().insert(Entry { noun: T::NOUN, object: Arc::new(object) }).data().as_ffi()
}

pub fn get<T: Registered>(handle: Handle) -> Result<Arc<T>, BadHandle> {
    find(&OBJECTS.read(), handle)
}

/// Every object of one kind.
pub fn all<T: Registered>() -> Vec<(Handle, Arc<T>)> {
    let objects = OBJECTS.read();
    let of_kind =
        |(key, entry): (DefaultKey, &Entry)| Some((key.data().as_ffi(), Arc::clone(&entry.object).downcast().ok()?));
    objects.iter().filter_map(of_kind).collect()
}

/// Invalidates a handle. The object is returned so that it is dropped outside the lock: freeing may wait for the GPU.
pub fn remove<T: Registered>(handle: Handle) -> Result<Arc<T>, BadHandle> {
    let mut objects = OBJECTS.write();
    let object = find(&objects, handle)?;
    objects.remove(KeyData::from_ffi(handle).into());
    Ok(object)
}

fn find<T: Registered>(objects: &SlotMap<DefaultKey, Entry>, handle: Handle) -> Result<Arc<T>, BadHandle> {
    let bad = |found| BadHandle { handle, wanted: T::NOUN, found };
    let key = KeyData::from_ffi(handle);
    // `from_ffi` rounds the generation, which would let a neighbouring integer pass for the handle.
    let entry = objects.get(key.into()).filter(|_| key.as_ffi() == handle).ok_or_else(|| bad(None))?;
    Arc::clone(&entry.object).downcast().map_err(|_| bad(Some(entry.noun)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    struct Apple(u32);
    impl Registered for Apple {
        const NOUN: &'static str = "apple";
    }

    #[derive(Debug)]
    struct Pear;
    impl Registered for Pear {
        const NOUN: &'static str = "pear";
    }

    #[test]
    fn a_removed_handle_stays_dead_when_its_slot_is_reused() {
        let old = insert(Apple(1));
        remove::<Apple>(old).unwrap();
        let new = insert(Apple(2));
        assert!(get::<Apple>(old).is_err());
        assert!(remove::<Apple>(old).is_err());
        assert_eq!(get::<Apple>(new).unwrap().0, 2);
    }

    #[test]
    fn a_handle_of_another_kind_is_refused_and_survives() {
        let apple = insert(Apple(1));
        assert_eq!(remove::<Pear>(apple).unwrap_err().to_string(), "the pear handle is of another kind: apple");
        assert!(get::<Apple>(apple).is_ok());
    }

    #[test]
    fn invented_handles_find_nothing() {
        let apple = insert(Apple(1));
        for handle in [0, 1, apple ^ (1 << 32), u64::MAX] {
            assert!(get::<Apple>(handle).is_err(), "{handle:#x}");
        }
    }
}
