//! The twins of `suites/charts`, a new chart, and manifests.

use crate::project::{Project, repository};
use crate::{Clusters, assert_every_saved_suite_fails, assert_findings};

#[track_caller]
fn assert_chart(name: &str, twin: &str, classes: &[&str]) {
    let project = Project::new();
    project.shell(&format!("cp -R '{}'/* .", repository(&format!("suites/charts/{name}"))));
    let from = if project.path("earlier").exists() { &["--from", "earlier"][..] } else { &[] };
    let rows = assert_findings(&project, Clusters::Shared, &[&[twin], from].concat(), classes);
    assert_every_saved_suite_fails(&project, Clusters::Shared, &rows);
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
    let rows = assert_findings(&project, Clusters::Shared, &["x"], &["probe-failing"]);
    let named =
        |status: &str| rows.iter().filter(|row| row["status"] == status).map(|row| &row["name"]).collect::<Vec<_>>();
    assert_eq!(named("finding"), ["with-service.port"]);
    let port = rows.iter().find(|row| row["name"] == "with-service.port").unwrap();
    assert!(port["summary"].as_str().unwrap().ends_with("still listens on port 80, and its probe asks for 8080"));
    assert!(named("warning").contains(&&"uninstall".into()));
    project.shell("diff -r before x");
    assert_every_saved_suite_fails(&project, Clusters::Shared, &rows);
}

#[test]
fn manifests_with_a_cpu_limit_above_the_slow_nodes_are_explored_in_full() {
    let project = Project::new();
    project.shell(
        "docker image inspect nginx:1.27 || docker pull nginx:1.27
        kubectl create deployment web --image nginx:1.27 --dry-run=client --output yaml |
          kubectl set resources --local --filename - --limits cpu=300m --output yaml >web.yaml",
    );
    assert_findings(&project, Clusters::Shared, &["web.yaml"], &[]);
}
