//! `unkind explore` on the incidents with their scenarios removed, and on charts. Run by `make test-explore`.

#[allow(dead_code, unused_imports, reason = "the other cluster tests use the rest of it")]
#[path = "../e2e/project.rs"]
mod project;

mod operators;

use std::sync::{Mutex, PoisonError};

use project::{Project, repository};
use serde_json::Value;

static MACHINE: Mutex<()> = Mutex::new(());

/// Explores with the default budget. `classes` must all be among the findings; with none, there must be no finding.
#[track_caller]
fn assert_findings(project: &Project, arguments: &[&str], classes: &[&str]) -> Vec<Value> {
    // It has as many clusters as the machine can carry, or else `UNKIND_TEST_JOBS`.
    let _machine = MACHINE.lock().unwrap_or_else(PoisonError::into_inner);
    let jobs = std::env::var("UNKIND_TEST_JOBS").unwrap_or("auto".into());
    let outcome = project.unkind(&[&["explore", "--format", "json", "--jobs", &jobs], arguments].concat());
    outcome.assert_exit(i32::from(!classes.is_empty()));
    let card: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let rows = card["probes"].as_array().unwrap();
    for class in classes {
        let found = rows.iter().any(|row| row["status"] == "finding" && row["class"] == *class);
        assert!(found, "no finding of {class}:\n{}", outcome.stderr);
    }
    // A twin that is found sound because its fault was left out would prove nothing.
    // The lab reaches no registry, and so cannot check an image for the other architecture.
    let mut others = rows.iter().filter(|row| row["family"] != "platform");
    let untested = others.find(|row| row["status"] == "not-tried" || row["status"] == "not-hit");
    assert!(!classes.is_empty() || untested.is_none(), "{untested:#?}\n{}", outcome.stderr);
    rows.clone()
}

/// Also those of minor flaws.
#[track_caller]
fn assert_every_saved_suite_fails(project: &Project, rows: &[Value]) {
    let _machine = MACHINE.lock().unwrap_or_else(PoisonError::into_inner);
    assert!(rows.iter().all(|row| row["status"] != "finding" || row["rerun"].is_string()), "{rows:#?}");
    for rerun in rows.iter().filter_map(|row| row["rerun"].as_str()) {
        let arguments: Vec<_> = rerun.split(' ').skip(1).chain(["--no-recovery", "--reuse"]).collect();
        project.unkind(&arguments).assert_exit(1);
    }
    project.unkind(&["gc", "--all"]).assert_exit(0);
}

#[track_caller]
fn assert_chart(name: &str, twin: &str, classes: &[&str]) {
    let project = Project::new();
    project.shell(&format!("cp -R '{}'/* .", repository(&format!("suites/charts/{name}"))));
    let from = if project.path("earlier").exists() { &["--from", "earlier"][..] } else { &[] };
    let rows = assert_findings(&project, &[&[twin], from].concat(), classes);
    assert_every_saved_suite_fails(&project, &rows);
}

#[track_caller]
fn assert_incident(incident: &str, twin: &str, classes: &[&str]) {
    let project = Project::new();
    project.shell(&format!("cp -R '{}' '{}' .", repository("suites"), repository("kind-configs")));
    let path = format!("suites/incidents/{incident}/{twin}.yaml");
    let text = project.read(&path);
    project.write(&path, text.split_once("\nscenarios:").expect("the scenarios come last").0);
    assert_findings(&project, &[&path], classes);
}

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

twins! { assert_incident:
    progress_deadline: ["rollout-stalled", "image-pull-slow"];
    inner_timeout: ["load-balancer-pending"];
    host_network_surge: ["host-port-conflict"];
    no_startup_retry: ["api-server-unavailable"];
    held_port: ["host-port-conflict"];
}

twins! { assert_chart:
    shared_volume: ["data-at-risk"];
    moved_port: ["service-unreachable"];
    old_password: ["stale-config"];
    dropped_requests: ["downtime"];
    lost_probes: ["settings-lost"];
    late_persistence: ["immutable-field"];
    new_salt: ["not-idempotent"];
    idle_operator: ["api-server-unavailable"];
}

#[test]
fn a_new_chart_is_blamed_only_for_its_port_and_left_as_it_was() {
    let project = Project::new();
    project.shell("helm create x && cp -R x before");
    let rows = assert_findings(&project, &["x"], &["probe-failing"]);
    let named =
        |status: &str| rows.iter().filter(|row| row["status"] == status).map(|row| &row["name"]).collect::<Vec<_>>();
    assert_eq!(named("finding"), ["with-service.port"]);
    assert!(named("warning").contains(&&"uninstall".into()));
    project.shell("diff -r before x");
    assert_every_saved_suite_fails(&project, &rows);
}

#[test]
fn manifests_with_a_cpu_limit_above_the_slow_nodes_are_explored_in_full() {
    let project = Project::new();
    project.shell(
        "docker image inspect nginx:1.27 || docker pull nginx:1.27
        kubectl create deployment web --image nginx:1.27 --dry-run=client --output yaml |
          kubectl set resources --local --filename - --limits cpu=300m --output yaml >web.yaml",
    );
    assert_findings(&project, &["web.yaml"], &[]);
}
