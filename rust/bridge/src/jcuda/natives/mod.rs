//! The native methods behind jcuhash-runtime: `RuntimeNatives`, whose `copy` has a module of its own, and
//! `PointerNatives`, which JCudpp also uses on the pointers of the real JCuda.

mod copy;
mod pointer;
mod runtime;

use crate::jvm::classes::Natives;

pub const NATIVES: &[Natives] = &[copy::NATIVES, pointer::NATIVES, runtime::NATIVES];
