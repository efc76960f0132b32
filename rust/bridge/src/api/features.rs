//! `FeatureNatives`: which of the Cargo features this build has.

use jni::Env;
use jni::objects::JClass;
use jni::sys::jboolean;

use super::error::Result;
use crate::jvm::natives::natives;

natives! { "jcuhash.internal.FeatureNatives":
    fn has_graph() -> jboolean;
}

fn has_graph(_: &mut Env, _: JClass) -> Result<jboolean> {
    Ok(cfg!(feature = "graph"))
}
