//! `OperatorNatives`: group-by and join.

use jcuhash::{Aggregate, DataType, Device, Fields, GroupBy, Join, JoinType};
use jni::Env;
use jni::objects::{JClass, JIntArray, JLongArray, JObject, JObjectArray, JString};
use jni::sys::{jint, jlong};

use super::codes::{self, Function};
use super::column::hand_over;
use super::error::Result;
use super::operand::Operand;
use super::resource::{self, Guarded};
use crate::jvm::arrays::ints;
use crate::jvm::natives::natives;
use crate::registry::Registered;

natives! { "jcuhash.internal.OperatorNatives":
    fn group(
        device: "jcuhash.internal.Resource", rows: "jcuhash.internal.Operand", names: [JString], keys: jint,
        aggregates: [jint]
    ) -> [jlong];
    fn create_group_by(
        device: "jcuhash.internal.Resource", types: [jint], names: [JString], keys: jint, aggregates: [jint]
    ) -> jlong;
    fn add(group_by: "jcuhash.internal.Resource", batch: "jcuhash.internal.Operand");
    fn size(group_by: "jcuhash.internal.Resource") -> jlong;
    fn group_by_bytes(group_by: "jcuhash.internal.Resource") -> jlong;
    fn result(group_by: "jcuhash.internal.Resource") -> [jlong];
    fn release_group_by(group_by: jlong);
    fn build_join(
        device: "jcuhash.internal.Resource", right: "jcuhash.internal.Operand", names: [JString], keys: [jint]
    ) -> jlong;
    fn probe(
        join: "jcuhash.internal.Resource", left: "jcuhash.internal.Operand", names: [JString], keys: [jint], how: jint
    ) -> [jlong];
    fn rows(
        join: "jcuhash.internal.Resource", left: "jcuhash.internal.Operand", names: [JString], keys: [jint], how: jint
    ) -> [jlong];
    fn count(
        join: "jcuhash.internal.Resource", left: "jcuhash.internal.Operand", names: [JString], keys: [jint], how: jint
    ) -> jlong;
    fn join_bytes(join: "jcuhash.internal.Resource") -> jlong;
    fn release_join(join: jlong);
}

impl Registered for GroupBy {
    const NOUN: &'static str = "group-by";
}

impl Registered for Join {
    const NOUN: &'static str = "join";
}

fn strings(env: &mut Env, array: &JObjectArray<JString>) -> Result<Vec<String>> {
    let len = array.len(env)?;
    let string = |index| env.with_local_frame(2, |env| Ok(array.get_element(env, index)?.try_to_string(env)?));
    (0..len).map(string).collect()
}

/// From the code of each one's [`Function`], followed by the number of its field.
fn aggregates(env: &Env, codes: &JIntArray) -> Result<Vec<Aggregate>> {
    let aggregate = |pair: &[jint]| {
        let of = match Function::from_code(pair[0])? {
            Function::CountRows => |_| Aggregate::CountRows,
            Function::Count => Aggregate::Count,
            Function::CountDistinct => Aggregate::CountDistinct,
            Function::Sum => Aggregate::Sum,
            Function::Mean => Aggregate::Mean,
            Function::Variance => Aggregate::Variance,
            Function::Stddev => Aggregate::Stddev,
            Function::Min => Aggregate::Min,
            Function::Max => Aggregate::Max,
            Function::First => Aggregate::First,
            Function::Last => Aggregate::Last,
        };
        Ok(of(pair[1] as usize))
    };
    ints(env, codes)?.chunks(2).map(aggregate).collect()
}

fn group<'local>(
    env: &mut Env<'local>,
    _: JClass,
    device: JObject,
    rows: JObject,
    names: JObjectArray<JString>,
    keys: jint,
    functions: JIntArray,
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
    functions: JIntArray,
) -> Result<jlong> {
    let types = ints(env, &types)?.into_iter().map(codes::data_type).collect::<Result<Vec<DataType>>>()?;
    let (device, like) = (resource::get::<Device>(env, &device)?, Fields::empty(&types)?.named(strings(env, &names)?));
    let group_by = GroupBy::new(&device, &like, &Vec::from_iter(0..keys as usize), &aggregates(env, &functions)?)?;
    Ok(Guarded::register(group_by) as jlong)
}

fn add(env: &mut Env, _: JClass, group_by: JObject, batch: JObject) -> Result<()> {
    let batch = Operand::new(env, &batch)?;
    Guarded::<GroupBy>::write(env, &group_by, |group_by| Ok(group_by.add(&batch.frame()?)?))
}

fn size(env: &mut Env, _: JClass, group_by: JObject) -> Result<jlong> {
    Guarded::<GroupBy>::read(env, &group_by, |group_by| Ok(group_by.len() as jlong))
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

/// One side of a join.
struct Side {
    rows: Operand,
    names: Vec<String>,
    keys: Vec<usize>,
}

impl Side {
    fn new(env: &mut Env, rows: &JObject, names: &JObjectArray<JString>, keys: &JIntArray) -> Result<Side> {
        let keys = ints(env, keys)?.into_iter().map(|key| key as usize).collect();
        Ok(Side { rows: Operand::new(env, rows)?, names: strings(env, names)?, keys })
    }

    fn fields(&self) -> jcuhash::Result<Fields<'_>> {
        Ok(self.rows.frame()?.named(&self.names))
    }

    /// Calls one of the join's methods with this as its left side.
    fn on_left<T>(
        &self,
        env: &mut Env,
        join: &JObject,
        how: jint,
        call: impl FnOnce(&Join, &Fields, JoinType, &[usize]) -> jcuhash::Result<T>,
    ) -> Result<T> {
        let how = match codes::Joining::from_code(how)? {
            codes::Joining::Inner => JoinType::Inner,
            codes::Joining::Left => JoinType::Left,
            codes::Joining::Full => JoinType::Full,
            codes::Joining::Semi => JoinType::Semi,
            codes::Joining::Anti => JoinType::Anti,
        };
        Guarded::<Join>::read(env, join, |join| Ok(call(join, &self.fields()?, how, &self.keys)?))
    }
}

fn build_join(
    env: &mut Env,
    _: JClass,
    device: JObject,
    right: JObject,
    names: JObjectArray<JString>,
    keys: JIntArray,
) -> Result<jlong> {
    let (device, right) = (resource::get::<Device>(env, &device)?, Side::new(env, &right, &names, &keys)?);
    Ok(Guarded::register(Join::build(&device, &right.fields()?, &right.keys)?) as jlong)
}

fn probe<'local>(
    env: &mut Env<'local>,
    _: JClass,
    join: JObject,
    left: JObject,
    names: JObjectArray<JString>,
    keys: JIntArray,
    how: jint,
) -> Result<JLongArray<'local>> {
    let left = Side::new(env, &left, &names, &keys)?;
    let joined = left.on_left(env, &join, how, |join, left, how, keys| join.probe(left, how, keys))?;
    hand_over(env, [joined.into_dynamic()])
}

fn rows<'local>(
    env: &mut Env<'local>,
    _: JClass,
    join: JObject,
    left: JObject,
    names: JObjectArray<JString>,
    keys: JIntArray,
    how: jint,
) -> Result<JLongArray<'local>> {
    let left = Side::new(env, &left, &names, &keys)?;
    let (left_rows, right_rows) = left.on_left(env, &join, how, |join, left, how, keys| join.rows(left, how, keys))?;
    hand_over(env, [left_rows.into_dynamic(), right_rows.into_dynamic()])
}

fn count(
    env: &mut Env,
    _: JClass,
    join: JObject,
    left: JObject,
    names: JObjectArray<JString>,
    keys: JIntArray,
    how: jint,
) -> Result<jlong> {
    let left = Side::new(env, &left, &names, &keys)?;
    Ok(left.on_left(env, &join, how, |join, left, how, keys| join.count(left, how, keys))? as jlong)
}

fn join_bytes(env: &mut Env, _: JClass, join: JObject) -> Result<jlong> {
    Guarded::<Join>::read(env, &join, |join| Ok(join.bytes() as jlong))
}

fn release_join(_: &mut Env, _: JClass, join: jlong) -> Result<()> {
    Guarded::<Join>::release(join)
}
