//! `TableNatives`: the life of the four containers, and what they have in common.

use std::sync::Arc;

use jcuhash::{BulkMap, BulkMultimap, BulkSet, Container, Decoder, Device, Dynamic, KeyIndex, Kind, Mutable, Options};
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject};
use jni::sys::{jboolean, jdouble, jint, jlong};
use parking_lot::RwLock;

use super::array::longs;
use super::batch::{Batch, data_type};
use super::policy::{Failure, Result, invalid, unsigned};
use super::resource;
use super::stream::{self, Sink};
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.TableNatives":
    fn create(
        kind: jint, device: "jcuhash.internal.Resource", key: jint, value: jint, expected_size: jlong,
        fixed_capacity: jboolean, seeded: jboolean, seed: jlong, space_usage: jdouble, hash_functions: jint
    ) -> jlong;
    fn build(
        device: "jcuhash.internal.Resource", keys: "jcuhash.internal.Batch", values: "jcuhash.internal.Batch"
    ) -> jlong;
    fn open_reader(kind: jint, device: "jcuhash.internal.Resource", key: jint, value: jint) -> jlong;
    fn copy_to(table: "jcuhash.internal.Resource", device: "jcuhash.internal.Resource") -> jlong;
    fn open_writer(table: "jcuhash.internal.Resource") -> jlong;
    fn size(table: "jcuhash.internal.Resource") -> jlong;
    fn bytes(table: "jcuhash.internal.Resource") -> jlong;
    fn capacity(table: "jcuhash.internal.Resource") -> jlong;
    fn rehash(table: "jcuhash.internal.Resource", keys: jlong);
    fn clear(table: "jcuhash.internal.Resource");
    fn statistics(table: "jcuhash.internal.Resource") -> [jlong];
    fn release(table: jlong);
}

/// `TableNatives`' constants.
const MAP: jint = 0;
const SET: jint = 1;
const INDEX: jint = 2;
const MULTIMAP: jint = 3;

pub enum Table {
    Map(BulkMap<Dynamic, Dynamic>),
    Set(BulkSet<Dynamic>),
    Index(KeyIndex<Dynamic>),
    Multimap(BulkMultimap<Dynamic, Dynamic>),
}

impl Table {
    fn container(&self) -> &dyn Container {
        match self {
            Table::Map(map) => map,
            Table::Set(set) => set,
            Table::Index(index) => index,
            Table::Multimap(multimap) => multimap,
        }
    }

    fn mutable(&self) -> Result<&dyn Mutable> {
        match self {
            Table::Map(map) => Ok(map),
            Table::Set(set) => Ok(set),
            Table::Index(index) => Ok(index),
            Table::Multimap(_) => Err(wrong_kind()),
        }
    }

    fn mutable_mut(&mut self) -> Result<&mut dyn Mutable> {
        match self {
            Table::Map(map) => Ok(map),
            Table::Set(set) => Ok(set),
            Table::Index(index) => Ok(index),
            Table::Multimap(_) => Err(wrong_kind()),
        }
    }
}

pub fn wrong_kind() -> Failure {
    invalid("this kind of table has no such operation".into())
}

/// Reads run side by side and a write excludes the rest. No code of the user's runs under the lock, so none can
/// re-enter it. It holds `None` once the table is closed.
struct Shared(RwLock<Option<Table>>);

impl Registered for Shared {
    const NOUN: &'static str = "table";
}

fn register(table: Table) -> Result<jlong> {
    Ok(registry::insert(Shared(RwLock::new(Some(table)))) as jlong)
}

pub fn read<T>(env: &mut Env, table: &JObject, work: impl FnOnce(&Table) -> Result<T>) -> Result<T> {
    work(resource::get::<Shared>(env, table)?.0.read().as_ref().ok_or_else(resource::closed::<Shared>)?)
}

pub fn write<T>(env: &mut Env, table: &JObject, work: impl FnOnce(&mut Table) -> Result<T>) -> Result<T> {
    work(resource::get::<Shared>(env, table)?.0.write().as_mut().ok_or_else(resource::closed::<Shared>)?)
}

#[expect(clippy::too_many_arguments, reason = "the Java method's parameters")]
fn create(
    env: &mut Env,
    _: JClass,
    kind: jint,
    device: JObject,
    key: jint,
    value: jint,
    expected_size: jlong,
    fixed_capacity: jboolean,
    seeded: jboolean,
    seed: jlong,
    space_usage: jdouble,
    hash_functions: jint,
) -> Result<jlong> {
    let mut options = Options::default().expected_size(unsigned("the expected size", expected_size)?);
    if fixed_capacity {
        options = options.fixed_capacity();
    }
    if seeded {
        options = options.seed(seed as u64);
    }
    if space_usage != 0.0 {
        options = options.space_usage(space_usage)?;
    }
    if hash_functions != 0 {
        options = options.hash_functions(hash_functions as u32)?;
    }
    let (device, key) = (resource::get::<Device>(env, &device)?, data_type(key)?);
    register(match kind {
        MAP => Table::Map(BulkMap::with_types(&device, key, data_type(value)?, options)?),
        SET => Table::Set(BulkSet::with_type(&device, key, options)?),
        INDEX => Table::Index(KeyIndex::with_type(&device, key, options)?),
        _ => return Err(wrong_kind()),
    })
}

fn build(env: &mut Env, _: JClass, device: JObject, keys: JObject, values: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    let (keys, values) = (Batch::new(env, &keys)?, Batch::new(env, &values)?);
    register(Table::Multimap(BulkMultimap::build(&device, keys.input()?, values.input()?)?))
}

fn open_reader(env: &mut Env, _: JClass, kind: jint, device: JObject, key: jint, value: jint) -> Result<jlong> {
    let (kind, value) = match kind {
        MAP => (Kind::Map, Some(data_type(value)?)),
        SET => (Kind::Set, None),
        INDEX => (Kind::Index, None),
        MULTIMAP => (Kind::Multimap, Some(data_type(value)?)),
        _ => return Err(wrong_kind()),
    };
    let decoder = Decoder::new(kind, data_type(key)?, value)?;
    Ok(stream::open_sink(StoredTable { device: resource::get(env, &device)?, kind, decoder }))
}

struct StoredTable {
    device: Arc<Device>,
    kind: Kind,
    decoder: Decoder,
}

impl Sink for StoredTable {
    fn wanted(&self) -> usize {
        self.decoder.wanted()
    }

    fn feed(&mut self, bytes: Vec<u8>) -> jcuhash::Result<()> {
        self.decoder.feed(&bytes)
    }

    fn finish(self: Box<Self>) -> jcuhash::Result<Handle> {
        let (device, contents) = (&self.device, &self.decoder.finish()?);
        let table = match self.kind {
            Kind::Map => Table::Map(BulkMap::from_stored(device, contents)?),
            Kind::Set => Table::Set(BulkSet::from_stored(device, contents)?),
            Kind::Index => Table::Index(KeyIndex::from_stored(device, contents)?),
            Kind::Multimap => Table::Multimap(BulkMultimap::from_stored(device, contents)?),
        };
        Ok(registry::insert(Shared(RwLock::new(Some(table)))))
    }
}

fn copy_to(env: &mut Env, _: JClass, table: JObject, device: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    read(env, &table, |table| {
        register(match table {
            Table::Map(map) => Table::Map(map.copy_to(&device)?),
            Table::Set(set) => Table::Set(set.copy_to(&device)?),
            Table::Index(index) => Table::Index(index.copy_to(&device)?),
            Table::Multimap(multimap) => Table::Multimap(multimap.copy_to(&device)?),
        })
    })
}

/// The writer has a copy of the contents, so the stream may block, or call the table.
fn open_writer(env: &mut Env, _: JClass, table: JObject) -> Result<jlong> {
    read(env, &table, |table| Ok(stream::open_source(table.container().snapshot()?)))
}

fn size(env: &mut Env, _: JClass, table: JObject) -> Result<jlong> {
    read(env, &table, |table| Ok(table.container().len() as jlong))
}

fn bytes(env: &mut Env, _: JClass, table: JObject) -> Result<jlong> {
    read(env, &table, |table| Ok(table.container().bytes() as jlong))
}

fn capacity(env: &mut Env, _: JClass, table: JObject) -> Result<jlong> {
    read(env, &table, |table| Ok(table.mutable()?.capacity() as jlong))
}

fn rehash(env: &mut Env, _: JClass, table: JObject, keys: jlong) -> Result<()> {
    write(env, &table, |table| Ok(table.mutable_mut()?.rehash(unsigned("keys", keys)?)?))
}

fn clear(env: &mut Env, _: JClass, table: JObject) -> Result<()> {
    write(env, &table, |table| Ok(table.mutable_mut()?.clear()?))
}

fn statistics<'local>(env: &mut Env<'local>, _: JClass, table: JObject) -> Result<JLongArray<'local>> {
    let statistics = read(env, &table, |table| Ok(table.mutable()?.statistics()?))?;
    longs(env, &[&[statistics.build_attempts.into(), statistics.stash_size], &statistics.probe_histogram[..]].concat())
}

/// Waits for the calls in progress, and then, by dropping the table, for its lookups.
fn release(_: &mut Env, _: JClass, table: jlong) -> Result<()> {
    resource::remove::<Shared>(table as Handle)?.0.write().take();
    Ok(())
}
