//! An object that calls take turns at, and that `close()` takes away once they are done.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use jcuhash::Error;
use jni::Env;
use jni::objects::JObject;
use jni::sys::jlong;
use parking_lot::RwLock;

use super::error::Result;
use super::resource::{closed, get, remove};
use crate::registry::{self, Handle, Registered};

/// Reads share the lock, and a write holds it alone. No code of the user's runs under the lock, so nothing can re-enter it.
pub struct Guarded<T> {
    object: RwLock<Option<T>>,
    /// How many [`Frozen`] there are of it.
    freezes: AtomicUsize,
    /// Whether there is a [`Lent`] of it. Then nothing else may even look at the object.
    is_lent: AtomicBool,
}

impl<T: Registered> Registered for Guarded<T> {
    const NOUN: &'static str = T::NOUN;
}

impl<T: Registered> Guarded<T> {
    pub fn register(object: T) -> Handle {
        registry::insert(Guarded { object: RwLock::new(Some(object)), freezes: 0.into(), is_lent: false.into() })
    }

    fn check_not_lent(&self) -> Result<()> {
        if self.is_lent.load(SeqCst) {
            return Err(
                Error::InvalidState(format!("the {} cannot be used while a KernelWriter is open", T::NOUN)).into()
            );
        }
        Ok(())
    }

    fn with_shared<R>(&self, work: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        let object = self.object.read();
        self.check_not_lent()?;
        work(object.as_ref().ok_or_else(closed::<T>)?)
    }

    fn with_exclusive<R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let mut object = self.object.write();
        self.check_not_lent()?;
        if self.freezes.load(SeqCst) > 0 {
            return Err(Error::InvalidState(format!("the {} cannot change while a KernelView is open", T::NOUN)).into());
        }
        work(object.as_mut().ok_or_else(closed::<T>)?)
    }

    pub fn read<R>(env: &mut Env, resource: &JObject, work: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        get::<Self>(env, resource)?.with_shared(work)
    }

    pub fn write<R>(env: &mut Env, resource: &JObject, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        get::<Self>(env, resource)?.with_exclusive(work)
    }

    /// As `read`, and the object then neither changes nor goes until the `Frozen` is dropped.
    pub fn freeze<R>(env: &mut Env, resource: &JObject, work: impl FnOnce(&T) -> Result<R>) -> Result<(R, Frozen<T>)> {
        let guarded = get::<Self>(env, resource)?;
        let result =
            guarded.with_shared(|object| work(object).inspect(|_| _ = guarded.freezes.fetch_add(1, SeqCst)))?;
        Ok((result, Frozen(guarded)))
    }

    /// As `write`, and the object then stays borrowed until the `Lent` is dropped.
    ///
    /// # Safety
    /// Only the result of `work` keeps the borrow, and it is dropped before the `Lent`.
    pub unsafe fn lend<R>(
        env: &mut Env,
        resource: &JObject,
        work: impl FnOnce(&'static mut T) -> Result<R>,
    ) -> Result<(R, Lent<T>)> {
        let guarded = get::<Self>(env, resource)?;
        let result = guarded.with_exclusive(|object| {
            // SAFETY: the `Lent` keeps the object where it is, and everyone else away from it.
            work(unsafe { &mut *std::ptr::from_mut(object) }).inspect(|_| guarded.is_lent.store(true, SeqCst))
        })?;
        Ok((result, Lent(guarded)))
    }

    /// An object that is frozen or lent goes with the last that holds it.
    pub fn release(handle: jlong) -> Result<()> {
        let guarded = remove::<Self>(handle as Handle)?;
        let mut object = guarded.object.write();
        if guarded.freezes.load(SeqCst) == 0 && !guarded.is_lent.load(SeqCst) {
            *object = None;
        }
        Ok(())
    }
}

pub struct Frozen<T>(Arc<Guarded<T>>);

impl<T> Drop for Frozen<T> {
    fn drop(&mut self) {
        self.0.freezes.fetch_sub(1, SeqCst);
    }
}

pub struct Lent<T>(Arc<Guarded<T>>);

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        self.0.is_lent.store(false, SeqCst);
    }
}
