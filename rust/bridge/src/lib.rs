//! libjcuhash: the JNI and C entry points of JCuHash. It translates calls, and has no table logic.
//!
//! From the top, each layer uses only those below it:
//!
//! | Layer | What it is |
//! |---|---|
//! | `load` | Binds every native method when Java loads the library |
//! | `api`, and apart from it `cudpp` over `jcuda` | The Java API; CUDPP's hash API; JCuda's runtime |
//! | `jvm` | What every native method needs of the JVM |
//! | `registry`, `diagnostics` | Handles, and the log |

mod api;
mod cudpp;
mod diagnostics;
mod jcuda;
mod jvm;
mod load;
mod registry;
