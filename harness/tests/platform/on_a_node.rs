//! The twins on a real node, and `platforms` in `run`. `make test-platforms` runs these.

use std::process::Command;

use serde_json::{Value, json};

use crate::debian::{AMD64, ARM64, HOST};
use crate::image::Image;
use crate::registry::{Format, Registry};
use crate::twins;

/// Prints whether each pod succeeded, once none can change any more.
const START_ALL: &str = r#"
kubectl create -f pods.json
states='{range .items[*]}{.metadata.name} {.status.phase} {.status.containerStatuses[0].state.waiting.reason}{"\n"}{end}'
for _ in $(seq 200); do
  kubectl get pods -o jsonpath="$states" >states
  grep -qvE 'Succeeded|Failed|Err|BackOff' states || break
  sleep 1
done
kubectl delete pods --all
"#;

fn pod(name: &str, image: &str, command: &[String]) -> Value {
    let container = json!({"name": "main", "image": image, "command": command});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"restartPolicy": "Never", "containers": [container]}})
}

/// Gives the exit code and the scenarios.
async fn run(registry: &Registry, suite: Value, files: &[(&str, Value)]) -> (Option<i32>, Vec<Value>) {
    let folder = registry.folder.path();
    for (name, content) in files.iter().chain([&("suite.yaml", suite)]) {
        std::fs::write(folder.join(name), content.to_string()).unwrap();
    }
    let mut run = Command::new(env!("CARGO_BIN_EXE_unkind"));
    run.args(["run", "suite.yaml", "--leg", "test", "--no-recovery"]).current_dir(folder).env("XDG_CACHE_HOME", folder);
    let status = tokio::process::Command::from(run).status().await.unwrap();
    let results: Value =
        serde_json::from_slice(&std::fs::read(folder.join("unkind-results/results_test.json")).unwrap()).unwrap();
    (status.code(), results["scenarios"].as_array().unwrap().clone())
}

#[tokio::test]
#[ignore = "it needs a cluster"]
async fn a_real_node_starts_just_the_twins_that_pass() {
    let (registry, other) = (Registry::start(), if HOST.arch == "amd64" { ARM64 } else { AMD64 });
    let mut cases = Vec::new();
    for twin in twins::all(HOST, other) {
        cases.push((twin.name.clone(), twin.publish(&registry, other).await, twin.command, twin.starts));
    }
    let pinned = registry.entry("pinned", &Image::sound(other), Format::Oci).await;
    let (own_label, other_label) = (format!("linux/{}", HOST.arch), format!("linux/{}", other.arch));
    let newer = if HOST.arch == "amd64" { "v3" } else { "v9" };
    for (name, image, starts) in [
        ("no-entry", registry.publish("no-entry:1", &[Image::sound(other)]).await, false),
        (
            "newer",
            registry.publish("newer:1", &[Image::sound(HOST).labelled(&format!("{own_label}/{newer}"))]).await,
            false,
        ),
        ("lone-other", registry.publish_alone("lone-other:1", &Image::sound(other)).await, false),
        ("lone-own", registry.publish_alone("lone-own:1", &Image::sound(HOST)).await, true),
        (
            "wrong-label",
            registry.publish_alone("wrong-label:1", &Image::sound(HOST).labelled(&other_label)).await,
            true,
        ),
        ("pinned", format!("{}/pinned@{}", registry.address, pinned["digest"].as_str().unwrap()), false),
    ] {
        cases.push((name.into(), image, Vec::new(), starts));
    }
    let pods: Vec<_> = cases.iter().map(|(name, image, command, _)| pod(name, image, command)).collect();
    let step = json!({"name": "start", "run": START_ALL, "timeout": "10m"});
    let suite = json!({"version": 1, "name": "twins", "platforms": [own_label], "steps": [step]});
    let pods = json!({"apiVersion": "v1", "kind": "List", "items": pods});
    let (code, scenarios) = run(&registry, suite, &[("pods.json", pods)]).await;

    assert_eq!((code, &scenarios[1]["class"]), (Some(1), &json!("arch-mismatch")));
    let states = std::fs::read_to_string(registry.folder.path().join("states")).unwrap();
    let table = scenarios[1]["attempts"][0]["output"].as_str().unwrap();
    for (name, image, _, starts) in cases {
        let last_word = |text: &str, start: &str| {
            text.lines().find(|line| line.starts_with(start)).unwrap().split_whitespace().nth(1).unwrap().to_owned()
        };
        assert_eq!(last_word(&states, &format!("{name} ")) == "Succeeded", starts, "{name} in\n{states}");
        let shown = if image.contains('@') { &image[..image.len() - 52] } else { &image };
        assert_eq!(last_word(table, shown) != "no", starts, "{name} in\n{table}");
    }
}

/// The "operator" builds the name of its operand's image as it runs.
const OPERATOR: &str = r#"
account=/var/run/secrets/kubernetes.io/serviceaccount
echo '{"metadata": {"name": "operand"}, "spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "'$HOST/operand:1'"}]}}' |
  curl --fail --cacert $account/ca.crt -H "Authorization: Bearer $(cat $account/token)" -H 'Content-Type: application/json' \
    --data @- https://kubernetes.default/api/v1/namespaces/default/pods
"#;

#[tokio::test]
#[ignore = "it needs a cluster"]
async fn an_image_that_only_an_operators_code_names_is_checked() {
    let (registry, other) = (Registry::start(), if HOST.arch == "amd64" { ARM64 } else { AMD64 });
    let mut operator = pod("operator", "curlimages/curl:8.11.1", &["sh".into(), "-c".into(), OPERATOR.into()]);
    operator["spec"]["containers"][0]["env"] = json!([{"name": "HOST", "value": registry.address}]);
    // So that only the suite's copy of its image is looked at.
    operator["spec"]["nodeSelector"] = json!({"kubernetes.io/arch": HOST.arch});
    let install = "kubectl create rolebinding operator --clusterrole edit --serviceaccount default:default
        kubectl create -f operator.json
        kubectl wait --for create pod/operand --timeout 2m";
    let suite = json!({
        "version": 1, "name": "operator", "platforms": [HOST.arch, other.arch], "images": ["curlimages/curl:8.11.1"],
        "steps": [{"name": "install", "run": install}],
    });
    let operand = Image::with(HOST, [("app", HOST.hello()), ("helper", other.hello())]);
    registry.publish("operand:1", &[operand]).await;
    let (code, scenarios) = run(&registry, suite, &[("operator.json", operator)]).await;

    let scenario =
        |arch: &str| scenarios.iter().find(|scenario| scenario["name"] == format!("platform-{arch}")).unwrap();
    assert_eq!((code, &scenarios[0]["verdict"]), (Some(1), &json!("passed")));
    assert_eq!(scenario(HOST.arch)["verdict"], "passed");
    assert!(scenario(HOST.arch)["attempts"][0]["notes"][0].as_str().unwrap().contains("holds /helper"));
    let message = scenario(other.arch)["message"].as_str().unwrap();
    assert!(message.contains("/operand:1, of container main in Pod default/operand, has no entry"), "{message}");
}
