use super::*;

const HEAD: &str = "version: 1\nname: app\nsteps:\n  - {name: install, run: ./install.sh}\n";
const KIND: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";

/// A folder whose own name would break a careless glob.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("café [1] ").tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn parse(&self, text: &str) -> Result<Vec<Suite>, Invalid> {
        parse(text, &self.path("suite.yaml"), &Overrides::default())
    }

    fn load(&self) -> Result<Vec<Suite>, Invalid> {
        load(&[self.path("")], &Overrides::default())
    }
}

/// One mistake gets one message, with no others that only follow from it.
#[track_caller]
fn assert_refused(result: Result<Vec<Suite>, Invalid>, line: u32, words: &str) {
    let invalid = result.expect_err(words);
    let [problem] = &invalid.errors[..] else { panic!("wanted only {words:?}, but {invalid}") };
    assert!(
        problem.line == Some(line) && problem.message.contains(words),
        "wanted {words:?} on line {line}: {problem}"
    );
}

fn names(suites: &[Suite]) -> Vec<&str> {
    suites.iter().map(|suite| suite.name.as_str()).collect()
}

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

#[test]
fn a_matrix_is_the_product_of_its_lists_and_sorted_globs() {
    let folder = Folder::with(&[("ci/b-values.yaml", ""), ("ci/a-values.yaml", ""), ("ci/.a-values.yaml", "")]);
    let suites = folder.parse(&format!("{HEAD}matrix: {{values: ci/*-values.yaml, family: [b, a]}}")).unwrap();
    let expected = [
        "app[values=ci/a-values.yaml,family=b]",
        "app[values=ci/a-values.yaml,family=a]",
        "app[values=ci/b-values.yaml,family=b]",
        "app[values=ci/b-values.yaml,family=a]",
    ];
    assert_eq!(names(&suites), expected);
    assert_eq!(suites[3].variant["values"], "ci/b-values.yaml");
}

#[test]
fn a_list_mixes_globs_and_literals() {
    let folder = Folder::with(&[("ci/a.yaml", ""), ("suites/empty", "")]);
    let text = format!(r"{HEAD}matrix: {{v: [../ci/*.yaml, ../ci/a.yaml, 'a[0]=b', '\*', '']}}");
    let suites = parse(&text, &folder.path("suites/suite.yaml"), &Overrides::default()).unwrap();
    assert_eq!(names(&suites), ["app[v=../ci/a.yaml]", "app[v=a[0]=b]", "app[v=*]", "app[v=]"]);
}

#[test]
fn a_file_with_no_end_is_refused() {
    let invalid = load(&["/dev/zero".into()], &Overrides::default()).unwrap_err();
    assert!(invalid.to_string().contains("limit of 1 MiB"));
}

#[test]
fn yaml_that_is_not_plainly_something_else_is_named_when_it_is_passed_over() {
    let folder = Folder::with(&[
        ("good.yaml", HEAD),
        ("two-mistakes.yaml", "name: app\ntasks: [{name: install, run: ./install.sh}]\n"),
        ("chart/Chart.yaml", "apiVersion: v2\nname: app\n"),
        ("chart/e2e.yaml", &HEAD.replace("steps", "tasks")),
        ("chart/templates/pod.yaml", "{{ include \"pod\" . }}\n"),
        ("chart/values.yaml", "replicas: 2\n"),
        ("kind.yaml", KIND),
    ]);
    let passed_over = find::suites(&[folder.path("")]).passed_over;
    assert_eq!(passed_over, [folder.path("chart/e2e.yaml"), folder.path("two-mistakes.yaml")]);
}
