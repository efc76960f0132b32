//! Maximal independent sets on the GPU, or on the CPU where there is none.

pub mod read;
