use proptest::prelude::*;

use super::diagnose_log;
use crate::diagnose::Class::{self, *};
use crate::diagnose::{Confidence, Diagnosis};

fn explain(log: impl AsRef<[u8]>) -> Diagnosis {
    diagnose_log(log.as_ref()).unwrap()
}

const TIMEOUT: &str = "Error: UPGRADE FAILED: context deadline exceeded";
const NO_TAG: &str = r#"  Warning  Failed  9s  kubelet  Failed to pull image "example.test/api:1.l": rpc error: code = NotFound desc = example.test/api:1.l: not found"#;

/// Wordings that mislead, and others to put in each disguise.
const WORDINGS: &[(Class, &str)] = &[
    (LoadBalancerPending, "ERROR: timed out after 3m waiting for the external IP of service shop/front"),
    (
        LoadBalancerPending,
        "front   LoadBalancer   10.96.4.4   <pending>   80:31000/TCP   9m\nerror: timed out waiting for the condition",
    ),
    (ApiServerUnavailable, "Error from server (TooManyRequests): storage is (re)initializing"),
    (
        ApiServerUnavailable,
        "urllib3.exceptions.MaxRetryError: HTTPSConnectionPool(host='10.96.0.1', port=443): Max retries exceeded with url: /api/v1/pods",
    ),
    (
        ApiServerUnavailable,
        "Failed to list *v1.Pod: Get http://127.0.0.1:8080/api/v1/pods?limit=500: dial tcp 127.0.0.1:8080: connection refused",
    ),
    (
        HostPortConflict,
        "Warning  FailedScheduling  0/3 nodes are available: 1 node(s) had untolerated taint {a: b}, 2 node(s) didn't have free ports for the requested pod ports.",
    ),
    (
        HostPortConflict,
        r#"The Service "web" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated"#,
    ),
    (ImagePullSlow, "Failed to pull image \"big:1\": context canceled\nError: ImagePullBackOff"),
    (ImagePullSlow, "Failed to pull image \"redis:7\": unexpected status code 429 Too Many Requests"),
    (ImageUnavailable, NO_TAG),
    (
        ImageUnavailable,
        "Failed to pull image \"typo.test/a:1\": failed to do request: dial tcp: lookup typo.test: no such host",
    ),
    (
        ArchMismatch,
        "Failed to pull image \"a:1\": rpc error: code = NotFound desc = no match for platform in manifest: not found",
    ),
    (Unschedulable, "Warning  FailedScheduling  0/2 nodes are available: 2 Insufficient cpu."),
    (
        VolumeUnavailable,
        "Warning  FailedScheduling  0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.",
    ),
    (VolumeUnavailable, "Error syncing pod: timeout expired waiting for volumes to attach/mount for pod \"db-0\""),
    (ConfigMissing, r#"Warning  FailedMount  MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found"#),
    (
        ConfigMissing,
        r#"Error creating: pods "a-" is forbidden: error looking up service account x/a: serviceaccount "a" not found"#,
    ),
    (
        WebhookUnavailable,
        r#"Error from server (InternalError): Internal error occurred: failed calling webhook "v.example.test": connection refused"#,
    ),
    (
        CrdMissing,
        r#"error: resource mapping not found for name: "w": no matches for kind "Widget" in version "example.test/v1""#,
    ),
    (
        ImmutableField,
        r#"The Service "db" is invalid: spec.clusterIPs[0]: Invalid value: []string{"None"}: may not change once set"#,
    ),
    (
        RbacDenied,
        r#"leases.coordination.k8s.io "op" is forbidden: User "system:serviceaccount:a:op" cannot get resource "leases""#,
    ),
    (AdmissionDenied, r#"pods "a" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true"#),
    (ImmutableField, r#"Job.batch "seed" is invalid: spec.template: Invalid value: core.PodTemplateSpec{ObjectMeta:"#),
    (ReleaseConflict, "Error: INSTALLATION FAILED: cannot re-use a name that is still in use"),
    (OomKilled, "    Reason: CrashLoopBackOff\n  Last State: Terminated\n    Reason: OOMKilled"),
    (DnsFailure, "dial tcp: lookup kubernetes.default.svc on 10.96.0.10:53: i/o timeout"),
    (
        NetworkNotReady,
        "Failed to create pod sandbox: plugin type=\"calico\" failed (add): dial tcp 10.96.0.1:443: i/o timeout",
    ),
    (ClusterSetup, "error execution phase wait-control-plane: timed out waiting for the condition"),
    (CrashLoop, "api-0   0/1   CrashLoopBackOff   5   4m\nReadiness probe failed: connection refused"),
    (CrashLoop, "api-0   0/1   CrashLoopBackOff   5   4m\npanic: yaml: line 3: did not find expected key"),
    (ProbeFailing, "Container api failed liveness probe, will be restarted\nBack-off restarting failed container api"),
    (FailedPodsLeft, "Error: INSTALLATION FAILED: failed pre-install: job migrate failed: BackoffLimitExceeded"),
    (RolloutStalled, "Error: UPGRADE FAILED: client rate limiter Wait returned an error: context deadline exceeded"),
    (
        RolloutStalled,
        "Readiness probe failed: connection refused\nerror: deployment \"db\" exceeded its progress deadline",
    ),
    (
        Unknown,
        "level=error msg=\"Running error: context loading failed: failed to load packages: context deadline exceeded\"",
    ),
    (
        InvalidManifest,
        "Error: template: shop/templates/web.yaml:9:20: executing \"web\" at <.Values.a.b>: nil pointer evaluating interface {}.b",
    ),
    (Unknown, "    status_test.go:41: expected reason OOMKilled, got Completed\n--- FAIL: TestReason (0.00s)"),
    (
        Unknown,
        "=== RUN   TestState/ImagePullBackOff\n--- PASS: TestState/ImagePullBackOff (0.00s)\nmake: *** [test] Error 1",
    ),
    (Unknown, "fatal: unable to access 'https://github.com/a/b/': Could not resolve host: github.com"),
    (Unknown, "Warning: would violate PodSecurity \"restricted:latest\": runAsNonRoot != true"),
];

fn each_line(log: &str, change: impl Fn(&str) -> String) -> String {
    log.lines().map(|line| change(line) + "\n").collect()
}

fn cut_at_80(line: &str) -> String {
    line.chars().collect::<Vec<_>>().chunks(80).map(String::from_iter).collect::<Vec<_>>().join("\n")
}

fn folded(line: &str) -> String {
    let mut width = 0;
    let word = |word: &str| {
        width += word.len();
        if width > 70 && std::mem::take(&mut width) > 0 {
            format!("{}\n        ", word.trim_end())
        } else {
            word.to_owned()
        }
    };
    line.split_inclusive(' ').map(word).collect::<String>().trim_end().to_owned()
}

fn noise() -> String {
    let warnings = [
        "W0101 10:00:00.000001 7 reflector.go:1] Get \"https://10.96.0.1:443/api/v1/nodes\": connection refused, retrying",
        "Warning  FailedScheduling  1s  default-scheduler  0/1 nodes are available: 1 node(s) had untolerated taint",
        "E0101 10:00:00.000002 7 pod.go:1] secret \"later\" not found",
        "Step done.",
    ];
    (0..400).map(|n| format!("{}\n", warnings[n % 4])).collect()
}

fn github_job(step_output: &str) -> String {
    let log = format!(
        "##[group]Run ./deploy.sh || echo \"ImagePullBackOff\"\necho 'no space left on device'\n##[endgroup]\n{step_output}\n\
         ##[error]Process completed with exit code 1.\n\
         ##[group]Run kubectl get pods -A\nkubectl get pods -A\n##[endgroup]\n\
         The connection to the server localhost:8080 was refused\n##[error]Process completed with exit code 1.\n\
         Post job cleanup.\nCannot connect to the Docker daemon\n"
    );
    each_line(&log, |line| format!("2025-01-02T03:04:05.6789012Z {line}"))
}

/// The ways in which a log arrives.
fn disguises(log: &str) -> Vec<(&'static str, Vec<u8>)> {
    let stray = log.lines().flat_map(|line| [b"\xff\0", line.as_bytes(), b"\xc3\n"].concat()).collect();
    let texts = [
        ("plain", log.to_owned()),
        ("colour", each_line(log, |line| format!("\x1b[1;31m{}\x1b[0m", line.replace(' ', "\x1b[0m \x1b[33m")))),
        ("CRLF", log.replace('\n', "\r\n")),
        ("no-break spaces", log.replace(' ', "\u{a0}")),
        ("CR", log.replace('\n', "\r")),
        ("Docker's JSON", each_line(log, |line| serde_json::json!({"log": line, "stream": "stderr"}).to_string())),
        ("one JSON string", serde_json::json!({"level": "info", "msg": log}).to_string()),
        ("cut", each_line(log, cut_at_80)),
        ("folded", each_line(log, folded)),
        ("GitHub", github_job(log)),
        ("after noise", noise() + log),
    ];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain([("stray bytes", stray)]).collect()
}

/// The labelled texts that get another class, in any disguise.
fn misses<'a>(cases: impl IntoIterator<Item = (Class, &'a str)>) -> Vec<(&'static str, Class, String)> {
    let check = |(class, log): (Class, &str)| {
        let wrong = disguises(log)
            .into_iter()
            .map(|(name, bytes)| (name, explain(bytes)))
            .filter(|(_, got)| got.class != class);
        wrong.map(|(name, got)| (name, class, format!("{}: {}", got.class, got.summary))).collect::<Vec<_>>()
    };
    cases.into_iter().flat_map(check).collect()
}

#[test]
fn each_wording_gets_its_class_however_it_arrives() {
    let misses = misses(WORDINGS.iter().copied());
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
#[ignore = "needs UNKIND_FAILURE_TEXTS"]
fn outside_failure_texts_are_classed_right() {
    let path = std::env::var_os("UNKIND_FAILURE_TEXTS").expect("UNKIND_FAILURE_TEXTS names a .jsonl file");
    #[derive(serde::Deserialize)]
    struct Case {
        class: Class,
        text: String,
    }
    let cases: Vec<Case> =
        std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let misses = misses(cases.iter().map(|case| (case.class, case.text.as_str())));
    for (disguise, _) in disguises("") {
        let right = cases.len() - misses.iter().filter(|(name, ..)| *name == disguise).count();
        println!("{disguise}: {right} of {}", cases.len());
        assert!(right * 100 >= cases.len() * if disguise == "plain" { 100 } else { 95 } && right > 0, "{misses:#?}");
    }
    println!("{misses:#?}");
    assert!(misses.iter().all(|(_, class, _)| *class != Unknown), "a text of no class was given one");
}

#[test]
fn the_deciding_lines_are_quoted_with_their_numbers() {
    let filler = "Compiling one more thing.\n".repeat(50_000);
    let diagnosis = explain(format!("{filler}{TIMEOUT}\nEvents:\n{NO_TAG}\n"));
    assert_eq!((diagnosis.class, diagnosis.symptoms), (ImageUnavailable, vec![RolloutStalled]));
    assert_eq!(diagnosis.evidence.iter().map(|fact| fact.line.unwrap()).collect::<Vec<_>>(), [50_001, 50_003]);
    assert!(diagnosis.summary.contains("example.test/api:1.l"));
}

#[test]
fn an_error_is_found_before_megabytes_of_quiet_output() {
    let diagnosis =
        explain(format!("start\nError: etcdserver: leader changed\n{}", "Removing one more thing.\n".repeat(100_000)));
    assert_eq!((diagnosis.class, diagnosis.evidence[0].line), (ApiServerUnavailable, Some(2)));
}

#[test]
fn a_phrase_is_found_anywhere_at_the_end_of_one_endless_line() {
    for padding in [1990, 32 * 1024 - 9, 1024 * 1024 - 9] {
        let diagnosis = explain(format!("{} exec /app: exec format error {}", "x".repeat(padding), "y ".repeat(3000)));
        assert_eq!((diagnosis.class, diagnosis.evidence[0].line), (ArchMismatch, Some(1)));
        assert!(diagnosis.evidence[0].text.contains("exec format error") && diagnosis.evidence[0].text.len() < 700);
    }
}

#[test]
fn a_warning_that_cleared_is_no_cause_but_another_pods_success_clears_nothing() {
    let refused = "9s  Warning  FailedScheduling  pod/api-0  0/1 nodes are available: 1 node(s) were unschedulable.";
    let placed = |pod: &str| {
        format!("{refused}\n8s  Normal  Scheduled  pod/{pod}  Successfully assigned a/{pod} to n\n{TIMEOUT}")
    };
    assert_eq!(explain(placed("api-0")).class, RolloutStalled);
    assert_eq!(explain(placed("db-0")).class, Unschedulable);
    let pulled = |image: &str| {
        format!("{NO_TAG}\n  Normal  Pulled  1s  kubelet  Successfully pulled image \"{image}\" in 2s\n{TIMEOUT}")
    };
    assert_eq!(explain(pulled("example.test/api:1.l")).class, RolloutStalled);
    assert_eq!(explain(pulled("sidecar:1")).class, ImageUnavailable);
}

#[test]
fn an_error_that_was_retried_with_success_is_no_failure() {
    assert_eq!(explain("Error: etcdserver: leader changed\nRetrying in 5s\nSTATUS: deployed\n").class, Unknown);
}

#[test]
fn a_later_step_that_dumps_the_cluster_explains_a_timeout_and_not_an_assertion() {
    let job = |failure: &str| {
        format!(
            "{failure}\n##[error]Process completed with exit code 1.\n##[group]Run kubectl describe pods\n##[endgroup]\n{NO_TAG}\n"
        )
    };
    assert_eq!(explain(job(TIMEOUT)).class, ImageUnavailable);
    assert_eq!(explain(job("AssertionError: expected 3 rows, got 2")).class, Unknown);
}

#[test]
fn a_step_that_was_allowed_to_fail_gives_way_to_the_one_that_ended_the_job() {
    let step = |command: &str, output: &str| {
        format!("##[group]Run {command}\n##[endgroup]\n{output}\n##[error]Process completed with exit code 1.\n")
    };
    let job = step("./optional.sh", "Error: etcdserver: request timed out") + &step("helm upgrade a .", TIMEOUT);
    assert_eq!(explain(job).class, RolloutStalled);
}

#[test]
fn a_fingerprint_ignores_names_and_times_and_not_causes() {
    let missing = |time: &str, pod: &str, secret: &str| {
        explain(format!("{time} Warning Failed pod/{pod} Error: secret \"{secret}\" not found")).fingerprint
    };
    let first = missing("4s", "one-api-7d9f8c6b5-x2x4z", "one-tls");
    assert_eq!(first, missing("2m9s", "two-api-5fdb7c-bcdfg", "two-tls"));
    assert_ne!(first, missing("4s", "one-api-7d9f8c6b5-x2x4z", "one-password"));
}

#[test]
fn lone_crs_and_no_break_spaces_change_nothing() {
    let log = github_job(&format!("{TIMEOUT}\nEvents:\n{NO_TAG}"));
    assert_eq!(explain(&log).class, ImageUnavailable);
    assert_eq!(explain(log.replace('\n', "\r")), explain(&log));
    assert_eq!(explain(log.replace(' ', "\u{a0}")), explain(&log));
}

#[test]
fn loose_wording_gives_a_hint_that_says_so_and_gives_way_to_a_known_message() {
    let loose = "the load balancer of service edge has not been assigned an address";
    let hint = explain(loose);
    assert_eq!((hint.class, hint.confidence), (LoadBalancerPending, Some(Confidence::Low)));
    assert!(hint.to_string().contains("only a hint"));
    let known = explain(format!("{loose}\napi-0  0/1  CrashLoopBackOff  5  4m"));
    assert_eq!((known.class, known.confidence), (CrashLoop, Some(Confidence::High)));
}

#[test]
fn a_crd_that_drops_a_stored_version_is_never_to_be_deleted() {
    let refused = r#"The CustomResourceDefinition "a.example.test" is invalid: status.storedVersions[0]: Invalid value: "v1": must appear in spec.versions"#;
    let diagnosis = explain(refused);
    assert!(diagnosis.class == CrdStoredVersion && !diagnosis.advice.contains("delete"), "{}", diagnosis.advice);
}

#[test]
fn a_long_summary_keeps_its_object_and_its_reason() {
    let wrappers = "failed to reconcile the component of the platform: ".repeat(8);
    let labels = r#""app.kubernetes.io/component":"worker", "#.repeat(12);
    let refused = format!(
        r#"Error: {wrappers}Deployment.apps "till" is invalid: spec.selector: Invalid value: v1.LabelSelector{{{labels}}}: field is immutable: {wrappers}see above"#
    );
    let summary = explain(refused).summary;
    let kept = [r#""till" is invalid"#, "spec.selector", "field is immutable"];
    assert!(kept.iter().all(|words| summary.contains(words)) && summary.len() < 500, "{summary}");
}

#[test]
fn a_summary_speaks_of_a_pod_only_where_there_is_one() {
    for kind in ["secrets", "namespaces"] {
        let summary = explain(format!("Error from server (NotFound): {kind} \"db\" not found")).summary;
        assert!(summary.starts_with("A request ") && !summary.contains("pod"), "{summary}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_bytes_hide_the_error_that_follows_them(junk in proptest::collection::vec(any::<u8>(), 0..6000)) {
        let diagnosis = explain([&junk[..], b"\n\nError: UPGRADE FAILED: \"a\" has no deployed releases\n"].concat());
        prop_assert_eq!(diagnosis.class, ReleaseConflict);
        prop_assert!(diagnosis.to_string().chars().all(|c| c == '\n' || !c.is_control()));
    }
}
