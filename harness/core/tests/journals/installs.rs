//! From `tests/suites/installs`, where each suite has its right verdict on its first line.

use std::collections::BTreeSet;

use unkind_core::attempt::replay;
use unkind_core::journal::Observation;
use unkind_core::results::{AttemptResult, Verdict};

use crate::{assert_replays, journal};

fn result(suite: &str) -> AttemptResult {
    replay(&journal(&format!("verdict-{suite}.baseline"))).expect(suite).result
}

fn as_first_line(result: &AttemptResult) -> String {
    let class = result.class.iter().filter(|_| result.verdict == Verdict::Failed).map(|class| format!(", as {class}"));
    let warnings = result.warnings.iter().map(|warning| format!(", with the warning {}", warning.class));
    format!("# Expected: baseline is {}{}.", result.verdict, class.chain(warnings).collect::<String>())
}

#[test]
fn each_install_gets_the_verdict_and_the_warnings_on_its_first_line() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/suites/installs");
    let mut judged = 0;
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let Some(suite) = path.file_stem().unwrap().to_str().unwrap().strip_prefix("verdict-") else { continue };
        let (text, result) = (std::fs::read_to_string(&path).unwrap(), result(suite));
        assert_eq!(as_first_line(&result), text.lines().next().unwrap(), "{suite}: {result:#?}");
        judged += 1;
    }
    assert!(judged > 20);
}

#[test]
fn each_report_says_what_a_maintainer_needs() {
    for (suite, words) in [
        ("again-hook-secret-rotates", "Secret default/db was changed in data.password"),
        ("daemonset-no-node", "asks for the label kubernetes.io/os=Linux, and a node has kubernetes.io/os=linux"),
        ("data-cron-claim-deleted", "PersistentVolumeClaim default/backup, which was deleted"),
        ("data-empty-dir", "keeps_data was not tested"),
        ("data-only-sidecar-mounts", "in its container app"),
        ("down-main-port-dropped", "it no longer has the port 80"),
        ("ingress-no-service", "names Service default/shop-web in spec.defaultBackend.service"),
        ("left-pod-finalizer", "held by the finalizer example.test/drain"),
        ("rbac-refused", "Deployment default/refused keeps being refused by RBAC: it may not list deployments.apps"),
        ("rbac-refused", r#"{apiGroups: ["apps"], resources: [deployments], verbs: [list]} to a Role in default"#),
        ("rbac-stalls", r#"{apiGroups: [""], resources: [secrets], verbs: [list]} to a ClusterRole"#),
        ("service-refuses", "nothing listens on its targetPort 8080"),
        ("service-selects-workers", "in 1 of the 3 pods that it selects, such as worker-"),
        ("upgrade-deletes-used-secret", "cannot start another pod: it needs Secret default/db"),
        ("webhook-wrong-tls", "has the webhook check.example.test with failurePolicy Fail"),
    ] {
        let AttemptResult { diagnosis, message, warnings, .. } = result(suite);
        let of_failure = diagnosis.map(|diagnosis| diagnosis.summary + &diagnosis.advice).or(message);
        let said: String = of_failure.into_iter().chain(warnings.iter().map(ToString::to_string)).collect();
        assert!(said.contains(words), "{suite}: {said}");
    }
}

#[test]
fn the_advice_fits_what_the_check_found() {
    for (suite, words) in [
        ("data-only-sidecar-mounts", "mount the PVC data at /data"),
        ("down-answers-503", "no pod of Deployment default/web stopped or started"),
        ("down-main-port-dropped", "keep that port in Service default/web"),
        ("left-pod-finalizer", "the controller that removes example.test/drain"),
        ("service-refuses", "set the targetPort of Service default/shop"),
        ("upgrade-deletes-used-secret", "make Deployment default/web name its replacement"),
    ] {
        let advice = result(suite).diagnosis.expect(suite).advice;
        assert!(advice.contains(words), "{suite}: {advice}");
    }
}

#[test]
fn each_obstacle_to_a_webhook_has_its_own_advice() {
    let evidence = replay(&journal("verdict-webhook-obstacles.baseline")).unwrap().evidence;
    let cures = ["listens on", "common name", "renew", "that signed", "that signed", "common name", "set the path"];
    for (problem, words) in evidence.problems.iter().zip(cures) {
        let mut alone = evidence.clone();
        alone.problems = vec![problem.clone()];
        let advice = unkind_core::diagnose::diagnose(&alone).advice;
        assert!(advice.contains(words), "{problem:?}: {advice}");
    }
}

#[test]
fn the_webhooks_that_fail_are_those_that_the_api_server_itself_cannot_call() {
    let evidence = replay(&journal("verdict-webhook-obstacles.baseline")).unwrap().evidence;
    let proof = evidence.steps[1].output.lines();
    let uncallable: BTreeSet<_> = proof.filter_map(|line| line.strip_prefix("the API server cannot call ")).collect();
    let expected = [
        ("closed-url", "refuses connections"),
        ("common-name", "without hooks.default.svc among its subject alternative names"),
        ("expired", "out of date"),
        ("no-bundle", "has no caBundle"),
        ("other-authority", "caBundle did not sign"),
        ("other-name", "without hooks.default.svc among its subject alternative names"),
        ("other-path", "takes no POST at the path /validate"),
    ];
    assert_eq!(uncallable, expected.map(|(name, _)| name).into());
    assert_eq!(evidence.problems.len(), expected.len());
    for (problem, (name, words)) in evidence.problems.iter().zip(expected) {
        assert!(problem.object.as_ref().unwrap().name == name && problem.message.contains(words), "{problem:?}");
    }
}

#[test]
fn without_its_refusals_the_stalled_install_shows_only_a_symptom() {
    let mut journal = journal("verdict-rbac-stalls.baseline");
    journal.entries.retain(|entry| !matches!(entry.saw, Observation::Denied { .. }));
    assert_ne!(replay(&journal).unwrap().result.class.unwrap().as_str(), "rbac-denied");
}

#[test]
fn ignore_silences_a_refused_workload() {
    let mut journal = journal("verdict-rbac-refused.baseline");
    journal.spec.healthy.ignore = vec!["deploy/refused".parse().unwrap()];
    assert_eq!(assert_replays(&journal, "passed").warnings, []);
}
