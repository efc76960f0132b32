//! The ids of the fields of `Resource` and `Operand`, which most calls read.

use std::sync::atomic::{AtomicPtr, Ordering};

use jni::ids::JFieldID;
use jni::objects::JObject;
use jni::sys::{jint, jlong};
use jni::{Env, jni_sig, jni_str};

use super::error::Result;
use crate::jvm::classes;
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

/// Set again at each load: the library stays mapped after its class loader is collected, and another may then load it.
/// Each load leaves its few bytes behind, so that reading needs no lock for threads to contend for.
static IDS: AtomicPtr<Ids> = AtomicPtr::new(std::ptr::null_mut());

pub fn link(env: &mut Env) -> jni::errors::Result<()> {
    let resource = classes::find(env, "jcuhash.internal.Resource")?;
    let operand = classes::find(env, "jcuhash.internal.Operand")?;
    let ids = Box::new(Ids {
        handle: env.get_field_id(&resource, jni_str!("handle"), jni_sig!("J"))?,
        place: env.get_field_id(&operand, jni_str!("place"), jni_sig!("I"))?,
        data_type: env.get_field_id(&operand, jni_str!("type"), jni_sig!("I"))?,
        memory: env.get_field_id(&operand, jni_str!("memory"), jni_sig!("Ljava/lang/Object;"))?,
        start: env.get_field_id(&operand, jni_str!("start"), jni_sig!("J"))?,
        length: env.get_field_id(&operand, jni_str!("length"), jni_sig!("J"))?,
    });
    IDS.store(Box::into_raw(ids), Ordering::Release);
    Ok(())
}

fn ids() -> Ids {
    // SAFETY: what it points to is never changed or freed.
    *unsafe { IDS.load(Ordering::Acquire).as_ref() }.expect("loading the library finds them")
}

/// Reads a field through JNI itself. That cannot throw, and the jni crate's checks would triple its cost.
macro_rules! read_field {
    ($env:expr, $getter:ident, $object:expr, $id:expr) => {
        ((**$env.get_raw()).v1_1.$getter)($env.get_raw(), $object.as_raw(), $id.into_raw())
    };
}

fn check_not_null(object: &JObject, what: &'static str) -> Result<()> {
    if object.is_null() { Err(jni::errors::Error::NullPtr(what).into()) } else { Ok(()) }
}

/// The handle in a `Resource`.
pub fn handle(env: &mut Env, resource: &JObject) -> Result<Handle> {
    check_not_null(resource, "a resource")?;
    // SAFETY: every caller passes a parameter that Java declares as `Resource`, or the memory of a `COLUMN` operand.
    Ok(unsafe { read_field!(env, GetLongField, resource, ids().handle) } as Handle)
}

/// The components of an `Operand`, which its Java source describes.
pub struct OperandFields<'local> {
    pub place: jint,
    pub data_type: jint,
    pub memory: JObject<'local>,
    pub start: jlong,
    pub length: jlong,
}

pub fn operand<'local>(env: &mut Env<'local>, operand: &JObject) -> Result<OperandFields<'local>> {
    let ids = ids();
    check_not_null(operand, "an operand")?;
    // SAFETY: every caller passes a parameter that Java declares as `Operand`, or a part of one, and each id was found
    // with this type. The reference to the memory is a new one of the present frame.
    unsafe {
        Ok(OperandFields {
            place: read_field!(env, GetIntField, operand, ids.place),
            data_type: read_field!(env, GetIntField, operand, ids.data_type),
            memory: JObject::from_raw(env, read_field!(env, GetObjectField, operand, ids.memory)),
            start: read_field!(env, GetLongField, operand, ids.start),
            length: read_field!(env, GetLongField, operand, ids.length),
        })
    }
}
