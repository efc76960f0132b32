//! A static Java method without arguments, which answers the core with yes or no in the middle of a call.

use jni::errors::{Error, Result};
use jni::objects::JClass;
use jni::refs::Weak;
use jni::strings::JNIStr;
use jni::{Env, JavaVM, jni_sig};
use parking_lot::RwLock;

use super::classes;

pub struct Question {
    /// For threads whose class loader would not find it. It is weak, so that its loader can be collected.
    class: RwLock<Option<Weak<JClass<'static>>>>,
    method: &'static JNIStr,
}

impl Question {
    pub const fn new(method: &'static JNIStr) -> Question {
        Question { class: RwLock::new(None), method }
    }

    pub fn link(&self, env: &mut Env, class: &str) -> Result<()> {
        let class = classes::find(env, class)?;
        *self.class.write() = Some(env.new_weak_ref(class)?);
        Ok(())
    }

    /// It is no if the method throws, or cannot run: on a thread that the JVM does not know, or under an exception.
    pub fn ask(&self) -> bool {
        let ask = |env: &mut Env| {
            if env.exception_check() {
                return Ok::<_, Error>(false);
            }
            let class = self.class.read().as_ref().map(|class| class.upgrade_local(env)).transpose()?.flatten();
            let Some(class) = class else { return Ok(false) };
            let answer = env.call_static_method(class, self.method, jni_sig!("()Z"), &[]);
            env.exception_clear();
            answer?.z()
        };
        JavaVM::singleton().and_then(|vm| vm.with_local_frame(4, ask)).unwrap_or(false)
    }
}
