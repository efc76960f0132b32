//! `GraphNatives`.

use jcuhash::{DataType, Device, Error, Output};
use jcuhash_graph::{Graph, Vertices};
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject, JObjectArray, JString};
use jni::sys::jlong;

use super::array::JavaArray;
use super::batch::Batch;
use super::policy::Result;
use super::resource;
use super::stream::JavaStream;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.GraphNatives":
    fn from_edges(
        device: "jcuhash.internal.Resource", from: "jcuhash.internal.Batch", to: "jcuhash.internal.Batch"
    ) -> jlong;
    fn read(device: "jcuhash.internal.Resource", file_name: JString, stream: "java.io.InputStream") -> jlong;
    fn vertex_count(graph: "jcuhash.internal.Resource") -> jlong;
    fn edge_count(graph: "jcuhash.internal.Resource") -> jlong;
    fn maximal_independent_set(graph: "jcuhash.internal.Resource") -> [jlong];
    fn vertices(graph: "jcuhash.internal.Resource") -> [jlong];
    fn edges(graph: "jcuhash.internal.Resource", ends: jlong[][]);
    fn release(graph: jlong);
}

/// The longest array that every JVM can make.
const MAX_ARRAY_LENGTH: u64 = i32::MAX as u64 - 8;

impl Registered for Graph {
    const NOUN: &'static str = "graph";
}

/// A new `long[]` for a call to fill with ids.
struct Ids<'local> {
    array: JLongArray<'local>,
    elements: JavaArray,
    len: u64,
}

impl<'local> Ids<'local> {
    /// `what` names the things counted, in the plural.
    fn new(env: &mut Env<'local>, len: u64, what: &str) -> Result<Self> {
        if len > MAX_ARRAY_LENGTH {
            return Err(Error::InvalidState(format!("{len} {what} are too many for an array")).into());
        }
        let array = JLongArray::new(env, len as usize)?;
        // SAFETY: it is a `long[]`.
        let elements = unsafe { JavaArray::new(env, &array, Some(DataType::Long), DataType::Long, 0) }?;
        Ok(Self { array, elements, len })
    }

    fn output(&self) -> Output<'_, i64> {
        Output::from_array(&self.elements, DataType::Long, self.len).cast()
    }
}

fn to_array<'local>(env: &mut Env<'local>, vertices: &Vertices) -> Result<JLongArray<'local>> {
    let ids = Ids::new(env, vertices.len(), "vertices")?;
    vertices.copy_to(ids.output())?;
    Ok(ids.array)
}

fn from_edges(env: &mut Env, _: JClass, device: JObject, from: JObject, to: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    let (from, to) = (Batch::new(env, &from)?, Batch::new(env, &to)?);
    Ok(registry::insert(Graph::from_edges(&device, from.input()?, to.input()?)?) as jlong)
}

fn read(env: &mut Env, _: JClass, device: JObject, file_name: JString, stream: JObject) -> Result<jlong> {
    let (device, file_name) = (resource::get::<Device>(env, &device)?, file_name.try_to_string(env)?);
    Ok(registry::insert(Graph::read(&device, &file_name, JavaStream::new(env, &stream)?)?) as jlong)
}

fn vertex_count(env: &mut Env, _: JClass, graph: JObject) -> Result<jlong> {
    Ok(resource::get::<Graph>(env, &graph)?.vertex_count() as jlong)
}

fn edge_count(env: &mut Env, _: JClass, graph: JObject) -> Result<jlong> {
    Ok(resource::get::<Graph>(env, &graph)?.edge_count() as jlong)
}

fn maximal_independent_set<'local>(env: &mut Env<'local>, _: JClass, graph: JObject) -> Result<JLongArray<'local>> {
    let graph = resource::get::<Graph>(env, &graph)?;
    to_array(env, &graph.maximal_independent_set()?)
}

fn vertices<'local>(env: &mut Env<'local>, _: JClass, graph: JObject) -> Result<JLongArray<'local>> {
    let graph = resource::get::<Graph>(env, &graph)?;
    to_array(env, &graph.vertices())
}

fn edges<'local>(
    env: &mut Env<'local>,
    _: JClass,
    graph: JObject,
    ends: JObjectArray<'local, JLongArray<'local>>,
) -> Result<()> {
    let graph = resource::get::<Graph>(env, &graph)?;
    let (from, to) = (Ids::new(env, graph.edge_count(), "edges")?, Ids::new(env, graph.edge_count(), "edges")?);
    graph.edges(from.output(), to.output())?;
    ends.set_element(env, 0, &from.array)?;
    Ok(ends.set_element(env, 1, &to.array)?)
}

fn release(_: &mut Env, _: JClass, graph: jlong) -> Result<()> {
    resource::remove::<Graph>(graph as Handle).map(drop)
}
