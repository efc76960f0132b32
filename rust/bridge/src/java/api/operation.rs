//! `OperationNatives`: the containers' calls that take or give batches.

use jcuhash::{Dynamic, Inserted, Merge};
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject};
use jni::sys::{jint, jlong};

use super::array::longs;
use super::batch::Batch;
use super::column::hand_over;
use super::policy::Result;
use super::table::{self, Table, wrong_kind};

natives! { "jcuhash.internal.OperationNatives":
    fn insert(
        table: "jcuhash.internal.Resource", operation: jint,
        keys: "jcuhash.internal.Batch", other: "jcuhash.internal.Batch"
    ) -> [jlong];
    fn look_up(
        table: "jcuhash.internal.Resource", operation: jint,
        keys: "jcuhash.internal.Batch", missing: jlong, out: "jcuhash.internal.Batch"
    );
    fn remove(table: "jcuhash.internal.Resource", keys: "jcuhash.internal.Batch") -> jlong;
    fn contents(table: "jcuhash.internal.Resource") -> [jlong];
    fn get_all(table: "jcuhash.internal.Resource", keys: "jcuhash.internal.Batch") -> [jlong];
}

/// `OperationNatives`' constants for `insert`.
const PUT: jint = 0;
const PUT_IF_ABSENT: jint = 1;
const SUM: jint = 2;
const MIN: jint = 3;
const MAX: jint = 4;
const INCREMENT: jint = 5;
const ADD: jint = 6;

/// Its constants for `look_up`.
const GET: jint = 7;
const CONTAINS: jint = 8;
const IDS_OF: jint = 9;
const KEYS_OF: jint = 10;
const COUNT: jint = 11;

fn insert<'local>(
    env: &mut Env<'local>,
    _: JClass,
    table: JObject,
    operation: jint,
    keys: JObject,
    other: JObject,
) -> Result<JLongArray<'local>> {
    let keys = Batch::new(env, &keys)?;
    let other = (!other.is_null()).then(|| Batch::new(env, &other)).transpose()?;
    let Inserted { added, existing, failed } = table::write(env, &table, |table| {
        let keys = keys.input()?;
        Ok(match (table, operation, &other) {
            (Table::Map(map), PUT, Some(values)) => map.put(keys, values.input()?),
            (Table::Map(map), PUT_IF_ABSENT, Some(values)) => map.put_if_absent(keys, values.input()?),
            (Table::Map(map), SUM, Some(values)) => map.merge(keys, values.input()?, Merge::Sum),
            (Table::Map(map), MIN, Some(values)) => map.merge(keys, values.input()?, Merge::Min),
            (Table::Map(map), MAX, Some(values)) => map.merge(keys, values.input()?, Merge::Max),
            (Table::Map(map), INCREMENT, None) => map.increment(keys),
            (Table::Set(set), ADD, None) => set.add(keys),
            (Table::Set(set), ADD, Some(is_new)) => set.add_flagging(keys, is_new.output()?),
            (Table::Index(index), ADD, Some(ids)) => index.add(keys, ids.output()?),
            _ => return Err(wrong_kind()),
        }?)
    })?;
    longs(env, &[added, existing, failed])
}

fn look_up(
    env: &mut Env,
    _: JClass,
    table: JObject,
    operation: jint,
    keys: JObject,
    missing: jlong,
    out: JObject,
) -> Result<()> {
    let (keys, out) = (Batch::new(env, &keys)?, Batch::new(env, &out)?);
    table::read(env, &table, |table| {
        Ok(match (table, operation) {
            (Table::Map(map), GET) => map.get(keys.input()?, Dynamic(missing as u64), out.output()?),
            (Table::Map(map), CONTAINS) => map.contains(keys.input()?, out.output()?),
            (Table::Set(set), CONTAINS) => set.contains(keys.input()?, out.output()?),
            (Table::Index(index), IDS_OF) => index.ids_of(keys.input()?, out.output()?),
            (Table::Index(index), KEYS_OF) => index.keys_of(keys.input()?, out.output()?),
            (Table::Multimap(multimap), COUNT) => multimap.count(keys.input()?, out.output()?),
            _ => return Err(wrong_kind()),
        }?)
    })
}

fn remove(env: &mut Env, _: JClass, table: JObject, keys: JObject) -> Result<jlong> {
    let keys = Batch::new(env, &keys)?;
    table::write(env, &table, |table| match table {
        Table::Map(map) => Ok(map.remove(keys.input()?)? as jlong),
        Table::Set(set) => Ok(set.remove(keys.input()?)? as jlong),
        _ => Err(wrong_kind()),
    })
}

fn contents<'local>(env: &mut Env<'local>, _: JClass, table: JObject) -> Result<JLongArray<'local>> {
    let columns = table::read(env, &table, |table| match table {
        Table::Map(map) => Ok(map.entries().map(|(keys, values)| vec![keys, values])?),
        Table::Set(set) => Ok(vec![set.keys()?]),
        Table::Index(index) => Ok(vec![index.keys()?]),
        Table::Multimap(_) => Err(wrong_kind()),
    })?;
    hand_over(env, columns)
}

fn get_all<'local>(env: &mut Env<'local>, _: JClass, table: JObject, keys: JObject) -> Result<JLongArray<'local>> {
    let keys = Batch::new(env, &keys)?;
    let (rows, values) = table::read(env, &table, |table| match table {
        Table::Multimap(multimap) => Ok(multimap.get_all(keys.input()?)?),
        _ => Err(wrong_kind()),
    })?;
    hand_over(env, [rows.into_dynamic(), values])
}
