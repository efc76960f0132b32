//! Finds this library's Java classes and binds their native methods, also where a shaded jar has moved the package.

use std::ffi::CStr;
use std::mem;

use jni::errors::Result;
use jni::objects::JClass;
use jni::strings::JNIString;
use jni::sys::JNINativeMethod;
use jni::{Env, NativeMethod};
use parking_lot::RwLock;

/// The package's name in the sources, as JNI spells it.
const PACKAGE: &str = "jcuhash/";

/// The package's name at run time. It is set again at each load: the library stays mapped after its class loader is
/// collected, and another may then load it.
static LOADED_PACKAGE: RwLock<String> = RwLock::new(String::new());

/// The native methods of one class.
pub struct Natives {
    pub class: &'static str,
    pub methods: &'static [NativeMethod<'static>],
}

/// `package` ends with a slash.
pub fn set_package(package: String) {
    *LOADED_PACKAGE.write() = package;
}

/// Finds a class by its name in the sources, through the loader of the native method that is running. The thread's
/// own loader may have another copy.
pub fn find<'local>(env: &mut Env<'local>, name: &str) -> Result<JClass<'local>> {
    env.find_class(JNIString::new(name.replace('.', "/").replacen(PACKAGE, &LOADED_PACKAGE.read(), 1)))
}

impl Natives {
    pub fn register(&self, env: &mut Env, class: &JClass) -> Result<()> {
        for method in self.methods {
            // SAFETY: a `NativeMethod` is a transparent `JNINativeMethod`, whose strings are static here. The new
            // signature names the same types as the old one.
            unsafe {
                let JNINativeMethod { name, signature, fnPtr } = mem::transmute_copy(method);
                let [name, signature] = [name, signature].map(|text| CStr::from_ptr(text).to_string_lossy());
                let signature = signature.replace(&format!("L{PACKAGE}"), &format!("L{}", LOADED_PACKAGE.read()));
                let (name, signature) = (JNIString::new(name), JNIString::new(signature));
                env.register_native_methods(class, &[NativeMethod::from_raw_parts(&name, &signature, fnPtr)])?;
            }
        }
        Ok(())
    }
}
