//! Keeps the `Arena` of a direct buffer open while native code uses the buffer, as the JDK's own channels do.
//!
//! Java has no public way to do that, so this calls the methods that those channels call.

use jni::errors::Result;
use jni::ids::JMethodID;
use jni::objects::JObject;
use jni::refs::Global;
use jni::signature::ReturnType;
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};
use once_cell::sync::OnceCell;

/// The method of `Buffer` that gives its arena's state, or null for a buffer without one.
#[derive(Clone, Copy)]
enum Getter {
    Session(JMethodID),
    /// JDK 17, where arenas are the incubator's `ResourceScope`.
    Scope(JMethodID),
}

static GETTER: OnceCell<Getter> = OnceCell::new();

pub fn link(env: &mut Env) -> Result<()> {
    let buffer = env.find_class(jni_str!("java/nio/Buffer"))?;
    let (session, scope) = (
        jni_sig!("()Ljdk/internal/foreign/MemorySessionImpl;"),
        jni_sig!("()Ljdk/internal/misc/ScopedMemoryAccess$Scope;"),
    );
    let find = || {
        let getter = env.get_method_id(&buffer, jni_str!("session"), session).map(Getter::Session);
        getter.or_else(|_| env.get_method_id(&buffer, jni_str!("scope"), scope).map(Getter::Scope))
    };
    GETTER.get_or_try_init(find).map(drop)
}

/// While this lives, closing the arena throws `IllegalStateException`. Drop it on the thread that made it.
pub struct OpenArena {
    state: Global<JObject<'static>>,
    /// On JDK 17, the handle that `acquire` returned and `release` takes.
    ticket: Option<Global<JObject<'static>>>,
}

impl OpenArena {
    /// `None` for a buffer without an arena. If the arena is closed, or confined to another thread, the JDK's
    /// exception is left pending.
    pub fn of(env: &mut Env, buffer: &JObject) -> Result<Option<OpenArena>> {
        let getter = *GETTER.get().expect("loading the library finds it");
        let (Getter::Session(method) | Getter::Scope(method)) = getter;
        // SAFETY: callers pass a `Buffer`, and the method takes nothing and returns an object.
        let state = unsafe { env.call_method_unchecked(buffer, method, ReturnType::Object, &[]) }?.l()?;
        if state.is_null() {
            return Ok(None);
        }
        let state = env.new_global_ref(state)?;
        let ticket = match getter {
            Getter::Session(_) => env.call_method(&state, jni_str!("acquire0"), jni_sig!("()V"), &[]).map(|_| None)?,
            Getter::Scope(_) => {
                let signature = jni_sig!("()Ljdk/internal/misc/ScopedMemoryAccess$Scope$Handle;");
                let ticket = env.call_method(&state, jni_str!("acquire"), signature, &[])?.l()?;
                Some(env.new_global_ref(ticket)?)
            }
        };
        Ok(Some(OpenArena { state, ticket }))
    }

    fn release(&self, env: &mut Env) -> Result<()> {
        match &self.ticket {
            None => env.call_method(&self.state, jni_str!("release0"), jni_sig!("()V"), &[]),
            Some(ticket) => {
                let signature = jni_sig!("(Ljdk/internal/misc/ScopedMemoryAccess$Scope$Handle;)V");
                env.call_method(&self.state, jni_str!("release"), signature, &[JValue::Object(ticket)])
            }
        }
        .map(drop)
    }
}

impl Drop for OpenArena {
    fn drop(&mut self) {
        let release = |env: &mut Env| {
            // No Java method may be called while an exception is pending, such as that of another closed arena.
            let pending = env.exception_occurred();
            env.exception_clear();
            let released = self.release(env);
            pending.map(|exception| env.throw(exception));
            released
        };
        if let Err(error) = JavaVM::singleton().and_then(|vm| vm.with_local_frame(8, release)) {
            log::warn!("cannot let go of a buffer's arena: {error}");
        }
    }
}
