//! The native side of the packages `jcuhash`, `jcuhash.arrow` and `jcuhash.graph`. It only translates: the crates `jcuhash` and
//! `jcuhash-graph` check the arguments and do the work. Each module in [`NATIVES`] serves one Java class. The others
//! translate what those methods take and throw: `codes`, an `operand`, `object_rows`, the `fields` of Java objects, and
//! an `error`.

mod arrow;
mod buffer;
mod call;
mod codes;
mod column;
mod container;
mod device;
mod error;
mod features;
mod fields;
#[cfg(feature = "graph")]
mod graph;
#[cfg(feature = "graph")]
mod graph_file;
mod group_by;
mod guarded;
mod heap_elements;
mod join;
mod kernel_view;
mod kernel_writer;
mod object_rows;
mod operand;
mod operation;
mod options;
mod resource;
mod stream;
mod unscaled;

use crate::jvm::classes::Natives;

pub const NATIVES: &[Natives] = &[
    arrow::NATIVES,
    buffer::NATIVES,
    call::NATIVES,
    column::NATIVES,
    container::NATIVES,
    device::NATIVES,
    features::NATIVES,
    #[cfg(feature = "graph")]
    graph::NATIVES,
    kernel_view::NATIVES,
    kernel_writer::NATIVES,
    operation::NATIVES,
    group_by::NATIVES,
    join::NATIVES,
    resource::NATIVES,
    stream::NATIVES,
];

/// Looks up the Java fields and classes that the native methods use.
pub fn link(env: &mut jni::Env) -> jni::errors::Result<()> {
    fields::link(env).and_then(|()| resource::link(env)).and_then(|()| call::link(env))
}
