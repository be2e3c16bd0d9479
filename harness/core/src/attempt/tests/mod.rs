//! The order of things, on scripted observations. What real clusters show is in `tests/journals`.

mod early;
mod expectations;
mod properties;

use serde_json::json;

use super::*;
use crate::evidence::{Object, StepEnd};
use crate::journal::{Journal, Part};
use crate::results::{AttemptResult, Recovery, ResultClass, Verdict};

const WORKLOAD: &str = "pod/default/app";

fn spec(rest: &str, faults: &str) -> AttemptSpec {
    let text = format!("{{version: 1, name: s, {rest}, scenarios: [{{name: s, faults: [{faults}]}}]}}");
    let suite = crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).unwrap().remove(0);
    AttemptSpec::new(&suite, &suite.scenarios[1].faults, false)
}

fn pod(name: &str, phase: &str, ready: bool) -> Observation {
    let conditions = json!([{"type": "Ready", "status": if ready { "True" } else { "False" }}]);
    let metadata = json!({"name": name, "namespace": "default", "uid": name});
    let status = json!({"phase": phase, "conditions": conditions});
    let object = Object::from(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": status}));
    Observation::Changed { object, edited: true }
}

fn hit(fault: usize) -> Observation {
    Observation::FaultHit { fault, workload: WORKLOAD.into(), times: 1, ago: None }
}

/// What the harness would answer if all went well.
fn answer(command: &Command, at: f64) -> Option<Observation> {
    Some(match *command {
        Command::Arm { fault } => Observation::FaultArmed { fault },
        Command::Lift { fault } => Observation::FaultLifted { fault, error: None },
        Command::RunStep { .. } => step_ended(at, 0, ""),
        Command::RunHealth { .. } => Observation::HealthRunEnded { end: StepEnd::Exit(0), output: String::new() },
        Command::Collect { .. } => Observation::Collected { logs: vec![], api_clients: vec![], pulls: vec![] },
        Command::CheckMachine => Observation::MachineChecked { defects: vec![], node_logs: vec![] },
        _ => return None,
    })
}

fn step_ended(at: f64, code: i32, output: &str) -> Observation {
    Observation::StepEnded { started_at: 0.0, ended_at: at, end: StepEnd::Exit(code), output: output.into() }
}

struct Played {
    result: AttemptResult,
    cluster_unfit: bool,
    commands: Vec<(f64, Command)>,
}

impl Played {
    fn when(&self, wanted: &Command) -> f64 {
        self.commands.iter().find(|(_, command)| command == wanted).unwrap_or_else(|| panic!("no {wanted:?}")).0
    }
}

/// Steps take a second, `healthy.run` three, and all else no time. `instead` may give another answer.
fn play(
    spec: &AttemptSpec,
    script: Vec<(f64, Observation)>,
    instead: impl Fn(&Command) -> Option<Observation>,
) -> Played {
    let mut due = [vec![(0.0, Observation::Began)], script].concat();
    let (mut machine, mut commands, mut journal) = (StateMachine::new(spec), Vec::new(), Journal::new(spec.clone()));
    while machine.conclusion().is_none() {
        due.sort_by(|a, b| a.0.total_cmp(&b.0));
        let wake = machine.wake_at().filter(|wake| due.first().is_none_or(|(next, _)| wake < next));
        let (at, saw) = wake.map_or_else(|| due.remove(0), |wake| (wake, Observation::Tick));
        journal.entries.push(Entry { at, saw });
        assert!(journal.entries.len() < 1000, "it never ends");
        for command in machine.observe(journal.entries.last().unwrap()) {
            let done = match command {
                Command::RunStep { .. } => at + 1.0,
                Command::RunHealth { .. } => at + 3.0,
                _ => at,
            };
            due.extend(instead(&command).or(answer(&command, done)).map(|saw| (done, saw)));
            commands.push((at, command));
        }
    }
    let stored = serde_json::from_str(&serde_json::to_string(&trimmed(journal)).unwrap()).unwrap();
    let Conclusion { result, cluster_unfit, .. } = replay(&stored).unwrap();
    assert_eq!(result, machine.conclusion().unwrap().result);
    Played { result, cluster_unfit: cluster_unfit.is_some(), commands }
}

const ONE_STEP: &str = "steps: [{name: a, run: a}], healthy: {within: 10s, stable_for: 2s}";
const TWO_STEPS: &str = "steps: [{name: a, run: a}, {name: b, run: b}], healthy: {within: 10s, stable_for: 2s}";
const BUSY_25: &str = "{type: busy-api-server, for: 25s}";

#[test]
fn a_pod_that_dies_late_in_a_faults_for_fails_the_attempt() {
    let script = vec![(0.5, pod("app", "Running", true)), (2.0, hit(0)), (17.0, pod("app", "Failed", false))];
    assert_eq!(play(&spec(ONE_STEP, BUSY_25), script, |_| None).result.verdict, Verdict::Failed);
}

#[test]
fn the_wait_for_a_fault_uses_up_none_of_within_and_health_must_hold_after_it() {
    let script =
        |ready_at| vec![(0.5, pod("app", "Running", false)), (2.0, hit(0)), (ready_at, pod("app", "Running", true))];
    for (ready_at, verdict, seconds) in
        [(3.0, Verdict::Passed, 29.0), (35.0, Verdict::Passed, 37.0), (37.0, Verdict::Failed, 36.0)]
    {
        let played = play(&spec(ONE_STEP, BUSY_25), script(ready_at), |_| None);
        assert_eq!(
            (played.result.verdict, played.result.seconds, played.result.faults[0].lasted),
            (verdict, seconds, None)
        );
        assert_eq!(played.when(&Command::Spare { fault: 0, workload: WORKLOAD.into() }), 27.0);
    }
}

#[test]
fn the_next_step_waits_for_a_fault_of_the_last_and_teardown_for_one_that_spans_the_attempt() {
    let script = || vec![(0.2, pod("app", "Running", true)), (0.5, hit(0))];
    let second = Command::RunStep { step: 1, retry: false };
    let during = spec(TWO_STEPS, "{type: busy-api-server, for: 25s, during: a}");
    assert_eq!(play(&during, script(), |_| None).when(&second), 25.5);
    assert_eq!(play(&spec(TWO_STEPS, BUSY_25), script(), |_| None).when(&second), 1.0);
    let with_teardown = spec(&format!("{ONE_STEP}, teardown: [{{run: t}}]"), BUSY_25);
    assert_eq!(play(&with_teardown, script(), |_| None).when(&second), 27.5);
}

#[test]
fn for_counts_from_a_hit_and_not_from_when_it_was_learnt_of() {
    let late = Observation::FaultHit { fault: 0, workload: WORKLOAD.into(), times: 1, ago: Some(1.5) };
    let script = vec![(0.2, pod("app", "Running", true)), (2.0, late)];
    let played = play(&spec(ONE_STEP, "{type: dns-outage, for: 5s}"), script, |_| None);
    assert_eq!(played.when(&Command::Lift { fault: 0 }), 5.5);
}

#[test]
fn a_fault_with_no_for_is_judged_while_it_is_armed() {
    let script = vec![(0.5, pod("app", "Running", true)), (0.6, hit(0))];
    let played = play(&spec(ONE_STEP, "{type: busy-api-server}"), script, |_| None);
    assert_eq!((played.result.verdict, played.when(&Command::Lift { fault: 0 })), (Verdict::Passed, 3.0));
}

#[test]
fn a_fault_that_nothing_can_meet_any_more_is_lifted_and_says_how_long_it_lasted() {
    let script = vec![(0.2, pod("app", "Running", true)), (0.5, hit(0)), (4.0, pod("app", "Succeeded", false))];
    let result = play(&spec(ONE_STEP, BUSY_25), script, |_| None).result;
    assert_eq!((result.verdict, result.faults[0].lasted), (Verdict::Passed, Some(5.5)));
    assert!(result.notes[0].contains("lifted after 5.5s"), "{:?}", result.notes);
}

#[test]
fn a_health_command_runs_once_to_its_end_and_what_it_makes_is_not_judged() {
    let spec = spec("steps: [{name: a, run: a}], healthy: {within: 10s, stable_for: 2s, run: test}", "");
    let script = vec![(0.5, pod("app", "Running", true)), (2.0, pod("test", "Pending", false))];
    let played = play(&spec, script, |_| None);
    assert_eq!((played.result.verdict, played.result.seconds), (Verdict::Passed, 4.0));
    assert_eq!(played.commands.iter().filter(|(_, command)| matches!(command, Command::RunHealth { .. })).count(), 1);
}

#[test]
fn a_health_command_that_never_passes_fails_with_its_last_output() {
    let spec = spec("steps: [{name: a, run: a}], healthy: {within: 10s, run: test}", "");
    let refused = Observation::HealthRunEnded { end: StepEnd::Exit(7), output: "refused".into() };
    let result =
        play(&spec, vec![], |command| matches!(command, Command::RunHealth { .. }).then(|| refused.clone())).result;
    assert_eq!((result.verdict, result.seconds, result.output.as_deref()), (Verdict::Failed, 12.0, Some("refused")));
}

#[test]
fn an_error_in_lifting_a_fault_hides_no_failure_and_spoils_a_pass() {
    for (code, verdict) in [(1, Verdict::Failed), (0, Verdict::Error)] {
        let played = play(&spec(ONE_STEP, "{type: busy-api-server}"), vec![(0.5, hit(0))], |command| match command {
            Command::RunStep { .. } => Some(step_ended(1.0, code, "")),
            Command::Lift { .. } => Some(Observation::FaultLifted { fault: 0, error: Some("it stuck".into()) }),
            _ => None,
        });
        let result = played.result;
        assert_eq!((result.verdict, played.cluster_unfit), (verdict, true));
        assert!(result.notes.iter().chain(&result.message).any(|text| text == "it stuck"));
    }
}

#[test]
fn a_dead_part_of_the_cluster_is_an_error_unless_the_steps_broke_it_through_the_api() {
    let binding = Object::from(json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
        "metadata": {"name": "system:kube-scheduler", "uid": "b"}}));
    let deleted = vec![(0.0, Observation::Present(binding.clone())), (0.5, Observation::Deleted(binding))];
    for (part, script, verdict) in [
        (Part::Scheduler, vec![], Verdict::Error),
        (Part::Scheduler, deleted.clone(), Verdict::Failed),
        (Part::Node, deleted, Verdict::Error),
    ] {
        let played = play(&spec(ONE_STEP, ""), script, |command| match command {
            Command::RunStep { .. } => Some(step_ended(1.0, 1, "")),
            Command::CheckMachine => {
                Some(Observation::MachineChecked { defects: vec![Defect::new(part, "it is dead")], node_logs: vec![] })
            }
            _ => None,
        });
        assert_eq!((played.result.verdict, played.cluster_unfit), (verdict, true), "{part:?}");
    }
}

#[test]
fn a_node_that_is_lost_cancels_the_step() {
    let lost = Observation::Broke(Defect::new(Part::Node, "node stopped"));
    let played = play(&spec(ONE_STEP, ""), vec![(0.5, lost)], |_| None);
    assert_eq!(played.when(&Command::Cancel), 0.5);
    assert_eq!(played.result.class, Some(ResultClass::Cause(crate::class::Class::ClusterSetup)));
}

#[test]
fn recovery_waits_first_and_then_runs_the_step_again() {
    let spec = AttemptSpec { recovery: true, ..spec(ONE_STEP, "") };
    for (ready_at, recovery) in [(15.0, Recovery::ByItself), (25.0, Recovery::OnRetry), (99.0, Recovery::Never)] {
        let script = vec![(0.5, pod("app", "Running", false)), (ready_at, pod("app", "Running", true))];
        let result = play(&spec, script, |_| None).result;
        assert_eq!((result.verdict, result.seconds, result.recovery), (Verdict::Failed, 11.0, Some(recovery)));
    }
}

#[test]
fn a_type_that_cannot_be_listed_is_asked_for_again_and_is_unhealthy_until_it_answers() {
    let broken = Observation::Synced { unreadable: vec![Problem::without_object("widgets cannot be listed")] };
    for (again, verdict) in
        [(Observation::Synced { unreadable: vec![] }, Verdict::Passed), (broken.clone(), Verdict::Failed)]
    {
        let played = play(&spec(ONE_STEP, ""), vec![(0.9, broken.clone())], |command| {
            (*command == Command::Sync).then(|| again.clone())
        });
        assert_eq!((played.result.verdict, played.when(&Command::Sync)), (verdict, 2.0));
    }
}

#[test]
fn a_nodes_log_and_the_harnesss_own_error_are_masked_in_all_that_is_stored() {
    const SECRET: &str = "correct-horse-battery";
    let mut secrets = evidence::Secrets::default();
    secrets.learn_variables([("API_TOKEN", SECRET)], &[]);
    let mask = secrets.mask();
    for part in [Part::Node, Part::Harness] {
        let defects = vec![Defect::new(part, format!("`login {SECRET}` failed"))];
        let node_logs = vec![evidence::NodeLog { node: "n".into(), text: format!("bad token {SECRET}") }];
        let entries = vec![Entry { at: 0.0, saw: Observation::MachineChecked { defects, node_logs } }];
        let journal = Journal { entries, ..Journal::new(spec(ONE_STEP, "")) };
        let masked = journal.masked(&mask);
        let shown = as_shown(replay(&journal).unwrap(), &masked, &mask);
        for stored in [json!(masked), json!(shown.evidence), json!(shown.result)].map(|value| value.to_string()) {
            assert!(stored.contains("[masked") && !stored.contains(SECRET), "{stored}");
        }
    }
}
