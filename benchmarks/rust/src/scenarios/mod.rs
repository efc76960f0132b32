//! What the rows of the table of cases run. A scenario makes its inputs, times the contenders and checks their answers.

pub mod cpu;
pub mod cudpp;
pub mod graphs;
pub mod limits;
mod map_trial;
pub mod maps;
