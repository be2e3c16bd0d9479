//! What each key means.

use super::*;

const SECOND: Duration = Duration::from_secs(1);

fn step(name: &str, run: &str) -> Step {
    Step {
        name: name.into(),
        run: run.into(),
        timeout: 600 * SECOND,
        healthy: false,
        precondition: false,
        retry: None,
        action: None,
        expect: Expect::default(),
    }
}

#[test]
fn three_keys_make_a_suite() {
    let suite = one(HEAD);
    assert_eq!(suite.steps, [Step { healthy: true, ..step("install", "./install.sh") }]);
    assert_eq!((suite.healthy.within, suite.healthy.stable_for), (120 * SECOND, 5 * SECOND));
    let cluster = ClusterSpec {
        config: KindConfig::default(),
        config_override: None,
        name: None,
        load_balancer: true,
        always_recreate: false,
    };
    assert_eq!(suite.cluster, cluster);
    let [baseline] = &suite.scenarios[..] else { panic!() };
    assert_eq!((baseline.name.as_str(), baseline.repeat, baseline.faults.len()), (BASELINE, 1, 0));
}

#[test]
fn every_key_reaches_the_suite() {
    let folder = Folder::with(&[("images.tar", "")]);
    let text = "\
version: 1
name: ledger
cluster: {name: e2e, load_balancer: false, reset: recreate}
images: [a:1, {name: b, preload: true}, {archive: images.tar}]
setup: [first, {run: second, timeout: 1m}]
steps:
  - {name: old, run: a, precondition: true, healthy: true}
  - {name: upgrade, run: b, retry: c}
teardown: [{run: d}, {name: purge, run: e}]
healthy:
  within: 1m
  stable_for: 0s
  conditions: [{resource: ledgers.example.test, type: Available}]
  ignore: Pod/ledger/migrate-*
  run: f
  max_restarts: 0
known_failure: crash-loop
repeat: 20
scenarios:
  - name: late
    repeat: 3
    known_failure: oom-killed
    if_not_hit: skip
    faults: [{type: same-node, during: [upgrade, teardown-1], for: 2s}]
";
    let suite = folder.parse(text).unwrap().remove(0);
    assert_eq!(suite.folder, folder.path(""));
    let cluster = suite.cluster;
    assert_eq!((cluster.name.as_deref(), cluster.load_balancer, cluster.always_recreate), (Some("e2e"), false, true));
    let images: Vec<_> = suite.images.into_iter().map(|image| (image.source, image.preload)).collect();
    let archive = ImageSource::Archive(folder.path("images.tar"));
    assert_eq!(
        images,
        [(ImageSource::Name("a:1".into()), false), (ImageSource::Name("b".into()), true), (archive, false)]
    );
    assert_eq!(suite.setup, [step("setup-1", "first"), Step { timeout: 60 * SECOND, ..step("setup-2", "second") }]);
    assert_eq!(suite.steps[0], Step { precondition: true, healthy: true, ..step("old", "a") });
    assert_eq!(suite.steps[1], Step { retry: Some("c".into()), healthy: true, ..step("upgrade", "b") });
    assert_eq!(suite.teardown, [step("teardown-1", "d"), step("purge", "e")]);
    let healthy = HealthSpec {
        strict: false,
        within: 60 * SECOND,
        stable_for: Duration::ZERO,
        conditions: vec![Condition { resource: "ledgers.example.test".into(), r#type: "Available".into() }],
        ignore: vec!["pod/ledger/migrate-*".parse().unwrap()],
        run: Some("f".into()),
        max_restarts: Some(0),
    };
    assert_eq!(suite.healthy, healthy);
    let stored = serde_json::to_string(&(&suite.steps, &healthy)).unwrap();
    assert_eq!(serde_json::from_str::<(Vec<Step>, HealthSpec)>(&stored).unwrap(), (suite.steps, healthy));
    assert_eq!((suite.scenarios[0].known_failure, suite.scenarios[0].repeat), (Some(Class::CrashLoop), 20));
    let during = vec!["upgrade".into(), "teardown-1".into()];
    let late = Scenario {
        name: "late".into(),
        line: 20,
        faults: vec![Fault { kind: FaultKind::SameNode(SameNode {}), during, lasts: Some(2 * SECOND) }],
        repeat: 3,
        known_failure: Some(Class::OomKilled),
        skip_if_not_hit: true,
    };
    assert_eq!(suite.scenarios[1], late);
}

#[test]
fn faults_have_their_defaults() {
    let kind = |fault| one(&with_fault(fault)).scenarios.remove(1).faults.remove(0).kind;
    let FaultKind::BusyApiServer(busy) = kind("{type: busy-api-server}") else { panic!() };
    assert_eq!((busy.mode, busy.status, busy.rate, busy.clients), (BusyMode::Error, 500, 1.0, Clients::All));
    let never = SlowLoadBalancer { delay: None, services: vec![] };
    assert_eq!(kind("{type: slow-load-balancer, delay: never}"), FaultKind::SlowLoadBalancer(never));
    let only_node = SlowNode { cpus: 0.25, nodes: vec!["control-plane".into()] };
    assert_eq!(kind("{type: slow-node, cpus: 250m}"), FaultKind::SlowNode(only_node));
}

#[test]
fn nodes_are_resolved_against_the_kind_config() {
    let folder = Folder::with(&[("kind.yaml", &format!("{KIND}{TWO_WORKERS}"))]);
    for (fault, expected) in [
        ("held-port, port: 80", "control-plane worker worker2"),
        ("slow-node, cpus: 1", "worker worker2"),
        ("slow-node, cpus: 1, nodes: ALL", "control-plane worker worker2"),
        ("held-port, port: 80, nodes: workers", "worker worker2"),
        ("held-port, port: 80, nodes: worker", "worker"),
        ("held-port, port: 80, nodes: ['*2', worker2, control-plane]", "control-plane worker2"),
    ] {
        let text = with_fault(&format!("{{type: {fault}}}")) + "cluster: {config: kind.yaml}";
        match folder.parse(&text).unwrap().remove(0).scenarios.remove(1).faults.remove(0).kind {
            FaultKind::HeldPort(HeldPort { nodes, .. }) | FaultKind::SlowNode(SlowNode { nodes, .. }) => {
                assert_eq!(nodes.join(" "), expected, "{fault}");
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_kind_config_keeps_its_values_and_their_types() {
    let rest = "networking: {disableDefaultCNI: true, apiServerPort: 6443}\n\
                nodes: [{labels: {v: 1.10, zip: 007, n: '5'}}, {role: worker}, {role: control-plane}]";
    let folder = Folder::with(&[("kind.yaml", &format!("{KIND}{rest}"))]);
    let config = folder.parse(&format!("{HEAD}cluster: {{config: kind.yaml}}")).unwrap().remove(0).cluster.config;
    assert_eq!(config.nodes, ["control-plane", "worker", "control-plane2"]);
    assert!(!config.default_cni);
    assert_eq!(config.document["networking"], serde_json::json!({"disableDefaultCNI": true, "apiServerPort": 6443}));
    assert_eq!(config.document["nodes"][0]["labels"], serde_json::json!({"v": "1.10", "zip": "007", "n": "5"}));
}

#[test]
fn the_command_lines_kind_config_replaces_the_suites() {
    let folder = Folder::with(&[("kind.yaml", &format!("{KIND}{TWO_WORKERS}"))]);
    let overrides = Overrides { kind_config: Some(folder.path("kind.yaml")) };
    let suites = folder.parse_with(&format!("{HEAD}cluster: {{config: absent.yaml}}"), &overrides).unwrap();
    assert_eq!(suites[0].cluster.config.nodes.len(), 3);
}

#[test]
fn a_kind_config_that_cannot_work_is_refused_at_its_own_line() {
    for (config, line, words) in [
        (format!("{KIND}networking: {{ipFamily: ipv6}}"), 3, "IPv4 clusters only"),
        (format!("{KIND}networking: {{ipFamily: dual}}"), 3, "IPv4 clusters only"),
        (format!("{KIND}nodes: [{{role: worker}}]"), 3, "needs a node with `role: control-plane`"),
        (format!("{KIND}nodes: [{{}}, {{role: wroker}}]"), 3, "did you mean \"worker\""),
        ("replicas: 2".to_owned(), 1, "`kind: Cluster`"),
    ] {
        let result = Folder::with(&[("kind.yaml", &config)]).parse(&format!("{HEAD}cluster: {{config: kind.yaml}}"));
        assert!(result.as_ref().is_err_and(|invalid| invalid.errors[0].file.ends_with("kind.yaml")));
        assert_refused(result, line, words);
    }
}

#[test]
fn every_duration_and_count_of_a_fault_can_be_varied() {
    for (written, key, text) in [
        ("busy-api-server, mode: conflict, paths: \"/api/*\"", "times", "3"),
        ("busy-api-server, mode: stale, latency: 1s", "latency", "2.5s"),
        ("late-endpoints, delay: 1s, services: web", "delay", "1m"),
        ("slow-controllers, for: 1s", "for", "20s"),
        ("slow-termination, delay: 1s, resources: jobs.batch", "delay", "0s"),
        ("late-crd, delay: 1s", "delay", "5s"),
        ("kill-pod, when: ready", "after", "2s"),
        ("kill-pod, workloads: web", "times", "2"),
        ("kill-pod, after_writes: 1, verbs: create", "after_writes", "2"),
        ("interrupt-step, signal: KILL", "after_writes", "7"),
        ("dns-outage, workloads: web", "for", "9s"),
    ] {
        let fault = one(&with_fault(&format!("{{type: {written}}}"))).scenarios.remove(1).faults.remove(0);
        assert_eq!(fault.to_string(), format!("{{type: {written}}}"));
        assert!(fault.with(key, text).unwrap().to_string().contains(&format!("{key}: {text}")), "{written}");
        assert_eq!(fault.with("cpus", "1"), None);
    }
}
