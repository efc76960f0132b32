//! The passes over what is kept by id (`kernels/state`).

mod cells;
mod comoments;
mod order;
mod picks;
mod recency;
mod values;
