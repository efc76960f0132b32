//! `KernelViewNatives`.

use jcuhash::KernelView;
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject, JString};
use jni::sys::jlong;

use super::container::{AnyContainer, Table};
use super::error::Result;
use super::guarded::Frozen;
use super::resource;
use crate::jvm::arrays::longs;
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.KernelViewNatives":
    fn open(container: "jcuhash.internal.Resource") -> jlong;
    fn words(view: "jcuhash.internal.Resource") -> [jlong];
    fn header() -> JString;
    fn release(view: jlong);
}

/// The view is dropped first, which waits for the kernels.
struct OpenView {
    view: KernelView<'static>,
    _container: Frozen<AnyContainer>,
}

impl Registered for OpenView {
    const NOUN: &'static str = "view";
}

fn open(env: &mut Env, _: JClass, container: JObject) -> Result<jlong> {
    // SAFETY: the container stays frozen for longer than the view lives.
    let open = |container: &AnyContainer| Ok(unsafe { container.mutable()?.kernel_view()?.unborrowed() });
    let (view, _container) = Table::freeze(env, &container, open)?;
    Ok(registry::insert(OpenView { view, _container }) as jlong)
}

fn words<'local>(env: &mut Env<'local>, _: JClass, view: JObject) -> Result<JLongArray<'local>> {
    let words = resource::get::<OpenView>(env, &view)?.view.words();
    Ok(longs(env, &words)?)
}

fn header<'local>(env: &mut Env<'local>, _: JClass) -> Result<JString<'local>> {
    Ok(env.new_string(KernelView::header())?)
}

fn release(_: &mut Env, _: JClass, view: jlong) -> Result<()> {
    resource::remove::<OpenView>(view as Handle).map(drop)
}
