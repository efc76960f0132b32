//! `ColumnNatives`.

use jcuhash::{Column, Device, Dynamic, Input};
use jni::Env;
use jni::objects::{JByteArray, JClass, JIntArray, JLongArray, JObject, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};

use super::codes;
use super::error::{Result, unsigned};
use super::operand::Operand;
use super::{object_rows, resource};
use crate::jvm::arrays::{indexes, longs, strings};
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.ColumnNatives":
    fn allocate(device: "jcuhash.internal.Resource", data_type: jint, length: jlong) -> [jlong];
    fn wrap(device: "jcuhash.internal.Resource", data_type: jint, address: jlong, length: jlong) -> [jlong];
    fn copy_to(source: "jcuhash.internal.Operand", device: "jcuhash.internal.Resource") -> [jlong];
    fn copy(source: "jcuhash.internal.Operand", target: "jcuhash.internal.Operand");
    fn copy_filling(source: "jcuhash.internal.Operand", missing: jlong, target: "jcuhash.internal.Operand");
    fn take(source: "jcuhash.internal.Operand", rows: "jcuhash.internal.Operand") -> [jlong];
    fn filter(source: "jcuhash.internal.Operand", keep: "jcuhash.internal.Operand") -> [jlong];
    fn extremes(frame: "jcuhash.internal.Operand", names: [JString], field: jint, count: jint, largest: jboolean) -> [jlong];
    fn concat(frames: "jcuhash.internal.Operand", device: "jcuhash.internal.Resource") -> [jlong];
    fn partition(frame: "jcuhash.internal.Operand", parts: jint, keys: [jint]) -> [jlong];
    fn null_count(source: "jcuhash.internal.Operand") -> jlong;
    fn nulls(source: "jcuhash.internal.Operand", out: "jcuhash.internal.Operand");
    fn read_rows(source: "jcuhash.internal.Operand", from: jlong, lengths: [jint]) -> [jbyte];
    fn width(data_type: jint) -> jint;
    fn lend_address(column: "jcuhash.internal.Resource");
    fn release(column: jlong);
}

impl Registered for Column<Dynamic> {
    const NOUN: &'static str = "column";
}

/// Registers columns, a frame's one by one, and returns the handle, the address, the length and the type of each for Java.
pub fn hand_over<'local>(
    env: &mut Env<'local>,
    columns: impl IntoIterator<Item = Column<Dynamic>>,
) -> Result<JLongArray<'local>> {
    let describe = |column: Column<Dynamic>| {
        let (address, len, code) = (column.private_address(), column.len(), codes::type_code(column.data_type()));
        [registry::insert(column), address, len, code as u64]
    };
    let described: Vec<_> = columns.into_iter().flat_map(Column::into_fields).map(describe).collect();
    Ok(longs(env, described.as_flattened()).inspect_err(|_| {
        for [handle, ..] in &described {
            registry::remove::<Column<Dynamic>>(*handle).ok();
        }
    })?)
}

fn allocate<'local>(
    env: &mut Env<'local>,
    _: JClass,
    device: JObject,
    data_type: jint,
    length: jlong,
) -> Result<JLongArray<'local>> {
    let device = resource::get::<Device>(env, &device)?;
    hand_over(env, [Column::allocate_as(&device, codes::data_type(data_type)?, unsigned("length", length)?)?])
}

fn lend_address(env: &mut Env, _: JClass, column: JObject) -> Result<()> {
    resource::get::<Column<Dynamic>>(env, &column)?.address();
    Ok(())
}

fn wrap<'local>(
    env: &mut Env<'local>,
    _: JClass,
    device: JObject,
    data_type: jint,
    address: jlong,
    length: jlong,
) -> Result<JLongArray<'local>> {
    let device = resource::get::<Device>(env, &device)?;
    let (data_type, len) = (codes::data_type(data_type)?, unsigned("length", length)?);
    // SAFETY: `Column.wrap` asks the same promise of its caller.
    hand_over(env, [unsafe { Column::wrap_as(&device, data_type, address as u64, len) }?])
}

fn copy_to<'local>(env: &mut Env<'local>, _: JClass, source: JObject, device: JObject) -> Result<JLongArray<'local>> {
    let (source, device) = (Operand::new(env, &source)?, resource::get::<Device>(env, &device)?);
    hand_over(env, [source.batch()?.input().copy_to(&device)?])
}

fn copy(env: &mut Env, _: JClass, source: JObject, target: JObject) -> Result<()> {
    let (source, target) = (Operand::new(env, &source)?, Operand::new(env, &target)?);
    Ok(target.output::<Dynamic>()?.copy_from(source.input()?)?)
}

fn copy_filling(env: &mut Env, _: JClass, source: JObject, missing: jlong, target: JObject) -> Result<()> {
    let (source, target) = (Operand::new(env, &source)?, Operand::new(env, &target)?);
    Ok(target.output()?.copy_from_or(source.input()?, Dynamic(missing as u64))?)
}

fn take<'local>(env: &mut Env<'local>, _: JClass, source: JObject, rows: JObject) -> Result<JLongArray<'local>> {
    let (source, rows) = (Operand::new(env, &source)?, Operand::new(env, &rows)?);
    hand_over(env, [source.batch()?.input().take(rows.batch()?.input::<Dynamic>())?])
}

fn filter<'local>(env: &mut Env<'local>, _: JClass, source: JObject, keep: JObject) -> Result<JLongArray<'local>> {
    let (source, keep) = (Operand::new(env, &source)?, Operand::new(env, &keep)?);
    hand_over(env, [source.batch()?.input().filter(keep.input()?)?])
}

fn extremes<'local>(
    env: &mut Env<'local>,
    _: JClass,
    frame: JObject,
    names: JObjectArray<JString>,
    field: jint,
    count: jint,
    largest: jboolean,
) -> Result<JLongArray<'local>> {
    let (frame, count, field) = (Operand::new(env, &frame)?, unsigned("k", count)?, field as usize);
    let fields = frame.frame()?.named(strings(env, &names)?);
    let frame = Input::from(&fields);
    let rows = if largest { frame.largest(count, field) } else { frame.smallest(count, field) }?;
    hand_over(env, [rows.into_dynamic()])
}

fn concat<'local>(env: &mut Env<'local>, _: JClass, frames: JObject, device: JObject) -> Result<JLongArray<'local>> {
    let (frames, device) = (Operand::new(env, &frames)?, resource::get::<Device>(env, &device)?);
    let frames = frames.parts().iter().map(Operand::frame).collect::<jcuhash::Result<Vec<_>>>()?;
    hand_over(env, [Column::concat(&device, &Vec::from_iter(frames.iter().map(Input::from)))?.into_dynamic()])
}

fn partition<'local>(
    env: &mut Env<'local>,
    _: JClass,
    frame: JObject,
    parts: jint,
    keys: JIntArray,
) -> Result<JLongArray<'local>> {
    let (frame, parts) = (Operand::new(env, &frame)?, unsigned("parts", parts)?);
    let parts = Input::from(&frame.frame()?).partition(parts, &indexes(env, &keys)?)?;
    hand_over(env, parts.into_iter().map(Column::into_dynamic))
}

fn null_count(env: &mut Env, _: JClass, source: JObject) -> Result<jlong> {
    Ok(Operand::new(env, &source)?.batch()?.input::<Dynamic>().null_count()? as jlong)
}

fn nulls(env: &mut Env, _: JClass, source: JObject, out: JObject) -> Result<()> {
    let (source, out) = (Operand::new(env, &source)?, Operand::new(env, &out)?);
    Ok(source.batch()?.input::<Dynamic>().nulls(out.output()?)?)
}

fn read_rows<'local>(
    env: &mut Env<'local>,
    class: JClass,
    source: JObject,
    from: jlong,
    lengths: JIntArray,
) -> Result<JByteArray<'local>> {
    let source = Operand::new(env, &source)?;
    object_rows::pack(env, &class, &source.input::<Dynamic>()?.host_rows(from as u64)?, &lengths)
}

fn width(_: &mut Env, _: JClass, data_type: jint) -> Result<jint> {
    Ok(codes::data_type(data_type)?.width() as jint)
}

fn release(_: &mut Env, _: JClass, column: jlong) -> Result<()> {
    resource::remove::<Column<Dynamic>>(column as Handle).map(drop)
}
