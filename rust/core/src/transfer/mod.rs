//! How a call's data gets to its device and back.
//!
//! Without its static type an input is one or more [`field`]s, and a field is a few [`operand`]s: plain arrays. A [`call`]
//! cuts those into chunks, and moves them through [`staging`], integers [`narrowed`]. Text comes from a [`text_source`], through
//! [`text_staging`], or to a GPU as [`offset_text`]. On the CPU, threads take their own rows through all passes by
//! [`sharing`] a call. Where a call needs few rows of a field on the host, only the [`listed`] ones move.
//!
//! A short batch that needs an answer makes a [`round_trip`]. One that does not is [`packed`] by a [`packer`], and waits
//! for more before its [`unpacking`]. That of any other call goes as [`short_uploads`].

pub mod call;
pub mod field;
pub mod listed;
mod lookup;
pub mod moving;
mod narrowed;
mod offset_text;
pub mod operand;
pub mod packed;
pub mod packer;
pub mod round_trip;
pub mod sharing;
mod short_uploads;
mod staging;
pub mod text_block;
pub mod text_source;
mod text_staging;
mod unpacking;
