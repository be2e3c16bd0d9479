//! Faults, on a suite that the user wrote.

use serde_json::json;

use super::*;
use crate::diagnose::{Deadline, DeadlineOwner};
use crate::evidence::ApiCall;
use crate::results::{Exit, Impact, Recovery, Status};

fn pod() -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"image": "app"}]}})
}

/// Only the probes that match.
fn suite(run: &str, probes: &str, objects: &[Value], install: impl Fn(&mut MadeUp)) -> Explored {
    let suite =
        parse(&format!("{{version: 1, name: s, env: {{WAIT: 90s}}, steps: [{{name: install, run: {run:?}}}]}}"));
    let selection = ProbeSelection { probes: vec![probes.parse().unwrap()], ..ProbeSelection::default() };
    explore(Target::new(suite, None), selection, 9000, objects, install)
}

/// The step fails after so many seconds, of which it waited all but one.
fn time_out(attempt: &mut MadeUp, took: f64, owner: DeadlineOwner) {
    attempt.fail_at("install", Class::LoadBalancerPending, Failure::Step);
    let deadline = Deadline { owner, at: None, waited: Some(took - 1.0), sentence: String::new() };
    attempt.result.diagnosis.as_mut().unwrap().deadline = Some(deadline);
    (attempt.evidence.ended_at, attempt.evidence.steps[0].ended_at) = (took, took);
}

#[test]
fn a_delay_is_an_honest_limit_only_when_a_stated_timeout_is_what_ran_out() {
    let balancer = [json!({"apiVersion": "v1", "kind": "Service", "spec": {"type": "LoadBalancer"}})];
    for (run, took, allowed) in [
        ("helm install x . --wait --timeout 1m", 61.0, Some("1m")),
        ("kubectl wait x --timeout=45s", 46.0, Some("45s")),
        ("./install --wait-timeout \"${WAIT}\"", 91.0, Some("1m30s")),
        ("timeout 30 ./install", 30.1, Some("30s")),
        ("./install --timeout 300s", 12.0, None),
        ("kubectl wait crd/x --timeout 5s; ./install", 40.0, None),
        ("helm install x . --wait", 100.0, None),
        // The address came after 200s, and something had given up on it by then.
        ("helm install x . --wait --timeout 5m", 301.0, None),
    ] {
        let explored = suite(run, "slow-load-balancer", &balancer, |attempt| {
            if attempt.has_fault("delay: 3m20s") {
                time_out(attempt, took, DeadlineOwner::Installer);
            }
        });
        let row = explored.row("slow-load-balancer");
        match allowed {
            Some(allowed) => {
                assert_eq!(
                    (row.status, &row.summary),
                    (Status::Limit, &format!("the suite allows {allowed} (--timeout)"))
                );
                assert_eq!(row.attempts.len(), 2, "it is tried again well inside the timeout");
            }
            None => {
                assert!(row.status == Status::Finding && row.survives < row.breaks && row.attempts.len() > 2, "{run}")
            }
        }
    }
}

#[test]
fn a_progress_deadline_is_the_charts_own_and_so_a_flaw() {
    for (owner, status) in [(DeadlineOwner::Installer, Status::Limit), (DeadlineOwner::Progress, Status::Finding)] {
        let explored = suite("kubectl rollout status deploy/x --timeout 30s", "*", &[pod()], |attempt| {
            if attempt.has_fault("cpus: 0.25") {
                time_out(attempt, 31.0, owner);
            }
        });
        let row = explored.row("slow-node");
        assert_eq!(row.status, status);
        let place = |name| explored.names().iter().position(|other| *other == name).unwrap();
        let slowed = &explored.attempts[place("slow-node")].1;
        assert!(place("on-workers") < place("slow-node"));
        let mut later = explored.attempts.iter().filter(|(name, _)| name == "slow-node").skip(1);
        assert!(later.all(|(_, attempt)| attempt.alone), "its limit is found alone");
        assert_eq!(slowed.scenario.faults[0].to_string(), "{type: slow-node, cpus: 0.25, nodes: [worker, worker2]}");
    }
}

#[test]
fn on_cgroup_v1_the_slow_node_still_has_room_for_the_largest_cpu_limit() {
    let limited = |cpu: &str| json!({"resources": {"limits": {"cpu": cpu}}});
    let pod =
        [json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [limited("100m"), limited("200m"), {}]}})];
    for (on_cgroup_v1, cpus) in [(true, 0.3), (false, 0.25)] {
        let explored = suite("x", "slow-node", &pod, |attempt| attempt.facts.on_cgroup_v1 = on_cgroup_v1);
        assert_eq!(explored.row("slow-node").severity, Some(cpus));
    }
}

#[test]
fn an_api_error_is_excused_only_for_a_stock_tool_whose_step_then_succeeds() {
    for (agent, recovery, retry_class, status) in [
        ("Helm/3.19.0", Recovery::OnRetry, None, Status::Limit),
        ("kubectl/v1.34.1 (linux/amd64)", Recovery::OnRetry, None, Status::Limit),
        ("Helm/3.19.0", Recovery::Never, Some(Class::ReleaseConflict), Status::Limit),
        ("Helm/3.19.0", Recovery::Never, Some(Class::ImmutableField), Status::Finding),
        ("OpenAPI-Generator/31.0.0/python", Recovery::OnRetry, None, Status::Finding),
    ] {
        let explored = suite("./install", "busy-api-for-step-*", &[], |attempt| {
            attempt.evidence.api_clients.push(client(Caller::Step("install".into())));
            if attempt.has_fault("steps") && attempt.fail_at("install", Class::ApiServerUnavailable, Failure::Step) {
                (attempt.result.recovery, attempt.result.retry_class) = (Some(recovery), retry_class);
                attempt.facts.failed_agent = agent.into();
            }
        });
        assert_eq!(explored.row("busy-api-for-step-install").status, status, "{agent} {recovery}");
    }
}

#[test]
fn a_pod_that_is_only_late_after_api_errors_is_told_from_one_that_never_retries() {
    for (recovery, status) in [(Recovery::ByItself, Status::Limit), (Recovery::Never, Status::Finding)] {
        let explored = suite("./install --timeout 9s", "busy-api-for-pods", &[], |attempt| {
            attempt.evidence.api_clients.push(client(Caller::Other("operator".into())));
            let failure = Failure::Unhealthy { within: 3.0, output: None };
            if attempt.has_fault("pods") && attempt.fail_at("install", Class::ApiServerUnavailable, failure) {
                attempt.result.recovery = Some(recovery).filter(|_| attempt.asked.recovery);
            }
        });
        assert_eq!(explored.row("busy-api-for-pods").status, status);
    }
}

#[test]
fn a_held_port_is_a_limit_only_if_it_is_declared_and_its_scenario_can_be_pasted() {
    let container = json!({"args": ["--port=9100"], "ports": [{"containerPort": 80}]});
    let pod = [json!({"apiVersion": "v1", "kind": "Pod", "spec": {"hostNetwork": true, "containers": [container]}})];
    let explored = suite("x", "held-port-*", &pod, |attempt| {
        if attempt.has_fault("held-port") {
            attempt.fail_at("install", Class::HostPortConflict, Failure::Step);
        }
    });
    assert_eq!(
        ["held-port-80", "held-port-9100"].map(|name| explored.row(name).status),
        [Status::Limit, Status::Finding]
    );
    let scenario = explored.row("held-port-9100").scenario.as_ref().unwrap();
    let pasted = parse(&format!("version: 1\nname: s\nsteps: [{{name: install, run: x}}]\nscenarios:\n{scenario}"));
    assert_eq!(pasted.scenarios[1].faults, explored.attempts[1].1.scenario.faults);
}

#[test]
fn only_a_pod_from_a_later_replica_set_calls_for_workers() {
    let owned = |version: &str, kind: &str, uid: &str, owner: &str| {
        let metadata = json!({"uid": uid, "ownerReferences": [{"uid": owner}]});
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": {"hostNetwork": true}})
    };
    for (set, expected) in [("old", "baseline"), ("new", "baseline baseline same-node")] {
        let sets = ["old", "new"].map(|uid| owned("apps/v1", "ReplicaSet", uid, "app"));
        let objects = [sets, [owned("v1", "Pod", "a", "old"), owned("v1", "Pod", "b", set)]].concat();
        assert_eq!(suite("x", "same-node", &objects, |_| {}).names().join(" "), expected);
    }
}

#[test]
fn mild_faults_are_tried_together_and_apart_only_after_a_failure() {
    let objects = [pod(), json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"})];
    for (recovery, attempts, impact) in [
        (None, 0, None),
        (Some(Recovery::OnRetry), 1, Some(Impact::Minor)),
        (Some(Recovery::Never), 1, Some(Impact::Outage)),
    ] {
        let explored = suite("x", "{late-crd,slow-controllers}", &objects, |attempt| {
            if attempt.has_fault("late-crd") && recovery.is_some() {
                attempt.fail_at("install", Class::CrdMissing, Failure::Step);
                attempt.result.recovery = recovery.filter(|_| attempt.asked.recovery);
            }
        });
        assert_eq!((explored.count("late-crd"), explored.row("late-crd").impact), (attempts, impact));
        assert_eq!((explored.count("mild-faults"), explored.row("slow-controllers").status), (1, Status::Survives));
    }
}

#[test]
fn the_one_call_whose_error_is_passed_over_is_found_among_those_that_crash() {
    let paths = ["/api/v1/a", "/version", "/api/v1/b"];
    for is_broken in [true, false] {
        let explored = suite("x", "api-calls-op", &[], |attempt| {
            let calls = paths.map(|path| ApiCall { verb: "get".into(), path: path.into() });
            attempt.result.api_calls = [("deployment/a/op".into(), calls.into())].into();
            let Some(first) = attempt.asked.scenario.faults.first() else { return };
            if is_broken && first.to_string().contains("/version") {
                attempt.fail_at("install", Class::StateDiverged, Failure::Unhealthy { within: 9.0, output: None });
            } else if attempt.asked.suite.healthy.max_restarts == Some(0) {
                attempt.fail_at("install", Class::CrashLoop, Failure::Hopeless);
                let status = json!({"containerStatuses": [{"restartCount": 1, "state": {"running": {}}}]});
                attempt.evidence.objects.push(seen(1.0, json!({"apiVersion": "v1", "kind": "Pod", "status": status})));
            }
            attempt.result.faults[1..].iter_mut().for_each(|fault| fault.hits = 0);
        });
        let found: Vec<_> = explored.body().probes.iter().map(|row| (row.name.as_str(), row.status)).collect();
        assert_eq!(explored.count("api-calls-op-get-api-v1-a"), 0, "the pack has shown that it exits");
        let finding = is_broken.then_some(("api-calls-op-get-version", Status::Finding));
        assert_eq!(found, Vec::from_iter(finding.into_iter().chain([("api-calls-op", Status::Survives)])));
    }
}

#[test]
fn a_failed_baseline_fails_and_testing_nothing_gives_no_verdict() {
    let failing = suite("x", "*", &[pod()], |attempt| _ = attempt.fail_at("install", Class::CrashLoop, Failure::Step));
    assert_eq!((failing.names(), failing.results.exit()), (vec!["baseline"], Exit::Failed));
    assert_eq!(suite("x", "*", &[], |_| {}).results.exit(), Exit::NoVerdict);
}
