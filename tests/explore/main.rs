//! Whole explorations of software with known flaws. Run by `make test-explore` and `make test-operators`.

#[allow(dead_code, unused_imports, reason = "the other cluster tests use the rest of it")]
#[path = "../e2e/project.rs"]
mod project;

use std::sync::{Mutex, PoisonError};

use project::{Outcome, Project};
use serde_json::Value;

macro_rules! twins {
    ($check:ident: $($module:ident: $classes:expr;)*) => {$(
        mod $module {
            #[test]
            fn the_broken_twins_flaw_is_found() {
                super::$check(&stringify!($module).replace('_', "-"), "broken", &$classes);
            }

            #[test]
            fn the_fixed_twin_has_no_finding() {
                super::$check(&stringify!($module).replace('_', "-"), "fixed", &[]);
            }
        }
    )*};
}

mod charts;
mod incidents;
mod operators;

static MACHINE: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, PartialEq)]
enum Clusters {
    Own,
    /// Kept for the next test. Starting them takes as long as exploring a small chart.
    Shared,
    /// A single one, also kept. For tests that mostly wait, and so can run side by side.
    One,
}

fn unkind(project: &Project, clusters: Clusters, arguments: &[&str]) -> Outcome {
    if clusters == Clusters::One {
        return project.on_shared_cluster(project.command(&project::binary()).args(arguments));
    }
    // One at a time, since each has as many clusters as the machine can carry.
    let _machine = MACHINE.lock().unwrap_or_else(PoisonError::into_inner);
    let state = std::env::var("UNKIND_TEST_STATE").expect("run the cluster tests with tests/cluster-test") + "/all";
    let shared = |arguments: &[&str]| {
        project.outcome(project.command(&project::binary()).args(arguments).env("XDG_STATE_HOME", &state))
    };
    let remove_shared = || shared(&["gc", "--all"]).assert_exit(0);
    if clusters == Clusters::Own {
        remove_shared();
        return project.unkind(arguments);
    }
    let outcome = shared(&[arguments, &["--reuse"]].concat());
    // Or else a later test would make the cluster with workers beside three that are kept.
    if outcome.stderr.contains("removing the cluster") {
        remove_shared();
    }
    outcome
}

/// Explores with the default budget. `classes` must all be among the findings; with none, there must be no finding.
#[track_caller]
fn assert_findings(project: &Project, clusters: Clusters, arguments: &[&str], classes: &[&str]) -> Vec<Value> {
    let jobs = if clusters == Clusters::One { "1" } else { "auto" };
    let outcome = unkind(project, clusters, &[&["explore", "--format", "json", "--jobs", jobs], arguments].concat());
    println!("{}", outcome.stderr);
    outcome.assert_exit(i32::from(!classes.is_empty()));
    let card: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let rows = card["probes"].as_array().unwrap();
    for class in classes {
        let found = rows.iter().any(|row| row["status"] == "finding" && row["class"] == *class);
        assert!(found, "no finding of {class}");
    }
    // A twin that is found sound because its fault was left out would prove nothing.
    // The lab reaches no registry, and so cannot check an image for the other architecture.
    let mut others = rows.iter().filter(|row| row["family"] != "platform");
    let untested = others.find(|row| row["status"] == "not-tried" || row["status"] == "not-hit");
    assert!(!classes.is_empty() || untested.is_none(), "{untested:#?}");
    rows.clone()
}

/// Also those of minor flaws.
#[track_caller]
fn assert_every_saved_suite_fails(project: &Project, clusters: Clusters, rows: &[Value]) {
    assert!(rows.iter().all(|row| row["status"] != "finding" || row["rerun"].is_string()), "{rows:#?}");
    for rerun in rows.iter().filter_map(|row| row["rerun"].as_str()) {
        let words = shlex::split(rerun).unwrap();
        let arguments: Vec<_> = words[1..].iter().map(String::as_str).chain(["--no-recovery"]).collect();
        unkind(project, clusters, &arguments).assert_exit(1);
    }
}
