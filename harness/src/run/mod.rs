//! Running attempts on real clusters.

mod event;

pub use event::{Event, Report};
