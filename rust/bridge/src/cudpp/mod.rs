//! CUDPP's hash API, over the tables of `jcuhash::cudpp`. `handles` keeps the libraries and tables and `error` has the
//! status codes. On those stand the two ways in: the `c` functions, which trust their pointers as CUDPP's do, and
//! JCudpp's `natives`, which check theirs against the allocations that `jcuda` tracks.

mod c;
mod error;
mod handles;
mod natives;

pub use natives::NATIVES;
