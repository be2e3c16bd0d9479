//! One short case each of `bisect` and `explore`. `make test-explore` has the whole set of incidents.

use serde_json::Value;

use crate::project::{Project, Slot, repository};

#[test]
fn bisect_brackets_a_timeout_that_it_is_not_told_and_fails_a_gate_above_it() {
    let project = Project::new();
    let suite = repository("suites/incidents/inner-timeout/broken.yaml");
    let mut command = project.command(&crate::project::binary());
    command.env("GITHUB_ACTIONS", "true").env_remove("GITHUB_WORKSPACE");
    command.env("ADDRESS_WAIT", "6").args(["bisect", &suite, "--scenario", "slow-load-balancer"]);
    let outcome =
        project.on_shared_cluster(command.args(["--vary", "delay=0s..5m", "--require", "4m", "--format", "json"]));
    outcome.assert_exit(1);

    let answer: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let [survives, breaks] = ["survives", "breaks"].map(|end| answer[end].as_f64().expect(&outcome.stdout));
    // The installer's last look can be a whole kubectl call away from its 6s, which is long on a busy machine.
    assert!(survives < breaks && breaks - survives <= 2.0 && (2.0..20.0).contains(&breaks), "{answer:#}");
    assert_eq!((&answer["class"], &answer["require"]["met"]), (&"load-balancer-pending".into(), &false.into()));
    assert!(outcome.stderr.contains("\n::error "), "the gate is annotated beside the JSON: {}", outcome.stderr);
    let merged = project.unkind(&["report", "unkind-results"]);
    merged.assert_exit(1);
    assert!(merged.stdout.contains("delay 4m is required: NOT MET"), "{}", merged.stdout);
    let junit = project.output_file("junit_bisect_").unwrap();
    project.assert_valid_junit(&junit);
    assert!(std::fs::read_to_string(junit).unwrap().contains(r#"<failure type="load-balancer-pending""#));
}

/// The port is computed, so only the pod's socket gives it away. No image is pulled and no worker may be added,
/// which keeps the case short.
#[test]
fn explore_finds_a_port_that_nothing_mentions_and_excuses_kubectl() {
    let (project, _slot) = (Project::new(), Slot::take());
    project.write("kind.yaml", "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4}");
    project.write(
        "agent.yaml",
        r#"
apiVersion: v1
kind: Pod
metadata: {name: agent}
spec:
  hostNetwork: true
  restartPolicy: Never
  containers:
    - name: agent
      image: busybox:1.37
      imagePullPolicy: Never
      command: [sh, -c, "httpd -p $((9000 + 321)) -h /tmp && touch /tmp/ready && sleep 3600"]
      readinessProbe: {exec: {command: [test, -e, /tmp/ready]}, periodSeconds: 1, timeoutSeconds: 10}
"#,
    );
    project.write(
        "suite.yaml",
        r#"
version: 1
name: agent
cluster: {config: kind.yaml}
images: [{name: "busybox:1.37", preload: true}]
steps:
  - name: install
    run: |
      kubectl apply -f agent.yaml
      until kubectl get pod agent --no-headers | grep -E '1/1|Error'; do sleep 0.5; done
healthy: {within: 3s, stable_for: 1s}
"#,
    );
    let outcome = project.unkind(&["explore", "suite.yaml", "--skip", "platform*", "--format", "json"]);
    outcome.assert_exit(1);

    let card: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let rows = card["probes"].as_array().unwrap();
    let words =
        |row: &Value| ["name", "status", "class", "recovery"].map(|key| row[key].as_str().unwrap_or("-")).join(" ");
    let expected = [
        "held-port-9321 finding host-port-conflict never",
        "busy-api-for-step-install limit api-server-unavailable on-retry",
        "slow-node not-tried - -",
    ];
    assert_eq!(rows.iter().map(words).collect::<Vec<_>>(), expected, "{card:#}");
    project.assert_valid_junit(&project.output_file("junit_explore_").unwrap());
    assert!(project.output_file("report_explore_").is_some());

    let pasted = format!("{}scenarios:\n{}\n", project.read("suite.yaml"), rows[0]["scenario"].as_str().unwrap());
    project.write("suite.yaml", pasted).unkind(&["check", "suite.yaml"]).assert_exit(0);
}
