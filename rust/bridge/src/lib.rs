//! The JNI and C entry points of JCuHash.
