//! `Streams`: native readers and writers, whose bytes Java moves from and to its streams.
//!
//! Native code never calls a Java stream: a virtual thread that blocks under a native frame pins its carrier.

use std::io::{Cursor, Read};
use std::sync::Arc;

use jcuhash::{Claim, Device, Encoder, Snapshot};
use jni::Env;
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::{jint, jlong};
use parking_lot::Mutex;

use super::error::Result;
use super::resource;
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.Streams":
    fn wanted(sink: "jcuhash.internal.Resource") -> jint;
    fn feed(sink: "jcuhash.internal.Resource", chunk: [jbyte], count: jint);
    fn finish(sink: "jcuhash.internal.Resource") -> jlong;
    fn release_sink(sink: jlong);
    fn fetch(source: "jcuhash.internal.Resource", chunk: [jbyte]) -> jint;
    fn release_source(source: jlong);
}

/// Builds an object from a stream's bytes.
pub trait Sink: Send {
    /// The most bytes that the next `feed` may bring; 0 once it needs no more.
    fn wanted(&self) -> usize;

    /// Takes at least one byte, and at most `wanted`.
    fn feed(&mut self, bytes: Vec<u8>) -> jcuhash::Result<()>;

    /// Registers the object, once the stream has ended or no more is wanted.
    fn finish(self: Box<Self>) -> jcuhash::Result<Handle>;
}

/// It holds `None` once it has finished.
struct OpenSink(Mutex<Option<Box<dyn Sink>>>);

impl Registered for OpenSink {
    const NOUN: &'static str = "reader";
}

pub fn open_sink(sink: impl Sink + 'static) -> jlong {
    registry::insert(OpenSink(Mutex::new(Some(Box::new(sink))))) as jlong
}

/// A sink that holds all its bytes on the host until it finishes, so that they count towards a limit on the CPU.
pub struct Holding<S> {
    sink: S,
    device: Arc<Device>,
    claims: Vec<Claim>,
}

impl<S> Holding<S> {
    pub fn new(sink: S, device: Arc<Device>) -> Holding<S> {
        Holding { sink, device, claims: Vec::new() }
    }
}

impl<S: Sink> Sink for Holding<S> {
    fn wanted(&self) -> usize {
        self.sink.wanted()
    }

    fn feed(&mut self, bytes: Vec<u8>) -> jcuhash::Result<()> {
        self.claims.extend(self.device.claim_on_host(bytes.len() as u64)?);
        self.sink.feed(bytes)
    }

    fn finish(self: Box<Self>) -> jcuhash::Result<Handle> {
        Box::new(self.sink).finish()
    }
}

fn wanted(env: &mut Env, _: JClass, sink: JObject) -> Result<jint> {
    let wanted = resource::get::<OpenSink>(env, &sink)?.0.lock().as_ref().map_or(0, |sink| sink.wanted());
    Ok(wanted.try_into().unwrap_or(jint::MAX))
}

fn feed(env: &mut Env, _: JClass, sink: JObject, chunk: JByteArray, count: jint) -> Result<()> {
    let (sink, mut bytes) = (resource::get::<OpenSink>(env, &sink)?, vec![0; count as usize]);
    chunk.get_region(env, 0, bytemuck::cast_slice_mut(&mut bytes))?;
    Ok(sink.0.lock().as_mut().ok_or_else(resource::closed::<OpenSink>)?.feed(bytes)?)
}

fn finish(env: &mut Env, _: JClass, sink: JObject) -> Result<jlong> {
    let sink = resource::get::<OpenSink>(env, &sink)?.0.lock().take();
    Ok(sink.ok_or_else(resource::closed::<OpenSink>)?.finish()? as jlong)
}

fn release_sink(_: &mut Env, _: JClass, sink: jlong) -> Result<()> {
    resource::remove::<OpenSink>(sink as Handle).map(drop)
}

/// Encodes a snapshot part by part. The cursor holds what Java has not yet fetched of the current part.
struct Source {
    snapshot: Snapshot,
    progress: Mutex<(Encoder, Cursor<Vec<u8>>)>,
}

impl Registered for Source {
    const NOUN: &'static str = "writer";
}

pub fn open_source(snapshot: Snapshot) -> jlong {
    registry::insert(Source { snapshot, progress: Mutex::default() }) as jlong
}

/// Returns how many bytes of the chunk it has filled: 0 at the end.
fn fetch(env: &mut Env, _: JClass, source: JObject, chunk: JByteArray) -> Result<jint> {
    let source = resource::get::<Source>(env, &source)?;
    let (encoder, part) = &mut *source.progress.lock();
    if part.position() == part.get_ref().len() as u64 {
        *part = Cursor::new(encoder.next_part(&source.snapshot)?.unwrap_or_default());
    }
    let mut bytes = vec![0; chunk.len(env)?.min(part.get_ref().len())];
    let count = part.read(&mut bytes).map_err(jcuhash::Error::from)?;
    chunk.set_region(env, 0, bytemuck::cast_slice(&bytes[..count]))?;
    Ok(count as jint)
}

fn release_source(_: &mut Env, _: JClass, source: jlong) -> Result<()> {
    resource::remove::<Source>(source as Handle).map(drop)
}
