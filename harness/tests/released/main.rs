//! What each release wrote still opens whole. A folder here is named for the release whose binary wrote its files,
//! `check.json` being that binary's `check --format json` of the suites. Never edit one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use unkind::report::load::load;

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/7d3a657")
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(samples().join(path)).unwrap()).unwrap()
}

/// The exit code and the JSON of `unkind ARGUMENTS --format json`, in a folder of the samples.
fn unkind(folder: &str, arguments: &[&str]) -> (Option<i32>, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unkind"));
    command.current_dir(samples().join(folder)).env_remove("GITHUB_ACTIONS");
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
    let (code, plan) = unkind("suites", &["check", "."]);
    assert_eq!(code, Some(0), "{plan:#}");
    assert_holds(&plan, &read("check.json"), "");
}

#[test]
fn the_files_of_run_bisect_and_explore_lose_no_field_when_they_are_read() {
    let folder = samples().join("results");
    for command in ["results", "bisect", "explore"] {
        let name = format!("{command}_amd64-v1_34.json");
        let (runs, gaps) = load(&[folder.join(&name)], None);
        assert_eq!(gaps, []);
        let written = runs[0].search.as_ref().map_or(json!(runs[0]), |search| json!(search));
        // Reading makes the paths of evidence start at the working folder.
        let written = written.to_string().replace(&format!("{}/", folder.display()), "");
        assert_holds(&serde_json::from_str(&written).unwrap(), &read(&format!("results/{name}")), command);
    }
}

#[test]
fn one_report_holds_all_three_under_their_junit_names() {
    let out = tempfile::tempdir().unwrap();
    let (code, report) = unkind("results", &["report", ".", "--out", out.path().to_str().unwrap()]);
    assert_eq!((code, &report["gaps"]), (Some(1), &json!([])));

    let junit = fs::read_to_string(out.path().join("junit_merged.xml")).unwrap();
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let case = |case: roxmltree::Node| {
        let result = case.children().find_map(|child| Some((child.tag_name().name(), child.attribute("type")?)));
        let result = result.map_or("passed".into(), |(tag, class)| format!("{tag} {class}"));
        format!("{} / {}: {result}", case.attribute("classname").unwrap(), case.attribute("name").unwrap())
    };
    let mut cases: Vec<_> = junit.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect();
    cases.sort();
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
    for page in ["report.html", "report.md"] {
        let page = fs::read_to_string(out.path().join(page)).unwrap();
        for words in ["survives 3s, breaks at 7s; delay 10s is required: NOT MET", "{type: held-port, port: 9321}"] {
            assert!(page.contains(words), "{words} is not in\n{page}");
        }
    }
}

#[test]
fn an_evidence_folder_is_explained_as_it_was() {
    let attempt = &read("results/results_amd64-v1_34.json")["scenarios"][1]["attempts"][0];
    let (code, diagnosis) = unkind("results", &["explain", attempt["evidence"].as_str().unwrap()]);
    assert_eq!(code, Some(0));
    for field in ["class", "object"] {
        assert_eq!(diagnosis[field], attempt["diagnosis"][field]);
    }
    assert!(diagnosis.to_string().contains("Address already in use"), "the pod's log was read: {diagnosis:#}");
}
