//! `unkind explain` on dumped objects.

use assert_cmd::Command;
use serde_json::{Value, json};

fn explain(format: &str, input: impl Into<Vec<u8>>) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unkind"));
    let output = command.args(["explain", "--format", format]).write_stdin(input).output().unwrap();
    assert!(output.status.success());
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn diagnosis(input: impl Into<Vec<u8>>) -> Value {
    serde_json::from_str(&explain("json", input).0).unwrap()
}

fn widget(name: &str, phase: &str) -> Value {
    json!({"apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"name": name}, "status": {"phase": phase}})
}

fn yaml(name: &str, phase: &str) -> String {
    format!("apiVersion: example.test/v1\nkind: Widget\nmetadata:\n  name: {name}\nstatus:\n  phase: {phase}\n")
}

#[test]
fn objects_give_the_same_answer_however_they_were_dumped_and_saved() {
    let objects = [widget("a", "Pending"), widget("b", "Failed"), widget("c", "Running")];
    let documents = [yaml("a", "Pending"), yaml("b", "Failed"), yaml("c", "Running")].join("---\n");
    let expected = diagnosis(json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    let brief = |row: &Value| json!([row["object"]["name"], row["state"], row["fails"], row["message"]]);
    assert_eq!(
        expected["unhealthy"].as_array().unwrap().iter().map(brief).collect::<Value>(),
        json!([["b", "failed", true, "has the phase Failed"], ["a", "progressing", false, "has the phase Pending"]])
    );
    let saved = format!("\u{feff}# a comment\n---\n{documents}---\n").replace('\n', "\r\n");
    assert_eq!(diagnosis(saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
    for text in [documents, saved, json!(objects).to_string(), objects.map(|object| format!("{object:#}\n")).concat()] {
        assert_eq!(diagnosis(text), expected);
    }
}

#[test]
fn a_pod_is_given_the_class_that_its_status_names() {
    let waiting = json!({"reason": "CreateContainerConfigError", "message": "secret \"db\" not found"});
    let status = json!({"phase": "Pending", "containerStatuses": [{"name": "app", "state": {"waiting": waiting}}]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "status": status});
    let (text, _) = explain("text", json!([widget("a", "Pending"), pod]).to_string());
    assert!(text.starts_with("config-missing\n  Fails:    Pod p is not ready"), "{text}");
    assert!(text.contains("\n  Warns:    Widget a has the phase Pending\n"), "{text}");
}

#[test]
fn what_a_dump_leaves_out_is_not_taken_to_be_missing() {
    let spec = json!({"selector": {"app": "web"}});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": spec});
    assert_eq!(diagnosis(service.to_string())["unhealthy"], json!([]));
}

#[test]
fn a_log_that_starts_with_objects_is_still_a_log() {
    let log = yaml("a", "Running") + "Error: etcdserver: leader changed\n";
    let (text, note) = explain("text", log);
    assert!(text.starts_with("api-server-unavailable\n") && note.contains("as a log"), "{text}{note}");
}
