//! Handles: the integers by which Java and C name this library's objects.
//!
//! A handle is a slot and that slot's generation, so a stale or invented one finds nothing. A call holds its object
//! by an `Arc`, so a racing destroy takes effect when the call ends.
//!
//! A reader's batch makes and destroys a dozen handles. So that threads do not queue for one lock, each puts its objects
//! into one of several shards.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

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

type Objects = SlotMap<DefaultKey, Entry>;

/// It shares no cache line with another.
#[derive(Default)]
#[repr(align(128))]
struct Shard(RwLock<Objects>);

const SHARD_COUNT: usize = 32;
/// A handle's low 32 bits are the slot, and above that its shard.
const SLOT_BITS: u32 = 32 - SHARD_COUNT.ilog2();

static SHARDS: Lazy<[Shard; SHARD_COUNT]> = Lazy::new(Default::default);
static THREADS_SO_FAR: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_SHARD: usize = THREADS_SO_FAR.fetch_add(1, Relaxed) % SHARD_COUNT;
}

fn handle_of(shard: usize, key: DefaultKey) -> Handle {
    key.data().as_ffi() | (shard as u64) << SLOT_BITS
}

fn shard_and_key(handle: Handle) -> (usize, DefaultKey) {
    let shard = (handle >> SLOT_BITS) as usize % SHARD_COUNT;
    (shard, KeyData::from_ffi(handle ^ (shard as u64) << SLOT_BITS).into())
}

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
    let (shard, entry) = (OWN_SHARD.with(|&shard| shard), Entry { noun: T::NOUN, object: Arc::new(object) });
    let mut objects = SHARDS[shard].0.write();
    assert!(objects.len() + 1 < 1 << SLOT_BITS, "too many objects are open at once");
    handle_of(shard, objects.insert(entry))
}

pub fn get<T: Registered>(handle: Handle) -> Result<Arc<T>, BadHandle> {
    find(&SHARDS[shard_and_key(handle).0].0.read(), handle)
}

/// Every object of one kind.
pub fn all<T: Registered>() -> Vec<(Handle, Arc<T>)> {
    let mut all = Vec::new();
    for (shard, Shard(objects)) in SHARDS.iter().enumerate() {
        let of_kind = |(key, entry): (_, &Entry)| Some((handle_of(shard, key), entry.object.clone().downcast().ok()?));
        all.extend(objects.read().iter().filter_map(of_kind));
    }
    all
}

/// Invalidates a handle. The object is returned so that it is dropped outside the lock: freeing may wait for the GPU.
pub fn remove<T: Registered>(handle: Handle) -> Result<Arc<T>, BadHandle> {
    let (shard, key) = shard_and_key(handle);
    let mut objects = SHARDS[shard].0.write();
    let object = find(&objects, handle)?;
    objects.remove(key);
    Ok(object)
}

fn find<T: Registered>(objects: &Objects, handle: Handle) -> Result<Arc<T>, BadHandle> {
    let bad = |found| BadHandle { handle, wanted: T::NOUN, found };
    let (shard, key) = shard_and_key(handle);
    // `from_ffi` rounds the generation, which would let a neighbouring integer pass for the handle.
    let entry = objects.get(key).filter(|_| handle_of(shard, key) == handle).ok_or_else(|| bad(None))?;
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
    fn any_thread_finds_and_removes_what_others_have_inserted() {
        #[derive(Debug)]
        struct Plum(usize);
        impl Registered for Plum {
            const NOUN: &'static str = "plum";
        }
        let on_own_thread = |number| std::thread::spawn(move || insert(Plum(number))).join().unwrap();
        let handles = Vec::from_iter((0..3 * SHARD_COUNT).map(on_own_thread));
        let listed = all::<Plum>();
        assert!(listed.len() == handles.len() && listed.iter().all(|(handle, plum)| handles[plum.0] == *handle));
        assert!(handles.iter().map(|&handle| remove::<Plum>(handle).unwrap().0).eq(0..handles.len()));
        assert!(all::<Plum>().is_empty());
    }

    #[test]
    fn invented_handles_find_nothing() {
        let apple = insert(Apple(1));
        for handle in [0, 1, apple ^ (1 << 32), u64::MAX] {
            assert!(get::<Apple>(handle).is_err(), "{handle:#x}");
        }
    }
}
