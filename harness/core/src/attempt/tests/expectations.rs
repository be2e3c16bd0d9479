//! Broken installs beside their healthy look-alikes, where no real cluster is needed to tell them apart.

use serde_json::Value;

use super::*;

/// From YAML. Its uid is its kind and name, unless it gives one.
fn object(yaml: &str) -> Object {
    let mut value: Value = serde_saphyr::from_str(&format!("{{{yaml}}}")).unwrap();
    let version = match value["kind"].as_str().unwrap() {
        "Deployment" | "DaemonSet" => "apps/v1",
        "Job" | "CronJob" => "batch/v1",
        "HorizontalPodAutoscaler" => "autoscaling/v2",
        _ => "v1",
    };
    let uid = format!("{}/{}", value["kind"].as_str().unwrap(), value["metadata"]["name"].as_str().unwrap());
    value["apiVersion"] = version.into();
    value["metadata"]["namespace"] = json!(value["metadata"]["namespace"].as_str().unwrap_or("default"));
    value["metadata"].as_object_mut().unwrap().entry("uid").or_insert(uid.into());
    value.into()
}

fn made(yaml: &str) -> Observation {
    Observation::Changed { object: object(yaml), edited: true }
}

fn deleted(yaml: &str) -> Observation {
    Observation::Deleted(object(yaml))
}

/// The verdict, the class and the classes of the warnings, when one step does `first` and the next `then`.
fn judged(expect: &str, first: Vec<Observation>, then: Vec<Observation>) -> String {
    let steps = format!("steps: [{{name: a, run: a}}, {{name: b, run: b, expect: {{{expect}}}}}]");
    let spec = spec(&format!("{steps}, healthy: {{within: 10s, stable_for: 0s}}"), "");
    let script = first.into_iter().map(|saw| (0.5, saw)).chain(then.into_iter().map(|saw| (1.5, saw)));
    let result = play(&spec, script.collect(), |_| None).result;
    let warnings = result.warnings.iter().map(|warning| format!(" +{}", warning.class));
    let class = result.class.iter().map(|class| format!(" {class}"));
    result.verdict.to_string() + &class.chain(warnings).collect::<String>()
}

fn deployment(replicas: u32, pod: &str) -> String {
    let status = format!("{{replicas: {replicas}, updatedReplicas: {replicas}, availableReplicas: {replicas}}}");
    let spec = format!("{{replicas: {replicas}, template: {{spec: {{{pod}}}}}}}");
    format!("kind: Deployment, metadata: {{name: web}}, spec: {spec}, status: {status}")
}

fn claim(name: &str, volume: &str) -> String {
    let metadata = format!("{{name: {name}, uid: {name}-{volume}}}");
    format!(
        "kind: PersistentVolumeClaim, metadata: {metadata}, spec: {{volumeName: {volume}}}, status: {{phase: Bound}}"
    )
}

/// A workload with no pods, whose containers are `NAME`, `NAME:PATH` or `NAME:PATH:ro`.
fn mounting(claim: &str, containers: &str) -> Observation {
    let container = |spelt: &str| {
        let mut parts = spelt.split(':');
        let (name, path, read_only) = (parts.next().unwrap(), parts.next(), parts.next().is_some());
        let mount = path.map(|path| format!("{{name: v, mountPath: {path}, readOnly: {read_only}}}"));
        format!("{{name: {name}, volumeMounts: [{}]}}", mount.unwrap_or_default())
    };
    let containers = containers.split(' ').map(container).collect::<Vec<_>>().join(", ");
    let volume = format!("{{name: v, persistentVolumeClaim: {{claimName: {claim}}}}}");
    made(&deployment(0, &format!("volumes: [{volume}], containers: [{containers}]")))
}

#[test]
fn each_container_that_writes_keeps_its_mount_and_a_sidecar_may_go() {
    for (was, is, verdict) in [
        ("app:/d backup:/d:ro", "app:/d backup", "passed"),
        ("app:/d backup:/b", "app:/d", "passed"),
        ("app:/d", "server:/d", "passed"),
        ("app:/d backup:/d:ro", "server backup:/d:ro", "failed data-at-risk"),
        ("proxy db:/d backup:/d:ro", "proxy db backup:/d:ro", "failed data-at-risk"),
        ("app:/d backup:/d:ro", "app:/new backup:/d:ro", "failed data-at-risk"),
    ] {
        let first = vec![made(&claim("data", "one")), mounting("data", was)];
        assert_eq!(judged("keeps_data: true", first, vec![mounting("data", is)]), verdict, "{was} to {is}");
    }
}

#[test]
fn data_goes_with_its_volume_whatever_the_claim_is_called_and_whoever_mounts_it() {
    let old = claim("data", "one");
    for (new, verdict) in [(claim("shop", "one"), "passed"), (claim("shop", "two"), "failed data-at-risk")] {
        let then = vec![deleted(&old), made(&new), mounting("shop", "app:/d")];
        assert_eq!(judged("keeps_data: true", vec![made(&old), mounting("data", "app:/d")], then), verdict);
    }
    assert_eq!(judged("keeps_data: true", vec![made(&old)], vec![deleted(&old)]), "failed data-at-risk");
    let moved = vec![made(&claim("shop", "two")), mounting("shop", "app:/d")];
    assert_eq!(judged("keeps_data: true", vec![made(&old), mounting("data", "app:/d")], moved), "failed data-at-risk");
}

#[test]
fn replicas_are_the_steps_doing_unless_an_autoscaler_set_them() {
    let scaler = "kind: HorizontalPodAutoscaler, metadata: {name: web}, \
        spec: {minReplicas: 2, maxReplicas: 5, scaleTargetRef: {kind: Deployment, name: web}}";
    let rescale = "kind: Event, metadata: {name: e}, involvedObject: {uid: HorizontalPodAutoscaler/web}, \
        message: 'New size: 4; reason: cpu'";
    let scaled = |replicas| made(&deployment(replicas, ""));
    for (from, then, verdict) in [
        (1, vec![scaled(2)], "passed"),
        (2, vec![scaled(4), made(rescale)], "passed"),
        (2, vec![scaled(4)], "failed not-idempotent"),
        (2, vec![scaled(1), scaled(2)], "failed not-idempotent"),
    ] {
        assert_eq!(judged("no_changes: true", vec![scaled(from), made(scaler)], then), verdict);
    }
}

#[test]
fn a_hook_secret_may_change_only_if_it_serves_hooks_alone() {
    let hook = "annotations: {helm.sh/hook: pre-upgrade}";
    let secret =
        |pin| format!("kind: Secret, metadata: {{name: db, uid: u{pin}, {hook}}}, data: {{pin: '{}'}}", pin % 2);
    let reads = "containers: [{envFrom: [{secretRef: {name: db}}]}]";
    let job = format!(
        "kind: Job, metadata: {{name: migrate, {hook}}}, spec: {{template: {{spec: {{{reads}}}}}}}, \
         status: {{conditions: [{{type: Complete, status: 'True'}}]}}"
    );
    for (user, pin, verdict) in
        [(&job, 1, "passed"), (&deployment(1, reads), 2, "passed"), (&deployment(1, reads), 1, "failed not-idempotent")]
    {
        let then = vec![deleted(&secret(0)), made(&secret(pin))];
        assert_eq!(judged("no_changes: true", vec![made(&secret(0)), made(user)], then), verdict);
    }
}

#[test]
fn a_job_that_goes_before_its_ttl_was_deleted_by_the_step() {
    for (ttl, verdict) in [(1, "passed"), (600, "failed not-idempotent")] {
        let job = format!(
            "kind: Job, metadata: {{name: once}}, spec: {{ttlSecondsAfterFinished: {ttl}}}, \
             status: {{conditions: [{{type: Complete, status: 'True'}}]}}"
        );
        assert_eq!(judged("no_changes: true", vec![made(&job)], vec![deleted(&job)]), verdict);
    }
}

#[test]
fn a_pod_of_no_workload_is_a_change_and_a_leftover_unless_it_is_the_provisioners() {
    let settings = "kind: ConfigMap, metadata: {name: settings}";
    let helper = "helper-pod-delete-pvc-5c1d0a6e-7b1f-4f57-9a53-0d4c8f0e6b21";
    for (metadata, verdicts) in [
        (format!("name: {helper}, namespace: local-path-storage"), ["passed", "passed"]),
        (format!("name: {helper}, namespace: kube-system"), ["passed", "passed"]),
        ("name: debug".into(), ["failed not-idempotent", "failed leftovers"]),
    ] {
        let pod = || made(&format!("kind: Pod, metadata: {{{metadata}}}, status: {{phase: Succeeded}}"));
        let changes = judged("no_changes: true", vec![made(settings)], vec![pod()]);
        let leftovers = judged("no_leftovers: true", vec![made(settings)], vec![deleted(settings), pod()]);
        assert_eq!([changes, leftovers], verdicts, "{metadata}");
    }
}

#[test]
fn an_owner_that_stays_on_purpose_does_not_hide_a_leftover() {
    let owned = "kind: ConfigMap, metadata: {name: lock, ownerReferences: [{uid: Namespace/shop}]}";
    let first = vec![made("kind: Namespace, metadata: {name: shop}"), made(owned)];
    assert_eq!(judged("no_leftovers: true", first, vec![]), "failed leftovers");
}

#[test]
fn no_leftovers_of_nothing_is_inconclusive() {
    assert_eq!(judged("no_leftovers: true", vec![], vec![]), "inconclusive fault-not-hit");
}

#[test]
fn what_the_next_pod_needs_fails_if_it_was_removed_and_warns_if_it_never_was() {
    let secret = |key| format!("kind: Secret, metadata: {{name: db}}, data: {{{key}: a}}");
    let reads =
        |more| format!("containers: [{{env: [{{valueFrom: {{secretKeyRef: {{name: db, key: pin{more}}}}}}}]}}]");
    let nightly = format!(
        "kind: CronJob, metadata: {{name: nightly}}, spec: {{jobTemplate: {{spec: {{template: {{spec: {{{}}}}}}}}}}}",
        reads("")
    );
    let account = "kind: ServiceAccount, metadata: {name: web}";
    for (user, first, then, verdict) in [
        (nightly.clone(), secret("pin"), made(&secret("code")), "failed config-missing"),
        (nightly, secret("code"), made(&secret("code")), "passed +dangling-reference"),
        (deployment(1, "serviceAccountName: web"), account.into(), deleted(account), "failed config-missing"),
        (deployment(0, &reads("")), secret("pin"), deleted(&secret("pin")), "passed +dangling-reference"),
        (deployment(1, &reads(", optional: true")), secret("pin"), deleted(&secret("pin")), "passed"),
    ] {
        assert_eq!(judged("", vec![made(&first), made(&user)], vec![then]), verdict, "{user}");
    }
}

#[test]
fn a_daemon_set_on_no_node_warns_beside_other_pods_only_for_a_typo() {
    let node = "kind: Node, metadata: {name: node, labels: {arch: amd64}}, status: {conditions: [{type: Ready, status: 'True'}]}";
    for (arch, has_company, verdict) in
        [("arm64", true, "passed"), ("amd46", true, "passed +unschedulable"), ("arm64", false, "passed +unschedulable")]
    {
        let set = format!(
            "kind: DaemonSet, metadata: {{name: agent}}, spec: {{template: {{spec: {{nodeSelector: {{arch: {arch}}}}}}}}}, \
             status: {{desiredNumberScheduled: 0}}"
        );
        let company = has_company.then(|| pod("app", "Running", true));
        assert_eq!(judged("", vec![made(node), made(&set)], Vec::from_iter(company)), verdict);
    }
}
