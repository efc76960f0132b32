//! The native side of the package `jcuhash`. It translates arguments and errors; the crate `jcuhash` checks them.

mod array;
mod batch;
mod buffer;
mod column;
mod device;
mod fields;
mod operation;
mod policy;
mod resource;
mod stream;
mod table;
