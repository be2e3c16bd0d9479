//! The reasoning, on evidence put together by the tests, one point at a time.

mod advice;
mod evidence;

use base64::prelude::{BASE64_STANDARD, Engine};
use evidence::*;
use serde_json::json;

use crate::diagnose::Class::*;
use crate::diagnose::{DeadlineOwner, diagnose, readings_before_masking};
use crate::evidence::{Caller, Evidence, Failure, NodeLog, Secrets};

const HELM_TIMEOUT: &str = "Error: UPGRADE FAILED: context deadline exceeded";
const STALLED: &str = "error: deployment \"api\" exceeded its progress deadline";
const PULLING: &str = "Pulling image \"example.test/api:1\"";
const PULLED: &str = "Successfully pulled image \"example.test/api:1\" in 1s";

fn mistyped_image() -> Attempt {
    let not_found = "Failed to pull image \"example.test/api:1\": rpc error: code = NotFound desc = not found";
    Attempt::new().app("api", waiting("ImagePullBackOff")).warning("api-pod", 2.0, "Failed", not_found)
}

#[test]
fn a_missed_progress_deadline_outranks_a_readiness_probe_even_after_it_has_vanished() {
    let slow = || {
        let attempt = Attempt::new().app("api", running(false)).pull(1.0, Some(1.3), None).missed_deadline("api", 6.0);
        attempt.warning("api-pod", 3.0, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
    };
    let healed = slow().then("api-pod", 8.0, running(true)).then("api", 8.0, rolled_out());
    for attempt in [slow(), healed] {
        let diagnosis = attempt.step_fails(STALLED);
        assert_eq!(
            diagnosis.summary,
            "Deployment shop/api missed its progress deadline of 5s while its pods were still starting."
        );
        assert_eq!((diagnosis.class, diagnosis.deadline.unwrap().owner), (RolloutStalled, DeadlineOwner::Progress));
    }
}

#[test]
fn a_pull_is_the_cause_when_it_outlasts_the_deadline_or_takes_most_of_it() {
    let start = |status| {
        Attempt::new().app("api", status).missed_deadline("api", 6.0).event("api-pod", 1.0, "Pulling", PULLING)
    };
    let under_way = start(waiting("ContainerCreating")).pull(1.0, None, None).step_fails(STALLED);
    assert_eq!((under_way.class, under_way.deadline.unwrap().waited), (ImagePullSlow, Some(5.0)));
    let unpacked_at_5 = || start(running(false)).event("api-pod", 5.0, "Pulled", PULLED);
    assert_eq!(unpacked_at_5().pull(1.0, Some(4.9), None).step_fails(STALLED).class, ImagePullSlow);
    assert_eq!(unpacked_at_5().pull(1.0, Some(1.4), None).step_fails(STALLED).class, RolloutStalled);
}

#[test]
fn a_rate_limited_pull_is_slow_and_an_unreachable_registry_is_unavailable() {
    let refused = |status, words: &str| {
        let message =
            format!("Failed to pull image \"example.test/api:1\": unexpected status from HEAD request: {words}");
        let attempt = Attempt::new().app("api", waiting("ImagePullBackOff")).pull(1.0, Some(1.1), Some(status));
        attempt
            .warning("api-pod", 1.2, "Failed", &message)
            .warning("api-pod", 1.3, "Failed", "Error: ErrImagePull")
            .unhealthy()
            .class
    };
    assert_eq!(refused(429, "429 Too Many Requests"), ImagePullSlow);
    assert_eq!(refused(502, "502 Bad Gateway"), ImageUnavailable);
}

#[test]
fn a_scripts_own_loop_is_tied_to_the_service_that_it_polled() {
    let attempt = || Attempt::new().load_balancer("front").app("api", running(false));
    let polls = [("get", "/api/v1/namespaces/shop/services/front", 200); 3];
    let diagnosis = attempt().asks(install(), &polls).step_fails("service/front created\nbootstrap failed");
    assert_eq!(
        diagnosis.to_string(),
        "  Service shop/front had no address when the installer gave up, 9.5s after creating it.
  The installer's own deadline fired; the step was allowed 2m.
    +0.5s   Service shop/front created
    +10.0s  install: exit 1: bootstrap failed"
    );
    assert_eq!(attempt().step_fails("service/front created\nbootstrap failed").class, Unknown);
}

#[test]
fn an_address_that_came_after_the_scripts_last_look_came_too_late() {
    let polls = [("get", "/api/v1/namespaces/shop/services/front", 200); 3];
    let class = |address_at| {
        let address = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}});
        let attempt = Attempt::new().load_balancer("front").then("front-service", address_at, address);
        attempt.asks(install(), &polls).step_fails("bootstrap failed").class
    };
    assert_eq!((class(9.4), class(9.6)), (Unknown, LoadBalancerPending));
}

#[test]
fn a_wait_lasts_until_the_step_ended_however_late_the_evidence_was_taken() {
    let deadline = |at| Attempt::new().load_balancer("front").evidence_taken_at(at).step_fails(HELM_TIMEOUT).deadline;
    assert_eq!(deadline(12.0), deadline(10.0));
    assert_eq!(deadline(12.0).unwrap().at, Some(10.0));
}

#[test]
fn a_bind_error_is_a_port_conflict_only_on_the_nodes_network() {
    let attempt = || {
        Attempt::new().app("api", crashed(1, "Error")).log("api-pod", "listen tcp :9104: bind: address already in use")
    };
    assert_eq!(attempt().unhealthy().class, CrashLoop);
    let diagnosis = attempt().spec("api-pod", "hostNetwork", json!(true)).step_fails(HELM_TIMEOUT);
    assert_eq!((diagnosis.class, diagnosis.symptoms), (HostPortConflict, vec![CrashLoop, RolloutStalled]));
}

#[test]
fn scheduling_counts_only_while_the_pod_is_unscheduled() {
    for (why, class) in [("didn't have free ports", HostPortConflict), ("were unschedulable", Unschedulable)] {
        let message = format!("0/2 nodes are available: 2 node(s) {why}.");
        let attempt = |status| Attempt::new().app("api", status).warning("api-pod", 1.0, "FailedScheduling", &message);
        assert_eq!(attempt(unscheduled(&message)).unhealthy().class, class);
        assert_eq!(attempt(crashed(0, "Completed")).unhealthy().class, CrashLoop);
    }
}

#[test]
fn a_ready_operator_that_never_asked_again_explains_its_resource() {
    let degraded = json!({"conditions": [{"type": "Available", "status": "False"}]});
    let attempt = || {
        Attempt::new().app("operator", running(true)).object(
            "example.test/v1",
            "Widget",
            "main",
            json!({}),
            degraded.clone(),
        )
    };
    let diagnosis = attempt().asks(pod("operator-pod"), &[("get", "/api", 500)]).unhealthy();
    assert_eq!(diagnosis.class, ApiServerUnavailable);
    assert_eq!(
        diagnosis.summary,
        "Pod shop/operator-pod never asked the API server again after its last request got a 500."
    );

    let got_past = attempt().asks(pod("operator-pod"), &[("get", "/api", 500), ("get", "/api", 200)]);
    assert_eq!(got_past.log("operator-pod", "etcdserver: request timed out").unhealthy().class, RolloutStalled);

    let bystander = attempt().app("agent", running(true)).asks(pod("agent-pod"), &[("get", "/api", 500)]);
    assert_eq!(
        bystander.asks(pod("operator-pod"), &[("list", "/apis/example.test/v1/widgets", 200)]).unhealthy().class,
        RolloutStalled
    );
}

#[test]
fn an_operator_that_gave_up_on_a_request_and_reported_it_explains_its_resource() {
    let degraded = json!({"conditions": [{"type": "Available", "status": "False"}]});
    let class = |attempt: Attempt, requests: &[(&str, &str, u16)]| {
        let attempt = attempt.app("operator", running(true));
        let attempt = attempt.object("example.test/v1", "Widget", "main", json!({}), degraded.clone());
        attempt.asks(pod("operator-pod"), requests).unhealthy().class
    };
    let create = |status| ("create", "/apis/apps/v1/namespaces/shop/deployments", status);
    let report = |status| ("patch", "/apis/example.test/v1/namespaces/shop/widgets/main/status", status);
    let event = ("create", "/api/v1/namespaces/shop/events", 500);
    assert_eq!(class(Attempt::new(), &[create(500), report(500), report(200)]), ApiServerUnavailable);
    assert_eq!(class(Attempt::new(), &[create(500), create(201), report(200)]), RolloutStalled);
    assert_eq!(class(Attempt::new(), &[event, report(500), report(200)]), RolloutStalled);
    assert_eq!(class(Attempt::new().app("db", crashed(1, "Error")), &[create(500), report(200)]), CrashLoop);
}

#[test]
fn a_wait_that_an_error_cut_short_had_no_deadline() {
    let output = "Waiting for deployment \"api\" rollout to finish: 0 of 1 updated replicas are available...\n\
                  Error from server (InternalError): etcdserver: request timed out";
    let diagnosis = Attempt::new().app("api", running(false)).step_fails(output);
    assert_eq!((diagnosis.class, diagnosis.deadline), (ApiServerUnavailable, None));
}

#[test]
fn a_job_that_got_past_its_failed_pod_leaves_only_that_pod() {
    let complete = json!({"conditions": [{"type": "Complete", "status": "True"}]});
    let attempt =
        Attempt::new().job("seed", complete).log("seed-pod", "dial tcp: lookup db on 10.96.0.10:53: no such host");
    let diagnosis = attempt.unhealthy();
    assert_eq!(diagnosis.class, FailedPodsLeft);
    assert!(diagnosis.summary.starts_with("Pod shop/seed-pod was left failed, though Job shop/seed succeeded"));
}

#[test]
fn api_errors_that_the_installer_survived_do_not_hide_a_mistyped_image() {
    let path = "/apis/apps/v1/namespaces/shop/deployments/api";
    let output = format!("Error from server (InternalError): etcdserver: request timed out\n{HELM_TIMEOUT}");
    for last in [200, 500] {
        let diagnosis =
            mistyped_image().asks(install(), &[("get", path, 500), ("get", path, last)]).step_fails(&output);
        assert_eq!(diagnosis.class, ImageUnavailable);
    }
}

#[test]
fn a_step_that_ends_on_a_failed_request_met_a_busy_api_server() {
    let attempt = || Attempt::new().app("api", running(false));
    let failed =
        [("create", "/api/v1/namespaces/shop/services", 500), ("update", "/api/v1/namespaces/shop/secrets/r", 200)];
    for output in ["", "Error: INSTALLATION FAILED: etcdserver: request timed out"] {
        assert_eq!(attempt().asks(install(), &failed).step_fails(output).class, ApiServerUnavailable);
    }
    let retried = [failed[0], ("create", failed[0].1, 201)];
    let output = "Error from server (InternalError): try later\nservice/api created";
    assert_eq!(attempt().asks(install(), &retried).step_fails(output).class, Unknown);
}

#[test]
fn a_steps_own_reason_is_not_explained_by_the_cluster() {
    let immutable = "The Deployment \"api\" is invalid: spec.selector: Invalid value: {}: field is immutable";
    for (output, class) in [(immutable, ImmutableField), ("FAIL: expected 3 rows, got 2", Unknown), ("", Unknown)] {
        let diagnosis =
            Attempt::new().app("api", waiting("ContainerCreating")).load_balancer("front").step_fails(output);
        assert_eq!((diagnosis.class, diagnosis.deadline, diagnosis.independent), (class, None, vec![]));
    }
}

#[test]
fn what_a_step_reported_as_done_is_not_what_it_failed_at() {
    let class = |output: &str| mistyped_image().step_fails(&format!("{output}\nthe shop is closed")).class;
    assert_eq!(class("checking deployment/api"), ImageUnavailable);
    assert_eq!((class("deployment.apps/api created"), class("deployment/api successfully scaled")), (Unknown, Unknown));
}

#[test]
fn what_a_rollback_deleted_still_counts() {
    let attempt = mistyped_image().deleted("api-pod", 3.0).then("api", 3.0, rolled_out());
    let output = "Error: UPGRADE FAILED: release a failed, and has been rolled back due to atomic being set: context deadline exceeded";
    assert_eq!(attempt.step_fails(output).class, ImageUnavailable);
}

#[test]
fn a_webhook_is_followed_to_its_backend() {
    let output = "Error: failed calling webhook \"a.test\": Post \"https://api.shop.svc:443/v\": connection refused";
    let diagnosis = mistyped_image().service("api").step_fails(output);
    assert_eq!(diagnosis.class, ImageUnavailable);
    assert!(diagnosis.symptoms.contains(&WebhookUnavailable));
    assert_eq!(Attempt::new().app("api", running(false)).service("api").step_fails(output).class, WebhookUnavailable);
}

#[test]
fn a_crash_is_independent_unless_its_log_names_what_is_broken() {
    let attempt = |log| mistyped_image().service("api").app("web", crashed(1, "Error")).log("web-pod", log).unhealthy();
    let others = |log| attempt(log).independent.iter().map(|other| other.class).collect::<Vec<_>>();
    assert_eq!(attempt("fatal: bad flag").class, ImageUnavailable);
    assert_eq!(others("fatal: bad flag"), [CrashLoop]);
    assert_eq!(others("fatal: dial tcp api:80: connection refused"), []);
}

#[test]
fn memory_and_liveness_probes_explain_a_crash_loop() {
    assert_eq!(Attempt::new().app("api", crashed(137, "OOMKilled")).unhealthy().class, OomKilled);
    let killed = Attempt::new().app("api", crashed(137, "Error"));
    let killed = killed.event("api-pod", 4.0, "Killing", "Container main failed liveness probe, will be restarted");
    assert_eq!(killed.unhealthy().class, ProbeFailing);
}

#[test]
fn a_mount_that_succeeded_later_is_no_cause() {
    let missing = "MountVolume.SetUp failed for volume \"tls\" : secret \"tls\" not found";
    let attempt =
        || Attempt::new().app("api", waiting("ContainerCreating")).warning("api-pod", 1.0, "FailedMount", missing);
    assert_eq!(attempt().unhealthy().class, ConfigMissing);
    assert_eq!(attempt().event("api-pod", 9.8, "Pulling", PULLING).unhealthy().class, RolloutStalled);
}

#[test]
fn a_fingerprint_survives_renaming_and_tells_causes_apart() {
    let crash = |release: &str, log: &str| {
        let name = format!("{release}-api");
        let attempt = Attempt::new().app(&name, crashed(1, "Error")).log(&format!("{name}-pod"), log);
        attempt.unhealthy().fingerprint
    };
    let first = crash("blue", "10:00:01 fatal: cannot reach 10.244.0.7:5432");
    assert_eq!(first, crash("green", "11:42:09 fatal: cannot reach 10.244.1.19:5432"));
    assert_ne!(first, crash("blue", "10:00:01 fatal: unknown setting"));
}

#[test]
fn a_cluster_that_fails_gets_advice_from_its_nodes_logs() {
    let advice = |log: &str| {
        let failure =
            Some(Failure::Cluster { message: "ERROR: failed to create cluster: could not find a log line".into() });
        let diagnosis = diagnose(&Evidence {
            failure,
            node_logs: vec![NodeLog { node: "n".into(), text: log.into() }],
            ..Default::default()
        });
        assert_eq!(diagnosis.class, ClusterSetup);
        diagnosis.advice
    };
    assert!(advice("Failed to create control group inotify object: Too many open files").contains("sysctl"));
    assert!(advice("write /var/lib/a: no space left on device").contains("disk"));
    assert!(advice("Failed to mount cgroup at /sys/fs/cgroup/systemd").contains("cgroup v2"));
    assert!(advice("INFO: detected cgroup v1\nInotify watches set up").contains("doctor"));
}

#[test]
fn a_kubelet_that_does_not_start_is_quoted_before_kubeadms_error_and_that_before_its_hints() {
    let summary = |journal: &str| {
        let message = "ERROR: failed to create cluster: failed to init node with kubeadm: exit status 1\n\
            error: error execution phase wait-control-plane: failed while waiting for the kubelet to start\n\
            Unfortunately, an error has occurred, likely caused by:\n\t- The kubelet is not running";
        let failure = Some(Failure::Cluster { message: message.into() });
        let node_logs = vec![NodeLog { node: "n".into(), text: journal.into() }];
        diagnose(&Evidence { failure, node_logs, ..Default::default() }).summary
    };
    let passing = "Jan 05 10:00:00 n kubelet[9]: E0105 10:00:00.1 9 a.go:1] \"Failed to watch\" err=\"refused\"\n";
    let fatal = "Jan 05 10:00:01 n kubelet[9]: E0105 10:00:01.1 9 run.go:72] \"command failed\" err=\"no such slice\"\n\
        Jan 05 10:00:01 n systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE\n";
    assert!(summary(&[passing, fatal, passing].concat()).ends_with("the kubelet exits: no such slice."));
    assert!(summary(passing).ends_with("failed while waiting for the kubelet to start."));
}

#[test]
fn an_image_that_cannot_run_is_an_arch_mismatch() {
    let failure = Some(Failure::Image { image: "a:1".into(), message: "it holds amd64 binaries".into() });
    assert_eq!(diagnose(&Evidence { failure, ..Default::default() }).class, ArchMismatch);
}

#[test]
fn a_steps_or_a_pods_words_never_blame_the_machine() {
    let full = "write /data/journal: no space left on device";
    assert_eq!(Attempt::new().step_fails(&format!("Error: {full}")).class, Unknown);
    assert_eq!(Attempt::new().app("api", crashed(1, "Error")).log("api-pod", full).unhealthy().class, CrashLoop);
    let warned = Attempt::new().app("api", waiting("ContainerCreating")).warning("api-pod", 2.0, "Failed", full);
    assert_eq!(warned.unhealthy().class, RolloutStalled);
}

#[test]
fn the_api_servers_status_explains_a_step_that_says_nothing() {
    for (code, message, class) in [
        (403, "pods is forbidden: User \"ci\" cannot create resource \"pods\" in API group \"\"", RbacDenied),
        (403, "pods \"a\" is forbidden: exceeded quota: small", AdmissionDenied),
        (429, "Cannot evict pod as it would violate the pod's disruption budget.", EvictionBlocked),
        (429, "Too many requests, please try again later.", ApiServerUnavailable),
        (500, "Internal error occurred: failed calling webhook \"a.test\": EOF", WebhookUnavailable),
        (422, "Service \"a\" is invalid: spec.ports: Required value", InvalidManifest),
        (404, "configmaps \"a\" is gone", Unknown),
    ] {
        let attempt = Attempt::new().refused(install(), "/api/v1/namespaces/shop/pods", code, message);
        assert_eq!(attempt.step_fails("").class, class, "{message}");
    }
}

#[test]
fn what_the_health_check_established_is_the_class_unless_a_cause_lies_behind_it() {
    let class = |attempt: Attempt| {
        attempt.service("api").established("api-service", ServiceUnreachable, "leads nowhere").unhealthy().class
    };
    assert_eq!(class(Attempt::new().app("api", running(true))), ServiceUnreachable);
    assert_eq!(class(mistyped_image()), ImageUnavailable);
    let killed = Attempt::new().app("api", crashed(137, "Error")).established("api-pod", ProbeFailing, "was killed");
    assert_eq!(killed.unhealthy().summary, "Pod shop/api-pod was killed.");
}

#[test]
fn a_wait_came_too_early_only_if_nothing_is_broken() {
    let output = "error: no matching resources found";
    assert_eq!(Attempt::new().app("api", waiting("ContainerCreating")).step_fails(output).class, WaitedTooEarly);
    assert_eq!(mistyped_image().step_fails(output).class, ImageUnavailable);
}

#[test]
fn a_failed_upgrade_lists_what_it_changed_and_did_not_take_back() {
    let attempt = || Attempt::new().service("api").service("new");
    let changed = |attempt: Attempt| attempt.step_fails("").to_string().lines().last().unwrap().to_owned();
    let half = changed(attempt().changed("api-service", 1.0, None));
    assert_eq!(half, "  Changed:  before it failed, the step updated Service shop/api, created Service shop/new");
    assert!(changed(attempt().changed("api-service", 1.0, Some(2.0))).ends_with("the step created Service shop/new"));
    assert_eq!(attempt().step_fails("").changed, []);
}

#[test]
fn a_hook_that_helm_3_saw_fail_met_no_deadline() {
    let failed = json!({"conditions": [{"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"}]});
    let watches = [("watch", "/apis/batch/v1/namespaces/shop/jobs", 200); 2];
    let output =
        "Error: UPGRADE FAILED: pre-upgrade hooks failed: 1 error occurred:\n\t* job seed failed: BackoffLimitExceeded";
    let diagnosis = Attempt::new().job("seed", failed).asks(install(), &watches).step_fails(output);
    assert_eq!((diagnosis.class, diagnosis.deadline), (FailedPodsLeft, None));
}

#[test]
fn what_a_step_polled_for_in_vain_is_explained_by_the_pod_that_should_have_made_it() {
    let polls = [("get", "/api/v1/namespaces/shop/configmaps/board", 404); 4];
    let class = |status| {
        let attempt =
            Attempt::new().app("operator", running(true)).asks(pod("operator-pod"), &[("get", "/version", status)]);
        attempt.asks(install(), &polls).step_fails("Error from server (NotFound): configmaps \"board\" not found").class
    };
    assert_eq!((class(500), class(200)), (ApiServerUnavailable, ConfigMissing));
}

#[test]
fn a_password_that_is_a_word_of_the_error_changes_no_class() {
    let mut secrets = Secrets::default();
    let data = json!({"password": BASE64_STANDARD.encode("immutable")});
    secrets.learn(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "data": data}).into());
    let mask = secrets.mask();
    let output = "The Service \"db\" is invalid: spec.clusterIP: Invalid value: \"\": field is immutable".into();
    let mut evidence =
        Evidence { failure: Some(Failure::Unhealthy { within: 1.0, output: Some(output) }), ..Default::default() };
    let readings = readings_before_masking(&evidence, &mask);
    mask.evidence(&mut evidence);
    assert_eq!(diagnose(&evidence).class, InvalidManifest);

    let stored = serde_json::to_string(&Evidence { readings, ..evidence }).unwrap();
    let diagnosis = diagnose(&serde_json::from_str(&stored).unwrap());
    assert_eq!(diagnosis.class, ImmutableField);
    assert!(diagnosis.summary.contains("field is [masked"), "{}", diagnosis.summary);
}

fn install() -> Caller {
    Caller::Step("install".into())
}
