//! The incidents, with their scenarios removed.

use crate::project::{Project, repository};
use crate::{Clusters, assert_findings};

#[track_caller]
fn assert_incident(incident: &str, twin: &str, classes: &[&str]) {
    let project = Project::new();
    project.shell(&format!("cp -R '{}' '{}' .", repository("suites"), repository("kind-configs")));
    let path = format!("suites/incidents/{incident}/{twin}.yaml");
    let text = project.read(&path);
    project.write(&path, text.split_once("\nscenarios:").expect("the scenarios come last").0);
    assert_findings(&project, Clusters::Own, &[&path], classes);
}

twins! { assert_incident:
    progress_deadline: ["rollout-stalled", "image-pull-slow"];
    inner_timeout: ["load-balancer-pending"];
    host_network_surge: ["host-port-conflict"];
    no_startup_retry: ["api-server-unavailable"];
    held_port: ["host-port-conflict"];
}
