//! The suites that the project shows: those in the manual, and those under suites/.

use std::fs;
use std::path::Path;

use assert_cmd::Command;

use super::{captured, pages, root};

const KIND_CONFIG: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n\
                           nodes: [{role: control-plane}, {role: worker}, {role: worker}]\n";

/// Checks a suite among stand-ins for the files and the variables that it names.
fn assert_valid(suite: &str, page: &Path) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("deep/enough/for/parents");
    fs::create_dir_all(&folder).unwrap();
    for name in captured(r"[\s\['\x22]([\w.*][\w.*/-]*\.(?:ya?ml|tar(?:\.gz)?|tgz))", suite) {
        let file = folder.join(name.replace('*', "a"));
        assert!(name.matches("..").count() <= 4, "{name} would be outside the scratch folder");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, KIND_CONFIG).unwrap();
    }
    fs::write(folder.join("shown"), suite).unwrap();
    let variables = captured(r"\$\{(\w+)\}", suite).into_iter().map(|name| (name, "a"));
    let mut check = Command::new(env!("CARGO_BIN_EXE_unkind"));
    let output = check.current_dir(&folder).args(["check", "shown"]).envs(variables).output().unwrap();
    assert!(output.status.success(), "in {}:\n{suite}\n{}", page.display(), String::from_utf8_lossy(&output.stderr));
}

#[test]
fn every_suite_in_the_manual_is_valid() {
    let mut checked = 0;
    for page in pages() {
        // The others are steps of a workflow, or a chart's settings.
        for suite in
            page.blocks("yaml").into_iter().filter(|block| !block.contains("uses:") && block.contains("steps:"))
        {
            assert_valid(&suite, &page.path);
            checked += 1;
        }
    }
    assert!(checked > 0, "the manual shows no suite");
}

#[test]
fn every_suite_of_the_project_is_valid() {
    Command::new(env!("CARGO_BIN_EXE_unkind")).current_dir(root()).args(["check", "suites"]).assert().success();
}
