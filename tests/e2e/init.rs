//! The suites that `unkind init` writes, run as they are.

use serde_json::Value;

use crate::project::{Project, binary};

const PACKAGES: &str = r#"
docker image inspect nginx:1.16.0 >/dev/null || docker pull nginx:1.16.0
mkdir earlier manifests kustomization
helm create chart
helm create earlier/chart
sed -i.bak 's/^podLabels: {}/podLabels: {edition: earlier}/' earlier/chart/values.yaml
sed -i.bak 's/^readinessProbe:/&\n  periodSeconds: 1/' chart/values.yaml earlier/chart/values.yaml
kubectl create deployment web --namespace shop --image nginx:1.16.0 --dry-run=client --output yaml >manifests/web.yaml
cp manifests/web.yaml kustomization
echo 'resources: [web.yaml]' >kustomization/kustomization.yaml"#;

fn quick(suite: String) -> String {
    match suite.split_once("\nhealthy:\n") {
        Some((before, after)) => format!("{before}\nhealthy:\n  stable_for: 0s\n{after}"),
        None => suite + "healthy: {stable_for: 0s}\n",
    }
}

#[test]
fn a_chart_a_kustomization_and_manifests_pass_the_suite_that_init_writes() {
    let project = Project::new();
    project.shell(PACKAGES);
    for (name, arguments) in [
        ("chart", &["chart"][..]),
        ("from-earlier", &["chart", "--from", "earlier/chart", "--namespace", "shop"]),
        ("kustomization", &["kustomization"]),
        ("manifests", &["manifests", "--namespace", "other"]),
    ] {
        let file = format!("suites/{name}.yaml");
        project.unkind(&[&["init", "--out", &file], arguments].concat()).assert_exit(0);
        let suite = project.read(&file).replace("\nname: chart\n", &format!("\nname: {name}\n"));
        project.write(&file, quick(suite));
    }
    let outcome = project.run(&["suites", "--scenario", "baseline", "--no-recovery"]);
    for name in ["chart", "from-earlier", "kustomization", "manifests"] {
        outcome.assert_verdict(name, "baseline", "passed");
    }
}

/// Needs a password and a dependency that lies beside it, has a test, and is broken by one of its values files.
fn demanding_chart() -> Project {
    let project = Project::new();
    let dependency = "dependencies: [{name: base, version: 1.0.0, repository: 'file://../base'}]";
    let settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME}\ndata: {value: VALUE}";
    let required = r#"{{ required "this is needed" .Values.db.password | quote }}"#;
    let test = "apiVersion: v1\nkind: Pod\nmetadata: {name: check, annotations: {helm.sh/hook: test}}\n\
        spec: {restartPolicy: Never, containers: [{name: check, image: 'busybox:1.37', command: ['true']}]}";
    project
        .write("base/Chart.yaml", "{apiVersion: v2, name: base, version: 1.0.0}")
        .write("base/templates/map.yaml", settings.replace("NAME", "base").replace("VALUE", "here"))
        .write("shop/Chart.yaml", format!("apiVersion: v2\nname: shop\nversion: 1.0.0\n{dependency}"))
        .write("shop/values.yaml", "{db: {}, name: settings}")
        .write("shop/ci/brace-values.yaml", "name: '{'")
        .write("shop/ci/plain-values.yaml", "{}")
        .write("shop/ci/capitals-values.yaml", "name: NOT_A_NAME")
        .write(
            "shop/templates/map.yaml",
            settings.replace("NAME", "{{ .Values.name }} ").replace("VALUE", &format!("{required} ")),
        )
        .write("shop/templates/test.yaml", test);
    project
}

#[test]
fn a_chart_that_needs_a_value_says_which_before_any_cluster_starts() {
    let outcome = demanding_chart().unkind(&["explore", "shop"]);
    outcome.assert_exit(2);
    assert!(outcome.stderr.contains("give it with --set or -f: db.password: "), "{}", outcome.stderr);
}

#[test]
fn an_earlier_chart_must_render_but_need_not_with_every_ci_file() {
    let project = demanding_chart();
    let refusal = r#"{{ if .Values.name }}{{ fail "unknown key" }}{{ end }}"#;
    project
        .write("old/Chart.yaml", "{apiVersion: v2, name: shop, version: 0.9.0}")
        .write("old/templates/a.yaml", refusal);
    project.unkind(&["init", "shop", "--from", "old", "--set", "db.password=x"]).assert_exit(0);
    let suite = project.read("unkind.yaml");
    assert!(suite.contains("./old --set") && suite.contains(r#"./shop --values "$values""#), "{suite}");

    let outcome = project.unkind(&["explore", "shop", "--from", "old", "--set", "db.password=x,name=a"]);
    outcome.assert_exit(2);
    assert!(outcome.stderr.contains("--from") && outcome.stderr.contains("unknown key"), "{}", outcome.stderr);
}

#[test]
fn init_passes_on_values_and_a_namespace_and_finds_dependencies_variants_and_tests() {
    let project = demanding_chart();
    project.unkind(&["init", "shop", "--set", "db.password=it's", "-n", "web", "--out", "ci/a.yaml"]).assert_exit(0);
    project.unkind(&["check", "ci/a.yaml"]).assert_exit(0);
    let suite = project.read("ci/a.yaml");
    for words in [
        "helm dependency build ../shop",
        "../shop/ci/*-values.yaml",
        r#"../shop --namespace web --values "$values" --set db.password="${SET_DB_PASSWORD:-CHANGE-ME-PLEASE}""#,
        "run: helm test shop --namespace web",
    ] {
        assert!(suite.contains(words), "{words} is not in\n{suite}");
    }
    assert!(!suite.contains("it's"), "{suite}");
}

#[test]
fn explore_takes_a_chart_as_it_comes_and_leaves_it_so() {
    let project = demanding_chart();
    project.shell("cp -R shop before");
    let mut explore = project.command(&binary());
    explore.args(["explore", "shop", "--set", "db.password=x", "-n", "web", "--no-recovery", "--format", "json"]);
    explore.args(["--jobs", "1", "--skip", "busy-api-*"]);
    let outcome = project.on_shared_cluster(&mut explore);
    outcome.assert_exit(1);
    let result: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let probes = result["probes"].as_array().unwrap();
    let statuses = [
        ("values-capitals", "finding"),
        ("values-brace", "finding"),
        ("values-plain", "survives"),
        ("helm-test", "survives"),
    ];
    for (name, status) in statuses {
        assert!(probes.iter().any(|probe| probe["name"] == name && probe["status"] == status), "{result:#}");
    }
    project.shell("diff -r before shop");
}
