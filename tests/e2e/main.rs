//! `unkind` as its users run it, on real clusters. `make test-cluster` provides the engine and `UNKIND_BIN`.
//!
//! A cluster costs half a minute, so most modules make one run of many suites, and their tests share its outcome.

mod action;
mod api_proxy;
mod images;
mod incidents;
mod nodes;
mod project;
mod reset;
mod search;
mod verdicts;
