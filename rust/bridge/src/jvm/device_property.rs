//! The choice of device that Java's `DeviceProperty` passes.

use jcuhash::DeviceChoice;
use jni::objects::JString;
use jni::{Env, errors};

/// What the property `jcuhash.device` asks for, or `JCUHASH_DEVICE` where the property is null.
pub fn choice(env: &Env, property: &JString) -> errors::Result<jcuhash::Result<DeviceChoice>> {
    Ok(if property.is_null() { DeviceChoice::from_env() } else { property.try_to_string(env)?.parse() })
}
