//! The inside of the `unkind` command. None of this is a public interface.
//!
//! This crate acts and observes: clusters, steps, faults, files and the terminal. `unkind-core` decides.
#![doc(hidden)]

pub mod bisect;
pub mod chart;
pub mod claim;
pub mod cli;
pub mod cluster;
pub mod doctor;
pub mod engine;
pub mod explore;
pub mod faults;
pub mod images;
pub mod init;
pub mod observe;
mod open_files;
pub mod platform;
pub mod processes;
pub mod program;
pub mod render;
pub mod report;
pub mod repository;
pub mod run;
pub mod suite_files;
pub mod tls;

/// `STEM`, or else `STEM-2` and so on: the first that is free.
fn numbered(stem: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names.into_iter().find(|name| is_free(name)).expect("the numbers never end")
}
