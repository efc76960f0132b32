//! `CudppNatives`. Pointers from Java are checked here as well as by the table, so that none can cause a crash.

use std::sync::Arc;

use jcuhash::DeviceChoice;
use jcuhash::cudpp::{HashTable, Kind};
use jni::Env;
use jni::objects::{JClass, JString};
use jni::sys::{jfloat, jint, jlong};

use super::error::Error;
use super::handles::{self, WORD_BYTES};
use crate::jcuda::memory::{self, Allocation, Pointer};
use crate::jcuda::runtime::Runtime;
use crate::jvm::device_property;
use crate::jvm::natives::natives;
use crate::jvm::status::{Result, StatusException};
use crate::registry::Handle;

natives! { "jcuhash.internal.CudppNatives":
    fn create(property: JString) -> jlong;
    fn destroy(library: jlong);
    fn create_table(library: jlong, table_type: jint, input_size: jint, space_usage: jfloat) -> jlong;
    fn destroy_table(library: jlong, table: jlong);
    fn insert(table: jlong, keys: jlong, keys_offset: jlong, values: jlong, values_offset: jlong, rows: jlong);
    fn retrieve(table: jlong, keys: jlong, keys_offset: jlong, out: jlong, out_offset: jlong, rows: jlong);
    fn values_size(table: jlong) -> jint;
    fn all_values(table: jlong) -> jlong;
    fn reset_tables();
}

impl From<Error> for StatusException {
    fn from(error: Error) -> Self {
        Self { code: error.status as i32, cause: error.cause }
    }
}

fn create(env: &mut Env, _: JClass, property: JString) -> Result<jlong> {
    let choice = match device_property::choice(env, &property)?.map_err(Error::from)? {
        // The program already allocates on the CPU, so its tables go there even if a busy GPU has since come free.
        DeviceChoice::Auto if Runtime::started_on_cpu() => DeviceChoice::Cpu,
        choice => choice,
    };
    Ok(handles::create(choice)? as jlong)
}

fn destroy(_: &mut Env, _: JClass, library: jlong) -> Result<()> {
    Ok(handles::destroy(library as Handle)?)
}

fn create_table(
    _: &mut Env,
    _: JClass,
    library: jlong,
    table_type: jint,
    input_size: jint,
    space_usage: jfloat,
) -> Result<jlong> {
    Ok(handles::create_table(library as Handle, table_type, input_size.into(), space_usage)? as jlong)
}

fn destroy_table(_: &mut Env, _: JClass, library: jlong, table: jlong) -> Result<()> {
    Ok(handles::destroy_table(library as Handle, table as Handle)?)
}

#[expect(clippy::too_many_arguments, reason = "the Java method's parameters")]
fn insert(
    _: &mut Env,
    _: JClass,
    table: jlong,
    keys: jlong,
    keys_offset: jlong,
    values: jlong,
    values_offset: jlong,
    rows: jlong,
) -> Result<()> {
    let (table, rows) = (handles::table(table as Handle)?, row_count(rows)?);
    let (keys, values) = (Pointer::new(keys, keys_offset), Pointer::new(values, values_offset));
    let inner = table.inner()?;
    let value_words = if matches!(inner.kind(), Kind::Compacting) { 0 } else { rows };
    let _held = (hold(&inner, "d_keys", keys, rows)?, hold(&inner, "d_vals", values, value_words)?);
    // SAFETY: on the CPU both arrays are long enough and held; on a GPU the table checks them with the driver.
    Ok(unsafe { table.insert(keys.address(), values.address(), rows) }?)
}

#[expect(clippy::too_many_arguments, reason = "the Java method's parameters")]
fn retrieve(
    _: &mut Env,
    _: JClass,
    table: jlong,
    keys: jlong,
    keys_offset: jlong,
    out: jlong,
    out_offset: jlong,
    rows: jlong,
) -> Result<()> {
    let (table, rows) = (handles::table(table as Handle)?.inner()?, row_count(rows)?);
    let (keys, out) = (Pointer::new(keys, keys_offset), Pointer::new(out, out_offset));
    let out_words = if matches!(table.kind(), Kind::Multivalue) { 2 * rows } else { rows };
    let _held = (hold(&table, "d_keys", keys, rows)?, hold(&table, "d_vals", out, out_words)?);
    // SAFETY: on the CPU both arrays are long enough and held; on a GPU the table checks them with the driver.
    Ok(unsafe { table.retrieve(keys.address(), out.address(), rows) }.map_err(Error::from)?)
}

fn values_size(_: &mut Env, _: JClass, table: jlong) -> Result<jint> {
    // A table holds at most 2^31 - 1 pairs.
    Ok(handles::table(table as Handle)?.inner()?.values_len().map_err(Error::from)? as jint)
}

fn all_values(_: &mut Env, _: JClass, table: jlong) -> Result<jlong> {
    Ok(handles::table(table as Handle)?.tracked_values()? as jlong)
}

fn reset_tables(_: &mut Env, _: JClass) -> Result<()> {
    handles::reset_tables(Runtime::get().current_gpu().map(|gpu| gpu as u32));
    Ok(())
}

fn row_count(rows: jlong) -> Result<u64> {
    rows.try_into().map_err(|_| Error::illegal(format!("num is negative: {rows}")).into())
}

/// Checks an array of `words` words, and keeps it alive. An empty one may lie anywhere.
fn hold(table: &HashTable, name: &str, pointer: Pointer, words: u64) -> Result<Option<Arc<Allocation>>> {
    if words == 0 {
        return Ok(None);
    }
    memory::hold_for_table(name, pointer, words.saturating_mul(WORD_BYTES), table.device().is_gpu())
        .map_err(|error| Error::illegal(error.cause).into())
}
