//! Folders of suites.

use super::*;

#[test]
fn what_lies_beside_suites_is_passed_over() {
    let folder = Folder::with(&[
        ("b.yaml", HEAD),
        ("a/deep/suite.YML", r#"{"version": 1, "name": "json", "steps": [{"name": "a", "run": "b"}]}"#),
        ("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1\n"),
        ("chart/ci/small.yaml", "name: app\nversion: 1\nhealthy: true\nimages: []\n"),
        ("chart/templates/pod.yaml", "{{- if .Values.on }}\napiVersion: v1\nspec:\n  steps: [run]\n{{- end }}\n"),
        ("chart/suite.yaml", &HEAD.replace("app", "inner")),
        ("prod-values.yaml", "name: app\nversion: 1\nsetup: {runAsUser: 1}\n"),
        ("manifests.yaml", "apiVersion: v1\nkind: A\n---\napiVersion: v1\nkind: B\n"),
        ("kind.yaml", KIND),
        ("empty.yaml", ""),
        (".old/b.yaml", HEAD),
    ]);
    std::os::unix::fs::symlink(folder.path(""), folder.path("a/loop")).unwrap();
    assert_eq!(names(&folder.load().unwrap()), ["json", "app", "inner"]);
}

#[test]
fn a_broken_suite_is_not_passed_over() {
    let utf16: Vec<u8> = format!("\u{feff}{HEAD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let broken = [
        HEAD.replace("steps", "stpes"),
        HEAD.replace("steps", "tasks"),
        HEAD.replace("version: 1\n", ""),
        HEAD.replace("version: 1", "apiVersion: 1"),
        HEAD.replace("version: 1", "version: 2"),
        HEAD.replace("name: app\n", ""),
        HEAD.replace('}', ""),
        HEAD.replace("steps", " steps"),
        "version: 1\nname: app\n".to_owned(),
        format!("{HEAD}#{}", "-".repeat(1 << 20)),
    ];
    for bytes in broken.into_iter().map(String::into_bytes).chain([utf16]) {
        let folder = Folder::with(&[("good.yaml", &HEAD.replace("app", "good"))]);
        fs::write(folder.path("broken.yaml"), &bytes).unwrap();
        let invalid = folder.load().expect_err(&String::from_utf8_lossy(&bytes[..20]));
        assert!(invalid.errors.iter().all(|problem| problem.file.ends_with("broken.yaml")), "{invalid}");
    }
}

#[test]
fn a_folder_with_no_suite_is_an_error() {
    assert!(Folder::with(&[("kind.yaml", KIND)]).load().unwrap_err().to_string().contains("no suite in this folder"));
}

#[test]
fn two_suites_cannot_share_a_name() {
    assert_refused(Folder::with(&[("a.yaml", HEAD), ("b.yaml", HEAD)]).load(), 2, "the suite name \"app\" is taken by");
}

#[test]
fn a_file_named_twice_counts_once() {
    let folder = Folder::with(&[("sub/a.yaml", HEAD)]);
    let paths = [folder.path("sub/../sub/a.yaml"), folder.path("")];
    assert_eq!(names(&load(&paths, &Overrides::default()).unwrap()), ["app"]);
}

#[test]
fn text_that_is_not_utf8_is_refused_at_its_line() {
    let folder = Folder::with(&[]);
    fs::write(folder.path("a.yaml"), b"version: 1\nname: caf\xe9\n").unwrap();
    assert_refused(folder.load(), 2, "save the file as UTF-8");
}
