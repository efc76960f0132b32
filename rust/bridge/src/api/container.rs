//! `ContainerNatives`: creating, copying, storing and closing the four containers, and the calls that they share.

use std::sync::Arc;

use jcuhash::{BulkMap, BulkMultimap, BulkSet, Container, Decoder, Device, Dynamic, KeyIndex, Kind, Mutable, Options};
use jni::Env;
use jni::objects::{JClass, JIntArray, JLongArray, JObject};
use jni::sys::{jint, jlong};

use super::codes::{self, key_type, value_type};
use super::error::{ApiError, Result, invalid, unsigned};
use super::guarded::Guarded;
use super::operand::Operand;
use super::options;
use super::resource;
use super::stream::{self, Sink};
use crate::jvm::arrays::longs;
use crate::jvm::natives::natives;
use crate::registry::{Handle, Registered};

natives! { "jcuhash.internal.ContainerNatives":
    fn create(kind: jint, device: "jcuhash.internal.Resource", key: [jint], value: [jint], options: [jlong]) -> jlong;
    fn build(
        device: "jcuhash.internal.Resource", keys: "jcuhash.internal.Operand", values: "jcuhash.internal.Operand"
    ) -> jlong;
    fn open_reader(
        kind: jint, device: "jcuhash.internal.Resource", key: [jint], value: [jint], options: [jlong]
    ) -> jlong;
    fn copy_to(container: "jcuhash.internal.Resource", device: "jcuhash.internal.Resource") -> jlong;
    fn open_writer(container: "jcuhash.internal.Resource") -> jlong;
    fn size(container: "jcuhash.internal.Resource") -> jlong;
    fn bytes(container: "jcuhash.internal.Resource") -> jlong;
    fn capacity(container: "jcuhash.internal.Resource") -> jlong;
    fn rehash(container: "jcuhash.internal.Resource", keys: jlong);
    fn advance_time(container: "jcuhash.internal.Resource", now: jlong);
    fn id_limit(index: "jcuhash.internal.Resource") -> jlong;
    fn clear(container: "jcuhash.internal.Resource");
    fn statistics(container: "jcuhash.internal.Resource") -> [jlong];
    fn release(container: jlong);
}

#[expect(clippy::large_enum_variant, reason = "each lies alone on the heap, in the registry")]
pub enum AnyContainer {
    Map(BulkMap<Dynamic, Dynamic>),
    Set(BulkSet<Dynamic>),
    Index(KeyIndex<Dynamic>),
    Multimap(BulkMultimap<Dynamic, Dynamic>),
}

impl AnyContainer {
    fn as_dyn(&self) -> &dyn Container {
        match self {
            AnyContainer::Map(map) => map,
            AnyContainer::Set(set) => set,
            AnyContainer::Index(index) => index,
            AnyContainer::Multimap(multimap) => multimap,
        }
    }

    pub fn mutable(&self) -> Result<&dyn Mutable> {
        match self {
            AnyContainer::Map(map) => Ok(map),
            AnyContainer::Set(set) => Ok(set),
            AnyContainer::Index(index) => Ok(index),
            AnyContainer::Multimap(_) => Err(wrong_kind()),
        }
    }

    fn mutable_mut(&mut self) -> Result<&mut dyn Mutable> {
        match self {
            AnyContainer::Map(map) => Ok(map),
            AnyContainer::Set(set) => Ok(set),
            AnyContainer::Index(index) => Ok(index),
            AnyContainer::Multimap(_) => Err(wrong_kind()),
        }
    }
}

pub fn wrong_kind() -> ApiError {
    invalid("this kind of table has no such operation".into())
}

pub type Table = Guarded<AnyContainer>;

impl Registered for AnyContainer {
    const NOUN: &'static str = "table";
}

fn create(
    env: &mut Env,
    _: JClass,
    kind: jint,
    device: JObject,
    key: JIntArray,
    value: JIntArray,
    options: JLongArray,
) -> Result<jlong> {
    let options = options::unpack(env, &options)?;
    let (device, key) = (resource::get::<Device>(env, &device)?, key_type(env, &key)?);
    let container = match codes::Kind::from_code(kind)? {
        codes::Kind::Map => AnyContainer::Map(BulkMap::with_types(&device, key, value_type(env, &value)?, options)?),
        codes::Kind::Set => AnyContainer::Set(BulkSet::with_type(&device, key, options)?),
        codes::Kind::Index => AnyContainer::Index(KeyIndex::with_type(&device, key, options)?),
        codes::Kind::Multimap => return Err(wrong_kind()),
    };
    Ok(Table::register(container) as jlong)
}

fn build(env: &mut Env, _: JClass, device: JObject, keys: JObject, values: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    let (keys, values) = (Operand::new(env, &keys)?, Operand::new(env, &values)?);
    let multimap = BulkMultimap::build(&device, keys.batch()?.input(), values.input()?)?;
    Ok(Table::register(AnyContainer::Multimap(multimap)) as jlong)
}

fn open_reader(
    env: &mut Env,
    _: JClass,
    kind: jint,
    device: JObject,
    key: JIntArray,
    value: JIntArray,
    options: JLongArray,
) -> Result<jlong> {
    let (kind, value) = match codes::Kind::from_code(kind)? {
        codes::Kind::Map => (Kind::Map, Some(value_type(env, &value)?)),
        codes::Kind::Set => (Kind::Set, None),
        codes::Kind::Index => (Kind::Index, None),
        codes::Kind::Multimap => (Kind::Multimap, Some(value_type(env, &value)?.for_multimap()?)),
    };
    let options = (!options.is_null()).then(|| options::unpack(env, &options)).transpose()?;
    let decoder = Decoder::new(kind, key_type(env, &key)?, value);
    let device = resource::get::<Device>(env, &device)?;
    Ok(stream::open_sink(stream::Holding::new(StoredContainer { device: device.clone(), options, decoder }, device)))
}

struct StoredContainer {
    device: Arc<Device>,
    options: Option<Options>,
    decoder: Decoder,
}

impl Sink for StoredContainer {
    fn wanted(&self) -> usize {
        self.decoder.wanted()
    }

    fn feed(&mut self, bytes: Vec<u8>) -> jcuhash::Result<()> {
        self.decoder.feed(&bytes)
    }

    fn finish(self: Box<Self>) -> jcuhash::Result<Handle> {
        let (device, contents) = (&self.device, &self.decoder.finish()?);
        let container = match contents.kind {
            Kind::Map => AnyContainer::Map(BulkMap::from_stored(device, contents, self.options)?),
            Kind::Set => AnyContainer::Set(BulkSet::from_stored(device, contents, self.options)?),
            Kind::Index => AnyContainer::Index(KeyIndex::from_stored(device, contents, self.options)?),
            Kind::Multimap => AnyContainer::Multimap(BulkMultimap::from_stored(device, contents)?),
            Kind::GroupBy => unreachable!("it is no container"),
        };
        Ok(Table::register(container))
    }
}

fn copy_to(env: &mut Env, _: JClass, container: JObject, device: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    Table::read(env, &container, |container| {
        Ok(Table::register(match container {
            AnyContainer::Map(map) => AnyContainer::Map(map.copy_to(&device)?),
            AnyContainer::Set(set) => AnyContainer::Set(set.copy_to(&device)?),
            AnyContainer::Index(index) => AnyContainer::Index(index.copy_to(&device)?),
            AnyContainer::Multimap(multimap) => AnyContainer::Multimap(multimap.copy_to(&device)?),
        }) as jlong)
    })
}

/// The writer has a copy of the contents, so the stream may block, or call the container.
fn open_writer(env: &mut Env, _: JClass, container: JObject) -> Result<jlong> {
    Table::read(env, &container, |container| Ok(stream::open_source(container.as_dyn().snapshot()?)))
}

fn size(env: &mut Env, _: JClass, container: JObject) -> Result<jlong> {
    Table::read(env, &container, |container| Ok(container.as_dyn().len() as jlong))
}

fn bytes(env: &mut Env, _: JClass, container: JObject) -> Result<jlong> {
    Table::read(env, &container, |container| Ok(container.as_dyn().bytes() as jlong))
}

fn capacity(env: &mut Env, _: JClass, container: JObject) -> Result<jlong> {
    Table::read(env, &container, |container| Ok(container.mutable()?.capacity() as jlong))
}

fn rehash(env: &mut Env, _: JClass, container: JObject, keys: jlong) -> Result<()> {
    Table::write(env, &container, |container| Ok(container.mutable_mut()?.rehash(unsigned("keys", keys)?)?))
}

fn advance_time(env: &mut Env, _: JClass, container: JObject, now: jlong) -> Result<()> {
    Table::write(env, &container, |container| Ok(container.mutable_mut()?.advance_time(now)?))
}

fn id_limit(env: &mut Env, _: JClass, index: JObject) -> Result<jlong> {
    Table::read(env, &index, |container| match container {
        AnyContainer::Index(index) => Ok(index.id_limit() as jlong),
        _ => Err(wrong_kind()),
    })
}

fn clear(env: &mut Env, _: JClass, container: JObject) -> Result<()> {
    Table::write(env, &container, |container| Ok(container.mutable_mut()?.clear()?))
}

fn statistics<'local>(env: &mut Env<'local>, _: JClass, container: JObject) -> Result<JLongArray<'local>> {
    let statistics = Table::read(env, &container, |container| Ok(container.mutable()?.statistics()?))?;
    let counts = [statistics.build_attempts.into(), statistics.stash_size];
    Ok(longs(env, &[&counts, &statistics.probe_histogram[..]].concat())?)
}

/// Taking the lock waits for the calls in progress, and dropping the container waits for its pending reads.
fn release(_: &mut Env, _: JClass, container: jlong) -> Result<()> {
    Table::release(container)
}
