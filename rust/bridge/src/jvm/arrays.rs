//! Copies between Java's primitive arrays and native memory.
//!
//! It uses JNI's region functions, which never block the garbage collector. A critical section would. Besides, under
//! `-Xcheck:jni` a critical section works on a copy of the whole array, and releasing that copy undoes what other
//! threads have written meanwhile.

use jcuhash::Error;
use jni::objects::{JIntArray, JLongArray, JObject, JObjectArray, JPrimitiveArray, JString};
use jni::refs::Global;
use jni::signature::Primitive;
use jni::sys::{JNIEnv, jbyte, jchar, jdouble, jfloat, jint, jlong, jshort, jsize};
use jni::{Env, JavaVM, errors};

use super::threads;

/// A primitive array seen as bytes, which any thread may read and write. A range may start or end inside an element.
pub struct JavaArray {
    vm: JavaVM,
    array: Global<JObject<'static>>,
    element: Primitive,
}

impl JavaArray {
    /// # Safety
    /// `array` is a Java array of `element`.
    pub unsafe fn new(env: &Env, array: &JObject, element: Primitive) -> errors::Result<Self> {
        Ok(Self { vm: env.get_java_vm()?, array: env.new_global_ref(array)?, element })
    }

    /// Asks the JVM for the type of the elements. `None` if `object` is no array of numbers or characters.
    pub fn checked(env: &Env, object: &JObject) -> errors::Result<Option<Self>> {
        macro_rules! try_each {
            ($($element:ident: $rust:ty),*) => {$(
                if env.as_cast::<JPrimitiveArray<$rust>>(object).is_ok() {
                    // SAFETY: the cast has checked the type.
                    return unsafe { Self::new(env, object, Primitive::$element) }.map(Some);
                }
            )*};
        }
        try_each!(Int: jint, Long: jlong, Float: jfloat, Double: jdouble, Byte: jbyte, Short: jshort, Char: jchar);
        Ok(None)
    }

    /// Fills `to` with the bytes from byte `at` on.
    pub fn read(&self, at: usize, to: &mut [u8]) -> jcuhash::Result<()> {
        if self.splits_an_element(at, to.len()) {
            let (whole, skip) = self.read_whole_elements(at, to.len())?;
            to.copy_from_slice(&whole[skip..skip + to.len()]);
            return Ok(());
        }
        let (array, bytes, to) = (self.array.as_raw(), to.len(), to.as_mut_ptr());
        // SAFETY: each function is that of the array's type, and checks the region. `to` has room for `len` elements.
        self.with_region(at, bytes, |env, first, len| unsafe {
            let jni = &(**env).v1_2;
            match self.element {
                Primitive::Boolean => (jni.GetBooleanArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Byte => (jni.GetByteArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Char => (jni.GetCharArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Short => (jni.GetShortArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Int => (jni.GetIntArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Long => (jni.GetLongArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Float => (jni.GetFloatArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Double => (jni.GetDoubleArrayRegion)(env, array, first, len, to.cast()),
                Primitive::Void => unreachable!("Java has no void[]"),
            }
        })
    }

    /// Overwrites the bytes from byte `at` on.
    pub fn write(&self, at: usize, from: &[u8]) -> jcuhash::Result<()> {
        if self.splits_an_element(at, from.len()) {
            let (mut whole, skip) = self.read_whole_elements(at, from.len())?;
            whole[skip..skip + from.len()].copy_from_slice(from);
            return self.write(at - skip, &whole);
        }
        // A buffer or wrapped memory may hold any byte, but a `boolean[]` only 0 and 1.
        if self.element == Primitive::Boolean && from.iter().fold(0, |bits, byte| bits | byte) > 1 {
            return self.write(at, &from.iter().map(|&byte| u8::from(byte != 0)).collect::<Vec<_>>());
        }
        let (array, bytes, from) = (self.array.as_raw(), from.len(), from.as_ptr());
        // SAFETY: each function is that of the array's type, and checks the region. `from` holds `len` elements.
        self.with_region(at, bytes, |env, first, len| unsafe {
            let jni = &(**env).v1_2;
            match self.element {
                Primitive::Boolean => (jni.SetBooleanArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Byte => (jni.SetByteArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Char => (jni.SetCharArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Short => (jni.SetShortArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Int => (jni.SetIntArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Long => (jni.SetLongArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Float => (jni.SetFloatArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Double => (jni.SetDoubleArrayRegion)(env, array, first, len, from.cast()),
                Primitive::Void => unreachable!("Java has no void[]"),
            }
        })
    }

    fn width(&self) -> usize {
        match self.element {
            Primitive::Boolean | Primitive::Byte | Primitive::Void => 1,
            Primitive::Char | Primitive::Short => 2,
            Primitive::Int | Primitive::Float => 4,
            Primitive::Long | Primitive::Double => 8,
        }
    }

    fn splits_an_element(&self, at: usize, bytes: usize) -> bool {
        !at.is_multiple_of(self.width()) || !bytes.is_multiple_of(self.width())
    }

    /// Reads every element that a range touches. Also returns where the range starts among those bytes.
    fn read_whole_elements(&self, at: usize, bytes: usize) -> jcuhash::Result<(Vec<u8>, usize)> {
        let skip = at % self.width();
        let mut whole = vec![0; (skip + bytes).next_multiple_of(self.width())];
        self.read(at - skip, &mut whole).map(|()| (whole, skip))
    }

    /// Calls `copy` with this thread's JNI interface, the range's first element and its number of elements.
    fn with_region(
        &self,
        at: usize,
        bytes: usize,
        copy: impl FnOnce(*mut JNIEnv, jsize, jsize),
    ) -> jcuhash::Result<()> {
        let env = threads::attach(&self.vm)?;
        copy(env, (at / self.width()) as jsize, (bytes / self.width()) as jsize);
        // SAFETY: `env` is this thread's, and both functions may be called while an exception is pending.
        unsafe {
            if ((**env).v1_2.ExceptionCheck)(env) {
                ((**env).v1_2.ExceptionClear)(env);
                return Err(Error::InvalidArgument(format!("{bytes} bytes from {at} on pass the end of a Java array")));
            }
        }
        Ok(())
    }
}

/// A new `long[]`, which is how a native method returns several numbers.
pub fn longs<'local>(env: &mut Env<'local>, numbers: &[u64]) -> errors::Result<JLongArray<'local>> {
    let array = JLongArray::new(env, numbers.len())?;
    array.set_region(env, 0, bytemuck::cast_slice(numbers))?;
    Ok(array)
}

/// The elements of an `int[]`.
pub fn ints(env: &Env, array: &JIntArray) -> errors::Result<Vec<jint>> {
    let mut copy = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut copy).map(|()| copy)
}

/// The elements of a `long[]`.
pub fn long_elements(env: &Env, array: &JLongArray) -> errors::Result<Vec<i64>> {
    let mut copy = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut copy).map(|()| copy)
}

/// The elements of an `int[]` that holds positions.
pub fn indexes(env: &Env, array: &JIntArray) -> jni::errors::Result<Vec<usize>> {
    Ok(ints(env, array)?.into_iter().map(|index| index as usize).collect())
}

pub fn strings(env: &mut Env, array: &JObjectArray<JString>) -> jni::errors::Result<Vec<String>> {
    let len = array.len(env)?;
    (0..len).map(|index| env.with_local_frame(2, |env| array.get_element(env, index)?.try_to_string(env))).collect()
}

pub fn java_strings<'local>(
    env: &mut Env<'local>,
    texts: &[String],
) -> jni::errors::Result<JObjectArray<'local, JString<'local>>> {
    let array = JObjectArray::<JString>::new(env, texts.len(), JString::null())?;
    for (index, text) in texts.iter().enumerate() {
        let text = env.new_string(text)?;
        array.set_element(env, index, &text)?;
        env.delete_local_ref(text);
    }
    Ok(array)
}
