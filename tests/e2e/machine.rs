//! `unkind doctor`, and what `unkind run` refuses before it makes a cluster.

use serde_json::Value;

use crate::project::{Outcome, Project, binary};
use crate::relay::{Fate, Relay};
use crate::running::{ForeignCluster, run_command, state_folders, waiting_suite, with_small_disk};

fn project() -> Project {
    let project = Project::new();
    project.write("suite.yaml", waiting_suite("[]"));
    project
}

#[track_caller]
fn assert_refused(project: &Project, outcome: &Outcome, words: &str) {
    outcome.assert_exit(3);
    let said: Vec<_> = outcome.stderr.lines().filter(|line| !line.starts_with("note: ")).collect();
    assert!(matches!(said[..], [line] if line.starts_with("error: ") && line.contains(words)), "{}", outcome.stderr);
    assert!(state_folders(project).is_empty() && outcome.stdout.is_empty());
}

#[track_caller]
fn check(outcome: &Outcome, name: &str) -> Value {
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(report["ok"], outcome.code == Some(0));
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn doctor_reaches_the_harness_from_a_container_and_removes_it() {
    let project = project();
    let relay = Relay::new(&project);
    let (sender, requests) = std::sync::mpsc::channel();
    relay.decide(move |bytes| {
        let _ = sender.send(String::from_utf8_lossy(bytes).into_owned());
        Fate::Pass
    });
    let outcome = project.outcome(relay.between(&mut project.command(&binary())).args(["doctor", "--format", "json"]));

    outcome.assert_exit(0);
    for name in ["engine", "kind", "kubectl", "cgroups", "network", "image"] {
        assert_eq!(check(&outcome, name)["status"], "ok", "{}", outcome.stdout);
    }
    let owner =
        requests.try_iter().find_map(|request| Some(request.split_once("\"io.unkind.owner\":\"")?.1[..8].to_owned()));
    assert_eq!(project.shell(&format!("docker ps -aq --filter label=io.unkind.owner={}", owner.unwrap())), "");
    assert!(state_folders(&project).is_empty());
}

#[test]
fn doctor_fails_where_nodes_cannot_reach_the_harness() {
    let project = project();
    if !project.command("unshare").args(["--net", "true"]).status().is_ok_and(|status| status.success()) {
        return eprintln!("skipped: this machine allows no network namespace");
    }
    // Until a namespace has an address, Linux lets a program bind any.
    let apart = r#"ip link set lo up && exec "$0" doctor --format json"#;
    let outcome = project.outcome(project.command("unshare").args(["--net", "sh", "-c", apart, &binary()]));
    outcome.assert_exit(3);
    let network = check(&outcome, "network");
    assert!(network["status"] == "failed" && network["fix"].as_str().unwrap().contains("--network host"), "{network}");
}

#[test]
fn doctor_names_what_a_node_image_lacks_and_the_oldest_that_has_it() {
    let project = project();
    project.shell("docker image inspect busybox:1.37 >/dev/null || docker pull busybox:1.37");
    let doctor = project.unkind(&["doctor", "--format", "json", "--node-image", "busybox:1.37"]);
    doctor.assert_exit(3);
    let image = check(&doctor, "image");
    assert!(image["status"] == "failed" && image["detail"].as_str().unwrap().contains(" nft,"), "{image}");
    assert!(image["fix"].as_str().unwrap().contains("kind 0.23 or later"), "{image}");
}

#[test]
fn kubernetes_1_35_is_refused_on_cgroup_v1_alone() {
    let project = project();
    let image = ["--node-image", "unkind.invalid/node:v1.35.0"];
    let doctor = project.unkind(&[&["doctor", "--format", "json"], &image[..]].concat());
    if project.shell("docker info --format '{{.CgroupVersion}}'") == "2\n" {
        return assert_eq!(check(&doctor, "cgroups")["status"], "ok");
    }
    assert_eq!(check(&doctor, "cgroups")["status"], "failed");
    assert_refused(&project, &project.outcome(run_command(&project).args(image)), "cgroup v1");
}

#[test]
fn a_missing_or_remote_engine_and_a_missing_kind_each_get_one_sentence() {
    let project = project();
    project.shell(r#"mkdir empty only-docker && ln -s "$(command -v docker)" only-docker/"#);
    let nowhere = format!("unix://{}", project.path("nothing.sock").display());
    for (path, host, words, name) in [
        ("empty", None, "Docker is not installed", "engine"),
        ("only-docker", Some(&*nowhere), "no Docker engine answers", "engine"),
        ("only-docker", None, "kind is not on PATH", "kind"),
        // With no `docker` to call, the refusal cannot have come from trying.
        ("empty", Some("ssh://builder.invalid"), "ssh://builder.invalid is remote", "engine"),
        ("empty", Some("tcp://builder.invalid:2376"), "tcp://builder.invalid:2376 is remote", "engine"),
    ] {
        let unkind = |args: &[&str]| {
            let mut command = project.command(&binary());
            project.outcome(
                command.args(args).env("PATH", project.path(path)).envs(host.map(|host| ("DOCKER_HOST", host))),
            )
        };
        assert_refused(&project, &unkind(&["run", "suite.yaml"]), words);
        let doctor = unkind(&["doctor", "--format", "json"]);
        doctor.assert_exit(3);
        let check = check(&doctor, name);
        assert!(check["detail"].as_str().unwrap().contains(words) && check["fix"].is_string(), "{check}");
    }
}

#[test]
fn nowhere_to_write_is_found_before_a_cluster_is_made() {
    let project = project();
    assert_refused(&project, &project.outcome(run_command(&project).args(["--out", "suite.yaml/out"])), "--out");

    let full = || with_small_disk(&project, "head -c 1M /dev/zero >small/filler 2>/dev/null");
    let (Some(mut out), Some(mut state)) = (full(), full()) else { return };
    assert_refused(&project, &project.outcome(out.args(["run", "suite.yaml", "--out", "small"])), "No space left");
    state.args(["run", "suite.yaml"]).env("XDG_STATE_HOME", project.path("small"));
    assert_refused(&project, &project.outcome(&mut state), "set XDG_STATE_HOME: No space left");
}

#[test]
fn an_existing_cluster_is_refused_and_left_alone_and_the_output_follows_its_flags() {
    let project = project();
    let taken = ForeignCluster::new(&project);
    project.write("suite.yaml", format!("{}cluster: {{name: {}}}\n", waiting_suite("[]"), taken.name));

    let outcome = project.unkind(&["run", "suite.yaml"]);
    outcome.assert_exit(3);
    outcome.assert_verdict("waits", "baseline", "error cluster-setup");
    assert!(outcome.stdout.contains("already exists") && outcome.stderr.contains("scenario: "), "{}", outcome.stdout);

    let quiet = project.unkind(&["run", "suite.yaml", "-q"]);
    assert!(quiet.stderr.is_empty() && quiet.stdout.contains("already exists"), "{}", quiet.stderr);

    let coloured = |prefix: &str| {
        let run = format!("env -u NO_COLOR TERM=xterm {prefix} {} run -q suite.yaml", binary());
        let shown = project.shell(&format!("script -qc '{run}' /dev/null || true"));
        assert!(shown.contains("already exists"), "{shown}");
        shown.contains('\x1b')
    };
    assert!(coloured("") && !coloured("NO_COLOR=1"));
    taken.assert_untouched();
    assert!(state_folders(&project).is_empty());
}

#[test]
fn the_version_and_completions_are_printed_and_a_closed_output_is_no_panic() {
    let project = project();
    assert_eq!(project.unkind(&["--version"]).stdout, format!("unkind {}\n", env!("CARGO_PKG_VERSION")));
    let complete = "COMP_WORDS=(unkind doc) COMP_CWORD=1; _unkind unkind doc unkind; echo ${COMPREPLY[@]}";
    assert_eq!(project.shell(&format!("source <({} completions bash); {complete}", binary())), "doctor\n");
    for args in [&["--help"][..], &["completions", "zsh"], &["schema"], &["check", "suite.yaml"], &["gc"]] {
        let closed = std::io::pipe().unwrap().1;
        project.outcome(project.command(&binary()).args(args).stdout(closed)).assert_exit(0);
    }
}
