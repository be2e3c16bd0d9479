//! The shell steps of `action.yml` that need no cluster.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::tempdir;

use super::{minimal, save, told};

fn action() -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../action.yml");
    serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// Runs one step in `root`, and gives its exit code and output.
fn step(root: &Path, id: &str, inputs: &[(&str, &str)]) -> (i32, String) {
    told(step_command(root, id, inputs).output().unwrap())
}

/// One step as GitHub would start it.
pub fn step_command(root: &Path, id: &str, inputs: &[(&str, &str)]) -> Command {
    let action = action();
    let step = action["runs"]["steps"].as_array().unwrap().iter().find(|step| step["id"] == id).unwrap();
    let mut bash = Command::new("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"].as_str().unwrap()]).current_dir(root);
    bash.env("RUNNER_TEMP", root).env("GITHUB_PATH", root.join("path")).env_remove("GITHUB_ACTIONS");
    bash.env("GITHUB_OUTPUT", root.join("output")).env_remove("GITHUB_EVENT_NAME");
    for (variable, expression) in step["env"].as_object().into_iter().flatten() {
        let Some(name) = expression.as_str().unwrap().strip_prefix("${{ inputs.") else { continue };
        let name = name.strip_suffix(" }}").unwrap();
        let default = action["inputs"].get(name).unwrap()["default"].as_str().unwrap_or_default();
        bash.env(variable, inputs.iter().find(|input| input.0 == name).map_or(default, |input| input.1));
    }
    bash
}

#[test]
fn no_script_holds_an_expression() {
    let action = action();
    let scripts: Vec<_> =
        action["runs"]["steps"].as_array().unwrap().iter().filter_map(|step| step["run"].as_str()).collect();
    assert!(!scripts.is_empty() && scripts.iter().all(|script| !script.contains("${{")));
}

#[test]
fn inputs_become_arguments_and_stay_text() {
    let root = tempdir().unwrap();
    save(root.path(), "echo", "#!/bin/sh\nprintf '%s\\n' \"$@\"");
    assert_eq!(step(root.path(), "binary", &[("binary", "echo")]), (0, String::new()));

    let inputs =
        [("suites", "my suite.yaml\n\n--keep\n"), ("scenario", "*\n$(exit 1)"), ("shard", "1/3"), ("fresh", "True")];
    let arguments = "run\n--scenario=*\n--scenario=$(exit 1)\n--shard=1/3\n--out=unkind-results\n--fresh\n--\nmy suite.yaml\n--keep\n";
    assert_eq!(step(root.path(), "run", &inputs), (0, arguments.into()));
    assert_eq!(step(root.path(), "gc", &[]), (0, "gc\n".into()));
}

#[test]
fn explore_and_bisect_get_command_lines_that_unkind_takes() {
    let root = tempdir().unwrap();
    save(root.path(), "echo", "#!/bin/sh\nprintf '%s\\n' \"$@\"");
    step(root.path(), "binary", &[("binary", "echo")]);
    let line = |inputs: &[(&str, &str)]| {
        let printed = step(root.path(), "run", inputs).1;
        let words: Vec<_> = printed.lines().collect();
        unkind::cli::command().no_binary_name(true).try_get_matches_from(&words).map(|_| words.join(" "))
    };

    let explore = [
        ("command", "explore"),
        ("path", "-my chart"),
        ("budget", "5m"),
        ("from", "old"),
        ("values", "a.yaml\nb.yaml"),
        ("set", "a=$(exit 1)"),
        ("namespace", "shop"),
    ];
    assert_eq!(
        line(&explore).unwrap(),
        "explore --budget=5m --from=old --values=a.yaml --values=b.yaml --set=a=$(exit 1) --namespace=shop \
         --out=unkind-results -- -my chart"
    );
    let bisect = [
        ("command", "bisect"),
        ("suites", "a.yaml"),
        ("scenario", "slow"),
        ("vary", "delay=0s..5m"),
        ("resolution", "5s"),
        ("require", "4m"),
    ];
    assert_eq!(
        line(&bisect).unwrap(),
        "bisect --scenario=slow --vary=delay=0s..5m --resolution=5s --require=4m --out=unkind-results -- a.yaml"
    );
    let refusal = line(&[("suites", "a.yaml"), ("budget", "5m")]).unwrap_err().to_string();
    assert!(refusal.contains("'--budget'"), "{refusal}");
}

#[test]
fn the_results_of_exploring_a_chart_at_the_top_of_a_repository_go_outside_it_and_are_uploaded() {
    let (root, chart) = (tempdir().unwrap(), tempdir().unwrap());
    save(root.path(), "echo", "#!/bin/sh\necho \"$@\"");
    save(chart.path(), "Chart.yaml", "");
    step(root.path(), "binary", &[("binary", "echo")]);
    let mut explore = step_command(root.path(), "run", &[("command", "explore"), ("path", ".")]);
    let out = format!("out={}", root.path().join("unkind-results").display());
    assert_eq!(told(explore.current_dir(&chart).output().unwrap()), (0, format!("explore --{out} -- .\n")));
    assert!(std::fs::read_to_string(root.path().join("output")).unwrap().lines().any(|line| line == out));

    let action = action();
    let steps = action["runs"]["steps"].as_array().unwrap().iter();
    let uploads = steps.filter(|step| step["uses"].as_str().is_some_and(|name| name.contains("upload-artifact")));
    let paths: Vec<_> = uploads.map(|step| &step["with"]["path"]).collect();
    assert_eq!(paths, ["${{ steps.run.outputs.out || inputs.out }}"; 2]);
}

#[test]
fn the_summary_of_the_report_step_holds_the_jobs_of_run_bisect_and_explore() {
    let root = tempdir().unwrap();
    let written = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/7d3a657/results");
    for job in ["results", "bisect", "explore"] {
        let name = format!("{job}_amd64-v1_34.json");
        let content = std::fs::read_to_string(written.join(&name)).unwrap();
        save(root.path(), &format!("unkind-results/unkind-results-{job}-0/{name}"), content);
    }
    step(root.path(), "binary", &[("binary", env!("CARGO_BIN_EXE_unkind"))]);
    let mut report = step_command(root.path(), "report", &[("expect", "explore_amd64-v1_34,explore_arm64-v1_34")]);
    report.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", root.path().join("summary"));
    assert_eq!(told(report.output().unwrap()).0, 1);
    let summary = std::fs::read_to_string(root.path().join("summary")).unwrap();
    for row in ["| agent / held-port |", "| agent explore / held-port-9321 |", "| front bisect / slow-lb delay |"] {
        assert!(summary.contains(row), "{row} is not in\n{summary}");
    }
    assert!(summary.contains("explore_arm64-v1_34 is missing") && !summary.contains("explore_amd64-v1_34 is missing"));
}

#[test]
fn calls_with_other_inputs_upload_under_other_names_and_a_rerun_under_the_same() {
    let root = tempdir().unwrap();
    save(root.path(), "nothing", "#!/bin/sh");
    step(root.path(), "binary", &[("binary", "nothing")]);
    for input in [("shard", "1/2"), ("shard", "2/2"), ("node-image", "kindest/node:v1.34.3"), ("shard", "1/2")] {
        step(root.path(), "run", &[input]);
    }
    let output = std::fs::read_to_string(root.path().join("output")).unwrap();
    let [first, second, third, rerun] = output.lines().collect::<Vec<_>>()[..] else { panic!("{output}") };
    assert!(first != second && first != third && second != third && first == rerun, "{output}");
    assert!(first.starts_with("call=") && action()["runs"].to_string().contains("steps.run.outputs.call"));
}

#[test]
fn a_mistyped_input_is_refused() {
    let root = tempdir().unwrap();
    for (id, input) in [("binary", "command"), ("kind", "kind-version"), ("run", "fresh")] {
        let (exit, printed) = step(root.path(), id, &[(input, "perhaps")]);
        assert!(exit == 2 && printed.contains(&format!("'{input}' must")), "{printed}");
    }
}

#[test]
fn the_report_step_merges_what_was_downloaded_and_misses_what_was_not() {
    let root = tempdir().unwrap();
    step(root.path(), "binary", &[("binary", env!("CARGO_BIN_EXE_unkind"))]);
    assert_eq!(step(root.path(), "report", &[]).0, 3);
    save(root.path(), "unkind-results/unkind-results-test-0/results_a.json", minimal("amd64", 0, 1));
    assert_eq!(step(root.path(), "report", &[]).0, 0);
    let (exit, printed) = step(root.path(), "report", &[("expect", "amd64-v1_34\narm64-v1_34\n")]);
    assert!(
        exit == 3 && printed.contains("arm64-v1_34 is missing") && !printed.contains("amd64-v1_34 is"),
        "{printed}"
    );
}

#[test]
fn on_a_pull_request_a_shallow_checkout_gets_its_base_and_explore_is_told_of_it() {
    let root = tempdir().unwrap();
    save(
        root.path(),
        "echo",
        "#!/bin/sh\necho \"$@\" \"$(git log -1 --format=%s \"$(git merge-base origin/main HEAD)\")\"",
    );
    step(root.path(), "binary", &[("binary", "echo")]);
    let history = r#"
        commit() { git -c user.name=a -c user.email=a@example.test commit -q --allow-empty -m "$1"; }
        git init -q -b main origin; cd origin; commit fork; git checkout -qb topic
        for number in 1 2 3; do commit "topic $number"; done
        git clone -q --depth 1 "file://$PWD" ../checkout; git checkout -q main; commit later
    "#;
    assert!(Command::new("bash").args(["-ec", history]).current_dir(&root).status().unwrap().success());
    let explore = |since| {
        let mut command =
            step_command(root.path(), "run", &[("command", "explore"), ("path", "charts"), ("since", since)]);
        command.env("GITHUB_EVENT_NAME", "pull_request").env("BASE_REF", "main");
        told(command.current_dir(root.path().join("checkout")).output().unwrap())
    };
    assert_eq!(explore(""), (0, "explore --since=origin/main --out=unkind-results -- charts fork\n".into()));
    assert!(!explore("none").1.contains("--since"));
}

#[test]
fn a_merge_commit_that_is_checked_out_below_the_workspace_gets_its_base_and_keeps_its_history() {
    for (event, base, depth) in [("pull_request", "main", 1), ("merge_group", "refs/heads/main", 4)] {
        let root = tempdir().unwrap();
        let told_base = "git -C src log -1 --format=%s \"$(git -C src merge-base origin/main HEAD)\"";
        save(root.path(), "echo", format!("#!/bin/sh\necho \"$2\"; {told_base}; git -C src log --format=%s"));
        step(root.path(), "binary", &[("binary", "echo")]);
        let history = format!(
            r#"git() {{ command git -c user.name=a -c user.email=a@example.test "$@"; }}
            commit() {{ git commit -q --allow-empty -m "$1"; }}
            git init -q -b main origin; cd origin; for name in oldest older old fork; do commit $name; done
            git checkout -qb topic; commit topic; git checkout -q main; commit tip
            git checkout -qb merge; git merge -q --no-ff -m merge topic
            git clone -q --depth {depth} "file://$PWD" ../src; mkdir ../src/charts"#
        );
        assert!(Command::new("bash").args(["-ec", &history]).current_dir(&root).status().unwrap().success());
        let mut command = step_command(root.path(), "run", &[("command", "explore"), ("path", "src/charts")]);
        let (exit, printed) = told(command.env("GITHUB_EVENT_NAME", event).env("BASE_REF", base).output().unwrap());
        assert!(exit == 0 && printed.starts_with("--since=origin/main\ntip\n"), "{printed}");
        assert_eq!(printed.lines().any(|line| line == "old"), depth == 4, "{printed}");
    }
}
