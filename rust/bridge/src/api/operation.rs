//! `OperationNatives`: the containers' calls that take or return a batch.

use jcuhash::{Column, Dynamic, Inserted, Merge, Scalar};
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject};
use jni::sys::{jint, jlong};

use super::codes::{Lookup, Write};
use super::column::hand_over;
use super::container::AnyContainer::{Index, Map, Multimap, Set};
use super::container::{Table, wrong_kind};
use super::error::{Result, unsigned};
use super::operand::Operand;
use crate::jvm::arrays::longs;
use crate::jvm::natives::natives;

natives! { "jcuhash.internal.OperationNatives":
    fn insert(
        container: "jcuhash.internal.Resource", operation: jint,
        keys: "jcuhash.internal.Operand", second: "jcuhash.internal.Operand", third: "jcuhash.internal.Operand"
    ) -> [jlong];
    fn look_up(
        container: "jcuhash.internal.Resource", operation: jint,
        keys: "jcuhash.internal.Operand", missing: jlong, out: "jcuhash.internal.Operand"
    );
    fn remove(container: "jcuhash.internal.Resource", keys: "jcuhash.internal.Operand") -> jlong;
    fn contents(container: "jcuhash.internal.Resource") -> [jlong];
    fn take_keys(index: "jcuhash.internal.Resource", ids: "jcuhash.internal.Operand") -> [jlong];
    fn take_values(map: "jcuhash.internal.Resource", keys: "jcuhash.internal.Operand") -> [jlong];
    fn expire(container: "jcuhash.internal.Resource", before: jlong) -> [jlong];
    fn evict(container: "jcuhash.internal.Resource", count: jlong) -> [jlong];
    fn get_all(container: "jcuhash.internal.Resource", keys: "jcuhash.internal.Operand") -> [jlong];
}

fn insert<'local>(
    env: &mut Env<'local>,
    _: JClass,
    container: JObject,
    operation: jint,
    keys: JObject,
    second: JObject,
    third: JObject,
) -> Result<JLongArray<'local>> {
    use Write::*;
    let keys = Operand::new(env, &keys)?;
    let [second, third] =
        [second, third].map(|given| (!given.is_null()).then(|| Operand::new(env, &given)).transpose());
    let (keys, second, third) = (keys.batch()?, second?, third?);
    let Inserted { added, existing, failed } = Table::write(env, &container, |container| {
        let keys = keys.input();
        Ok(match (container, Write::from_code(operation)?, &second, &third) {
            (Map(map), Put, Some(values), None) => map.put(keys, values.batch()?.input()),
            (Map(map), PutIfAbsent, Some(values), None) => map.put_if_absent(keys, values.batch()?.input()),
            (Map(map), PutIfAbsent, Some(values), Some(out)) => {
                map.get_or_put(keys, values.batch()?.input(), out.output()?)
            }
            (Map(map), Sum, Some(values), None) => map.merge(keys, values.batch()?.input(), Merge::Sum),
            (Map(map), Min, Some(values), None) => map.merge(keys, values.batch()?.input(), Merge::Min),
            (Map(map), Max, Some(values), None) => map.merge(keys, values.batch()?.input(), Merge::Max),
            (Map(map), WrappingSum, Some(values), None) => map.merge(keys, values.batch()?.input(), Merge::WrappingSum),
            (Map(map), Increment, None, None) => map.increment(keys),
            (Set(set), Add, None, None) => set.add(keys),
            (Set(set), Add, Some(is_new), None) => set.add_flagging(keys, is_new.output()?),
            (Index(index), Add, Some(ids), None) => index.add(keys, ids.output()?),
            (Index(index), Add, Some(ids), Some(is_new)) => index.add_flagging(keys, ids.output()?, is_new.output()?),
            // No wildcard, so that a new operation does not compile until it is handled here.
            (_, Put | PutIfAbsent | Sum | Min | Max | WrappingSum | Increment | Add, ..) => return Err(wrong_kind()),
        }?)
    })?;
    Ok(longs(env, &[added, existing, failed])?)
}

fn look_up(
    env: &mut Env,
    _: JClass,
    container: JObject,
    operation: jint,
    keys: JObject,
    missing: jlong,
    out: JObject,
) -> Result<()> {
    use Lookup::*;
    let (keys, out) = (Operand::new(env, &keys)?, Operand::new(env, &out)?);
    let keys = keys.batch()?;
    Table::read(env, &container, |container| {
        Ok(match (container, Lookup::from_code(operation)?) {
            (Map(map), Get) => map.get(keys.input(), Dynamic(missing as u64), out.output()?),
            (Map(map), Contains) => map.contains(keys.input(), out.output()?),
            (Set(set), Contains) => set.contains(keys.input(), out.output()?),
            (Index(index), IdsOf) => index.ids_of(keys.input(), out.output()?),
            (Index(index), KeysOf) => index.keys_of(keys.input(), out.output()?),
            (Multimap(multimap), Count) => multimap.count(keys.input(), out.output()?),
            (_, Get | Contains | IdsOf | KeysOf | Count) => return Err(wrong_kind()),
        }?)
    })
}

fn remove(env: &mut Env, _: JClass, container: JObject, keys: JObject) -> Result<jlong> {
    let keys = Operand::new(env, &keys)?;
    let keys = keys.batch()?;
    Table::write(env, &container, |container| match container {
        Map(map) => Ok(map.remove(keys.input())? as jlong),
        Set(set) => Ok(set.remove(keys.input())? as jlong),
        Index(index) => Ok(index.remove(keys.input())? as jlong),
        Multimap(_) => Err(wrong_kind()),
    })
}

fn contents<'local>(env: &mut Env<'local>, _: JClass, container: JObject) -> Result<JLongArray<'local>> {
    let columns = Table::read(env, &container, |container| match container {
        Map(map) => Ok(map.entries().map(both)?),
        Set(set) => Ok(vec![set.keys()?]),
        Index(index) => Ok(vec![index.keys()?]),
        Multimap(_) => Err(wrong_kind()),
    })?;
    hand_over(env, columns)
}

fn take_keys<'local>(env: &mut Env<'local>, _: JClass, index: JObject, ids: JObject) -> Result<JLongArray<'local>> {
    let ids = Operand::new(env, &ids)?;
    let keys = Table::read(env, &index, |container| match container {
        Index(index) => Ok(index.take_keys(ids.input()?)?),
        _ => Err(wrong_kind()),
    })?;
    hand_over(env, [keys])
}

fn take_values<'local>(env: &mut Env<'local>, _: JClass, map: JObject, keys: JObject) -> Result<JLongArray<'local>> {
    let keys = Operand::new(env, &keys)?;
    let values = Table::read(env, &map, |container| match container {
        Map(map) => Ok(map.take(keys.batch()?.input())?),
        _ => Err(wrong_kind()),
    })?;
    hand_over(env, [values])
}

fn expire<'local>(env: &mut Env<'local>, _: JClass, container: JObject, before: jlong) -> Result<JLongArray<'local>> {
    let columns = Table::write(env, &container, |container| match container {
        Map(map) => Ok(map.expire(before).map(both)?),
        Set(set) => Ok(vec![set.expire(before)?]),
        Index(index) => Ok(index.expire(before).map(both)?),
        Multimap(_) => Err(wrong_kind()),
    })?;
    hand_over(env, columns)
}

fn evict<'local>(env: &mut Env<'local>, _: JClass, container: JObject, count: jlong) -> Result<JLongArray<'local>> {
    let count = unsigned("count", count)?;
    let columns = Table::write(env, &container, |container| match container {
        Map(map) => Ok(map.evict(count).map(both)?),
        Set(set) => Ok(vec![set.evict(count)?]),
        Index(index) => Ok(index.evict(count).map(both)?),
        Multimap(_) => Err(wrong_kind()),
    })?;
    hand_over(env, columns)
}

fn both<A: Scalar, B: Scalar>((first, second): (Column<A>, Column<B>)) -> Vec<Column<Dynamic>> {
    vec![first.into_dynamic(), second.into_dynamic()]
}

fn get_all<'local>(env: &mut Env<'local>, _: JClass, container: JObject, keys: JObject) -> Result<JLongArray<'local>> {
    let keys = Operand::new(env, &keys)?;
    let (rows, values) = Table::read(env, &container, |container| match container {
        Multimap(multimap) => Ok(multimap.get_all(keys.batch()?.input())?),
        _ => Err(wrong_kind()),
    })?;
    hand_over(env, [rows.into_dynamic(), values])
}
