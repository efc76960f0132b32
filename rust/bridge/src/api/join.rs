//! `JoinNatives`.

use jcuhash::{Device, Fields, Join, JoinBuilder, JoinProbe, JoinType};
use jni::Env;
use jni::objects::{JClass, JIntArray, JLongArray, JObject, JObjectArray, JString};
use jni::sys::{jint, jlong};

use super::codes::{self, Joining};
use super::column::hand_over;
use super::error::Result;
use super::guarded::Guarded;
use super::operand::Operand;
use super::resource;
use crate::jvm::arrays::{indexes, strings};
use crate::jvm::natives::natives;
use crate::registry::Registered;

natives! { "jcuhash.internal.JoinNatives":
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
    fn create_builder(device: "jcuhash.internal.Resource", types: [jint], names: [JString], keys: [jint]) -> jlong;
    fn let_nulls_match(builder: "jcuhash.internal.Resource");
    fn add(builder: "jcuhash.internal.Resource", batch: "jcuhash.internal.Operand");
    fn build(builder: "jcuhash.internal.Resource") -> jlong;
    fn release_builder(builder: jlong);
    fn start_probe(join: "jcuhash.internal.Resource", types: [jint], names: [JString], keys: [jint], how: jint) -> jlong;
    fn next(probe: "jcuhash.internal.Resource", batch: "jcuhash.internal.Operand") -> [jlong];
    fn finish(probe: "jcuhash.internal.Resource") -> [jlong];
    fn release_probe(probe: jlong);
}

impl Registered for Join {
    const NOUN: &'static str = "join";
}

impl Registered for JoinBuilder {
    const NOUN: &'static str = "builder";
}

impl Registered for JoinProbe {
    const NOUN: &'static str = "probe";
}

fn join_type(code: jint) -> Result<JoinType> {
    Ok(match Joining::from_code(code)? {
        Joining::Inner => JoinType::Inner,
        Joining::Left => JoinType::Left,
        Joining::Full => JoinType::Full,
        Joining::Semi => JoinType::Semi,
        Joining::Anti => JoinType::Anti,
        Joining::Right => JoinType::Right,
        Joining::RightSemi => JoinType::RightSemi,
        Joining::RightAnti => JoinType::RightAnti,
    })
}

/// One side of a join.
struct Side {
    rows: Operand,
    names: Vec<String>,
    keys: Vec<usize>,
}

impl Side {
    fn new(env: &mut Env, rows: &JObject, names: &JObjectArray<JString>, keys: &JIntArray) -> Result<Side> {
        let keys = indexes(env, keys)?;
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
        let how = join_type(how)?;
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

fn create_builder(
    env: &mut Env,
    _: JClass,
    device: JObject,
    types: JIntArray,
    names: JObjectArray<JString>,
    keys: JIntArray,
) -> Result<jlong> {
    let (device, like) = (resource::get::<Device>(env, &device)?, codes::empty_frame(env, &types, &names)?);
    Ok(Guarded::register(Join::builder(&device, &like, &indexes(env, &keys)?)?) as jlong)
}

fn let_nulls_match(env: &mut Env, _: JClass, builder: JObject) -> Result<()> {
    Guarded::<JoinBuilder>::read(env, &builder, |builder| Ok(builder.nulls_match().map(drop)?))
}

fn add(env: &mut Env, _: JClass, builder: JObject, batch: JObject) -> Result<()> {
    let batch = Operand::new(env, &batch)?;
    Guarded::<JoinBuilder>::read(env, &builder, |builder| Ok(builder.add(&batch.frame()?)?))
}

fn build(env: &mut Env, _: JClass, builder: JObject) -> Result<jlong> {
    Guarded::<JoinBuilder>::read(env, &builder, |builder| Ok(Guarded::register(builder.build()?) as jlong))
}

fn release_builder(_: &mut Env, _: JClass, builder: jlong) -> Result<()> {
    Guarded::<JoinBuilder>::release(builder)
}

fn start_probe(
    env: &mut Env,
    _: JClass,
    join: JObject,
    types: JIntArray,
    names: JObjectArray<JString>,
    keys: JIntArray,
    how: jint,
) -> Result<jlong> {
    let (like, keys, how) = (codes::empty_frame(env, &types, &names)?, indexes(env, &keys)?, join_type(how)?);
    Guarded::<Join>::read(env, &join, |join| Ok(Guarded::register(join.probing(&like, how, &keys)?) as jlong))
}

fn next<'local>(env: &mut Env<'local>, _: JClass, probe: JObject, batch: JObject) -> Result<JLongArray<'local>> {
    let batch = Operand::new(env, &batch)?;
    let joined = Guarded::<JoinProbe>::read(env, &probe, |probe| Ok(probe.next(&batch.frame()?)?))?;
    hand_over(env, [joined.into_dynamic()])
}

fn finish<'local>(env: &mut Env<'local>, _: JClass, probe: JObject) -> Result<JLongArray<'local>> {
    let joined = Guarded::<JoinProbe>::read(env, &probe, |probe| Ok(probe.finish()?))?;
    hand_over(env, [joined.into_dynamic()])
}

fn release_probe(_: &mut Env, _: JClass, probe: jlong) -> Result<()> {
    Guarded::<JoinProbe>::release(probe)
}
