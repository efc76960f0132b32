//! Java arrays as the core's [`HostArray`], and short `long[]` results.
//!
//! Pieces move by JNI's region functions, which copy straight between the array and the core's buffer and never lock
//! the garbage collector out. A critical section would, and `-Xcheck:jni` answers each one with a copy of the whole
//! array, whose release undoes what other threads have written meanwhile.

use jcuhash::{DataType, Error, HostArray};
use jni::objects::{JLongArray, JObject};
use jni::refs::Global;
use jni::sys::{JNIEnv, jsize};
use jni::{Env, JavaVM};

use super::policy::Result;
use crate::java::threads;

/// Elements of `data_type` in a primitive array, from byte `start` on.
pub struct JavaArray {
    vm: JavaVM,
    array: Global<JObject<'static>>,
    /// The array's own element type; `None` for the `byte[]` under a view of a `ByteBuffer`.
    stored_as: Option<DataType>,
    data_type: DataType,
    start: u64,
}

impl JavaArray {
    /// # Safety
    /// `array` is a Java array of `stored_as`.
    pub unsafe fn new(
        env: &Env,
        array: &JObject,
        stored_as: Option<DataType>,
        data_type: DataType,
        start: u64,
    ) -> Result<Self> {
        Ok(Self { vm: env.get_java_vm()?, array: env.new_global_ref(array)?, stored_as, data_type, start })
    }

    /// Has `copy` move `bytes` bytes, given the first of the array's own elements and their number.
    fn region(&self, first: u64, bytes: usize, copy: impl FnOnce(*mut JNIEnv, jsize, jsize)) -> jcuhash::Result<()> {
        let width = u64::from(self.stored_as.map_or(1, DataType::width));
        let at = self.start + first * u64::from(self.data_type.width());
        let env = threads::attach(&self.vm)?;
        copy(env, (at / width) as jsize, (bytes as u64 / width) as jsize);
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

impl HostArray for JavaArray {
    fn read(&self, first_element: u64, to: &mut [u8]) -> jcuhash::Result<()> {
        let (array, bytes, to) = (self.array.as_raw(), to.len(), to.as_mut_ptr());
        // SAFETY: the function is that of the array's type, and checks the region. `to` has room for `len` elements.
        self.region(first_element, bytes, |env, at, len| unsafe {
            let jni = &(**env).v1_2;
            match self.stored_as {
                Some(DataType::Int) => (jni.GetIntArrayRegion)(env, array, at, len, to.cast()),
                Some(DataType::Long) => (jni.GetLongArrayRegion)(env, array, at, len, to.cast()),
                Some(DataType::Float) => (jni.GetFloatArrayRegion)(env, array, at, len, to.cast()),
                Some(DataType::Double) => (jni.GetDoubleArrayRegion)(env, array, at, len, to.cast()),
                Some(DataType::Boolean) => (jni.GetBooleanArrayRegion)(env, array, at, len, to.cast()),
                Some(other) => unreachable!("Java has no code for {other}"),
                None => (jni.GetByteArrayRegion)(env, array, at, len, to.cast()),
            }
        })
    }

    fn write(&self, first_element: u64, from: &[u8]) -> jcuhash::Result<()> {
        // A buffer or wrapped memory may hold any byte, but a `boolean[]` only 0 and 1.
        if self.stored_as == Some(DataType::Boolean) && from.iter().fold(0, |bits, byte| bits | byte) > 1 {
            return self.write(first_element, &from.iter().map(|&byte| u8::from(byte != 0)).collect::<Vec<_>>());
        }
        let (array, bytes, from) = (self.array.as_raw(), from.len(), from.as_ptr());
        // SAFETY: the function is that of the array's type, and checks the region. `from` holds `len` elements.
        self.region(first_element, bytes, |env, at, len| unsafe {
            let jni = &(**env).v1_2;
            match self.stored_as {
                Some(DataType::Int) => (jni.SetIntArrayRegion)(env, array, at, len, from.cast()),
                Some(DataType::Long) => (jni.SetLongArrayRegion)(env, array, at, len, from.cast()),
                Some(DataType::Float) => (jni.SetFloatArrayRegion)(env, array, at, len, from.cast()),
                Some(DataType::Double) => (jni.SetDoubleArrayRegion)(env, array, at, len, from.cast()),
                Some(DataType::Boolean) => (jni.SetBooleanArrayRegion)(env, array, at, len, from.cast()),
                Some(other) => unreachable!("Java has no code for {other}"),
                None => (jni.SetByteArrayRegion)(env, array, at, len, from.cast()),
            }
        })
    }
}

/// A new `long[]`: how a native method returns several numbers.
pub fn longs<'local>(env: &mut Env<'local>, numbers: &[u64]) -> Result<JLongArray<'local>> {
    let array = JLongArray::new(env, numbers.len())?;
    array.set_region(env, 0, bytemuck::cast_slice(numbers))?;
    Ok(array)
}
