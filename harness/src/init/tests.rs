use serde_json::json;
use unkind_core::chart::{Chart, CiFile, Input, Manifests, Place, Release, Rendered, Setting, Source, Values};
use unkind_core::evidence::Object;
use unkind_core::suite::{Image, Overrides, Suite};

use super::*;

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}\n";
const CHART: &str = "apiVersion: v2\nname: My_App\nversion: 1.0.0\n";

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn parsed(draft: &Draft) -> Suite {
    let text = draft.text();
    let suite = crate::suite_files::parse(&text, &draft.folder.join("unkind.yaml"), &Overrides::default());
    suite.unwrap_or_else(|invalid| panic!("{invalid}\n{text}")).remove(0)
}

async fn drafted(root: &Path, path: &str, from: Option<&str>, folder: &str) -> Result<Draft> {
    let request = Request { path: root.join(path), from: from.map(String::from), ..Request::default() };
    draft(&request, &root.join(folder)).await
}

fn workload() -> Object {
    let spec = json!({"template": {"spec": {"containers": [{"image": "app"}]}}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a b", "namespace": "shop"}, "spec": spec}).into()
}

fn balancer() -> Object {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {}, "spec": {"type": "LoadBalancer"}}).into()
}

fn chart(set: &str) -> Release {
    let repositories = Some(vec!["https://example.test/a b".into()]);
    let source = Source::Chart(Chart { place: Place::Path("/it's: #here".into()), copy: None, repositories });
    let values = Values { settings: Setting::parse(set).unwrap(), ..Values::default() };
    Release { name: "app".into(), namespace: Some("shop".into()), source, values }
}

fn draft_of(release: Release, objects: Vec<Object>) -> Draft {
    let software = Software::of(Rendered::new(release, objects));
    Draft {
        software,
        folder: "/suites".into(),
        has_tests: false,
        warnings: vec!["helm said:\rsteps: [\nand more".into()],
    }
}

/// The words that the first step gives Helm.
fn helm_words(draft: &Draft, variable: Option<(&str, &str)>) -> String {
    let script = format!("helm() {{ printf '%s|' \"$@\"; }}\n{}", parsed(draft).steps[0].run);
    let output = std::process::Command::new("bash").args(["-ec", &script]).envs(variable).output().unwrap();
    assert!(output.status.success(), "{script}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_draft_is_a_valid_suite_of_valid_scripts() {
    let objects = vec![workload(), balancer()];
    let manifests = Manifests::new(vec![Input::Folder("/it's: #here".into())], &objects);
    let manifests = Source::Manifests(Manifests { used_crds: vec!["ledgers.example.test".into()], ..manifests });
    for release in [chart("a=b: #c"), Release { source: manifests, values: Values::default(), ..chart("a=b") }] {
        for upgrades in [true, false] {
            let mut draft =
                Draft { has_tests: release.chart().is_some(), ..draft_of(release.clone(), objects.clone()) };
            draft.software.earlier = upgrades.then(|| draft.software.current.clone());
            draft.software.local_images = vec![Image { source: ImageSource::Name("app:1.10".into()), preload: true }];
            let suite = parsed(&draft);
            assert_eq!((suite.steps[0].precondition, &suite.images), (upgrades, &draft.software.local_images));
            for step in suite.setup.iter().chain(&suite.steps).chain(&suite.teardown) {
                let checked = std::process::Command::new("bash").args(["-nc", &step.run]).status().unwrap();
                assert!(checked.success(), "{}", step.run);
            }
        }
    }
}

#[test]
fn helm_gets_each_value_as_it_was_typed() {
    let words = helm_words(&draft_of(chart("x=a: b,y=$(no) 'c'"), Vec::new()), None);
    assert!(words.contains("|../it's: #here|--namespace|shop|--set|x=a: b|--set|y=$(no) 'c'|"), "{words}");
}

#[test]
fn a_password_reaches_helm_through_a_variable_and_is_not_in_the_suite() {
    let draft = draft_of(chart("auth.password=hunter2,url=redis://app:swordfish@cache/0?a&b"), Vec::new());
    assert!(!draft.text().contains("hunter2") && !draft.text().contains("swordfish"), "{}", draft.text());
    assert_eq!(parsed(&draft).secrets, ["SET_AUTH_PASSWORD", "SET_URL"]);
    let words = helm_words(&draft, Some(("SET_URL", "p w")));
    assert!(words.contains("|auth.password=CHANGE-ME-PLEASE|--set|url=redis://app:p w@cache/0?a&b|"), "{words}");
}

#[test]
fn a_scenario_is_written_only_if_it_can_hit_in_every_variant() {
    let root = folder(&[("c[i]/a-values.yaml", "")]);
    for (variants, expected) in [
        (vec![vec![workload(), balancer()]], "baseline slow-load-balancer slow-pulls killed-pod"),
        (vec![vec![workload(), balancer()], vec![workload()]], "baseline slow-pulls killed-pod"),
        (vec![vec![]], "baseline"),
    ] {
        let mut draft = Draft { folder: root.path().into(), ..draft_of(chart("a=b"), Vec::new()) };
        let path = root.path().join("c[i]/a-values.yaml");
        let file = |objects| CiFile {
            path: path.clone(),
            text: String::new(),
            rendered: Rendered::new(chart("a=b"), objects),
        };
        draft.software.ci_files = variants.into_iter().map(file).collect();
        let names: Vec<_> = parsed(&draft).scenarios.into_iter().map(|scenario| scenario.name).collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[tokio::test]
async fn manifests_are_named_one_by_one_when_other_files_share_their_folder() {
    let root = folder(&[("pure/a.yaml", DEPLOYMENT), ("mixed/a b.yaml", DEPLOYMENT), ("mixed/values.yaml", "tag: 1")]);
    for (path, folder, words) in [
        ("pure", "new/suites", "apply --server-side --recursive -f ../../pure\n"),
        ("pure", "pure", "apply --server-side -f ./a.yaml\n"),
        ("mixed", ".", "apply --server-side -f './mixed/a b.yaml'\n"),
        ("pure", ".", "kubectl create namespace shop "),
    ] {
        let install = parsed(&drafted(root.path(), path, None, folder).await.unwrap()).steps.remove(0).run;
        assert!(install.contains(words), "{install}");
    }
}

#[tokio::test]
async fn a_block_whose_bar_has_a_line_of_its_own_is_read_as_kubectl_reads_it() {
    let root = folder(&[("a.yaml", &format!("{DEPLOYMENT}spec:\n  note:\n  |\n    text\n"))]);
    let draft = drafted(root.path(), "a.yaml", None, ".").await.unwrap();
    assert_eq!(draft.software.current.objects[0].text("/spec/note").trim(), "text");
}

#[tokio::test]
async fn a_release_is_named_after_its_chart_and_an_earlier_one_may_be_remote() {
    let root = folder(&[("chart/Chart.yaml", CHART)]);
    let draft = drafted(root.path(), "chart/Chart.yaml", Some("unadded/ledger@1.4.0"), ".").await.unwrap();
    assert!(parsed(&draft).steps[0].run.contains("--install my-app unadded/ledger --version 1.4.0 "));
}

#[tokio::test]
async fn what_cannot_be_installed_is_refused_by_name() {
    let root = folder(&[
        ("repo/charts/app/Chart.yaml", CHART),
        ("library/Chart.yaml", "apiVersion: v2\nname: parts\ntype: library\n"),
        ("broken/a.yaml", "apiVersion: v1\nkind: [\n"),
        ("plain/a.yaml", DEPLOYMENT),
    ]);
    let plain = root.path().join("plain");
    for (path, from, words) in [
        ("repo", None, "repo/charts/app?"),
        ("library", None, "library chart"),
        ("broken", None, "a.yaml is not valid YAML"),
        ("absent", None, "could not read"),
        ("repo/charts/app", plain.to_str(), "only one of the two releases is a chart"),
        ("repo/charts/app", Some("1.4.0"), "there is nothing at"),
        ("repo/charts/app", Some("--set=a://b"), "there is nothing at"),
    ] {
        let error = format!("{:#}", drafted(root.path(), path, from, ".").await.err().unwrap());
        assert!(error.contains(words), "{error}");
    }
}

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ledgers.a.test}\n\
    spec: {group: a.test, names: {kind: Ledger}, versions: [{name: v1}]}\n";
const LEDGER: &str = r#"{"apiVersion": "a.test/v1", "kind": "Ledger", "metadata": {"name": "it's"}, "spec": {}}"#;

#[tokio::test]
async fn an_operators_suite_is_named_after_its_project_and_creates_its_samples() {
    let examples = json!({"alm-examples": format!("[{LEDGER}]")});
    let bundle = json!({"apiVersion": "o.test/v1", "kind": "ClusterServiceVersion", "metadata": {"name": "a", "annotations": examples}});
    for (file, text, applied) in [
        ("config/samples/ledger.yaml", LEDGER, "./config/samples/ledger.yaml"),
        ("examples/basic/ledger.yml", LEDGER, "./examples/basic/ledger.yml"),
        ("bundle/manifests/a.yaml", &bundle.to_string(), r#"\"kind\":\"Ledger\""#),
    ] {
        let template = ("config/samples/template.yaml", "apiVersion: {{ .Version }}: [");
        let project = ("PROJECT", "projectName: ledger-operator\n");
        let root = folder(&[project, ("config/default/crd.yaml", CRD), template, (file, text)]);
        let suite = parsed(&drafted(root.path(), "config/default", None, ".").await.unwrap());
        let create = suite.steps.last().unwrap();
        assert_eq!((suite.name.as_str(), create.name.as_str()), ("ledger-operator", "create-ledger"));
        assert!(create.run.contains(applied) && create.expect.children_follow, "{}", create.run);
        assert_eq!(suite.teardown[0].name, "delete-ledger");
        assert!(suite.scenarios.iter().any(|scenario| scenario.name == "killed-operator"));
    }
}

#[tokio::test]
async fn crds_with_no_sample_get_a_hint_and_a_wrong_sample_an_error() {
    let root = folder(&[("deploy/crd.yaml", CRD), ("web.yaml", DEPLOYMENT)]);
    let warnings = drafted(root.path(), "deploy", None, ".").await.unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.contains("--sample FILE")), "{warnings:?}");
    for (sample, words) in [("web.yaml", "holds no custom resource"), ("gone.yaml", "nothing at that path")] {
        let request =
            Request { path: root.path().join("deploy"), samples: vec![root.path().join(sample)], ..Request::default() };
        let error = format!("{:#}", draft(&request, root.path()).await.err().unwrap());
        assert!(error.contains(sample) && error.contains(words), "{error}");
    }
}
