//! `unkind` as its users run it, on real clusters. `tests/cluster-test` provides the engine and `UNKIND_BIN`.
//!
//! A cluster costs half a minute, so most modules make one run of many suites on a cluster that they all share.

mod action;
mod api_proxy;
mod attempts;
mod end_state;
mod ground;
mod health;
mod images;
mod incidents;
mod init;
mod interruptions;
mod jobs;
mod leaks;
mod machine;
mod node_scripts;
mod nodes;
mod project;
mod races;
mod recovery;
mod redirect;
mod relay;
mod render;
mod repository;
mod reset;
mod running;
mod search;
mod secrets;
mod side_by_side;
mod upgrades;
mod verdicts;
