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
mod operation;
mod policy;
mod resource;
mod stream;
mod table;
