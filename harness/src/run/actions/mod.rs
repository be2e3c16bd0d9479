//! Steps that the harness does itself: what a cluster's operators do to software that is running.

mod drain_nodes;
mod restart_nodes;
mod restart_workloads;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc::UnboundedSender;
use unkind_core::evidence::{Object, StepEnd};
use unkind_core::journal::Observation;
use unkind_core::suite::Action;

use super::shell::Ran;
use crate::cluster::Cluster;

/// What an action works with.
struct ActionContext<'a> {
    cluster: &'a Cluster,
    output: RefCell<String>,
    heard: &'a dyn Fn(&[u8]),
    journal: &'a UnboundedSender<Observation>,
}

/// It exits with 1 when the software stood in its way. An error is the harness's. `heard` gets the output as it comes.
pub async fn run(
    action: Action,
    cluster: &Cluster,
    limit: Duration,
    heard: &dyn Fn(&[u8]),
    journal: &UnboundedSender<Observation>,
) -> Result<Ran> {
    let context = ActionContext { cluster, output: RefCell::default(), heard, journal };
    let acting = async {
        match action {
            Action::RestartWorkloads => restart_workloads::run(&context).await,
            Action::DrainNodes => drain_nodes::run(&context).await,
            Action::RestartNodes => restart_nodes::run(&context).await,
        }
    };
    let end = match tokio::time::timeout(limit, acting).await {
        Ok(done) => StepEnd::Exit(if done? { 0 } else { 1 }),
        Err(_) => StepEnd::TimedOut,
    };
    Ok(Ran { was_interrupted: false, end, ended: Instant::now(), output: context.output.take() })
}

impl ActionContext<'_> {
    fn say(&self, line: String) {
        let line = line + "\n";
        (self.heard)(line.as_bytes());
        self.output.borrow_mut().push_str(&line);
    }

    fn observe(&self, observation: Observation) {
        self.journal.send(observation).ok();
    }

    /// The pods under test that have yet to end on this node.
    fn pods_on(&self, node: &str) -> Vec<Object> {
        let mut pods = self.cluster.scope.pods_under_test();
        pods.retain(|pod| {
            pod.text("/spec/nodeName") == node && matches!(pod.text("/status/phase"), "Pending" | "Running")
        });
        pods
    }

    fn had_nothing_to_do(&self, why: &str) {
        self.observe(Observation::NothingToActOn { why: why.into() });
    }
}
