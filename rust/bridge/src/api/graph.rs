//! `GraphNatives`.

use jcuhash::{DataType, Device, Output};
use jcuhash_graph::{Graph, GraphFormat};
use jni::objects::{JClass, JLongArray, JObject, JString};
use jni::sys::{jboolean, jlong};
use jni::{Env, JValue, jni_sig, jni_str};

use super::error::{Result, invalid};
use super::graph_file::GraphFile;
use super::heap_elements::HeapElements;
use super::operand::Operand;
use super::{resource, stream};
use crate::jvm::arrays::JavaArray;
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.GraphNatives":
    fn from_edges(
        device: "jcuhash.internal.Resource", from: "jcuhash.internal.Operand", to: "jcuhash.internal.Operand"
    ) -> jlong;
    fn open_reader(device: "jcuhash.internal.Resource", file_name: JString, format: JString, source: JString, target: JString) -> jlong;
    fn has_names(graph: "jcuhash.internal.Resource") -> jboolean;
    fn name(graph: "jcuhash.internal.Resource", vertex: jlong) -> JString;
    fn vertex_count(graph: "jcuhash.internal.Resource") -> jlong;
    fn edge_count(graph: "jcuhash.internal.Resource") -> jlong;
    fn maximal_independent_set(graph: "jcuhash.internal.Resource") -> [jlong];
    fn vertices(graph: "jcuhash.internal.Resource", out: "jcuhash.internal.Operand");
    fn edges(graph: "jcuhash.internal.Resource", from: "jcuhash.internal.Operand", to: "jcuhash.internal.Operand");
    fn release(graph: jlong);
}

impl Registered for Graph {
    const NOUN: &'static str = "graph";
}

fn from_edges(env: &mut Env, _: JClass, device: JObject, from: JObject, to: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    let (from, to) = (Operand::new(env, &from)?, Operand::new(env, &to)?);
    Ok(registry::insert(Graph::from_edges(&device, from.input()?, to.input()?)?) as jlong)
}

fn open_reader(
    env: &mut Env,
    _: JClass,
    device: JObject,
    file_name: JString,
    format: JString,
    source: JString,
    target: JString,
) -> Result<jlong> {
    let format = match &*format.try_to_string(env)? {
        "EGR" => Some(GraphFormat::Egr),
        "MATRIX_MARKET" => Some(GraphFormat::MatrixMarket),
        "METIS" => Some(GraphFormat::Metis),
        "DIMACS" => Some(GraphFormat::Dimacs),
        "EDGE_LIST" => Some(GraphFormat::EdgeList),
        "edgeList" => Some(GraphFormat::Columns(source.try_to_string(env)?, target.try_to_string(env)?)),
        _ => None,
    };
    let (device, file_name) = (resource::get::<Device>(env, &device)?, file_name.try_to_string(env)?);
    Ok(stream::open_sink(GraphFile::start(device, file_name, format)?))
}

fn has_names(env: &mut Env, _: JClass, graph: JObject) -> Result<jboolean> {
    Ok(resource::get::<Graph>(env, &graph)?.names().is_some())
}

fn name<'local>(env: &mut Env<'local>, _: JClass, graph: JObject, vertex: jlong) -> Result<JString<'local>> {
    let graph = resource::get::<Graph>(env, &graph)?;
    let names = graph.names().unwrap_or_default();
    let name = usize::try_from(vertex).ok().and_then(|vertex| names.get(vertex));
    let no_vertex = || invalid(format!("{vertex} is no vertex: they run from 0 to {}", names.len() as i64 - 1));
    Ok(env.new_string(name.ok_or_else(no_vertex)?)?)
}

fn vertex_count(env: &mut Env, _: JClass, graph: JObject) -> Result<jlong> {
    Ok(resource::get::<Graph>(env, &graph)?.vertex_count() as jlong)
}

fn edge_count(env: &mut Env, _: JClass, graph: JObject) -> Result<jlong> {
    Ok(resource::get::<Graph>(env, &graph)?.edge_count() as jlong)
}

/// Java makes the array, since the jni crate would swallow an `OutOfMemoryError`.
fn maximal_independent_set<'local>(env: &mut Env<'local>, class: JClass, graph: JObject) -> Result<JLongArray<'local>> {
    let graph = resource::get::<Graph>(env, &graph)?;
    let set = graph.maximal_independent_set()?;
    let count = [JValue::Long(set.len() as jlong)];
    let array = env.call_static_method(&class, jni_str!("newIds"), jni_sig!("(J)[J"), &count)?.l()?;
    let ids = JavaArray::checked(env, &array)?.expect("newIds returns a long[]");
    let ids = HeapElements { array: ids, start: 0, width: size_of::<jlong>() as u64 };
    set.copy_to(Output::from_array(&ids, DataType::Long, set.len()).cast())?;
    Ok(env.cast_local::<JLongArray>(array)?)
}

fn vertices(env: &mut Env, _: JClass, graph: JObject, out: JObject) -> Result<()> {
    let (graph, out) = (resource::get::<Graph>(env, &graph)?, Operand::new(env, &out)?);
    Ok(graph.vertices().copy_to(out.output()?)?)
}

fn edges(env: &mut Env, _: JClass, graph: JObject, from: JObject, to: JObject) -> Result<()> {
    let graph = resource::get::<Graph>(env, &graph)?;
    let (from, to) = (Operand::new(env, &from)?, Operand::new(env, &to)?);
    Ok(graph.edges(from.output()?, to.output()?)?)
}

fn release(_: &mut Env, _: JClass, graph: jlong) -> Result<()> {
    resource::remove::<Graph>(graph as Handle).map(drop)
}
