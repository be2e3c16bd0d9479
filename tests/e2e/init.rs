//! The suites that `unkind init` writes, run as they are.

use crate::project::Project;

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

/// The workload has had one ReplicaSet for the install, and one for the upgrade.
const WAS_REPLACED: &str = r#"teardown:
  - '[ "$(kubectl get replicasets --all-namespaces --no-headers | grep -cE "^(default|shop) ")" = 2 ]'
"#;

#[test]
fn a_chart_a_kustomization_and_manifests_install_and_have_their_pods_replaced_once() {
    let project = Project::new();
    project.shell(PACKAGES);
    for (name, arguments) in [
        ("chart", &["chart"][..]),
        ("from-earlier", &["chart", "--from", "earlier/chart"]),
        ("kustomization", &["kustomization"]),
        ("manifests", &["manifests"]),
    ] {
        let file = format!("suites/{name}.yaml");
        project.unkind(&[&["init", "--out", &file], arguments].concat()).assert_exit(0);
        let suite = project.read(&file).replace("\nname: chart\n", &format!("\nname: {name}\n"));
        project.write(&file, suite.replace("stable_for: 5s", "stable_for: 0s") + WAS_REPLACED);
    }
    let outcome = project.run(&["suites", "--scenario", "baseline", "--no-recovery"]);
    for name in ["chart", "from-earlier", "kustomization", "manifests"] {
        outcome.assert_verdict(name, "baseline", "passed");
    }
}
