//! `bisect` and `explore`: other ways to choose the next attempt.
//!
//! ```text
//! axis     which key of a fault varies, and its values as text
//! bracket  which value to try next, and what the attempts so far show (pure)
//! bench    makes the attempts
//! ```

pub mod axis;
mod bench;
pub mod bisect;
mod bracket;
pub mod explore;

pub use bench::Narrator;

/// The version of the JSON that `bisect` and `explore` write.
const VERSION: u32 = 1;
