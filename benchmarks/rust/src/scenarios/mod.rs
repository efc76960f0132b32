//! What the rows of the table of cases run. A scenario makes its inputs, times the contenders and checks their answers.

pub mod any_key;
pub mod cpu;
pub mod cudpp;
pub mod graphs;
pub mod grouped_rows;
pub mod growth;
pub mod in_kernel;
pub mod limits;
mod map_trial;
pub mod maps;
pub mod sums;
