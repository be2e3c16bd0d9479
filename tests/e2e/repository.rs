//! `explore` as the check of a pull request, on a git repository of small charts.

use serde_json::Value;

use crate::project::{Outcome, Project, binary};

const COMMIT: &str = "git add -A; git -c user.name=a -c user.email=a@example.test commit -qm change";

/// A template that does not parse once its switch is on.
fn slip(switch: &str) -> String {
    let head = format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {switch}\ndata:\n  a: b\n");
    format!("{head}{{{{- if .Values.{switch} }}}}\n c: d\n{{{{- end }}}}\n")
}

fn chart(project: &Project, name: &str, values: &str, templates: &[(&str, &str)]) {
    project.write(&format!("charts/{name}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"));
    project.write(&format!("charts/{name}/values.yaml"), values);
    for (file, text) in templates {
        project.write(&format!("charts/{name}/templates/{file}.yaml"), text);
    }
}

fn explore(project: &Project, flags: &[&str]) -> Outcome {
    let mut command = project.command(&binary());
    command.args(["explore", "charts", "--since", "main", "--jobs", "1"]).args(flags);
    project
        .on_shared_cluster(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", project.path("summary.md")))
}

fn result(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.shell(&format!("cat unkind-results/{name}/explore_*.json"))).unwrap()
}

/// Each finding's probe, and why it does not count.
fn findings(result: &Value) -> Vec<String> {
    let findings = result["probes"].as_array().unwrap().iter().filter(|probe| probe["status"] == "finding");
    let told =
        |probe: &Value| format!("{} {}", probe["name"].as_str().unwrap(), probe["known"].as_str().unwrap_or("new"));
    let mut findings: Vec<_> = findings.map(told).collect();
    findings.sort();
    findings
}

#[test]
fn a_change_fails_for_its_new_flaw_alone_until_that_is_accepted() {
    let (project, values) = (Project::new(), "old: false\nmended: false\nfresh: false\n");
    chart(&project, "web", values, &[("old", &slip("old")), ("mended", &slip("mended"))]);
    chart(&project, "db", "old: false\n", &[("old", &slip("old"))]);
    project.write("charts/web/values.yaml", "old: false\nmended: false\n");
    project.shell(&format!("git init -q -b main .; {COMMIT}"));
    let unchanged = project.unkind(&["explore", "charts", "--since", "main"]);
    unchanged.assert_exit(0);
    assert!(unchanged.stdout.contains("No chart has changed") && !unchanged.stderr.contains("cluster"));

    let (moved, mended) = (format!("# Moved down.\n{}", slip("old")), slip("mended").replace("\n c:", "\n  c:"));
    chart(&project, "web", values, &[("old", &moved), ("mended", &mended), ("fresh", &slip("fresh"))]);
    project.write("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.1.0\n");
    let changed = explore(&project, &["--probe", "render*"]);
    changed.assert_exit(1);
    let web = result(&project, "web");
    assert_eq!(findings(&web), ["render-fresh new", "render-old old"]);
    assert!(web["mended"][0].as_str().unwrap().starts_with("render-mended"), "{web:#}");
    assert!(!project.path("unkind-results/db").exists());
    assert_eq!(changed.stdout.matches("::error ").count(), 1, "{}", changed.stdout);
    assert!(changed.stdout.contains("::error file=charts/web/templates/fresh.yaml,line="), "{}", changed.stdout);
    let summary = project.read("summary.md");
    assert!(
        summary.split("### ").nth(1).unwrap().starts_with("New findings\n\n- web explore / render-fresh"),
        "{summary}"
    );

    explore(&project, &["--probe", "render*", "--accept"]).assert_exit(0);
    project.write("charts/web/templates/old.yaml", slip("old").replace("\n c:", "\n  c:"));
    explore(&project, &["--probe", "render*"]).assert_exit(0);
    let web = result(&project, "web");
    assert_eq!(findings(&web), ["render-fresh accepted"]);
    assert_eq!(web["no_longer_found"].as_array().unwrap().len(), 1, "{web:#}");
    let junit = project.path("unkind-results/junit_merged.xml");
    project.assert_valid_junit(&junit);
    assert!(std::fs::read_to_string(junit).unwrap().contains("accepted: "));
}

#[test]
fn an_install_that_fails_at_the_base_too_is_old_and_a_broken_ci_file_is_new() {
    let project = Project::new();
    let refused = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n";
    chart(&project, "web", "name: web\n", &[("map", refused)]);
    chart(&project, "db", "name: Not_A_Name\n", &[("map", refused)]);
    project
        .write("charts/web/ci/old-values.yaml", "name: Old_Flaw\n")
        .write("charts/web/ci/fresh-values.yaml", "name: fine\n");
    project.shell(&format!("git init -q -b main .; {COMMIT}"));
    project.write("charts/web/ci/fresh-values.yaml", "name: true\n").write("charts/db/README.md", "Changed.\n");

    explore(&project, &["--probe", "values-*"]).assert_exit(1);
    assert_eq!(findings(&result(&project, "web")), ["values-fresh new", "values-old old"]);
    assert_eq!(result(&project, "db")["baseline_known"], "old");
}

#[test]
fn every_chart_that_needs_a_value_is_named_in_one_run() {
    let project = Project::new();
    for name in ["db", "web"] {
        chart(&project, name, "", &[("map", r#"{{ required "give a key" .Values.key }}"#)]);
    }
    let outcome = project.unkind(&["explore", "charts"]);
    outcome.assert_exit(2);
    assert!(["charts/db", "charts/web"].iter().all(|path| outcome.stderr.contains(path)), "{}", outcome.stderr);
}

#[test]
fn ci_files_share_one_install_and_one_upgrade() {
    let project = Project::new();
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: fixed\ndata:\n  mode: {{ .Values.mode }}\n";
    chart(&project, "web", "mode: plain\n", &[("map", map)]);
    for mode in ["one", "two", "three"] {
        project.write(&format!("charts/web/ci/{mode}-values.yaml"), format!("mode: {mode}\n"));
    }
    project.shell(&format!("git init -q -b main .; {COMMIT}"));
    project.write("charts/web/README.md", "Changed.\n");

    let outcome = explore(&project, &["--probe", "values-*"]);
    outcome.assert_exit(0);
    let web = result(&project, "web");
    let statuses: Vec<_> = web["probes"].as_array().unwrap().iter().map(|probe| &probe["status"]).collect();
    assert_eq!(statuses, ["survives"; 6]);
    assert_eq!(outcome.stderr.matches("scenario: ").count(), 3, "{}", outcome.stderr);
}
