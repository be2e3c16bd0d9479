//! Observations in any order, whether or not they were asked for.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// Each lasts 6 s, and any running pod can meet it.
const TIMED: [&str; 3] = [
    "{type: busy-api-server, for: 6s}",
    "{type: busy-api-server, for: 6s, during: a}",
    "{type: slow-node, cpus: 1, for: 6s, during: [a, b]}",
];
const UNTIMED: &str = "{type: busy-api-server}";

#[derive(Debug, Clone)]
enum Move {
    /// Answers one of the open commands.
    Answer(usize),
    Wait(u8),
    Hit(usize),
    Pod(&'static str, bool),
    Unasked(Command),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let pods = vec![("Running", true), ("Running", true), ("Running", false), ("Succeeded", false), ("Failed", false)];
    let unasked = vec![
        Command::Arm { fault: 0 },
        Command::Lift { fault: 1 },
        Command::Collect { logs: true },
        Command::CheckMachine,
    ];
    let one = prop_oneof![
        4 => (0..3_usize).prop_map(Move::Answer),
        3 => (1..5_u8).prop_map(Move::Wait),
        4 => (0..2_usize).prop_map(Move::Hit),
        1 => prop::sample::select(pods).prop_map(|(phase, ready)| Move::Pod(phase, ready)),
        1 => prop::sample::select(unasked).prop_map(Move::Unasked),
    ];
    vec(one, 0..40)
}

/// What really happened to one fault, kept apart from the state machine's own account.
#[derive(Default, Clone)]
struct Truth {
    on: bool,
    first_hit: Option<f64>,
    ever_hit: bool,
    cut_short: bool,
}

/// Gives the verdict, once the moves are made and all that is open has been answered.
fn run(spec: &AttemptSpec, moves: Vec<Move>) -> (Verdict, Vec<Truth>) {
    let (mut machine, mut open, mut truths) = (StateMachine::new(spec), Vec::new(), vec![Truth::default(); 2]);
    let (mut at, mut running) = (0.0, true);
    open.extend(machine.observe(&Entry { at, saw: pod("app", "Running", true) }));
    let mut saw = Observation::Began;
    let mut moves = moves.into_iter().chain((0..200).map(|_| Move::Answer(0)));
    loop {
        for command in machine.observe(&Entry { at, saw }) {
            match command {
                Command::Arm { fault } => (truths[fault].on, truths[fault].first_hit) = (true, None),
                Command::Lift { fault } | Command::Spare { fault, .. } => {
                    let (truth, timed) = (&mut truths[fault], spec.faults[fault].lasts.is_some());
                    truth.cut_short |= timed && running && truth.first_hit.is_some_and(|first| at < first + 6.0);
                    // The order to lift takes a moment, so a fault with no `for` may yet really hit.
                    truth.on = !timed;
                }
                _ => {}
            }
            open.push(command);
        }
        if let Some(conclusion) = machine.conclusion() {
            return (conclusion.result.verdict, truths);
        }
        saw = match moves.next().expect("it ends") {
            Move::Answer(_) if open.is_empty() => {
                at = machine.wake_at().expect("it waits for an answer or for a time").max(at);
                Observation::Tick
            }
            Move::Answer(which) => answer(&open.remove(which % open.len()), at).unwrap_or(Observation::Tick),
            Move::Wait(seconds) => {
                at += f64::from(seconds);
                Observation::Tick
            }
            Move::Hit(fault) => {
                if truths[fault].on {
                    truths[fault].first_hit.get_or_insert(at);
                    truths[fault].ever_hit = true;
                }
                hit(fault)
            }
            Move::Pod(phase, ready) => {
                running = phase == "Running";
                pod("app", phase, ready)
            }
            Move::Unasked(command) => answer(&command, at).unwrap(),
        };
    }
}

#[test]
fn no_attempt_passes_without_a_hit_or_with_a_for_cut_short() {
    let with_teardown = format!("{TWO_STEPS}, teardown: [{{run: t}}]");
    let pairs = TIMED.into_iter().flat_map(|first| [TIMED[2], UNTIMED].map(|second| format!("{first}, {second}")));
    let specs: Vec<_> = pairs.flat_map(|faults| [spec(TWO_STEPS, &faults), spec(&with_teardown, &faults)]).collect();
    let passes = std::cell::Cell::new(0);
    let config = ProptestConfig { cases: 2000, ..crate::suite::tests::seeded() };
    proptest!(config, |(which in 0..specs.len(), moves in moves())| {
        let (verdict, truths) = run(&specs[which], moves);
        if verdict == Verdict::Passed {
            passes.set(passes.get() + 1);
            prop_assert!(truths.iter().all(|truth| truth.ever_hit && !truth.cut_short));
        }
    });
    assert!(passes.get() > 200, "only {} cases put the claim to the test", passes.get());
}
