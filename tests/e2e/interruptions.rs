//! Signals at each stage of a run. `ground` has those in a step under faults and with a frozen engine.

use std::io::{PipeReader, Write};

use rustix::process::Signal;

use crate::project::{Project, Slot};
use crate::relay::{Fate, Relay};
use crate::running::{ForeignCluster, Running, run_command, waiting_suite, with_small_disk};

#[test]
fn a_signal_while_the_engine_is_making_containers_leaves_none() {
    let (_slot, project) = (Slot::take(), Project::new());
    project.write("suite.yaml", waiting_suite("[]"));
    let relay = Relay::new(&project);
    let creates =
        |bytes: &[u8]| bytes.starts_with(b"POST") && String::from_utf8_lossy(bytes).contains("/containers/create");
    relay.decide(move |bytes| if creates(bytes) { Fate::Hold } else { Fate::Pass });
    let mut run = Running::start(&project, relay.between(&mut run_command(&project)));

    run.until("the node and the registry are asked for", |_| relay.held() >= 2);
    run.note_what_it_made();
    run.signal(Signal::INT);
    run.until_it_says("removing the cluster");
    relay.decide(|_| Fate::Pass);

    run.end().assert_exit(130);
    relay.drain();
    run.assert_reports_of(&[]);
    run.assert_nothing_left();
}

#[test]
fn a_disk_that_fills_gives_no_verdict_and_signals_while_resetting_and_cleaning_leave_nothing() {
    let (_slot, project) = (Slot::take(), Project::new());
    let relay = Relay::new(&project);
    let fills = "{name: fill, run: 'head -c 1M /dev/zero >small/filler || echo filled'}";
    project.write("suite.yaml", format!("{{version: 1, name: s, steps: [{fills}], healthy: {{stable_for: 0s}}}}"));
    if let Some(mut command) = with_small_disk(&project, "") {
        let full =
            project.outcome(relay.between(&mut command).args(["run", "suite.yaml", "-v", "--reuse", "--out", "small"]));
        full.assert_exit(3);
        assert!(full.stdout.contains("PASS") && full.stderr.contains("error: cannot write small/"), "{}", full.stderr);
        assert!(full.stderr.contains("    | filled\n"), "-v shows a step's output: {}", full.stderr);
    }

    project.write("suite.yaml", waiting_suite("[]") + "repeat: 3\n");
    let mut run = Running::start(&project, relay.between(&mut run_command(&project)).arg("--reuse"));
    run.until_in_step("baseline");
    // Neither a reset nor the cleaning can end without the engine, so each signal comes in the middle of one.
    relay.decide(|_| Fate::Hold);
    project.write("go-baseline", "");
    run.until_it_says("resetting the cluster");
    run.signal(Signal::TERM);
    run.until_it_says("removing the cluster");
    let printed_before_cleaning = std::fs::read_to_string(run.log("stdout")).unwrap();
    run.signal(Signal::INT);
    relay.decide(|_| Fate::Pass);

    let outcome = run.end();
    outcome.assert_exit(143);
    let baseline = outcome.scenario("waits", "baseline");
    assert!(baseline["unfinished"] == true && baseline["attempts"].as_array().unwrap().len() == 1, "{baseline:#}");
    assert!(printed_before_cleaning.contains("Unfinished: the run stopped after 1 attempt."));
    assert!(printed_before_cleaning.contains("The run did not finish.\nReport: "), "{printed_before_cleaning}");
    run.assert_reports_of(&["baseline"]);
    run.assert_nothing_left();
}

/// A run that has written its first report, and is stuck printing it to a pipe that is full.
fn stuck_reporting<'a>(project: &'a Project, taken: &ForeignCluster) -> (Running<'a>, PipeReader) {
    let steps = "[{name: i, run: 'true'}]";
    project.write("suite.yaml", format!("{{version: 1, name: s, cluster: {{name: {}}}, steps: {steps}}}", taken.name));
    let (reader, mut writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    while writer.write(b" ").is_ok() {}
    rustix::io::ioctl_fionbio(&writer, false).unwrap();
    let mut run = Running::printing_to(project, &mut run_command(project), Some(writer.into()));
    run.until("a report", |_| project.output_file("report_").is_some());
    run.note_what_it_made();
    (run, reader)
}

#[test]
fn a_signal_while_reporting_lets_the_reports_finish() {
    let project = Project::new();
    let taken = ForeignCluster::new(&project);
    let (mut run, reader) = stuck_reporting(&project, &taken);
    run.signal(Signal::TERM);
    let printed = std::io::read_to_string(reader).unwrap();

    run.end().assert_exit(143);
    assert!(printed.contains("Report: "), "{}", printed.trim());
    project.assert_valid_junit(&project.output_file("junit_").unwrap());
    run.assert_nothing_left();
}

#[test]
fn a_signal_ends_a_run_whose_output_nobody_reads() {
    let project = Project::new();
    let taken = ForeignCluster::new(&project);
    let (mut run, _unread) = stuck_reporting(&project, &taken);
    run.signal(Signal::INT);

    run.end().assert_exit(130);
    run.assert_reports_of(&["baseline"]);
    project.unkind(&["gc"]).assert_exit(0);
    run.assert_nothing_left();
    taken.assert_untouched();
}
