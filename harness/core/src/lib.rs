//! All that `unkind` decides, with no cluster, file or clock. None of this is a public interface.
//!
//! ```text
//! suite ──▶ plan ──▶ attempt ──▶ health, diagnose ──▶ results
//! ```
#![doc(hidden)]

pub mod attempt;
pub mod availability;
pub mod bisect;
pub mod chart;
pub mod class;
pub mod diagnose;
pub mod end_state;
pub mod evidence;
pub mod explore;
pub mod facts;
pub mod faults;
pub mod format;
pub mod gate;
pub mod health;
pub mod image;
pub mod journal;
pub mod key;
pub mod manifest;
pub mod plan;
pub mod platform;
pub mod references;
pub mod render;
pub mod results;
pub mod schedule;
pub mod seed;
pub mod span;
pub mod suite;
