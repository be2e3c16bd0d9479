//! The life cycle, values and ci files of a chart.

use serde_json::json;

use super::*;
use crate::chart::{Chart, CiFile, Place, Release, Rendered, Setting, Software, Source, Values};
use crate::diagnose::{Change, ChangeKind};
use crate::evidence::{Object, ObjectRef, Problem};
use crate::health::Warning;
use crate::plan::Shard;
use crate::results::{Exit, Impact, ResultClass, Status};

fn deployment(spec: Value) -> Value {
    let mut object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": spec});
    let container = json!({"name": "app", "image": "app", "livenessProbe": {"tcpSocket": {"port": 80}}});
    object["spec"]["template"] = json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [container]}});
    object
}

fn service() -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "app"}, "spec": {"selector": {"app": "a"}}})
}

fn balancer() -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "spec": {"type": "LoadBalancer"}})
}

fn name_of(object: Value) -> ObjectRef {
    Object::from(object).reference()
}

fn running() -> Vec<Value> {
    vec![
        deployment(json!({})),
        service(),
        json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"image": "a"}]}}),
    ]
}

/// A remote chart with a password, the ci files `lb` and `other`, and values of each risk.
fn target() -> Target {
    let place = Place::Remote { reference: "repo/app".into(), version: None };
    let source = Source::Chart(Chart { place, copy: Some("/scratch/app".into()), repositories: None });
    let values = Values { settings: Setting::parse("x=a: b,url=db://app:hunter2@db").unwrap(), ..Values::default() };
    let release = Release { name: "app".into(), namespace: None, source, values };
    let rendered = |release| Rendered::new(release, vec![deployment(json!({})).into(), service().into()]);
    let file = |name: &str| {
        let path = std::path::PathBuf::from(format!("/ci/{name}-values.yaml"));
        let mut rendered = rendered(release.with_file(&path));
        rendered.objects.extend((name == "lb").then(|| balancer().into()));
        CiFile { rendered, path, text: String::new() }
    };
    let software = Software { ci_files: vec![file("lb"), file("other")], ..Software::of(rendered(release.clone())) };
    let change = |(key, risk): (&str, Risk)| {
        let (after, objects) = (vec![Setting::of_value(key, &json!(1))], software.current.objects.clone());
        ValueChange { key: key.into(), risk, before: Vec::new(), after, objects, set: 0 }
    };
    let risks = [
        ("size", Risk::Storage),
        ("port", Risk::Port),
        ("a", Risk::Feature),
        ("b", Risk::Feature),
        ("c", Risk::Feature),
    ];
    let changes = risks.map(change).into();
    Target { changes, ..Target::new(parse("{version: 1, name: app, steps: [{name: i, run: x}]}"), Some(software)) }
}

fn with_earlier() -> Target {
    let mut target = target();
    let software = target.software.as_mut().unwrap();
    software.earlier = Some(software.current.clone());
    target
}

fn chart(install: impl Fn(&mut MadeUp)) -> Explored {
    explore(target(), ProbeSelection::default(), 9000, &running(), install)
}

fn warn(attempt: &mut MadeUp, class: Class) {
    attempt.result.warnings.push(Warning { class, object: name_of(service()), message: "is in doubt".into() });
}

fn unmet(attempt: &mut MadeUp, step: &str, classes: &[Class]) {
    if attempt.fail_at(step, classes[0], Failure::Unmet) {
        attempt.result.diagnosis.as_mut().unwrap().object = Some(name_of(service()));
        attempt.evidence.problems =
            classes.iter().map(|class| Problem::of(name_of(service()), "broke").classed(*class)).collect();
    }
}

#[test]
fn a_sound_chart_has_its_life_cycle_in_one_attempt_and_its_features_in_another() {
    let explored = chart(|_| {});
    assert!(explored.body().probes.iter().all(|row| row.status == Status::Survives), "{:#?}", explored.body().probes);
    assert_eq!(explored.results.exit(), Exit::Ok);
    let suite = |name| &explored.attempts.iter().find(|(its, _)| its == name).unwrap().1.suite;
    let steps: Vec<_> = suite("life-cycle").steps.iter().map(|step| step.name.as_str()).collect();
    assert_eq!(steps, ["install", "upgrade", "rollback", "uninstall", "reinstall", "restart-1"]);
    assert!(suite("values").steps[0].run.contains(" --set a=1 --set b=1 --set c=1 "));
    assert_eq!(["life-cycle", "values", "mild-faults"].map(|name| explored.count(name)), [1; 3]);
}

/// Each way for a pod's spec to say that only one fits on a node.
fn ways_to_keep_apart() -> [Value; 3] {
    let rule = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "a"}}});
    [
        json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}}}),
        json!({"hostNetwork": true}),
        json!({"containers": [{"name": "app", "image": "app", "ports": [{"containerPort": 80, "hostPort": 80}]}]}),
    ]
}

fn deployment_of(replicas: u32, pod: &Value) -> Object {
    let mut object = deployment(json!({"replicas": replicas}));
    object["spec"]["template"]["spec"].as_object_mut().unwrap().extend(pod.as_object().unwrap().clone());
    object.into()
}

#[test]
fn a_value_that_keeps_pods_apart_shares_no_attempt_with_one_that_adds_pods() {
    for pod in ways_to_keep_apart() {
        let mut target = target();
        target.changes[2].objects[0] = deployment_of(1, &pod);
        target.changes[3].objects[0] = deployment_of(3, &json!({}));
        let explored = explore(target, ProbeSelection::default(), 9000, &running(), |_| {});
        let steps = explored.attempts.iter().flat_map(|(_, attempt)| &attempt.suite.steps);
        let with_a: Vec<_> = steps.filter(|step| step.run.contains("--set a=1")).collect();
        assert_eq!(with_a.len(), 2, "an install and an upgrade");
        assert!(with_a.iter().all(|step| step.run.contains("--set c=1") && !step.run.contains("--set b=1")), "{pod}");
    }
}

#[test]
fn values_of_two_sets_share_neither_an_install_nor_an_upgrade() {
    let mut target = target();
    target.changes[3].set = 1;
    let explored = explore(target, ProbeSelection::default(), 9000, &running(), |_| {});
    let steps = explored.attempts.iter().flat_map(|(_, attempt)| &attempt.suite.steps);
    let with_a: Vec<_> = steps.filter(|step| step.run.contains("--set a=1")).collect();
    assert_eq!(with_a.len(), 2, "an install and an upgrade");
    assert!(with_a.iter().all(|step| step.run.contains("--set c=1") && !step.run.contains("--set b=1")));
}

#[test]
fn a_chart_whose_pods_always_keep_apart_starts_on_workers_and_its_values_still_share_an_attempt() {
    for pod in ways_to_keep_apart() {
        let mut target = target();
        target.software.as_mut().unwrap().current.objects[0] = deployment_of(2, &pod);
        target.changes.iter_mut().for_each(|change| change.objects[0] = deployment_of(2, &pod));
        assert_eq!(target.baseline().nodes, Nodes::TwoWorkers, "{pod}");
        let explored = explore(target, ProbeSelection::default(), 9000, &running(), |_| {});
        let mut steps = explored.attempts.iter().flat_map(|(_, attempt)| &attempt.suite.steps);
        assert!(steps.any(|step| step.run.contains(" --set a=1 --set b=1 --set c=1 ")), "{pod}");
    }
}

#[test]
fn a_chain_that_lacks_the_reinstall_installs_again_before_it_goes_on() {
    let selection = ProbeSelection { skips: vec!["reinstall".parse().unwrap()], ..ProbeSelection::default() };
    let explored = explore(target(), selection, 9000, &running(), |_| {});
    let chain = &explored.attempts.iter().find(|(name, _)| name == "life-cycle").unwrap().1.suite;
    let steps: Vec<_> = chain.steps.iter().map(|step| step.name.as_str()).collect();
    assert_eq!(steps[3..], ["uninstall", "install-for-restart", "restart-1"]);
}

#[test]
fn the_saved_suite_is_the_smallest_that_failed_and_holds_no_secret_or_copy() {
    let explored = chart(|attempt| _ = attempt.fail_at("rollback", Class::CrashLoop, Failure::Step));
    let row = explored.row("rollback");
    assert_eq!((row.status, row.attempts.len()), (Status::Finding, 2));
    let (text, ran) =
        (row.suite.as_ref().unwrap(), &explored.attempts.iter().find(|(name, _)| name == "rollback").unwrap().1.suite);
    let mut expected = ran.steps.clone();
    let copy = crate::chart::relative("/scratch/app".as_ref(), &ran.folder);
    expected.iter_mut().for_each(|step| step.run = step.run.replace(&copy, "repo/app"));
    assert_eq!((parse(text).steps, parse(text).healthy), (expected, ran.healthy.clone()));
    assert_eq!(ran.env["SET_URL"], "hunter2");
    assert!(!serde_json::to_string(&explored.results.search).unwrap().contains("hunter2"));
    assert_eq!(explored.row("reinstall").status, Status::Survives, "the chain goes on");
}

#[test]
fn an_uninstall_that_hangs_is_waited_for_only_to_confirm_it() {
    let explored = chart(|attempt| _ = attempt.fail_at("helm uninstall", Class::StuckTerminating, Failure::Step));
    let uninstalls =
        explored.attempts.iter().filter(|(_, attempt)| attempt.suite.steps.iter().any(|step| step.name == "uninstall"));
    assert_eq!((explored.row("uninstall").status, uninstalls.count()), (Status::Finding, 2));
    assert_eq!(explored.row("reinstall").summary, "it builds on uninstall, which did not go through");
}

#[test]
fn one_value_of_a_pack_is_blamed_and_a_feature_counts_only_if_it_forgets_its_config_map() {
    for (class, status) in [
        (Class::CrashLoop, Status::Warning),
        (Class::CrdMissing, Status::NotTried),
        (Class::ConfigMissing, Status::Finding),
    ] {
        let explored = chart(|attempt| {
            if attempt.fail_at("b=1", class, Failure::Step) {
                let spec = json!({"template": {"spec": {"volumes": [{"configMap": {"name": "app-b"}}]}}});
                attempt
                    .evidence
                    .objects
                    .push(seen(1.0, json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec})));
            }
        });
        assert_eq!(
            ["with-a", "with-b", "with-c"].map(|name| explored.row(name).status),
            [Status::Survives, status, Status::Survives]
        );
        assert_eq!(explored.row("upgrade-with-b").status, Status::NotTried);
    }
}

/// The value `port` makes a probe, or else a Service, ask for 8080 in place of 80. `fails` is given the attempt's number.
fn with_moved_port(class: Class, sockets: &str, fails: fn(u32) -> bool) -> Explored {
    let objects = |port: u16| {
        let probe = (class == Class::ProbeFailing).then(|| json!({"httpGet": {"port": "web"}}));
        let container =
            json!({"image": "a", "ports": [{"name": "web", "containerPort": port}], "livenessProbe": probe});
        let status = json!({"containerStatuses": [{"containerID": "containerd://abc123"}]});
        let metadata = json!({"name": "app", "labels": {"app": "a"}});
        let spec = json!({"containers": [container]});
        let mut service = service();
        service["spec"]["ports"] = json!([{"protocol": "TCP", "targetPort": port}]);
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status});
        [deployment(json!({})), service, pod]
    };
    let selection = ProbeSelection { probes: vec!["with-port".parse().unwrap()], ..ProbeSelection::default() };
    explore(target(), selection, 9000, &objects(80), |attempt| {
        if fails(attempt.asked.number) && attempt.fail_at("port=1", class, Failure::Step) {
            attempt.evidence.objects = objects(8080).map(|object| seen(1.0, object)).into();
            attempt.facts.sockets = sockets.into();
        }
    })
}

#[test]
fn one_short_attempt_shows_a_moved_port_if_the_program_stays_on_the_old_one() {
    for (class, asker) in [(Class::ProbeFailing, "probe"), (Class::ServiceUnreachable, "Service")] {
        let explored = with_moved_port(class, "tcp 80 0::/abc123", |_| true);
        let row = explored.row("with-port");
        assert_eq!((row.status, row.attempts.len()), (Status::Finding, 1));
        assert_eq!(row.summary, format!("Pod app still listens on port 80, and its {asker} asks for 8080"));
        assert_eq!(parse(row.suite.as_ref().unwrap()).healthy.within, Duration::from_secs(12));
    }
}

#[test]
fn with_no_such_proof_only_the_whole_wait_counts() {
    let proven = with_moved_port(Class::ProbeFailing, "tcp 80 0::/abc123", |_| true);
    for sockets in ["", "tcp 80 0::/another", "udp 80 0::/abc123", "tcp 80 0::/abc123\ntcp 8080 0::/abc123"] {
        let explored = with_moved_port(Class::ProbeFailing, sockets, |_| true);
        let row = explored.row("with-port");
        assert_eq!((row.status, row.attempts.len()), (Status::Finding, 2), "{sockets}");
        assert_eq!(parse(row.suite.as_ref().unwrap()).healthy.within, Duration::from_secs(36));
        assert_eq!(row.fingerprint, proven.row("with-port").fingerprint);

        let only_slow = with_moved_port(Class::ProbeFailing, sockets, |number| number == 1);
        assert_eq!(only_slow.row("with-port").status, Status::Survives, "{sockets}");
    }
}

#[test]
fn an_image_that_cannot_be_pulled_is_waited_for_once_and_holds_up_no_other_value() {
    let container = json!({"name": "extra", "image": "extra"});
    let mut target = target();
    for change in target.changes.iter_mut().filter(|change| ["a", "b", "port"].contains(&change.key.as_str())) {
        change.objects.push(json!({"kind": "Job", "spec": {"containers": [container]}}).into());
    }
    let explored = explore(target, ProbeSelection::default(), 9000, &running(), |attempt| {
        if ["a=1", "b=1", "port=1"]
            .iter()
            .any(|words| attempt.fail_at(words, Class::ImageUnavailable, Failure::Hopeless))
        {
            let status =
                json!({"containerStatuses": [{"name": "extra", "state": {"waiting": {"reason": "ErrImagePull"}}}]});
            let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}, "status": status});
            attempt.evidence.objects.push(seen(1.0, pod));
        }
    });
    assert_eq!(explored.count("with-port") + explored.count("values-with-images"), 1);
    for name in ["with-a", "with-b", "with-port"] {
        assert_eq!(explored.row(name).summary, "needs what this cluster lacks: extra could not be pulled");
    }
    assert_eq!(explored.row("with-c").status, Status::Survives);
}

#[test]
fn downtime_is_a_finding_only_where_none_is_promised() {
    let budget = |app| json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": {"selector": {"matchLabels": {"app": app}}}});
    let two = json!({"replicas": 2});
    for (probe, spec, budget, status) in [
        ("restart", json!({"replicas": 1}), budget("a"), Status::Warning),
        ("restart", two.clone(), budget("b"), Status::Finding),
        ("restart", json!({"replicas": 2, "strategy": {"type": "Recreate"}}), budget("a"), Status::Warning),
        ("restart", json!({"strategy": {"rollingUpdate": {"maxUnavailable": 0}}}), budget("b"), Status::Finding),
        ("drain", two.clone(), budget("b"), Status::Warning),
        ("drain", two, budget("a"), Status::Finding),
    ] {
        let selection = ProbeSelection { probes: vec![probe.parse().unwrap()], ..ProbeSelection::default() };
        let objects = [deployment(spec.clone()), service(), budget];
        let explored = explore(target(), selection, 900, &objects, |attempt| unmet(attempt, probe, &[Class::Downtime]));
        assert_eq!((explored.body().probes.len(), explored.row(probe).status), (1, status), "{probe} {spec}");
    }
}

#[test]
fn a_minor_flaw_neither_hides_nor_excuses_a_finding() {
    let explored = chart(|attempt| unmet(attempt, "restart-1", &[Class::Downtime, Class::DataAtRisk]));
    assert_eq!((explored.row("restart").impact, explored.results.exit()), (Some(Impact::Data), Exit::Failed));

    // The same crash, where it is minor and where it is not.
    let explored =
        chart(|attempt| _ = ["a=1", "other-values"].map(|step| attempt.fail_at(step, Class::CrashLoop, Failure::Step)));
    assert_eq!(["with-a", "values-other"].map(|name| explored.row(name).status), [Status::Warning, Status::Finding]);
}

#[test]
fn a_known_flaw_is_not_confirmed_or_narrowed_down_again() {
    let explored = chart(|attempt| {
        if attempt.asked.scenario.faults.is_empty() {
            unmet(attempt, "upgrade", &[Class::DataAtRisk]);
        }
    });
    assert_eq!(
        (explored.body().findings, explored.count("upgrade-with-port"), explored.count("upgrade-values")),
        (1, 1, 1)
    );
    assert!(explored.row("upgrade-with-port").summary.starts_with("as in same-again: "));
    assert!(explored.row("upgrade-with-a").summary.starts_with("nothing new"));
}

#[test]
fn a_refused_upgrade_is_a_finding_only_if_it_had_changed_something() {
    for (class, output, has_changed, status, impact) in [
        (Class::ImmutableField, "", true, Status::Finding, Some(Impact::Data)),
        (Class::ImmutableField, "", false, Status::Warning, Some(Impact::Minor)),
        (Class::InvalidManifest, "execution error at (a.yaml:1:2): no", false, Status::Survives, None),
    ] {
        let explored = chart(|attempt| {
            if attempt.asked.scenario.name == "upgrade-with-size" && attempt.fail_at("size=1", class, Failure::Step) {
                let change = Change { object: name_of(service()), change: ChangeKind::Updated };
                attempt.result.diagnosis.as_mut().unwrap().changed.extend(has_changed.then_some(change));
                attempt.result.output = Some(output.into());
            }
        });
        let row = explored.row("upgrade-with-size");
        assert_eq!((row.status, row.impact), (status, impact));
    }
}

#[test]
fn a_warning_is_a_finding_only_once_a_strict_suite_has_failed_on_it() {
    for (fails, status) in [(true, Status::Finding), (false, Status::Warning)] {
        let explored = chart(|attempt| match attempt.asked.suite.healthy.strict {
            true if fails => {
                _ = attempt.fail_at(
                    "port=1",
                    Class::ServiceUnreachable,
                    Failure::Unhealthy { within: 9.0, output: None },
                )
            }
            false if attempt.step("port=1").is_some() => warn(attempt, Class::ServiceUnreachable),
            _ => {}
        });
        let row = explored.row("with-port");
        assert_eq!(
            (row.status, row.suite.as_ref().map(|text| parse(text).healthy.strict)),
            (status, fails.then_some(true))
        );
        assert!(row.cure.as_ref().unwrap().contains("moves a port"));
    }
}

#[test]
fn what_the_baseline_warns_of_is_listed_once() {
    let explored = chart(|attempt| warn(attempt, Class::ServiceUnreachable));
    let flawed: Vec<_> = explored.body().probes.iter().filter(|row| row.status != Status::Survives).collect();
    assert_eq!((flawed.len(), flawed[0].name.as_str(), flawed[0].status), (1, "defaults", Status::Warning));
}

#[test]
fn a_failure_on_a_busy_machine_counts_only_if_it_comes_again_alone() {
    for (fails_alone, status) in [(true, Status::Finding), (false, Status::Survives)] {
        let explored = chart(|attempt| {
            attempt.facts.crowding = (!attempt.asked.alone).then_some(1.0);
            if fails_alone || !attempt.asked.alone {
                attempt.fail_at("rollback", Class::ProbeFailing, Failure::Step);
            }
        });
        assert_eq!(explored.row("rollback").status, status);
    }
}

#[test]
fn a_warning_that_fails_twice_on_a_busy_machine_is_still_tried_alone() {
    let explored = chart(|attempt| {
        attempt.facts.crowding = (!attempt.asked.alone).then_some(1.0);
        match attempt.step("--set port=1") {
            Some(_) if attempt.asked.suite.healthy.strict => {
                attempt.fail_at("install", Class::ServiceUnreachable, Failure::Unhealthy { within: 9.0, output: None });
                attempt.result.diagnosis.as_mut().unwrap().object = Some(name_of(service()));
            }
            Some(_) => warn(attempt, Class::ServiceUnreachable),
            None => {}
        }
    });
    assert_eq!((explored.row("with-port").status, explored.count("with-port")), (Status::Finding, 4));
}

#[test]
fn an_earlier_release_that_cannot_be_installed_gives_no_verdict() {
    let explored = explore(with_earlier(), ProbeSelection::default(), 9000, &running(), |attempt| {
        if attempt.fail_at("install-earlier", Class::CrashLoop, Failure::Step) {
            (attempt.result.verdict, attempt.result.class) = (Verdict::Error, Some(ResultClass::Precondition));
        }
    });
    assert_eq!((explored.row("upgrade").status, explored.results.exit()), (Status::Error, Exit::NoVerdict));
    assert_eq!(["rollback", "reuse-values"].map(|name| explored.row(name).status), [Status::NotTried; 2]);
}

#[test]
fn a_step_of_the_suite_checks_that_reused_values_lose_no_probe() {
    let explored = explore(with_earlier(), ProbeSelection::default(), 9000, &running(), |attempt| {
        attempt.fail_at("has default deployment/app app livenessProbe", Class::Unknown, Failure::Step);
    });
    let row = explored.row("reuse-values");
    assert_eq!((row.status, &row.class), (Status::Finding, &Some(ResultClass::SettingsLost)));
    assert_eq!(parse(row.suite.as_ref().unwrap()).steps[2].name, "still-set");
}

#[test]
fn a_ci_file_brings_its_own_faults_whose_delay_is_added_to_our_timeouts() {
    let explored = chart(|attempt| {
        attempt.evidence.objects.extend(attempt.step("lb-values").map(|_| seen(1.0, balancer())));
        attempt.evidence.api_clients.push(client(Caller::Other("app".into())));
    });
    let suite = &explored.attempts.iter().find(|(name, _)| name == "slow-load-balancer").unwrap().1.suite;
    assert!(suite.steps[0].run.contains("lb-values") && suite.healthy.within.as_secs() > 260);
    assert_eq!(explored.row("slow-load-balancer").summary, "survives 200s");
}

#[test]
fn a_load_balancer_that_no_pod_can_ask_for_is_not_held_back() {
    let explored = chart(|attempt| attempt.evidence.objects.push(seen(1.0, balancer())));
    assert_eq!(explored.count("slow-load-balancer"), 0);
}

/// With the ci files `0` to `3`, which render what the defaults do.
fn with_four_files() -> Target {
    let mut target = with_earlier();
    let software = target.software.as_mut().unwrap();
    let file = |number| {
        let path = std::path::PathBuf::from(format!("/ci/{number}-values.yaml"));
        let rendered = Rendered { release: software.current.release.with_file(&path), ..software.current.clone() };
        CiFile { rendered, path, text: String::new() }
    };
    software.ci_files = (0..4).map(file).collect();
    target
}

fn ci_files(target: Target, install: impl Fn(&mut MadeUp)) -> Explored {
    let selection = ProbeSelection { probes: vec!["values-*".parse().unwrap()], ..ProbeSelection::default() };
    explore(target, selection, 9000, &running(), install)
}

#[test]
fn ci_files_are_installed_side_by_side_and_then_upgraded_so() {
    let explored = ci_files(with_four_files(), |_| {});
    assert_eq!(explored.names(), ["baseline", "ci-files", "ci-file-upgrades"]);
    assert_eq!(explored.body().probes.iter().filter(|row| row.status == Status::Survives).count(), 8);
    let script = &explored.attempts[1].1.suite.steps[0].run;
    let last = script.lines().rfind(|line| line.starts_with("helm")).unwrap();
    assert!(["app-4 ", "--namespace side-4 ", "3-values.yaml "].iter().all(|word| last.contains(word)), "{script}");
}

#[test]
fn a_failure_side_by_side_counts_only_once_that_file_fails_alone_and_under_its_own_name() {
    let explored =
        ci_files(with_four_files(), |attempt| _ = attempt.fail_at("2-values", Class::CrashLoop, Failure::Step));
    assert_eq!((explored.body().findings, explored.count("ci-files"), explored.count("values-2")), (1, 1, 2));
    assert!(!explored.row("values-2").suite.as_ref().unwrap().contains("side-"));

    let only_crowded =
        ci_files(with_four_files(), |attempt| _ = attempt.fail_at("side-1", Class::CrashLoop, Failure::Step));
    assert!(only_crowded.body().probes.iter().all(|row| row.status == Status::Survives));
}

#[test]
fn releases_that_would_clash_or_need_their_namespace_are_installed_alone() {
    let webhook = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"});
    let node_port = json!({"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"nodePort": 30080}]}});
    for (object, namespace) in [(webhook, None), (node_port, None), (service(), Some("shop".into()))] {
        let mut target = with_four_files();
        let software = target.software.as_mut().unwrap();
        software.current.release.namespace = namespace;
        software.ci_files.iter_mut().for_each(|file| file.rendered.objects.push(object.clone().into()));
        assert_eq!(ci_files(target, |_| {}).count("ci-files"), 0, "{object}");
    }
}

#[test]
fn a_value_whose_default_the_change_touched_is_installed_first() {
    let mut target = target();
    let changes =
        std::mem::take(&mut target.changes).into_iter().filter(|change| change.risk == Risk::Feature).collect();
    target.base = target.software.clone();
    target.software.as_mut().unwrap().values = json!({"c": 2});
    let mut study = planning::Study::new(target, &ProbeSelection::default());
    study.add_cheap(CheapResult { changes, ..CheapResult::default() }, &ProbeSelection::default());
    assert_eq!(study.target.changes.iter().map(|change| change.key.as_str()).collect::<Vec<_>>(), ["c", "a", "b"]);
}

#[test]
fn a_resource_that_nothing_acts_on_is_no_flaw_if_setup_brought_its_crd_alone() {
    let names = json!({"group": "example.test", "names": {"kind": "Monitor"}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": names});
    let object = name_of(json!({"kind": "Monitor", "metadata": {"name": "app"}}));
    let warning = Warning { class: Class::RolloutStalled, object, message: "has no status".into() };
    for (supplied, status) in
        [(vec![crd.clone()], Status::Survives), (vec![crd, deployment(json!({}))], Status::Warning)]
    {
        let mut target = target();
        let software = target.software.as_mut().unwrap();
        let supplied = supplied.into_iter().map(Object::from).collect();
        software.setup = vec![Rendered::new(software.current.release.clone(), supplied)];
        let explored = explore(target, ProbeSelection::default(), 9000, &running(), |attempt| {
            attempt.result.warnings.extend(attempt.step("--set port=1").map(|_| warning.clone()));
        });
        assert_eq!(explored.row("with-port").status, status);
    }
}

#[test]
fn a_value_that_names_a_namespace_which_the_cluster_lacks_is_not_tried() {
    let explored = chart(|attempt| _ = attempt.fail_at("--set port=1", Class::NamespaceMissing, Failure::Step));
    assert_eq!(explored.row("with-port").status, Status::NotTried);
}

#[test]
fn only_software_with_no_kind_config_gets_the_cluster_that_waits_less() {
    let is_patched = |target: &Target| {
        [Nodes::AsGiven, target.with_workers()]
            .map(|nodes| target.config(nodes).document["kubeadmConfigPatches"].is_array())
    };
    let (users_suite, mut with_config) = (Target { software: None, ..target() }, target());
    with_config.suite.cluster.config_override = Some("one.yaml".into());
    assert_eq!([&target(), &users_suite, &with_config].map(is_patched), [[true; 2], [false; 2], [false; 2]]);
}

#[test]
fn a_kind_config_of_one_node_gets_no_workers() {
    let mut target = target();
    target.suite.cluster.config_override = Some("one.yaml".into());
    let explored = explore(target, ProbeSelection::default(), 9000, &running(), |_| {});
    assert!(explored.attempts.iter().all(|(_, attempt)| attempt.suite.cluster.config.nodes.len() == 1));
    assert_eq!(["drain", "slow-node"].map(|name| explored.row(name).status), [Status::NotTried; 2]);
}

#[test]
fn a_family_that_got_no_time_gives_no_verdict_and_the_advised_budget_covers_it() {
    let short = explore(target(), ProbeSelection::default(), 35, &running(), |_| {});
    assert!(short.body().probes.iter().any(|row| row.status == Status::Survives));
    assert_eq!(short.results.exit(), Exit::NoVerdict);
    let advised = short.body().budget_needed.unwrap() as u64;
    let explored = explore(target(), ProbeSelection::default(), advised, &running(), |_| {});
    assert!(explored.body().coverage.iter().all(|family| family.tried == family.planned));
}

#[test]
fn the_shards_have_each_probe_once_and_report_misses_none() {
    let rows = |explored: &Explored| explored.body().probes.iter().map(|row| row.name.clone()).collect::<Vec<_>>();
    let mut whole = rows(&chart(|_| {}));
    whole.sort();
    for count in [2, 3, 40] {
        let of_shard = |index| {
            let selection = ProbeSelection { shard: Some(Shard { index, count }), ..ProbeSelection::default() };
            explore(target(), selection, 9000, &running(), |_| {})
        };
        let shards: Vec<_> = (1..=count).map(of_shard).collect();
        let mut joined: Vec<_> = shards.iter().flat_map(rows).collect();
        joined.sort();
        assert_eq!(joined, whole);
        let shard_of = |name: &str| shards.iter().position(|shard| rows(shard).contains(&name.into())).unwrap();
        for (fault, link) in [("busy-api-for-step-upgrade", "same-again"), ("slow-termination", "restart")] {
            assert_eq!(shard_of(fault), shard_of(link));
        }
        for value in whole.iter().filter(|name| name.starts_with("with-")) {
            assert_eq!(shard_of(&format!("upgrade-{value}")), shard_of(value));
        }
        let runs: Vec<_> = shards.into_iter().map(|shard| shard.results).collect();
        let merge = |runs: &[Results]| crate::results::merge::Merged::new(runs.to_vec(), Vec::new(), &[]).exit();
        assert_eq!([merge(&runs), merge(&runs[1..])], [Exit::Ok, Exit::NoVerdict]);
    }
}

#[test]
fn a_value_that_keeps_pods_apart_is_of_the_shard_that_has_workers() {
    for (place, name) in [(2, "with-a"), (3, "with-b")] {
        let mut target = target();
        target.changes[place].objects[0] = deployment_of(1, &ways_to_keep_apart()[0]);
        let selection = ProbeSelection { shard: Some(Shard { index: 1, count: 2 }), ..ProbeSelection::default() };
        let first = explore(target, selection, 9000, &running(), |_| {});
        assert_eq!([first.row("drain").status, first.row(name).status], [Status::Survives; 2]);
    }
}

#[test]
fn two_shards_have_about_as_many_attempts_also_where_all_need_workers() {
    for keeps_apart in [false, true] {
        let mut target = target();
        if keeps_apart {
            target.software.as_mut().unwrap().current.objects.push(deployment_of(2, &ways_to_keep_apart()[0]));
        }
        assert_eq!(target.baseline().nodes == Nodes::TwoWorkers, keeps_apart);
        let attempts = |shard| {
            let selection = ProbeSelection { shard, ..ProbeSelection::default() };
            explore(target.clone(), selection, 9000, &running(), |_| {}).attempts.len()
        };
        let (whole, shards) = (attempts(None), [1, 2].map(|index| attempts(Some(Shard { index, count: 2 }))));
        assert!(shards.iter().all(|shard| shard * 10 <= whole * 7), "{shards:?} of {whole}");
    }
}

#[test]
fn a_fingerprint_leaves_out_what_a_program_makes_up_in_a_name_and_nothing_else() {
    let owners = json!([{"uid": "1"}]);
    for (kind, metadata, names, is_same) in [
        ("ConfigMap", json!({"generateName": "plan"}), ["planxbqlz", "planx5mhf"], true),
        ("ConfigMap", json!({"ownerReferences": owners}), ["plan-xbql9", "plan-x5mhf"], true),
        ("ConfigMap", json!({"ownerReferences": owners}), ["plan-xbql9", "login-x5mhf"], false),
        ("Job", json!({}), ["migrate-xbql9", "migrate-x5mhf"], true),
        ("ConfigMap", json!({}), ["oauth2-plan", "oauth2-login"], false),
    ] {
        let fingerprint = |name: &str| {
            let mut object = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
            object["metadata"]["name"] = name.into();
            let explored = chart(|attempt| {
                if attempt.fail_at("--namespace elsewhere", Class::StuckTerminating, Failure::Step) {
                    attempt.result.diagnosis.as_mut().unwrap().object = Some(name_of(object.clone()));
                    attempt.evidence.objects.push(seen(1.0, object.clone()));
                }
            });
            explored.row("other-namespace").fingerprint.clone().unwrap()
        };
        assert_eq!(fingerprint(names[0]) == fingerprint(names[1]), is_same, "{names:?}");
    }
}

#[test]
fn a_chart_that_works_only_in_the_default_namespace_has_a_finding() {
    let explored = chart(|attempt| _ = attempt.fail_at("--namespace elsewhere", Class::RbacDenied, Failure::Step));
    let row = explored.row("other-namespace");
    assert_eq!((explored.body().findings, row.status), (1, Status::Finding));
    assert!(parse(row.suite.as_ref().unwrap()).steps[0].run.contains("--namespace elsewhere"));
}

#[test]
fn a_second_release_that_clashes_is_minor_and_a_chart_with_a_fixed_name_gets_none() {
    let explored = chart(|attempt| _ = attempt.fail_at("install-second", Class::InvalidManifest, Failure::Step));
    let row = explored.row("second-release");
    assert_eq!((explored.body().findings, row.status), (0, Status::Warning));
    assert!(parse(row.suite.as_ref().unwrap()).steps[1].run.contains(" second "));

    let mut named = target();
    named.software.as_mut().unwrap().values = json!({"fullnameOverride": "app"});
    assert_eq!(explore(named, ProbeSelection::default(), 9000, &running(), |_| {}).count("second-release"), 0);
}

#[test]
fn a_cron_job_is_run_unless_it_is_suspended_and_counts_only_if_the_chart_is_to_blame() {
    let cron_job = |name: &str, suspend: bool| {
        let metadata = json!({"name": name, "namespace": "default"});
        json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": {"suspend": suspend}})
    };
    let objects = [running(), vec![cron_job("backup", false), cron_job("paused", true)]].concat();
    for (class, status) in [
        (Class::RbacDenied, Status::Finding),
        (Class::CrashLoop, Status::Warning),
        (Class::ImageUnavailable, Status::NotTried),
    ] {
        let explored = explore(target(), ProbeSelection::default(), 9000, &objects, |attempt| {
            attempt.fail_at("--from cronjob/backup", class, Failure::Step);
        });
        assert_eq!((explored.row("cron-job-backup").status, explored.count("cron-job-paused")), (status, 0));
    }
}

#[test]
fn a_stateful_set_with_peers_loses_all_its_pods_and_is_told_if_their_order_holds_it_up() {
    let explored = |replicas: u32, policy: &str| {
        let set = json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db", "namespace": "x", "uid": "db"},
            "spec": {"replicas": replicas, "podManagementPolicy": policy}, "status": {"replicas": 1},
        });
        let pod = |name: &str| {
            let metadata = json!({"name": name, "ownerReferences": [{"uid": "db", "controller": true}]});
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata})
        };
        let objects = [running(), vec![set, pod("db-0"), pod("db-1")]].concat();
        explore(target(), ProbeSelection::default(), 9000, &objects, |attempt| {
            attempt.fail_at("delete pod --namespace x db-0 db-1", Class::ProbeFailing, Failure::Step);
        })
    };
    for (policy, blames_the_order) in [("OrderedReady", true), ("Parallel", false)] {
        let row = explored(2, policy).row("cold-start").clone();
        assert_eq!((row.status, row.impact), (Status::Finding, Some(Impact::Outage)));
        assert_eq!(row.cure.unwrap().contains("podManagementPolicy"), blames_the_order);
    }
    assert!(explored(1, "OrderedReady").body().probes.iter().all(|row| row.name != "cold-start"));
}
