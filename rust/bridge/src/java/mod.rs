//! The native methods of the package `jcuhash.internal`: one module for each class.

/// Exports static native methods of a class. Each is the Rust function of the same name, under the error policy.
macro_rules! natives {
    ($class:literal: $(fn $name:ident($($parameters:tt)*) $(-> $returns:tt)?;)*) => {
        use super::policy::Throw;
        $(const _: jni::NativeMethod = jni::native_method! {
            java_type = $class,
            error_policy = Throw,
            static extern fn $name($($parameters)*) $(-> $returns)?,
        };)*
    };
}

mod api;
mod copy;
mod cudpp;
mod device;
mod log;
mod pointer;
mod policy;
mod runtime;
