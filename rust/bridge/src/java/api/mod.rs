//! The native side of the packages `jcuhash` and `jcuhash.graph`. It translates arguments and errors; the crates
//! `jcuhash` and `jcuhash-graph` check them.

mod array;
mod batch;
mod buffer;
mod column;
mod device;
mod features;
mod fields;
#[cfg(feature = "graph")]
mod graph;
#[cfg(feature = "graph")]
mod graph_file;
mod operation;
mod policy;
mod resource;
mod stream;
mod table;

use super::classes::Natives;

pub const NATIVES: &[Natives] = &[
    buffer::NATIVES,
    column::NATIVES,
    device::NATIVES,
    features::NATIVES,
    #[cfg(feature = "graph")]
    graph::NATIVES,
    operation::NATIVES,
    resource::NATIVES,
    stream::NATIVES,
    table::NATIVES,
];

/// Finds what the native methods need of their classes.
pub fn link(env: &mut jni::Env) -> jni::errors::Result<()> {
    fields::link(env).and_then(|()| resource::link(env))
}
