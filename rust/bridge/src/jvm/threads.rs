//! Attaches native threads, such as the core's staging workers, to the JVM.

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

/// This thread's JNI interface. A native thread is attached on first use and stays attached. It is a daemon, so that
/// the JVM can still exit, which is why this does not use the jni crate's attachment.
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
