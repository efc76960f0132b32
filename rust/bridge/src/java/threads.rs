//! Reaching the JVM from any thread, the core's own among them.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::ptr;

use jcuhash::Error;
use jni::JavaVM;
use jni::sys::{JNI_OK, JNI_VERSION_1_8, JNIEnv, JavaVMAttachArgs};

/// Detaches a thread that we attached, when it ends.
struct Attachment(JavaVM);

impl Drop for Attachment {
    fn drop(&mut self) {
        let vm = self.0.get_raw();
        // SAFETY: the thread is ending, and has no Java frames.
        unsafe { ((**vm).v1_4.DetachCurrentThread)(vm) };
    }
}

thread_local! {
    static ATTACHMENT: OnceCell<Attachment> = const { OnceCell::new() };
}

/// This thread's JNI interface. A thread of ours is attached on first use and stays so, as a daemon, which lets the
/// JVM exit. The jni crate attaches no daemons.
pub fn attach(java: &JavaVM) -> jcuhash::Result<*mut JNIEnv> {
    let (vm, mut env) = (java.get_raw(), ptr::null_mut::<c_void>());
    // SAFETY: the JVM is live, since one of its threads waits for this call.
    if unsafe { ((**vm).v1_4.GetEnv)(vm, &mut env, JNI_VERSION_1_8) } == JNI_OK {
        return Ok(env.cast());
    }
    let name = c"jcuhash".as_ptr().cast_mut();
    let mut arguments = JavaVMAttachArgs { version: JNI_VERSION_1_8, name, group: ptr::null_mut() };
    // SAFETY: as above, and the arguments are live locals.
    match unsafe { ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &mut env, (&raw mut arguments).cast()) } {
        JNI_OK => {
            ATTACHMENT.with(|attachment| attachment.set(Attachment(java.clone())).ok());
            Ok(env.cast())
        }
        code => Err(Error::Device(format!("cannot attach a thread to the JVM: JNI error {code}"))),
    }
}
