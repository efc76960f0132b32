//! libjcuhash: the JNI and C entry points of JCuHash. No table logic lives here.
//!
//! `c` and `java` translate calls. Beneath them, `cudpp` is CUDPP's API in terms of handles, and `runtime` is the
//! part of the CUDA runtime that jcuhash-runtime offers. Both keep their objects in the `registry`.

mod c;
mod cudpp;
mod diagnostics;
mod java;
mod registry;
mod runtime;
