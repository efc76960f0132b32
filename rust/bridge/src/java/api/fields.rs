//! The ids of the fields of `Resource` and `Batch`, which most calls read.

use jni::ids::JFieldID;
use jni::objects::JObject;
use jni::signature::{JavaType, Primitive};
use jni::sys::{jint, jlong};
use jni::{Env, jni_sig, jni_str};
use parking_lot::RwLock;

use super::policy::Result;
use crate::java::classes;
use crate::registry::Handle;

#[derive(Clone, Copy)]
struct Ids {
    handle: JFieldID,
    place: JFieldID,
    data_type: JFieldID,
    memory: JFieldID,
    start: JFieldID,
    length: JFieldID,
}

/// Set at each load: the library stays mapped when its class loader goes, and may then serve another.
static IDS: RwLock<Option<Ids>> = RwLock::new(None);

pub fn link(env: &mut Env) -> jni::errors::Result<()> {
    let resource = classes::find(env, "jcuhash.internal.Resource")?;
    let batch = classes::find(env, "jcuhash.internal.Batch")?;
    *IDS.write() = Some(Ids {
        handle: env.get_field_id(&resource, jni_str!("handle"), jni_sig!("J"))?,
        place: env.get_field_id(&batch, jni_str!("place"), jni_sig!("I"))?,
        data_type: env.get_field_id(&batch, jni_str!("type"), jni_sig!("I"))?,
        memory: env.get_field_id(&batch, jni_str!("memory"), jni_sig!("Ljava/lang/Object;"))?,
        start: env.get_field_id(&batch, jni_str!("start"), jni_sig!("J"))?,
        length: env.get_field_id(&batch, jni_str!("length"), jni_sig!("J"))?,
    });
    Ok(())
}

fn ids() -> Ids {
    IDS.read().expect("loading the library finds them")
}

const INT: JavaType = JavaType::Primitive(Primitive::Int);
const LONG: JavaType = JavaType::Primitive(Primitive::Long);

/// The handle in a `Resource`.
pub fn handle(env: &mut Env, resource: &JObject) -> Result<Handle> {
    // SAFETY: the natives' Java declarations, and `Batch` for its memory, pass only a `Resource` here.
    Ok(unsafe { env.get_field_unchecked(resource, ids().handle, LONG) }?.j()? as Handle)
}

/// The components of a `Batch`, which its Java source describes.
pub struct BatchFields<'local> {
    pub place: jint,
    pub data_type: jint,
    pub memory: JObject<'local>,
    pub start: jlong,
    pub length: jlong,
}

pub fn batch<'local>(env: &mut Env<'local>, batch: &JObject) -> Result<BatchFields<'local>> {
    let ids = ids();
    // SAFETY: the natives' Java declarations pass only a `Batch` here, and each id was found with this type.
    let mut field = |id, java_type| unsafe { env.get_field_unchecked(batch, id, java_type) };
    Ok(BatchFields {
        place: field(ids.place, INT)?.i()?,
        data_type: field(ids.data_type, INT)?.i()?,
        memory: field(ids.memory, JavaType::Object)?.l()?,
        start: field(ids.start, LONG)?.j()?,
        length: field(ids.length, LONG)?.j()?,
    })
}
