//! `unkind` as its users run it, on real clusters. `make test-cluster` provides the engine and `UNKIND_BIN`.
//!
//! A cluster costs half a minute, so most modules make one run of many suites, and their tests share its outcome.

mod action;
mod api_proxy;
mod ground;
mod images;
mod incidents;
mod init;
mod interruptions;
mod machine;
mod nodes;
mod project;
mod relay;
mod reset;
mod running;
mod search;
mod side_by_side;
mod verdicts;
