//! How a module declares its native methods.

/// Declares `NATIVES`, the static native methods of a class. Each is bound to the Rust function of the same name, whose
/// errors and panics become exceptions.
macro_rules! natives {
    ($class:literal: $(fn $name:ident($($parameters:tt)*) $(-> $returns:tt)?;)*) => {
        use crate::jvm::exceptions::Throw;
        pub const NATIVES: crate::jvm::classes::Natives = crate::jvm::classes::Natives {
            class: $class,
            methods: &[$(jni::native_method! {
                error_policy = Throw,
                static fn $name($($parameters)*) $(-> $returns)?,
            }),*],
        };
    };
}
pub(crate) use natives;
