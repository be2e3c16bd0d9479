//! What each release wrote still opens whole. A folder here is named for the release whose binary wrote its files,
//! `check.json` being that binary's `check --format json` of the suites. Never edit one. Of most evidence folders,
//! only the files that `unkind` reads are here.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use unkind::report::load::load;
use unkind_core::evidence::Evidence;
use unkind_core::journal::Journal;

const RELEASES: [&str; 2] = ["7d3a657", "05edfc7"];

/// `path` begins with a release.
fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(path)
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(sample(path)).unwrap()).unwrap()
}

/// The exit code and the JSON of `unkind ARGUMENTS --format json`, in a folder of the samples.
fn unkind(folder: &str, arguments: &[&str]) -> (Option<i32>, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unkind"));
    command.current_dir(sample(folder)).env_remove("GITHUB_ACTIONS");
    let output = command.args(arguments).args(["--format", "json"]).output().unwrap();
    let printed = serde_json::from_slice(&output.stdout);
    (output.status.code(), printed.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr))))
}

/// Fields may be added. None may be lost or changed.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let place = format!("{place}.{key}");
                assert_holds(now.get(key).unwrap_or_else(|| panic!("{place} is lost")), then, &place);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_holds(now, then, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn suites_mean_what_they_meant() {
    for release in RELEASES {
        let (code, plan) = unkind(&format!("{release}/suites"), &["check", "."]);
        assert_eq!(code, Some(0), "{plan:#}");
        assert_holds(&plan, &read(&format!("{release}/check.json")), release);
    }
}

#[test]
fn the_files_of_run_bisect_and_explore_lose_no_field_when_they_are_read() {
    for release in RELEASES {
        for command in ["results", "bisect", "explore"] {
            let name = format!("{release}/results/{command}_amd64-v1_34.json");
            let (runs, gaps) = load(&[sample(&name)], None);
            assert_eq!(gaps, []);
            let written = runs[0].search.as_ref().map_or(json!(runs[0]), |search| json!(search));
            // Reading makes the paths of evidence start at the working folder.
            let written = written.to_string().replace(&format!("{}/results/", sample(release).display()), "");
            assert_holds(&serde_json::from_str(&written).unwrap(), &read(&name), &name);
        }
    }
}

/// The test cases of the report of a folder, which must have no gaps and fail, and the report's two pages.
fn report(folder: &str) -> (Vec<String>, [String; 2]) {
    let out = tempfile::tempdir().unwrap();
    let (code, report) = unkind(folder, &["report", ".", "--out", out.path().to_str().unwrap()]);
    assert_eq!((code, &report["gaps"]), (Some(1), &json!([])));

    let written = |name| fs::read_to_string(out.path().join(name)).unwrap();
    let junit = written("junit_merged.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let case = |case: roxmltree::Node| {
        let result = case.children().find_map(|child| Some((child.tag_name().name(), child.attribute("type")?)));
        let result = result.map_or("passed".into(), |(tag, class)| format!("{tag} {class}"));
        format!("{} / {}: {result}", case.attribute("classname").unwrap(), case.attribute("name").unwrap())
    };
    let mut cases: Vec<_> = junit.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect();
    cases.sort();
    (cases, ["report.html", "report.md"].map(written))
}

#[test]
fn one_report_holds_all_three_files_of_7d3a657_under_their_junit_names() {
    let (cases, pages) = report("7d3a657/results");
    assert_eq!(
        cases,
        [
            "agent [amd64-v1_34] / baseline: passed",
            "agent [amd64-v1_34] / held-port: failure host-port-conflict",
            "agent [amd64-v1_34] / no-service: error fault-not-hit",
            "agent explore [amd64-v1_34] / baseline: passed",
            "agent explore [amd64-v1_34] / busy-api-for-step-install: skipped honest-limit",
            "agent explore [amd64-v1_34] / held-port-9321: failure host-port-conflict",
            "agent explore [amd64-v1_34] / slow-node: skipped not-tried",
            "front [amd64-v1_34] / baseline: passed",
            "front [amd64-v1_34] / slow-lb: skipped load-balancer-pending",
            "front bisect [amd64-v1_34] / slow-lb delay: failure load-balancer-pending",
        ]
    );
    for page in pages {
        for words in ["survives 3s, breaks at 7s; delay 10s is required: NOT MET", "{type: held-port, port: 9321}"] {
            assert!(page.contains(words), "{words} is not in\n{page}");
        }
    }
}

#[test]
fn one_report_holds_all_three_files_of_05edfc7_under_their_junit_names() {
    let (cases, pages) = report("05edfc7/results");
    let (untried, tried): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.ends_with("skipped not-tried"));
    assert_eq!(untried.len(), 9);
    assert_eq!(
        tried,
        [
            "front [amd64-v1_34] / baseline: passed",
            "front [amd64-v1_34] / slow-lb: failure load-balancer-pending",
            "front bisect [amd64-v1_34] / slow-lb delay: failure load-balancer-pending",
            "landing-page explore [amd64-v1_34] / baseline: passed",
            "landing-page explore [amd64-v1_34] / drain: passed",
            "landing-page explore [amd64-v1_34] / reinstall: passed",
            "landing-page explore [amd64-v1_34] / restart: passed",
            "landing-page explore [amd64-v1_34] / rollback: passed",
            "landing-page explore [amd64-v1_34] / same-again: passed",
            "landing-page explore [amd64-v1_34] / uninstall: passed",
            "landing-page explore [amd64-v1_34] / with-service.port: failure service-unreachable",
            "web [amd64-v1_34] / baseline: passed",
            "web [amd64-v1_34] / changed: failure not-idempotent",
        ]
    );
    assert!(pages.iter().all(|page| page.contains("unkind run results/suites/with-service.port.yaml")));
}

/// Its `known_failure` is `unknown`, and its class `invalid-manifest`.
#[test]
fn a_failure_that_05edfc7_excused_under_a_wider_class_keeps_its_verdict() {
    let out = tempfile::tempdir().unwrap();
    let (code, report) = unkind("05edfc7/excused", &["report", ".", "--out", out.path().to_str().unwrap()]);
    assert_eq!((code, &report["scenarios"][0]["verdict"]), (Some(0), &json!("known-failure")));
}

#[test]
fn journals_and_their_evidence_lose_no_field_and_are_explained_as_they_were() {
    for (folder, class) in [
        ("amd64-v1_34/web/changed/1", "not-idempotent"),
        ("bisect_amd64-v1_34/front/slow-lb/1", "load-balancer-pending"),
        ("explore_amd64-v1_34/landing-page/restart/1", "downtime"),
    ] {
        let folder = format!("05edfc7/results/{folder}");
        let [journal, evidence] = ["journal", "evidence"].map(|name| read(&format!("{folder}/{name}.json")));
        assert_holds(&json!(serde_json::from_value::<Journal>(journal.clone()).unwrap()), &journal, "journal");
        assert_holds(&json!(serde_json::from_value::<Evidence>(evidence.clone()).unwrap()), &evidence, "evidence");
        let (code, diagnosis) = unkind(&folder, &["explain", "."]);
        assert_eq!((code, &diagnosis["class"]), (Some(0), &json!(class)), "{folder}");
    }
}

#[test]
fn an_evidence_folder_is_explained_as_it_was() {
    let attempt = &read("7d3a657/results/results_amd64-v1_34.json")["scenarios"][1]["attempts"][0];
    let (code, diagnosis) = unkind("7d3a657/results", &["explain", attempt["evidence"].as_str().unwrap()]);
    assert_eq!(code, Some(0));
    for field in ["class", "object"] {
        assert_eq!(diagnosis[field], attempt["diagnosis"][field]);
    }
    assert!(diagnosis.to_string().contains("Address already in use"), "the pod's log was read: {diagnosis:#}");
}
