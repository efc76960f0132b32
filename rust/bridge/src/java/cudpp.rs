//! `CudppNatives`. Java's pointers are checked here, beyond the table's own checks, so that none can cause a crash.

use std::sync::Arc;

use jcuhash::DeviceChoice;
use jcuhash::cudpp::{HashTable, Kind};
use jni::Env;
use jni::objects::{JClass, JString};
use jni::sys::{jfloat, jint, jlong};

use super::device;
use super::policy::Result;
use crate::cudpp::{self, Error, WORD_BYTES};
use crate::registry::Handle;
use crate::runtime::Runtime;
use crate::runtime::memory::{self, Allocation, Pointer};

natives! { "jcuhash.internal.CudppNatives":
    fn create(property: JString) -> jlong;
    fn destroy(library: jlong);
    fn create_table(library: jlong, table_type: jint, input_size: jint, space_usage: jfloat) -> jlong;
    fn destroy_table(library: jlong, table: jlong);
    fn insert(table: jlong, keys: jlong, keys_offset: jlong, values: jlong, values_offset: jlong, rows: jlong);
    fn retrieve(table: jlong, keys: jlong, keys_offset: jlong, out: jlong, out_offset: jlong, rows: jlong);
    fn values_size(table: jlong) -> jint;
    fn all_values(table: jlong) -> jlong;
}

fn create(env: &mut Env, _: JClass, property: JString) -> Result<jlong> {
    let choice = match device::choice(env, &property)?.map_err(Error::from)? {
        // A GPU that was busy may have come free since, but the program's memory is the CPU's.
        DeviceChoice::Auto if Runtime::started_on_cpu() => DeviceChoice::Cpu,
        choice => choice,
    };
    Ok(cudpp::create(choice)? as jlong)
}

fn destroy(_: &mut Env, _: JClass, library: jlong) -> Result<()> {
    Ok(cudpp::destroy(library as Handle)?)
}

fn create_table(
    _: &mut Env,
    _: JClass,
    library: jlong,
    table_type: jint,
    input_size: jint,
    space_usage: jfloat,
) -> Result<jlong> {
    Ok(cudpp::create_table(library as Handle, table_type, input_size.into(), space_usage)? as jlong)
}

fn destroy_table(_: &mut Env, _: JClass, library: jlong, table: jlong) -> Result<()> {
    Ok(cudpp::destroy_table(library as Handle, table as Handle)?)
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
    let (table, rows) = (cudpp::table(table as Handle)?, row_count(rows)?);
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
    let (table, rows) = (cudpp::table(table as Handle)?.inner()?, row_count(rows)?);
    let (keys, out) = (Pointer::new(keys, keys_offset), Pointer::new(out, out_offset));
    let out_words = if matches!(table.kind(), Kind::Multivalue) { 2 * rows } else { rows };
    let _held = (hold(&table, "d_keys", keys, rows)?, hold(&table, "d_vals", out, out_words)?);
    // SAFETY: on the CPU both arrays are long enough and held; on a GPU the table checks them with the driver.
    Ok(unsafe { table.retrieve(keys.address(), out.address(), rows) }.map_err(Error::from)?)
}

fn values_size(_: &mut Env, _: JClass, table: jlong) -> Result<jint> {
    // A table holds at most 2^31 - 1 pairs.
    Ok(cudpp::table(table as Handle)?.inner()?.values_len().map_err(Error::from)? as jint)
}

fn all_values(_: &mut Env, _: JClass, table: jlong) -> Result<jlong> {
    Ok(cudpp::table(table as Handle)?.tracked_values()? as jlong)
}

fn row_count(rows: jlong) -> cudpp::Result<u64> {
    rows.try_into().map_err(|_| Error::illegal(format!("num is negative: {rows}")))
}

/// Checks an array of `words` words, and keeps it alive. An empty one may lie anywhere.
fn hold(table: &HashTable, name: &str, pointer: Pointer, words: u64) -> cudpp::Result<Option<Arc<Allocation>>> {
    if words == 0 {
        return Ok(None);
    }
    memory::hold_for_table(name, pointer, words.saturating_mul(WORD_BYTES), table.device().is_gpu())
        .map_err(|error| Error::illegal(error.cause))
}
