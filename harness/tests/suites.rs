//! `check`, `init` and `schema`, run with no other program on the PATH.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::{Value, json};

const SUITE: &str = "\
version: 1
name: ledger
env: {TOKEN: '${SECRET}'}
images: ['example.test/ledger:${TAG}']
steps: [{name: install, run: ./install.sh, timeout: 2m}]
scenarios:
  - {name: slow-lb, repeat: 3, faults: [{type: slow-load-balancer, delay: 90s}]}
";

struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

fn unkind(folder: &Path, line: &str) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unkind"));
    command.current_dir(folder).args(line.split(' ')).env_clear();
    let output = command.envs([("PATH", "/nonexistent"), ("TAG", "1.10"), ("SECRET", "hunter2")]).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

fn folder_with(name: &str, text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

#[test]
fn check_prints_the_plan() {
    let ran = unkind(folder_with("a.yaml", SUITE).path(), "check a.yaml");
    let plan = "\
ledger (a.yaml)
  nodes     control-plane
  images    example.test/ledger:1.10
  steps     install (up to 2m, checked)
  healthy   within 2m, stable for 5s
  scenario  baseline: 1 attempt
  scenario  slow-lb: 3 attempts
              {type: slow-load-balancer, delay: 1m30s}

1 suite, 2 scenarios, 4 attempts
";
    assert_eq!((ran.code, ran.out.as_str(), ran.err.as_str()), (Some(0), plan, ""));
}

#[test]
fn check_prints_a_shard_as_json_without_the_values_of_env() {
    let ran = unkind(folder_with("a.yaml", SUITE).path(), "check . --shard 2/2 --format json");
    let plan: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(json!([plan["version"], plan["valid"], plan["attempts"]]), json!([1, true, 3]));
    let scenarios = &plan["suites"][0]["scenarios"];
    assert_eq!(json!([scenarios[0]["attempts"], scenarios[1]["attempts"]]), json!([[3], [2, 3]]));
    assert!(ran.out.contains("TOKEN") && !ran.out.contains("hunter2"));
}

#[test]
fn an_invalid_suite_exits_2_with_every_problem() {
    let folder = folder_with("a.yaml", &SUITE.replace("TAG", "UNSET").replace("2m", "2"));
    let ran = unkind(folder.path(), "check a.yaml absent.yaml");
    let places: Vec<_> = ran.err.lines().skip(1).filter_map(|line| Some(line.split_once(": ")?.0)).collect();
    assert_eq!((ran.code, ran.out.as_str(), places), (Some(2), "", vec!["a.yaml:4:10", "a.yaml:5:53", "absent.yaml"]));

    let ran = unkind(folder.path(), "check a.yaml --format json");
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.code, &report["valid"], &report["errors"][1]["line"]), (Some(2), &json!(false), &json!(5)));
}

#[test]
fn a_bad_selection_exits_2() {
    let folder = folder_with("a.yaml", SUITE);
    for flags in ["--scenario nothing", "--variant a=b", "--repeat 0", "--shard 3/2", "--kind-config absent.yaml"] {
        assert_eq!(unkind(folder.path(), &format!("check a.yaml {flags}")).code, Some(2), "{flags}");
    }
}

#[test]
fn init_writes_a_valid_suite_and_its_schema_and_overwrites_neither() {
    let folder = folder_with("app/pod.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(unkind(folder.path(), "init app").code, Some(0));
    assert_eq!(unkind(folder.path(), "check .").code, Some(0));
    assert!(read("unkind.yaml").starts_with("# yaml-language-server: $schema=unkind.schema.json\n"));
    assert_eq!(read("unkind.schema.json"), unkind(folder.path(), "schema").out);

    for name in ["unkind.yaml", "unkind.schema.json"] {
        fs::write(folder.path().join(name), "mine").unwrap();
    }
    assert_eq!(unkind(folder.path(), "init app").code, Some(2));
    assert_eq!(unkind(folder.path(), "init app --out second.yaml").code, Some(0));
    assert_eq!([read("unkind.yaml"), read("unkind.schema.json")], ["mine", "mine"]);
}

#[test]
fn init_warns_when_it_cannot_render_a_chart() {
    let folder = folder_with("chart/Chart.yaml", "apiVersion: v2\nname: ledger\nversion: 1.0.0\n");
    let ran = unkind(folder.path(), "init chart --from stable/ledger@0.9.0 --out suites/a.yaml");
    assert!(ran.code == Some(0) && ran.err.contains("could not start `helm template"), "{}", ran.err);
    let plan: Value = serde_json::from_str(&unkind(folder.path(), "check suites --format json").out).unwrap();
    let steps = &plan["suites"][0]["steps"];
    assert_eq!(steps[0]["precondition"], true);
    assert!(steps[0]["run"].as_str().unwrap().contains("ledger stable/ledger --version 0.9.0 "));
    assert!(steps[1]["run"].as_str().unwrap().contains("ledger ../chart "));
}
