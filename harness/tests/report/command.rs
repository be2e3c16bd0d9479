//! The command line of `unkind report`.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;

use super::{NASTY, every_verdict, minimal, report, save, told};

fn as_json(root: &Path, arguments: &str) -> (i32, Value) {
    let output = report(root, arguments).arg("--format=json").output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn minimal_files_at_any_depth_merge_into_one_answer_in_every_format() {
    let root = tempdir().unwrap();
    save(root.path(), "in/results_amd64-v1_34.json", minimal("amd64", 2, 40));
    save(root.path(), "in/deep/er/results_arm64-v1_34.json", minimal("arm64", 12, 40));
    save(root.path(), "in/deep/evidence.json", "not results");

    let (exit, printed) = told(report(root.path(), "in --out out").output().unwrap());
    assert_eq!(exit, 1);
    let read = |name| std::fs::read_to_string(root.path().join("out").join(name)).unwrap();
    for text in [printed, read("report.md"), read("report.html")] {
        for claim in ["skewed towards arm64 (12/40 against 2/40, p = 0.006)", "30% (18% to 45%)", "seed 7"] {
            assert!(text.contains(claim), "{claim} is not in {text}");
        }
    }
    assert!(read("junit_merged.xml").contains("load-balancer-pending: 12 of 40 attempts failed"));

    let (_, merged) = as_json(root.path(), "in");
    assert_eq!(merged["scenarios"][1]["verdict"], "flaky");
    assert_eq!(merged["skews"][0]["towards"], json!(["arm64"]));
    assert_eq!(merged["groups"][0]["failures"], 14);
}

#[test]
fn a_run_counts_once_however_often_it_is_given_and_another_run_counts_too() {
    let root = tempdir().unwrap();
    let mut earlier_copy = minimal("amd64", 0, 1);
    earlier_copy["unfinished"] = json!(true);
    save(root.path(), "a/results_0.json", earlier_copy);
    save(root.path(), "a/results_1.json", minimal("amd64", 0, 5));
    save(root.path(), "b/results_1.json", minimal("amd64", 0, 5));
    std::os::unix::fs::symlink("..", root.path().join("a/loop")).unwrap();
    let (exit, merged) = as_json(root.path(), "a a b a/results_1.json");
    assert_eq!((exit, &merged["scenarios"][0]["attempts"]), (0, &json!(5)));

    let mut second = minimal("amd64", 0, 5);
    second["run_id"] = json!("two");
    save(root.path(), "b/results_2.json", second);
    assert_eq!(as_json(root.path(), "a b").1["scenarios"][0]["attempts"], 10);
}

#[test]
fn whatever_is_missing_is_named_with_exit_3_and_the_rest_is_reported() {
    let root = tempdir().unwrap();
    let changed = |arch, key: &str, value| {
        let mut results = minimal(arch, 0, 1);
        results[key] = value;
        results
    };
    save(root.path(), "in/results_shard.json", changed("amd64", "shard", json!({"index": 1, "count": 2})));
    save(root.path(), "in/results_stopped.json", changed("arm64", "unfinished", json!(true)));
    save(root.path(), "in/results_cut.json", &minimal("s390x", 1, 1).to_string()[..150]);
    save(root.path(), "in/results_future.json", json!({"version": 2, "shape": "unheard of"}));
    save(root.path(), "in/results_odd.json", changed("riscv64", "shard", json!({"index": 3, "count": 2})));

    let (exit, merged) = as_json(root.path(), "in --out out --expect amd64-v1_34,ppc64le-v1_34");
    let gaps =
        merged["gaps"].as_array().unwrap().iter().map(|gap| ["kind", "name"].map(|key| gap[key].as_str().unwrap()));
    let gaps: Vec<_> = gaps.collect();
    assert_eq!(
        gaps,
        [
            ["truncated", "in/results_cut.json"],
            ["unreadable", "in/results_odd.json"],
            ["newer-format", "in/results_future.json"],
            ["missing-leg", "ppc64le-v1_34"],
            ["missing-shard", "amd64-v1_34_2of2"],
            ["unfinished", "arm64-v1_34"],
        ]
    );
    assert_eq!((exit, merged["scenarios"].as_array().unwrap().len()), (3, 2));
    for file in ["report.html", "report.md", "junit_merged.xml"] {
        let text = std::fs::read_to_string(root.path().join("out").join(file)).unwrap();
        assert!(text.contains("slow-lb") && gaps.iter().all(|[_, name]| text.contains(name)), "{text}");
    }

    save(root.path(), "in/results_failed.json", minimal("mips", 1, 1));
    assert_eq!(as_json(root.path(), "in").0, 1);
}

#[test]
fn no_results_is_never_a_success() {
    let root = tempdir().unwrap();
    save(root.path(), "good/results_a.json", minimal("amd64", 0, 1));
    save(root.path(), "empty/file", "");
    save(root.path(), "mine/report.md", "# My notes");
    for (arguments, code, words) in [
        ("empty", 3, "empty holds no results"),
        ("mistyped", 2, "cannot read results from mistyped"),
        ("good --compare empty", 2, "empty holds no results"),
        ("good --out mine", 3, "unkind did not write mine/report.md"),
        ("good --out empty/file", 3, "cannot write empty/file/junit_merged.xml"),
    ] {
        let (exit, printed) = told(report(root.path(), arguments).output().unwrap());
        assert!(exit == code && printed.contains(words), "{arguments}: {exit} {printed}");
    }
}

#[test]
fn earlier_results_inside_the_searched_folder_are_compared_and_not_merged() {
    let root = tempdir().unwrap();
    let mut earlier = minimal("amd64", 1, 1);
    earlier["run_id"] = json!("earlier");
    save(root.path(), "old/results_a.json", earlier);
    save(root.path(), "results_a.json", minimal("amd64", 0, 1));
    let (exit, printed) = told(report(root.path(), ". --compare old").output().unwrap());
    assert!(
        exit == 0 && printed.contains("Fixed\n  ledger / slow-lb on amd64-v1_34: passed; before, failed"),
        "{printed}"
    );
}

#[test]
fn with_only_new_a_failure_counts_unless_the_earlier_results_have_it() {
    for (failed_before, expected) in [(1, 0), (0, 1)] {
        let root = tempdir().unwrap();
        save(root.path(), "old/results_a.json", minimal("amd64", failed_before, 1));
        save(root.path(), "new/results_a.json", minimal("amd64", 1, 1));
        let exit = |arguments| told(report(root.path(), arguments).output().unwrap()).0;
        assert_eq!([exit("new --compare old"), exit("new --compare old --only-new")], [1, expected]);
    }
}

#[test]
fn on_github_it_writes_a_summary_and_prints_no_command() {
    let root = tempdir().unwrap();
    let mut results = every_verdict("amd64");
    results["scenarios"][0]["suite"] = json!("::error::a row starts with this");
    save(root.path(), "results_a.json", results);
    let on_github = |arguments| {
        let mut command = report(root.path(), arguments);
        let (_, printed) =
            told(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary").output().unwrap());
        assert!(printed.contains("a row starts with this") && !printed.contains("##["), "{printed}");
        assert!(!printed.split(['\r', '\n']).any(|line| line.trim_start().starts_with("::")), "{printed}");
        printed
    };
    on_github(".");
    let merged: Value = serde_json::from_str(&on_github(". --format json")).unwrap();
    assert_eq!(merged["scenarios"][1]["suite"], NASTY);
    assert!(std::fs::read_to_string(root.path().join("summary")).unwrap().contains("| Scenario | amd64-v1_34 |"));
}

#[test]
fn a_closed_standard_output_changes_neither_the_exit_code_nor_the_files() {
    let root = tempdir().unwrap();
    save(root.path(), "results_a.json", minimal("amd64", 1, 1));
    let (_, closed) = std::io::pipe().unwrap();
    let output = report(root.path(), ".").stdout(closed).output().unwrap();
    assert_eq!(told(output), (1, String::new()));
    assert!(root.path().join("unkind-results/report.html").exists());
}

#[test]
fn a_password_in_a_url_reaches_no_output() {
    let root = tempdir().unwrap();
    let mut results = every_verdict("amd64");
    results["scenarios"][1]["attempts"][0]["diagnosis"]["summary"] = json!("no way to amqp://app:s3cr3t@queue/a");
    save(root.path(), "results_a.json", results);
    let mut outputs = Vec::new();
    for arguments in [".", ". --format json"] {
        let mut command = report(root.path(), arguments);
        outputs.push(
            told(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary").output().unwrap()).1,
        );
    }
    for file in ["unkind-results/report.html", "unkind-results/report.md", "unkind-results/junit_merged.xml", "summary"]
    {
        outputs.push(std::fs::read_to_string(root.path().join(file)).unwrap());
    }
    for output in outputs {
        assert!(output.contains("@queue") && !output.contains("s3cr3t"), "{output}");
    }
}

#[test]
fn a_run_inside_a_chart_writes_elsewhere_unless_helm_ignores_its_results() {
    let (chart, temporary) = (tempdir().unwrap(), tempdir().unwrap());
    save(chart.path(), "Chart.yaml", "");
    save(chart.path(), "unkind.yaml", "{version: 1, name: a, steps: [{name: a, run: exit}]}");
    for (ignored, is_moved) in [("*.swp", true), ("unkind*", false)] {
        save(chart.path(), ".helmignore", ignored);
        let mut run = std::process::Command::new(env!("CARGO_BIN_EXE_unkind"));
        run.current_dir(&chart).args(["run", "unkind.yaml"]).env("TMPDIR", temporary.path());
        let no_engine = format!("unix://{}/none", temporary.path().display());
        let (_, printed) = told(run.env("DOCKER_HOST", no_engine).output().unwrap());
        assert_eq!(printed.contains(&format!("writing to {}", temporary.path().display())), is_moved, "{printed}");
    }
}
