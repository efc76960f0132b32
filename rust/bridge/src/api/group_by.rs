//! `GroupByNatives`.

use std::collections::BTreeMap;
use std::mem::discriminant;

use jcuhash::{Aggregate, ColumnLabel, Decoder, Device, GroupBy, GroupLabels, StoredGroups};
use jni::Env;
use jni::objects::{JClass, JIntArray, JLongArray, JObject, JObjectArray, JString};
use jni::sys::{jint, jlong};
use parking_lot::Mutex;

use super::codes::{self, Function};
use super::column::hand_over;
use super::error::Result;
use super::guarded::Guarded;
use super::operand::Operand;
use super::resource;
use super::stream::{Holding, Sink, open_sink, open_source};
use crate::jvm::arrays::{indexes, java_strings, long_elements, longs, strings};
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.GroupByNatives":
    fn group(
        device: "jcuhash.internal.Resource", rows: "jcuhash.internal.Operand", names: [JString], keys: jint,
        aggregates: [jlong]
    ) -> [jlong];
    fn create_group_by(
        device: "jcuhash.internal.Resource", types: [jint], names: [JString], keys: jint, aggregates: [jlong]
    ) -> jlong;
    fn add(group_by: "jcuhash.internal.Resource", batch: "jcuhash.internal.Operand");
    fn size(group_by: "jcuhash.internal.Resource") -> jlong;
    fn group_by_bytes(group_by: "jcuhash.internal.Resource") -> jlong;
    fn result(group_by: "jcuhash.internal.Resource") -> [jlong];
    fn release_group_by(group_by: jlong);
    fn merge(group_by: "jcuhash.internal.Resource", other: "jcuhash.internal.Resource");
    fn drain(group_by: "jcuhash.internal.Resource", key: jint, bound: jlong) -> [jlong];
    fn copy_to(group_by: "jcuhash.internal.Resource", device: "jcuhash.internal.Resource") -> jlong;
    fn writer(group_by: "jcuhash.internal.Resource", zones: [JString], ordered: [jint], aggregates: [JString]) -> jlong;
    fn reader(device: "jcuhash.internal.Resource") -> jlong;
    fn stored_numbers(stored: "jcuhash.internal.Resource") -> [jlong];
    fn stored_texts(stored: "jcuhash.internal.Resource") -> [JString];
    fn restore(device: "jcuhash.internal.Resource", stored: "jcuhash.internal.Resource", fields: [jint]) -> jlong;
    fn release_stored(stored: jlong);
}

impl Registered for GroupBy {
    const NOUN: &'static str = "group-by";
}

fn aggregate(function: Function, field: usize) -> Aggregate {
    match function {
        Function::CountRows => Aggregate::CountRows,
        Function::Count => Aggregate::Count(field),
        Function::CountDistinct => Aggregate::CountDistinct(field),
        Function::Sum => Aggregate::Sum(field),
        Function::Mean => Aggregate::Mean(field),
        Function::Variance => Aggregate::Variance(field),
        Function::Stddev => Aggregate::Stddev(field),
        Function::Min => Aggregate::Min(field),
        Function::Max => Aggregate::Max(field),
        Function::First => Aggregate::First(field),
        Function::Last => Aggregate::Last(field),
        Function::Median => Aggregate::Median(field),
        Function::Quantile => Aggregate::Quantile(field, 0.0),
        Function::Correlation => Aggregate::Correlation(field, 0),
    }
}

/// From three numbers for each: the code of its [`Function`], its field, and its [`Aggregate::parameter`] or 0.
fn aggregates(env: &Env, codes: &JLongArray) -> Result<Vec<Aggregate>> {
    let one =
        |of: &[jlong]| Ok(aggregate(Function::from_code(of[0] as jint)?, of[1] as usize).with_parameter(of[2] as u64));
    long_elements(env, codes)?.chunks_exact(3).map(one).collect()
}

/// The way back, for one.
fn codes_of(of: Aggregate) -> [u64; 3] {
    let (field, parameter) = (*of.fields().first().unwrap_or(&0), of.parameter().unwrap_or(0));
    let is_its_function = |function| discriminant(&aggregate(function, field)) == discriminant(&of);
    let code = (0..).map_while(|code| Function::from_code(code).ok()).position(is_its_function);
    [code.expect("Java has every aggregate") as u64, field as u64, parameter]
}

fn group<'local>(
    env: &mut Env<'local>,
    _: JClass,
    device: JObject,
    rows: JObject,
    names: JObjectArray<JString>,
    keys: jint,
    functions: JLongArray,
) -> Result<JLongArray<'local>> {
    let (device, rows) = (resource::get::<Device>(env, &device)?, Operand::new(env, &rows)?);
    let (rows, keys) = (rows.frame()?.named(strings(env, &names)?), Vec::from_iter(0..keys as usize));
    let result = GroupBy::run(&device, &rows, &keys, &aggregates(env, &functions)?)?;
    hand_over(env, [result.into_dynamic()])
}

fn create_group_by(
    env: &mut Env,
    _: JClass,
    device: JObject,
    types: JIntArray,
    names: JObjectArray<JString>,
    keys: jint,
    functions: JLongArray,
) -> Result<jlong> {
    let (device, like) = (resource::get::<Device>(env, &device)?, codes::empty_frame(env, &types, &names)?);
    let group_by = GroupBy::new(&device, &like, &Vec::from_iter(0..keys as usize), &aggregates(env, &functions)?)?;
    Ok(Guarded::register(group_by) as jlong)
}

fn add(env: &mut Env, _: JClass, group_by: JObject, batch: JObject) -> Result<()> {
    let batch = Operand::new(env, &batch)?;
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.add(&batch.frame()?)?))
}

fn size(env: &mut Env, _: JClass, group_by: JObject) -> Result<jlong> {
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.try_len()? as jlong))
}

fn group_by_bytes(env: &mut Env, _: JClass, group_by: JObject) -> Result<jlong> {
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.bytes() as jlong))
}

fn result<'local>(env: &mut Env<'local>, _: JClass, group_by: JObject) -> Result<JLongArray<'local>> {
    let result = Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.result()?))?;
    hand_over(env, [result.into_dynamic()])
}

fn release_group_by(_: &mut Env, _: JClass, group_by: jlong) -> Result<()> {
    Guarded::<GroupBy>::release(group_by)
}

fn merge(env: &mut Env, _: JClass, group_by: JObject, other: JObject) -> Result<()> {
    // One lock at a time: two merges in opposite directions would else wait for each other, behind two closes.
    let device = Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.device().clone()))?;
    let copy = Guarded::<GroupBy>::read(env, &other, |other| Ok(other.copy_to(&device)?))?;
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.absorb(copy)?))
}

fn drain<'local>(
    env: &mut Env<'local>,
    _: JClass,
    group_by: JObject,
    key: jint,
    bound: jlong,
) -> Result<JLongArray<'local>> {
    let result = Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.drain(key as usize, bound)?))?;
    hand_over(env, [result.into_dynamic()])
}

fn copy_to(env: &mut Env, _: JClass, group_by: JObject, device: JObject) -> Result<jlong> {
    let device = resource::get::<Device>(env, &device)?;
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(Guarded::register(group_by.copy_to(&device)?) as jlong))
}

fn writer(
    env: &mut Env,
    _: JClass,
    group_by: JObject,
    zones: JObjectArray<JString>,
    ordered: JIntArray,
    aggregates: JObjectArray<JString>,
) -> Result<jlong> {
    let ordered = indexes(env, &ordered)?;
    let label = |(field, zone)| (field, ColumnLabel { zone, has_dictionary_order: ordered.contains(&field) });
    let columns = BTreeMap::from_iter(strings(env, &zones)?.into_iter().enumerate().map(label));
    let labels = GroupLabels { columns, aggregates: strings(env, &aggregates)? };
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(open_source(group_by.snapshot(&labels)?)))
}

struct Reader(Decoder);

/// It holds `None` once it has been restored.
struct Stored(Mutex<Option<StoredGroups>>);

impl Registered for Stored {
    const NOUN: &'static str = "stored group-by";
}

impl Sink for Reader {
    fn wanted(&self) -> usize {
        self.0.wanted()
    }

    fn feed(&mut self, bytes: Vec<u8>) -> jcuhash::Result<()> {
        self.0.feed(&bytes)
    }

    fn finish(self: Box<Self>) -> jcuhash::Result<Handle> {
        Ok(registry::insert(Stored(Mutex::new(Some(StoredGroups::new(self.0)?)))))
    }
}

fn reader(env: &mut Env, _: JClass, device: JObject) -> Result<jlong> {
    Ok(open_sink(Holding::new(Reader(Decoder::of_group_by()), resource::get(env, &device)?)))
}

fn describe<T>(env: &mut Env, stored: &JObject, describe: impl FnOnce(&StoredGroups) -> T) -> Result<T> {
    resource::get::<Stored>(env, stored)?.0.lock().as_ref().map(describe).ok_or_else(resource::closed::<Stored>)
}

fn stored_numbers<'local>(env: &mut Env<'local>, _: JClass, stored: JObject) -> Result<JLongArray<'local>> {
    let numbers = describe(env, &stored, |stored| {
        let mut numbers = vec![stored.key_count as u64, stored.types.len() as u64];
        for (&data_type, label) in stored.types.iter().zip(stored.labels.columns.values()) {
            numbers.extend([codes::type_code(data_type) as u64, label.has_dictionary_order.into()]);
        }
        numbers.extend(stored.aggregates.iter().copied().flat_map(codes_of));
        numbers
    })?;
    Ok(longs(env, &numbers)?)
}

fn stored_texts<'local>(
    env: &mut Env<'local>,
    _: JClass,
    stored: JObject,
) -> Result<JObjectArray<'local, JString<'local>>> {
    let texts = describe(env, &stored, |stored| {
        // The Rust crate need not name its fields.
        let is_named = stored.names.iter().any(|name| !name.is_empty())
            || stored.labels.aggregates.iter().any(|name| !name.is_empty());
        let mut texts = Vec::new();
        for ((name, field), label) in stored.names.iter().zip(&stored.fields).zip(stored.labels.columns.values()) {
            texts.extend([if is_named { name.clone() } else { field.to_string() }, label.zone.clone()]);
        }
        [texts, stored.labels.aggregates.clone()].concat()
    })?;
    Ok(java_strings(env, &texts)?)
}

fn restore(env: &mut Env, _: JClass, device: JObject, stored: JObject, fields: JIntArray) -> Result<jlong> {
    let (device, stored) = (resource::get::<Device>(env, &device)?, resource::get::<Stored>(env, &stored)?);
    let mut stored = stored.0.lock().take().ok_or_else(resource::closed::<Stored>)?;
    stored.fields = indexes(env, &fields)?;
    Ok(Guarded::register(GroupBy::from_stored(&device, stored)?) as jlong)
}

fn release_stored(_: &mut Env, _: JClass, stored: jlong) -> Result<()> {
    resource::remove::<Stored>(stored as Handle).map(drop)
}
