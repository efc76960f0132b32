//! What happens when Java loads the library: it finds its classes, and binds their native methods.

use std::ffi::c_void;

use jni::errors::{Error, Result};
use jni::objects::JThrowable;
use jni::strings::JNIString;
use jni::sys::{self, JNI_ERR, JNI_VERSION_1_8, jint};
use jni::{Env, JavaVM, jni_sig, jni_str};

use crate::jvm::classes::{self, Natives};
use crate::jvm::{arena, log};
use crate::{api, cudpp, jcuda};

const LOADER: &str = "internal.NativeLibrary";
const NATIVES: &[&[Natives]] = &[&[log::NATIVES, cudpp::NATIVES], jcuda::natives::NATIVES, api::NATIVES];

#[unsafe(export_name = "JNI_OnLoad")]
unsafe extern "system" fn on_load(vm: *mut sys::JavaVM, _: *mut c_void) -> jint {
    jcuhash::extension::keep_library_loaded();
    // SAFETY: the JVM passes itself.
    let vm = unsafe { JavaVM::from_raw(vm) };
    let linked = vm.with_local_frame(64, |env| {
        link(env).inspect_err(|error| {
            // `System.load` throws this. By its class, `NativeLibrary` tells it from a file that cannot be mapped.
            env.exception_clear();
            env.throw_new(jni_str!("java/lang/IncompatibleClassChangeError"), JNIString::new(error.to_string())).ok();
        })
    });
    linked.map_or(JNI_ERR, |()| JNI_VERSION_1_8)
}

fn link(env: &mut Env) -> Result<()> {
    classes::set_package(package_of_loader(env)?);
    for natives in NATIVES.iter().copied().flatten() {
        match classes::find(env, natives.class) {
            Ok(class) => natives.register(env, &class)?,
            // A minimized jar has only the classes that its program uses.
            Err(Error::NoClassDefFound { .. } | Error::ClassNotFound { .. }) => {}
            Err(other) => return Err(other),
        }
    }
    arena::link(env)?;
    api::link(env)
}

/// The run-time name of the package `jcuhash`, taken from `NativeLibrary`'s frame in the stack trace.
fn package_of_loader(env: &mut Env) -> Result<String> {
    let here = env.new_object(jni_str!("java/lang/Throwable"), jni_sig!("()V"), &[])?;
    let frames = env.cast_local::<JThrowable>(here)?.get_stack_trace(env)?;
    for index in 0..frames.len(env)? {
        let class =
            env.with_local_frame(4, |env| frames.get_element(env, index)?.get_class_name(env)?.try_to_string(env))?;
        if let Some(package) = class.strip_suffix(LOADER) {
            return Ok(package.replace('.', "/"));
        }
    }
    Err(Error::ClassNotFound { name: format!("jcuhash.{LOADER}") })
}
