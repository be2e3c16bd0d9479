//! The incidents, with their scenarios removed.

use serde_json::Value;

use crate::project::{Project, repository};
use crate::{Clusters, assert_findings, unkind};

#[track_caller]
fn assert_incident(incident: &str, twin: &str, classes: &[&str]) {
    let project = Project::new();
    project.shell(&format!("cp -R '{}' '{}' .", repository("suites"), repository("kind-configs")));
    let path = format!("suites/incidents/{incident}/{twin}.yaml");
    let text = project.read(&path);
    project.write(&path, text.split_once("\nscenarios:").expect("the scenarios come last").0);
    let rows = assert_findings(&project, Clusters::Own, &[&path], classes);
    if !classes.is_empty() {
        assert_every_offered_scenario_fails(&project, &path, &format!("{incident}-{twin}"), &rows);
    }
}

/// No suite is saved for a user's own suite. Each finding comes with a scenario to paste into it.
#[track_caller]
fn assert_every_offered_scenario_fails(project: &Project, path: &str, suite: &str, rows: &[Value]) {
    let findings = || rows.iter().filter(|row| row["status"] == "finding");
    let scenarios: Vec<_> = findings().map(|row| row["scenario"].as_str().unwrap()).collect();
    project.write(path, format!("{}\nscenarios:\n{}\n", project.read(path), scenarios.join("\n")));
    // The exploration's own results have the same names, and must not be read for those of the run.
    project.shell("rm -r unkind-results");
    let outcome = unkind(project, Clusters::Own, &["run", path, "--no-recovery", "--jobs", "auto"]);
    for row in findings() {
        let expected = format!("failed {}", row["class"].as_str().unwrap());
        outcome.assert_verdict(suite, row["name"].as_str().unwrap(), &expected);
    }
}

twins! { assert_incident:
    progress_deadline: ["rollout-stalled", "image-pull-slow"];
    inner_timeout: ["load-balancer-pending"];
    host_network_surge: ["host-port-conflict"];
    no_startup_retry: ["api-server-unavailable"];
    held_port: ["host-port-conflict"];
}
