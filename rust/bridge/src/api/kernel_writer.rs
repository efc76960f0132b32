//! `KernelWriterNatives`.

use jcuhash::{Dynamic, KernelWriter};
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject};
use jni::sys::jlong;
use parking_lot::RwLock;

use super::container::{AnyContainer, Table, wrong_kind};
use super::error::{Result, unsigned};
use super::guarded::Lent;
use super::resource;
use crate::jvm::arrays::longs;
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.KernelWriterNatives":
    fn open(container: "jcuhash.internal.Resource", new_keys: jlong, initial: jlong) -> jlong;
    fn open_eraser(container: "jcuhash.internal.Resource") -> jlong;
    fn words(writer: "jcuhash.internal.Resource") -> [jlong];
    fn counts(writer: "jcuhash.internal.Resource") -> [jlong];
    fn release(writer: jlong);
}

/// It holds `None` once it is closed. The writer is dropped first, which ends its borrow of the container.
struct OpenWriter(RwLock<Option<(KernelWriter<'static>, Lent<AnyContainer>)>>);

impl Registered for OpenWriter {
    const NOUN: &'static str = "writer";
}

fn register(
    env: &mut Env,
    container: &JObject,
    open: impl FnOnce(&'static mut AnyContainer) -> Result<KernelWriter<'static>>,
) -> Result<jlong> {
    // SAFETY: only the writer keeps the borrow, and that is dropped before the `Lent`.
    let opened = unsafe { Table::lend(env, container, open) }?;
    Ok(registry::insert(OpenWriter(RwLock::new(Some(opened)))) as jlong)
}

fn open(env: &mut Env, _: JClass, container: JObject, new_keys: jlong, initial: jlong) -> Result<jlong> {
    let new_keys = unsigned("newKeys", new_keys)?;
    register(env, &container, |container| match container {
        AnyContainer::Map(map) => Ok(map.kernel_writer(new_keys, Dynamic(initial as u64))?),
        AnyContainer::Set(set) => Ok(set.kernel_writer(new_keys)?),
        AnyContainer::Index(index) => Ok(index.kernel_writer(new_keys)?),
        AnyContainer::Multimap(_) => Err(wrong_kind()),
    })
}

fn open_eraser(env: &mut Env, _: JClass, container: JObject) -> Result<jlong> {
    register(env, &container, |container| match container {
        AnyContainer::Map(map) => Ok(map.kernel_eraser()?),
        AnyContainer::Set(set) => Ok(set.kernel_eraser()?),
        AnyContainer::Index(_) | AnyContainer::Multimap(_) => Err(wrong_kind()),
    })
}

fn with_writer<T>(env: &mut Env, writer: &JObject, work: impl FnOnce(&KernelWriter) -> T) -> Result<T> {
    let writer = resource::get::<OpenWriter>(env, writer)?;
    writer.0.read().as_ref().map(|(writer, _)| work(writer)).ok_or_else(resource::closed::<OpenWriter>)
}

fn words<'local>(env: &mut Env<'local>, _: JClass, writer: JObject) -> Result<JLongArray<'local>> {
    let words = with_writer(env, &writer, |writer| writer.words())?;
    Ok(longs(env, &words)?)
}

fn counts<'local>(env: &mut Env<'local>, _: JClass, writer: JObject) -> Result<JLongArray<'local>> {
    let counts = with_writer(env, &writer, |writer| writer.counts())??;
    Ok(longs(env, &[counts.added, counts.failed, counts.erased])?)
}

fn release(_: &mut Env, _: JClass, writer: jlong) -> Result<()> {
    let opened = resource::remove::<OpenWriter>(writer as Handle)?.0.write().take();
    let (writer, _container) = opened.ok_or_else(resource::closed::<OpenWriter>)?;
    Ok(writer.close().map(drop)?)
}
