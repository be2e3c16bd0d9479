//! The inside of the `unkind` command. None of this is a public interface.
//!
//! ```text
//! suite ──▶ plan ──▶ run ──▶ evidence ──▶ health, diagnose ──▶ results ──▶ report
//!                     │
//!       cluster, images, faults, observe
//! ```
#![doc(hidden)]

pub mod claim;
pub mod cli;
pub mod cluster;
pub mod diagnose;
pub mod doctor;
pub mod engine;
pub mod evidence;
pub mod faults;
pub mod health;
pub mod images;
pub mod init;
pub mod observe;
pub mod plan;
pub mod processes;
pub mod program;
pub mod report;
pub mod results;
pub mod run;
pub mod search;
pub mod span;
pub mod suite;
pub mod tls;
