//! The probe `render`, with real Helm and a real API server, on `tests/charts/render`.

use serde_json::Value;

use crate::project::{Outcome, Project, binary, repository};

fn explore(project: &Project, flags: &[&str]) -> (Outcome, Vec<Value>) {
    let mut command = project.command(&binary());
    let outcome = project
        .on_shared_cluster(command.args(["explore", "shop", "--probe", "render*", "--format", "json"]).args(flags));
    let result: Value = serde_json::from_str(&outcome.stdout).unwrap_or_default();
    let probes = result["probes"].as_array().cloned().unwrap_or_default();
    (outcome, probes)
}

fn put(project: &Project, twin: &str, folder: &str) {
    project
        .shell(&format!("rm -rf {folder} && cp -r '{}' {folder}", repository(&format!("tests/charts/render/{twin}"))));
}

fn flaws(probes: &[Value]) -> Vec<String> {
    let text = |probe: &Value, field: &str| probe[field].as_str().unwrap_or_default().to_owned();
    let line = |probe: &Value| {
        let [name, status, class, template] = ["name", "status", "class", "template"].map(|field| text(probe, field));
        format!("{name} {status} {class} {template}:{}", probe["line"])
    };
    let mut flaws: Vec<_> = probes.iter().filter(|probe| probe["name"] != "render").map(line).collect();
    flaws.sort();
    flaws
}

#[test]
fn each_kind_of_flaw_is_found_at_its_line_and_its_suite_fails_until_it_is_mended() {
    let project = Project::new();
    put(&project, "flawed", "shop");
    let before = project.shell("find shop -type f | sort | xargs cksum");
    let (outcome, probes) = explore(&project, &[]);
    outcome.assert_exit(1);
    assert_eq!(flaws(&probes), include_str!("../charts/render/flaws.txt").lines().collect::<Vec<_>>());
    assert_eq!(project.shell("find shop -type f | sort | xargs cksum"), before);

    // One attempt runs the step of every saved suite, as a reset for each would take a minute.
    let step = |probe: &Value| {
        let suite: Value = serde_saphyr::from_str(probe["suite"].as_str()?).unwrap();
        Some((probe["name"].clone(), suite["steps"][0]["run"].as_str().unwrap().trim().to_owned()))
    };
    let steps: Vec<_> = probes.iter().filter_map(step).collect();
    assert_eq!(steps.len(), probes.len() - 1);
    let must_exit = |code: u8| -> String {
        let check = |(name, script): &(Value, String)| {
            format!("code=0; {script} || code=$?; [ $code = {code} ] || {{ echo {name}; exit 1; }}\n")
        };
        steps.iter().map(check).collect()
    };
    put(&project, "sound", "sound");
    let script = format!("{}rm -r ../../shop; mv ../../sound ../../shop\n{}", must_exit(1), must_exit(0));
    let suite =
        serde_json::json!({"version": 1, "name": "all", "steps": [{"name": "check", "run": script, "timeout": "20m"}]});
    project.write("unkind-results/suites/all.yaml", suite.to_string());
    project.run(&["unkind-results/suites/all.yaml", "--out", "rerun"]).assert_exit(0);
}

#[test]
fn a_sound_chart_is_not_blamed_for_our_guesses_and_an_upgrade_may_not_change_its_selector() {
    let project = Project::new();
    put(&project, "sound", "shop");
    put(&project, "sound", "old");
    project.write(
        "old/templates/workload.yaml",
        project.read("old/templates/workload.yaml").replace("app: shop", "app: old"),
    );
    let (outcome, probes) = explore(&project, &["--from", "old"]);
    outcome.assert_exit(1);
    assert_eq!(flaws(&probes), ["render-workload-immutable finding immutable-field templates/workload.yaml:11"]);
}

#[test]
fn a_template_that_prints_without_bound_under_some_value_is_refused() {
    let project = Project::new();
    project
        .write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
        .write("shop/values.yaml", "flood: false");
    project.write("shop/templates/a.yaml", r#"{{ if .Values.flood }}{{ repeat 4000000000 "x" }}{{ end }}"#);
    let (outcome, probes) = explore(&project, &[]);
    outcome.assert_exit(3);
    let summary = probes[0]["summary"].as_str().unwrap();
    assert!(summary.contains("flood=true") && summary.contains("prints without bound"), "{summary}");
}

#[test]
fn a_custom_resource_is_checked_against_the_crd_of_setup_on_the_cluster_that_was_kept() {
    let project = Project::new();
    project.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}").write(
        "shop/templates/a.yaml",
        "apiVersion: example.test/v1\nkind: Till\nmetadata:\n  name: a\nspec:\n  colour: red\n",
    );
    let spec = "{type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}";
    project.write(
        "crd.yaml",
        format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: tills.example.test}}, \
             spec: {{group: example.test, scope: Namespaced, names: {{kind: Till, plural: tills}}, \
             versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {spec}}}}}]}}}}"
        ),
    );
    explore(&project, &[]).0.assert_exit(0);
    let (outcome, probes) = explore(&project, &["--setup", "crd.yaml"]);
    outcome.assert_exit(1);
    assert!(probes[0]["summary"].as_str().unwrap().contains("unknown field spec.colour"), "{probes:#?}");
    assert!(outcome.stderr.contains("kept the cluster"), "{}", outcome.stderr);
}
