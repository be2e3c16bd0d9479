//! `explore` and `init` as users run them, with no Docker and no cluster.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::debian::{AMD64, ARM64};
use crate::front::{Front, LOGIN};
use crate::image::Image;
use crate::registry::{Format, Registry};

const ARM: [&str; 2] = ["--platform", "linux/arm64"];

/// A user's folder, whose registry has `shop:both` and `shop:amd64`.
struct Project(Registry);

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Project {
    async fn new() -> Self {
        let registry = Registry::start();
        registry.publish("shop:both", &[Image::sound(AMD64), Image::sound(ARM64)]).await;
        registry.publish("shop:amd64", &[Image::sound(AMD64)]).await;
        Self(registry)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.folder.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text.replace("REGISTRY", &self.0.address)).unwrap();
    }

    async fn unkind(&self, arguments: &[&str]) -> Outcome {
        let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_unkind"));
        let helm = std::env::var("UNKIND_HELM_FOLDER").expect("run these tests under `tests/with-tools test`");
        let path = format!("{}:{helm}:/usr/bin:/bin", self.path("bin").display());
        command.args(arguments).current_dir(self.path("")).env("PATH", path).env("XDG_CACHE_HOME", self.path("cache"));
        command
            .env("DOCKER_CONFIG", self.path("docker"))
            .env("DOCKER_HOST", format!("unix://{}", self.path("absent").display()));
        for variable in ["UNKIND_NODE_IMAGE", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"] {
            command.env_remove(variable);
        }
        let output = command.output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code(), stdout, stderr }
    }

    /// Explores `shop`, and gives the result.
    async fn explore(&self, flags: &[&str], code: i32) -> Value {
        let outcome =
            self.unkind(&[&["explore", "shop", "--probe", "platform*", "--format", "json"], flags].concat()).await;
        assert_eq!(outcome.code, Some(code), "{}{}", outcome.stdout, outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    fn deploy(&self, main: &str, sidecar: &str) {
        let containers = json!([{"name": "shop", "image": main}, {"name": "sidecar", "image": sidecar}]);
        let spec = json!({"template": {"spec": {"containers": containers}}});
        let deployment =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"}, "spec": spec});
        self.write("shop/shop.yaml", &deployment.to_string());
    }
}

/// Each row's name and status.
fn rows(result: &Value) -> Vec<String> {
    let row = |row: &Value| format!("{} {}", row["name"].as_str().unwrap(), row["status"].as_str().unwrap());
    result["probes"].as_array().unwrap().iter().map(row).collect()
}

const DEPLOYMENT: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: shop
          image: "REGISTRY/shop:{{ .Values.image.tag }}"
          args: ["--agent-image=REGISTRY/agent:1"]
        {{- if .Values.metrics.enabled }}
        - name: metrics
          image: REGISTRY/exporter:1
        {{- end }}
"#;

const VALUES: &str = "image:
  tag: both
metrics:
  enabled: false
nodeSelector: {}
  # kubernetes.io/arch: amd64
";

const TEST: &str = "apiVersion: v1
kind: Pod
metadata:
  name: smoke
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  containers: [{name: smoke, image: 'REGISTRY/smoke:1'}]
";

#[tokio::test]
async fn a_charts_forgotten_images_are_found_under_the_values_that_bring_them_in() {
    let project = Project::new().await;
    project.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    project.write("shop/values.yaml", VALUES);
    project.write("shop/templates/shop.yaml", DEPLOYMENT);
    project.write("shop/templates/smoke.yaml", TEST);
    let forgotten = ["agent:1", "exporter:1", "smoke:1"];
    for name in forgotten {
        project.0.publish(name, &[Image::sound(AMD64)]).await;
    }
    let result = project.explore(&[], 1).await;
    let findings = ["agent", "smoke", "exporter"].map(|name| format!("platform-arm64-{name} finding"));
    assert_eq!(rows(&result), [findings.as_slice(), &["platform-amd64 survives".into()]].concat());
    let (smoke, exporter) = (&result["probes"][1], &result["probes"][2]);
    assert_eq!((&exporter["class"], &exporter["values"]), (&json!("arch-mismatch"), &json!(["metrics.enabled=true"])));
    assert!(exporter["suite"].as_str().unwrap().contains("--set metrics.enabled=true"), "{exporter:#}");
    assert!(smoke["suite"].as_str().unwrap().contains("helm test"), "{smoke:#}");
    assert_eq!(result["images"][0]["platforms"], json!({"linux/amd64": "yes", "linux/arm64": "no"}));
    let checked = project.unkind(&["check", "unkind-results/suites/platform-arm64-exporter.yaml"]).await;
    assert_eq!(checked.code, Some(0), "{}", checked.stderr);

    for name in forgotten {
        project.0.publish(name, &[Image::sound(AMD64), Image::sound(ARM64)]).await;
    }
    assert_eq!(rows(&project.explore(&ARM, 0).await), ["platform-arm64 survives"]);
}

#[tokio::test]
async fn software_for_one_architecture_gets_one_line_unless_the_other_was_promised() {
    let project = Project::new().await;
    project.deploy("REGISTRY/shop:amd64", "REGISTRY/shop:both");
    let outcome = project.unkind(&["explore", "shop", "--probe", "platform*"]).await;
    assert_eq!(outcome.code, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.stdout.matches("is for one architecture").count(), 1, "{}", outcome.stdout);
    assert!(outcome.stdout.contains("/shop:amd64  yes          no\n"), "{}", outcome.stdout);

    assert_eq!(rows(&project.explore(&ARM, 1).await), ["platform-arm64-shop finding"]);
    let by_name = project.unkind(&["explore", "shop", "--probe", "platform-arm64", ARM[0], ARM[1]]).await;
    assert_eq!(by_name.code, Some(1), "{}", by_name.stderr);
}

#[tokio::test]
async fn an_image_that_cannot_be_checked_costs_the_verdict_only_of_a_promised_platform() {
    let project = Project::new().await;
    project.deploy("REGISTRY/shop:both", "REGISTRY/absent:1");
    assert_eq!(rows(&project.explore(&ARM, 3).await), ["platform-arm64-absent not-tried"]);
    let result = project.explore(&[], 0).await;
    assert!(rows(&result).contains(&"platform-arm64-absent not-tried".into()), "{result:#}");
}

#[tokio::test]
async fn a_kind_config_must_pin_the_index_of_its_node_image() {
    let project = Project::new().await;
    project.deploy("REGISTRY/shop:both", "REGISTRY/shop:both");
    let amd64 = project.0.entry("node", &Image::sound(AMD64), Format::Docker).await;
    let arm64 = project.0.entry("node", &Image::sound(ARM64), Format::Docker).await;
    let index = project.0.index("node", Some("1"), &[amd64.clone(), arm64], Format::Docker).await;
    for (pinned, code, row) in [(amd64, 1, "platform-arm64-node finding"), (index, 0, "platform-arm64 survives")] {
        let nodes = json!([{"role": "control-plane", "image": format!("REGISTRY/node:1@{}", pinned["digest"].as_str().unwrap())}]);
        project.write(
            "kind.yaml",
            &json!({"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4", "nodes": nodes}).to_string(),
        );
        assert_eq!(rows(&project.explore(&[ARM[0], ARM[1], "--kind-config", "kind.yaml"], code).await), [row]);
    }
}

#[tokio::test]
async fn the_users_logins_and_credential_helpers_open_private_images() {
    let project = Project::new().await;
    let front = Front::before(&project.0).await;
    for name in ["private:1", "password:1"] {
        project.0.publish(name, &[Image::sound(ARM64)]).await;
    }
    project.deploy(&format!("{}/private:1", front.address), &format!("{}/password:1", front.address));
    let refused = project.explore(&ARM, 3).await;
    assert!(
        refused["probes"]
            .as_array()
            .unwrap()
            .iter()
            .all(|row| row["summary"].as_str().unwrap().contains("docker login"))
    );

    project.write(
        "bin/docker-credential-test",
        "#!/bin/sh\ncat >/dev/null\necho '{\"Username\": \"robot\", \"Secret\": \"open-sesame\"}'\n",
    );
    fs::set_permissions(project.path("bin/docker-credential-test"), PermissionsExt::from_mode(0o755)).unwrap();
    for config in
        [json!({"auths": {&front.address: {"auth": LOGIN}}}), json!({"credHelpers": {&front.address: "test"}})]
    {
        project.write("docker/config.json", &config.to_string());
        let result = project.explore(&ARM, 0).await;
        assert!(!result.to_string().contains("open-sesame"));
    }
}

#[tokio::test]
async fn init_writes_an_arm64_leg_unless_it_could_only_fail() {
    let project = Project::new().await;
    for (sidecar, has_leg) in [("shop:both", true), ("absent:1", true), ("shop:amd64", false)] {
        project.deploy("REGISTRY/shop:both", &format!("REGISTRY/{sidecar}"));
        let outcome = project.unkind(&["init", "shop", "--github"]).await;
        assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
        let workflow = fs::read_to_string(project.path(".github/workflows/unkind.yml")).unwrap();
        assert_eq!(
            (workflow.contains("ubuntu-24.04-arm"), workflow.contains("expect: amd64,arm64")),
            (has_leg, has_leg)
        );
        assert_eq!(
            outcome.stderr.contains("/shop:amd64, of container sidecar in Deployment shop, has no entry"),
            !has_leg
        );
        fs::remove_dir_all(project.path(".github")).unwrap();
    }
}
