//! The diagnosis of evidence from real clusters. `make record-classes` records it, from `tests/suites/classes`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::read_to_string;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use strum::VariantArray;
use unkind_core::diagnose::Class::{self, *};
use unkind_core::diagnose::DeadlineOwner::{self, *};
use unkind_core::diagnose::{Diagnosis, diagnose};
use unkind_core::evidence::Evidence;

const WEB_POD: &str = "Pod default/shop-web-";
const HOOK_POD: &str = "Pod default/shop-migrate-";
const WEB: &str = "Deployment default/shop-web ";
const INSTALL: &str = "Step \"install\" ";
const UPGRADE: &str = "Step \"upgrade\" ";

/// A recording, its class, how its summary begins, what the summary must also say, and whose deadline fired.
#[rustfmt::skip]
const EXPECTED: &[(&str, Class, &str, &str, Option<DeadlineOwner>)] = &[
    ("admission-denied", AdmissionDenied, "Deployment guarded/shop-web ", "violates PodSecurity", Some(HealthCheck)),
    ("api-server-unavailable.errors", ApiServerUnavailable, INSTALL, "deployments/shop-web got a 500", None),
    ("apiservice-unavailable", ApiserviceUnavailable, INSTALL, "APIService v1.gauges.example.test", None),
    ("arch-mismatch", ArchMismatch, "Image example.test/foreign:1 ", "/server is built for", None),
    ("arch-mismatch-loaded", ArchMismatch, "Pod default/server-", "exec format error", Some(HealthCheck)),
    ("chart-unavailable", ChartUnavailable, INSTALL, "repo storefront not found", None),
    ("cleared-warning", ProbeFailing, WEB_POD, "readiness probe", Some(Installer)),
    ("cluster-access", ClusterAccess, INSTALL, "context \"staging\" does not exist", None),
    ("cluster-setup", ClusterSetup, "The cluster ", "not_a_domain", None),
    ("config-missing", ConfigMissing, WEB_POD, "secret \"database\" not found", Some(Installer)),
    ("config-missing-account", ConfigMissing, WEB, "serviceaccount \"clerk\" not found", Some(Installer)),
    ("crash-loop", CrashLoop, WEB_POD, "/etc/shop.conf: No such file", Some(Installer)),
    ("crd-missing", CrdMissing, INSTALL, "no matches for kind \"ServiceMonitor\"", None),
    ("crd-stored-version", CrdStoredVersion, UPGRADE, "v1alpha1", None),
    ("dns-failure", DnsFailure, WEB_POD, "kubernetes.default.svc", Some(Installer)),
    ("eviction-blocked", EvictionBlocked, INSTALL, "disruption budget", None),
    ("failed-pods-left", FailedPodsLeft, HOOK_POD, "/migrations/001.sql", None),
    ("field-manager-conflict", FieldManagerConflict, INSTALL, "conflict with \"operator\"", None),
    ("host-port-conflict", HostPortConflict, WEB_POD, "Address already in use", Some(Installer)),
    ("host-port-declared", HostPortConflict, WEB_POD, "free ports for the requested pod ports.", Some(Installer)),
    ("image-pull-slow.slow-registry", ImagePullSlow, WEB_POD, "still pulling busybox:1.37", Some(Installer)),
    ("image-unavailable", ImageUnavailable, WEB_POD, "busybox:1.337", Some(Installer)),
    ("immutable-field", ImmutableField, UPGRADE, "spec.selector", None),
    ("immutable-field-half-applied", ImmutableField, UPGRADE, "spec.selector", None),
    ("invalid-manifest", InvalidManifest, INSTALL, "image must be set", None),
    ("load-balancer-pending", LoadBalancerPending, "Service default/shop-web ", "had no address", Some(Installer)),
    ("namespace-missing", NamespaceMissing, INSTALL, "namespaces \"nowhere\" not found", None),
    ("network-not-ready", NetworkNotReady, "Node ", "cni plugin not initialized", Some(Installer)),
    ("object-too-large", ObjectTooLarge, INSTALL, "262144 bytes", None),
    ("oom-killed", OomKilled, WEB_POD, "a limit of 32Mi", Some(Installer)),
    ("pod-evicted", PodEvicted, WEB_POD, "EmptyDir volume \"scratch\"", Some(HealthCheck)),
    ("probe-failing", ProbeFailing, WEB_POD, "readiness probe", Some(Installer)),
    ("probe-failing-liveness", ProbeFailing, WEB_POD, "restarted by its liveness probe", Some(HealthCheck)),
    ("rbac-denied", RbacDenied, HOOK_POD, "cannot list resource \"secrets\"", None),
    ("release-conflict", ReleaseConflict, UPGRADE, "another operation", None),
    ("rollout-stalled", RolloutStalled, WEB, "progress deadline of 6s", Some(Progress)),
    ("rollout-stalled-step", RolloutStalled, WEB, "when the step timed out", Some(Step)),
    ("security-context", SecurityContext, WEB_POD, "runAsNonRoot", Some(Installer)),
    ("service-unreachable", ServiceUnreachable, INSTALL, "no endpoints", None),
    ("stuck-terminating", StuckTerminating, "ConfigMap default/settings ", "example.test/cleanup", Some(Installer)),
    ("two-failures", ConfigMissing, WEB_POD, "secret \"database\" not found", Some(Installer)),
    ("unknown", Unknown, INSTALL, "expected 3 rows", None),
    ("unschedulable", Unschedulable, WEB_POD, "Insufficient cpu", Some(Installer)),
    ("volume-unavailable", VolumeUnavailable, "PersistentVolumeClaim default/orders ", "\"gp3\"", Some(HealthCheck)),
    ("waited-too-early", WaitedTooEarly, INSTALL, "no matching resources", None),
    ("webhook-unavailable", WebhookUnavailable, INSTALL, "policy.example.test", None),
    ("write-conflict", WriteConflict, INSTALL, "has been modified", None),
];

/// The recordings of a flaw under a harmless fault are named so, and then as the flaw's own.
const UNDER_FAULTS: &str = "under-faults.";

static RECORDED: LazyLock<BTreeMap<String, (Evidence, Diagnosis)>> = LazyLock::new(|| {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded/evidence")).unwrap();
    let read = |file: fs::DirEntry| {
        let json = read_to_string(GzDecoder::new(File::open(file.path()).unwrap())).unwrap();
        let evidence: Evidence = serde_json::from_str(&json).unwrap();
        let diagnosis = diagnose(&evidence);
        (file.file_name().to_str().unwrap().replace(".json.gz", ""), (evidence, diagnosis))
    };
    files.map(Result::unwrap).map(read).collect()
});

fn evidence(name: &str) -> &'static Evidence {
    &RECORDED[name].0
}

fn diagnosis(name: &str) -> &'static Diagnosis {
    &RECORDED[name].1
}

#[test]
fn every_class_is_recorded_and_every_recording_is_expected() {
    let classes: BTreeSet<Class> = EXPECTED.iter().map(|(_, class, ..)| *class).collect();
    // An expectation or a warning has these, and its own tests.
    let of_checks =
        [Downtime, NotIdempotent, DataAtRisk, Leftovers, StaleConfig, StateDiverged, DanglingReference, ValueIgnored];
    // Only texts show these.
    let of_texts = [VersionSkew, OlmUnresolved];
    let diagnosed =
        Class::VARIANTS.iter().copied().filter(|class| !of_checks.contains(class) && !of_texts.contains(class));
    assert_eq!(classes, diagnosed.collect());
    let recorded: BTreeSet<&str> = RECORDED.keys().map(|name| name.trim_start_matches(UNDER_FAULTS)).collect();
    assert_eq!(recorded, EXPECTED.iter().map(|(name, ..)| *name).collect());
}

#[test]
fn each_failure_gets_its_class_its_object_and_its_deadline_with_or_without_a_harmless_fault() {
    let is_wrong = |(name, (_, found)): &(&String, &(Evidence, Diagnosis))| {
        let flaw = name.trim_start_matches(UNDER_FAULTS);
        let &(_, class, subject, reason, owner) = EXPECTED.iter().find(|(name, ..)| *name == flaw).unwrap();
        let told = found.summary.starts_with(subject) && found.summary.contains(reason);
        !told || (found.class, found.deadline.as_ref().map(|deadline| deadline.owner)) != (class, owner)
    };
    let wrong = RECORDED.iter().filter(is_wrong).map(|(name, (_, found))| format!("{name}: {}\n{found}", found.class));
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_flaw_keeps_its_fingerprint_in_another_attempt_and_no_other_flaw_has_it() {
    let mut groups: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (name, (_, diagnosis)) in RECORDED.iter() {
        let flaw = match name.trim_start_matches(UNDER_FAULTS) {
            "two-failures" => "config-missing",
            "immutable-field-half-applied" => "immutable-field",
            "cleared-warning" => "probe-failing",
            flaw => flaw,
        };
        assert_eq!(diagnosis.fingerprint, RECORDED[flaw].1.fingerprint, "{name}");
        groups.entry(&diagnosis.fingerprint).or_default().insert(flaw);
    }
    assert!(groups.values().all(|flaws| flaws.len() == 1), "{groups:#?}");
    assert!(RECORDED.keys().filter(|name| name.starts_with(UNDER_FAULTS)).count() >= 10);
}

#[test]
fn a_second_failure_is_listed_apart_and_only_where_there_is_one() {
    for (name, (_, diagnosis)) in RECORDED.iter() {
        let others: Vec<Class> = diagnosis.independent.iter().map(|other| other.class).collect();
        assert_eq!(others, if name == "two-failures" { vec![VolumeUnavailable] } else { vec![] }, "{name}");
    }
}

#[test]
fn a_warning_that_cleared_is_in_the_evidence_and_not_in_the_diagnosis() {
    assert!(evidence("cleared-warning").events.iter().any(|event| event.reason == "FailedMount"));
    assert_eq!(diagnosis("cleared-warning").symptoms, [RolloutStalled]);
    assert!(!diagnosis("cleared-warning").to_string().contains("site"));
}

#[test]
fn a_pod_that_helm_deleted_keeps_its_log() {
    for name in ["crash-loop", "failed-pods-left", "rbac-denied"] {
        let (evidence, pod) = (evidence(name), diagnosis(name).object.as_ref().unwrap());
        let seen = evidence.objects.iter().find(|seen| seen.object.reference() == *pod).unwrap();
        let owner = evidence.objects.iter().find(|owner| Some(owner.object.uid()) == seen.object.owner_uid()).unwrap();
        assert!(seen.deleted_at.or(owner.deleted_at).is_some(), "{name}");
        assert!(evidence.logs.iter().any(|log| log.pod == *pod && !log.text.is_empty()), "{name}");
    }
}

#[test]
fn advice_fits_the_particular_cause() {
    for (name, words) in [
        ("dns-failure", "ClusterFirstWithHostNet"),
        ("host-port-declared", "maxSurge"),
        ("rollout-stalled", "progressDeadlineSeconds"),
        ("cluster-setup", "kind config"),
        (
            "api-server-unavailable.errors",
            "retry the request to patch /apis/apps/v1/namespaces/default/deployments/shop-web",
        ),
        ("field-manager-conflict", "leave .data.mode out"),
        ("host-port-conflict", "configurable"),
        ("load-balancer-pending", "loadBalancerClass example.test/cloud"),
        ("oom-killed", "container web from 32Mi"),
        ("probe-failing", "the probe's path"),
        ("rbac-denied", "resources: [secrets], verbs: [list]"),
        ("release-conflict", "helm uninstall shop -n default"),
        ("volume-unavailable", "has no gp3"),
    ] {
        assert!(diagnosis(name).advice.contains(words), "{name}: {}", diagnosis(name).advice);
    }
}

#[test]
fn a_failed_upgrade_says_what_it_had_changed_and_a_refused_one_says_nothing() {
    let changed = |name| {
        diagnosis(name).changed.iter().map(|change| format!("{} {}", change.change, change.object)).collect::<Vec<_>>()
    };
    assert_eq!(changed("immutable-field-half-applied"), ["updated Service default/shop-web"]);
    assert!(changed("immutable-field").is_empty() && changed("crd-stored-version").is_empty());
}
