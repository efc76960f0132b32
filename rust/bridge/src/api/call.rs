//! `Call`: Java's interrupts and its count of processors, and what Flight Recorder tells of a call.

use std::num::NonZero;

use jcuhash::errand::{self, Tally};
use jni::objects::{JClass, JLongArray};
use jni::sys::{jint, jlong};
use jni::{Env, jni_str};

use super::error::Result;
use crate::jvm::natives::natives;
use crate::jvm::question::Question;

natives! { "jcuhash.internal.Call":
    fn set_most_threads(threads: jint);
    fn clear_tally();
    fn take_tally(tally: [jlong]);
}

static IS_INTERRUPTED: Question = Question::new(jni_str!("isInterrupted"));

pub fn link(env: &mut Env) -> jni::errors::Result<()> {
    errand::set_interrupt_check(|| IS_INTERRUPTED.ask());
    IS_INTERRUPTED.link(env, NATIVES.class)
}

fn set_most_threads(_: &mut Env, _: JClass, threads: jint) -> Result<()> {
    jcuhash::set_most_threads(NonZero::new(threads as usize).unwrap_or(NonZero::<usize>::MIN));
    Ok(())
}

fn clear_tally(_: &mut Env, _: JClass) -> Result<()> {
    errand::take_tally();
    Ok(())
}

fn take_tally(env: &mut Env, _: JClass, tally: JLongArray) -> Result<()> {
    let Tally { gpu, bytes_to_gpu, bytes_from_gpu, has_grown } = errand::take_tally();
    let numbers =
        [gpu.map_or(-1, |gpu| gpu as jlong), bytes_to_gpu as jlong, bytes_from_gpu as jlong, has_grown.into()];
    Ok(tally.set_region(env, 0, &numbers)?)
}
