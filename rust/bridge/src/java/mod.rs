//! The native methods of the package `jcuhash.internal`: one module for each class.

/// Declares `NATIVES`, the static native methods of a class. Each is the Rust function of the same name, under the
/// error policy.
macro_rules! natives {
    ($class:literal: $(fn $name:ident($($parameters:tt)*) $(-> $returns:tt)?;)*) => {
        use super::policy::Throw;
        pub const NATIVES: crate::java::classes::Natives = crate::java::classes::Natives {
            class: $class,
            methods: &[$(jni::native_method! {
                error_policy = Throw,
                static fn $name($($parameters)*) $(-> $returns)?,
            }),*],
        };
    };
}

mod api;
mod arena;
mod classes;
mod copy;
mod cudpp;
mod device;
mod load;
mod log;
mod pointer;
mod policy;
mod runtime;
mod threads;
