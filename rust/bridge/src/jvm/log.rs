//! `LogNatives`.

use jni::Env;
use jni::objects::{JClass, JString};
use jni::sys::jint;
use log::LevelFilter;

use super::natives::natives;
use super::status::Result;
use crate::diagnostics;

natives! { "jcuhash.internal.LogNatives":
    fn start();
    fn set_level(level: jint);
    fn failure(message: JString);
}

fn start(_: &mut Env, _: JClass) -> Result<()> {
    diagnostics::start();
    Ok(())
}

fn set_level(_: &mut Env, _: JClass, level: jint) -> Result<()> {
    // `LogLevel` has the same levels in the same order, and one more.
    log::set_max_level(LevelFilter::iter().nth(level as usize).unwrap_or(LevelFilter::Trace));
    Ok(())
}

fn failure(env: &mut Env, _: JClass, message: JString) -> Result<()> {
    diagnostics::log_failure(message.try_to_string(env)?);
    Ok(())
}
