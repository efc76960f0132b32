//! `ArrowNatives`: Arrow's vectors as inputs, and filling new ones.
//!
//! The core reads plain numbers, and text with offsets, where they lie. Every other form of a [`vector`] is converted
//! while it is staged, a block at a time, and so are [`bits`].

mod bits;
mod lists;
mod vector;
pub mod view;

use jcuhash::extension::{Buffer, allocate_for_user};
use jcuhash::{DataType, Dynamic, Output};
use jni::Env;
use jni::objects::{JClass, JLongArray, JObject};
use jni::sys::{jint, jlong};

use self::bits::BitsOut;
use self::vector::Vector;
use self::view::View;
use super::codes::data_type;
use super::error::Result;
use super::operand::Operand;
use super::resource;
use crate::jvm::arrays::long_elements;
use crate::jvm::natives::natives;
use crate::registry::{self, Handle, Registered};

natives! { "jcuhash.internal.ArrowNatives":
    fn view(data_type: jint, vector: [jlong]) -> jlong;
    fn release(view: jlong);
    fn allocate(bytes: jlong) -> jlong;
    fn address(block: jlong) -> jlong;
    fn free(block: jlong);
    fn copy_validity(source: "jcuhash.internal.Operand", validity: jlong) -> jlong;
    fn copy_elements(source: "jcuhash.internal.Operand", elements: jlong);
    fn text_bytes(source: "jcuhash.internal.Operand") -> jlong;
    fn copy_text(source: "jcuhash.internal.Operand", ends: jlong, end_type: jint, text: jlong, bytes: jlong);
}

fn view(env: &mut Env, _: JClass, code: jint, description: JLongArray) -> Result<jlong> {
    let numbers = long_elements(env, &description)?;
    let (data_type, numbers) = (data_type(code)?, &mut numbers.into_iter().map(|number| number as usize));
    let mut next_vector = |data_type| {
        // SAFETY: `ArrowNatives.view` asks its caller to retain these buffers until `release` has returned.
        let vector = unsafe { Vector::new(numbers) }?;
        vector.check_holds(data_type).map(|()| vector)
    };
    let rows = next_vector(data_type)?;
    let list_elements =
        matches!(data_type, DataType::Vector(_)).then(|| next_vector(data_type.element())).transpose()?;
    Ok(registry::insert(View::new(data_type, rows, list_elements)) as jlong)
}

fn release(_: &mut Env, _: JClass, view: jlong) -> Result<()> {
    resource::remove::<View>(view as Handle).map(View::release)
}

/// Memory for one of Arrow's buffers.
struct Block(Buffer);

impl Registered for Block {
    const NOUN: &'static str = "buffer";
}

fn allocate(_: &mut Env, _: JClass, bytes: jlong) -> Result<jlong> {
    Ok(registry::insert(Block(allocate_for_user(bytes as u64)?)) as jlong)
}

fn address(_: &mut Env, _: JClass, block: jlong) -> Result<jlong> {
    Ok(resource::by_handle::<Block>(block as Handle)?.0.at(0).address() as jlong)
}

fn free(_: &mut Env, _: JClass, block: jlong) -> Result<()> {
    resource::remove::<Block>(block as Handle).map(drop)
}

/// # Safety
/// The memory is new, and this call's alone.
unsafe fn output<'a, T>(address: jlong, data_type: DataType, len: u64) -> jcuhash::Result<Output<'a, T>> {
    // SAFETY: the caller's promise.
    unsafe { Output::from_host_address(address as u64, data_type, len) }.map(Output::cast)
}

fn copy_validity(env: &mut Env, _: JClass, source: JObject, validity: jlong) -> Result<jlong> {
    let source = Operand::new(env, &source)?;
    let source = source.input::<Dynamic>()?;
    // SAFETY: `ArrowNatives` asks for new buffers that are large enough.
    let (bits, nulls) = (unsafe { BitsOut::of_validity(validity as usize, source.len()) }, source.null_count()?);
    if nulls > 0 {
        source.nulls(Output::from_array(&bits, DataType::Boolean, source.len()).cast())?;
    }
    Ok(nulls as jlong)
}

fn copy_elements(env: &mut Env, _: JClass, source: JObject, elements: jlong) -> Result<()> {
    let source = Operand::new(env, &source)?;
    let source = source.input::<Dynamic>()?;
    let (data_type, len) = (source.data_type(), source.len());
    if data_type == DataType::Boolean {
        // SAFETY: `ArrowNatives` asks for new buffers that are large enough.
        let bits = unsafe { BitsOut::of_values(elements as usize, len) };
        return Ok(Output::from_array(&bits, data_type, len).copy_from_or_zeros(source)?);
    }
    // SAFETY: likewise.
    Ok(unsafe { output(elements, data_type, len) }?.copy_from_or_zeros(source)?)
}

fn text_bytes(env: &mut Env, _: JClass, source: JObject) -> Result<jlong> {
    Ok(Operand::new(env, &source)?.input::<Dynamic>()?.text_bytes()? as jlong)
}

fn copy_text(
    env: &mut Env,
    _: JClass,
    source: JObject,
    ends: jlong,
    end_type: jint,
    text: jlong,
    bytes: jlong,
) -> Result<()> {
    let source = Operand::new(env, &source)?;
    let source = source.input::<Dynamic>()?;
    // SAFETY: `ArrowNatives` asks for new buffers that are large enough.
    let (ends, text) = unsafe {
        (output::<Dynamic>(ends, data_type(end_type)?, source.len())?, output(text, DataType::UByte, bytes as u64)?)
    };
    Ok(source.copy_text_to::<Dynamic>(ends, text)?)
}
