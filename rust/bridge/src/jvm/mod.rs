//! What every native method needs of the JVM, whichever API it serves: declaring and binding it (`natives`,
//! `classes`), reporting its failure (`exceptions`, `status`), and reaching Java's memory from any thread (`arrays`,
//! `arena`, `threads`). The two settings that all APIs share are here too: the `log` and the `device_property`.

pub mod arena;
pub mod arrays;
pub mod classes;
pub mod device_property;
pub mod exceptions;
pub mod log;
pub mod natives;
pub mod question;
pub mod status;
pub mod threads;
