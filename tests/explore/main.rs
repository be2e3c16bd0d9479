//! `unkind explore` on the incidents with their scenarios removed, and on a new chart. Run by `make test-explore`.

#[allow(dead_code, reason = "the other cluster tests use the rest of it")]
#[path = "../e2e/project.rs"]
mod project;

use project::{Project, Slot, repository};
use serde_json::Value;

/// Explores with the default budget. `classes` must all be among the findings; with none, there must be no finding.
#[track_caller]
fn assert_findings(project: &Project, path: &str, classes: &[&str]) {
    let _slot = Slot::take();
    let outcome = project.unkind(&["explore", path, "--format", "json"]);
    outcome.assert_exit(i32::from(!classes.is_empty()));
    let card: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let rows = card["probes"].as_array().unwrap();
    for class in classes {
        let found = rows.iter().any(|row| row["status"] == "finding" && row["class"] == *class);
        assert!(found, "no finding of {class}:\n{}", outcome.stderr);
    }
    // A twin that is found sound because its fault was left out would prove nothing.
    let untested = rows.iter().find(|row| row["status"] == "not-tried" || row["status"] == "not-hit");
    assert!(!classes.is_empty() || untested.is_none(), "{untested:#?}\n{}", outcome.stderr);
}

#[track_caller]
fn assert_twin(incident: &str, twin: &str, classes: &[&str]) {
    let project = Project::new();
    project.shell(&format!("cp -R '{}' '{}' .", repository("suites"), repository("kind-configs")));
    let path = format!("suites/incidents/{incident}/{twin}.yaml");
    let text = project.read(&path);
    project.write(&path, text.split_once("\nscenarios:").expect("the scenarios come last").0);
    assert_findings(&project, &path, classes);
}

macro_rules! twins {
    ($($module:ident: $classes:expr;)*) => {$(
        mod $module {
            #[test]
            fn the_broken_twins_flaw_is_found() {
                super::assert_twin(&stringify!($module).replace('_', "-"), "broken", &$classes);
            }

            #[test]
            fn the_fixed_twin_has_no_finding() {
                super::assert_twin(&stringify!($module).replace('_', "-"), "fixed", &[]);
            }
        }
    )*};
}

twins! {
    progress_deadline: ["rollout-stalled", "image-pull-slow"];
    inner_timeout: ["load-balancer-pending"];
    host_network_surge: ["host-port-conflict"];
    no_startup_retry: ["api-server-unavailable"];
    held_port: ["host-port-conflict"];
}

#[test]
fn a_new_chart_is_blamed_for_nothing_and_left_as_it_was() {
    let project = Project::new();
    project.shell("helm create x && cp -R x before");
    assert_findings(&project, "x", &[]);
    project.shell("diff -r before x");
}

#[test]
fn manifests_with_a_cpu_limit_above_the_slow_nodes_are_explored_in_full() {
    let project = Project::new();
    project.shell(
        "docker image inspect nginx:1.27 || docker pull nginx:1.27
        kubectl create deployment web --image nginx:1.27 --dry-run=client --output yaml |
          kubectl set resources --local --filename - --limits cpu=300m --output yaml >web.yaml",
    );
    assert_findings(&project, "web.yaml", &[]);
}
