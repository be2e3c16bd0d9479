//! What a run stands on gives way: that is an `error`, never the user's failure, and never a hang.

use rustix::process::Signal;

use crate::project::{Project, Slot};
use crate::relay::{Fate, Relay};
use crate::running::{Running, processes, run_command, waiting_suite};

#[test]
fn a_killed_node_or_registry_costs_one_scenario_and_a_signal_in_a_faulted_step_leaves_nothing() {
    let (_slot, project) = (Slot::take(), Project::new());
    let faults = "[{type: held-port, port: 9100}, {type: slow-node, cpus: 1}, {type: busy-api-server}]";
    let scenarios =
        format!("[{{name: node}}, {{name: registry}}, {{name: after}}, {{name: faulted, faults: {faults}}}]");
    project.write("suite.yaml", waiting_suite(&scenarios)).write("go-baseline", "").write("go-after", "");
    let mut run = Running::start(&project, &mut run_command(&project));

    let first = run.until_in_step("node");
    project.shell(&format!("docker kill {first}-control-plane"));
    let second = run.until_in_step("registry");
    let registry = run.containers().into_iter().find(|name| !name.ends_with("-control-plane")).unwrap();
    let as_another_user = format!(
        "for path in _catalog images/tags/list; do
           curl --silent --output /dev/null --write-out '%{{http_code}} ' $(docker port {registry} 5000)/v2/$path
         done"
    );
    assert_eq!(project.shell(&as_another_user), "404 404 ");
    project.shell(&format!("docker kill {registry}"));
    let third = run.until_in_step("faulted");
    assert!(first != second && second != third, "{first} {second} {third}");
    let sleepers = processes(&project).into_iter().filter(|line| line.contains("sleep\u{0}900"));
    assert_eq!(sleepers.count(), 1, "only this attempt's process is alive");
    run.signal(Signal::INT);

    let outcome = run.end();
    outcome.assert_exit(130);
    outcome.assert_verdict("waits", "node", "error cluster-setup");
    outcome.assert_verdict("waits", "registry", "error harness");
    outcome.assert_verdict("waits", "after", "passed");
    run.assert_reports_of(&["baseline", "node", "registry", "after"]);
    run.assert_nothing_left();
}

#[test]
fn a_stopped_engine_is_an_error_and_a_frozen_one_does_not_hold_up_a_signal() {
    let (_slot, project) = (Slot::take(), Project::new());
    project.write("suite.yaml", waiting_suite("[{name: stopped}, {name: frozen}]")).write("go-baseline", "");
    let relay = Relay::new(&project);
    let mut run = Running::start(&project, relay.between(&mut run_command(&project)));

    run.until_in_step("stopped");
    let stdout = run.log("stdout");
    let judged = move || std::fs::read_to_string(&stdout).is_ok_and(|text| text.contains("/ stopped"));
    relay.decide(move |_| if judged() { Fate::Hold } else { Fate::Cut });
    relay.cut_open_connections();
    run.until("a call to the frozen engine", |_| relay.held() > 0);
    run.signal(Signal::TERM);

    let outcome = run.end();
    outcome.assert_exit(143);
    outcome.assert_verdict("waits", "stopped", "error cluster-setup");
    assert!(outcome.stderr.contains("run `unkind gc` later"), "{}", outcome.stderr);
    run.assert_reports_of(&["baseline", "stopped"]);
    run.assert_no_process_left();
    assert!(project.unkind(&["gc"]).stderr.contains("relay.sock unkind gc"), "gc names the other engine");
    assert_eq!(run.containers().len(), 2);
    relay.gc().assert_exit(0);
    run.assert_nothing_left();
}
