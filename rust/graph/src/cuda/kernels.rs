//! The kernels of `kernels/graph` and their structs, which the build generates.

use jcuhash::extension::{Fatbin, Kernel, Pointer};

jcuhash::include_kernels!("graph");
