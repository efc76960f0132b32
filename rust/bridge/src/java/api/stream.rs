//! Java's streams as Rust's. When one throws, its exception stays pending, and is what the native method throws.

use std::io::{self, Read, Write};

use jni::objects::{JByteArray, JObject};
use jni::sys::jint;
use jni::{Env, JValue, jni_sig, jni_str};

use super::policy::Result;

/// Large enough that a call into Java costs little beside it, and small enough to allocate for a small table.
const PIECE_BYTES: usize = 1 << 16;

/// An `InputStream` or an `OutputStream`. It reads no byte that it is not asked for.
pub struct JavaStream<'a, 'local> {
    env: &'a mut Env<'local>,
    stream: &'a JObject<'a>,
    piece: JByteArray<'local>,
}

impl<'a, 'local> JavaStream<'a, 'local> {
    pub fn new(env: &'a mut Env<'local>, stream: &'a JObject<'a>) -> Result<Self> {
        Ok(Self { piece: JByteArray::new(env, PIECE_BYTES)?, env, stream })
    }
}

impl Read for JavaStream<'_, '_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        let wanted = to.len().min(PIECE_BYTES);
        let arguments = [JValue::Object(&self.piece), JValue::Int(0), JValue::Int(wanted as jint)];
        let count = self.env.call_method(self.stream, jni_str!("read"), jni_sig!("([BII)I"), &arguments);
        let count = count.and_then(|count| count.i()).map_err(io::Error::other)?.max(0) as usize;
        if count > wanted {
            return Err(io::Error::other(format!("the stream claims {count} bytes, but was asked for {wanted}")));
        }
        self.piece.get_region(self.env, 0, bytemuck::cast_slice_mut(&mut to[..count])).map_err(io::Error::other)?;
        Ok(count)
    }
}

impl Write for JavaStream<'_, '_> {
    fn write(&mut self, from: &[u8]) -> io::Result<usize> {
        let count = from.len().min(PIECE_BYTES);
        self.piece.set_region(self.env, 0, bytemuck::cast_slice(&from[..count])).map_err(io::Error::other)?;
        let arguments = [JValue::Object(&self.piece), JValue::Int(0), JValue::Int(count as jint)];
        let written = self.env.call_method(self.stream, jni_str!("write"), jni_sig!("([BII)V"), &arguments);
        written.map(|_| count).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.env.call_method(self.stream, jni_str!("flush"), jni_sig!("()V"), &[]).map(drop).map_err(io::Error::other)
    }
}
