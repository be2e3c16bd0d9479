//! Arming and lifting faults, as the state machine asks. Each kind is one file, whose `arm` returns its undo.

mod busy_api_server;
mod dns_outage;
mod held_port;
mod hits;
mod interrupt_step;
mod kill_pod;
mod late_crd;
mod late_endpoints;
mod nft;
mod policy;
mod same_node;
mod slow_controllers;
mod slow_image_pull;
mod slow_load_balancer;
mod slow_node;
mod slow_termination;
mod stage;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use unkind_core::journal::Observation;
use unkind_core::seed;
use unkind_core::suite::FaultKind;

pub use self::interrupt_step::Interruption;
pub use self::policy::is_a_faults_own;

use self::hits::Hits;
use self::stage::Stage;
use crate::cluster::Cluster;

/// Awaited once the fault is lifted.
type Undo = BoxFuture<'static, Result<()>>;

async fn arm(kind: &FaultKind, stage: Stage) -> Result<Undo> {
    Ok(match kind {
        FaultKind::SlowLoadBalancer(fault) => slow_load_balancer::arm(fault, stage),
        FaultKind::BusyApiServer(fault) => busy_api_server::arm(fault, stage).await?,
        FaultKind::HeldPort(fault) => held_port::arm(fault, stage).await?,
        FaultKind::SameNode(_) => same_node::arm(stage).await?,
        FaultKind::SlowImagePull(fault) => slow_image_pull::arm(fault, stage).await?,
        FaultKind::SlowNode(fault) => slow_node::arm(fault, stage).await?,
        FaultKind::DnsOutage(fault) => dns_outage::arm(fault, stage).await?,
        FaultKind::InterruptStep(fault) => interrupt_step::arm(fault, stage),
        FaultKind::KillPod(fault) => kill_pod::arm(fault, stage).await?,
        FaultKind::LateCrd(fault) => late_crd::arm(fault, stage).await?,
        FaultKind::LateEndpoints(fault) => late_endpoints::arm(fault, stage).await?,
        FaultKind::SlowControllers(_) => slow_controllers::arm(stage),
        FaultKind::SlowTermination(fault) => slow_termination::arm(fault, stage).await,
    })
}

/// The faults of one attempt.
#[derive(Default)]
pub struct Faults {
    seed: u64,
    /// The latest arming of each, by its place in the scenario.
    stages: HashMap<usize, Stage>,
    /// Each ends when its fault is undone.
    lifetimes: JoinSet<()>,
    running_step: Arc<Mutex<Option<oneshot::Sender<Interruption>>>>,
}

impl Faults {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn arm(
        &mut self,
        fault: usize,
        kind: &FaultKind,
        cluster: Arc<Cluster>,
        journal: UnboundedSender<Observation>,
    ) {
        let stage = Stage {
            cluster,
            running_step: self.running_step.clone(),
            hits: Arc::new(Hits::new(fault, journal)),
            was_hit: CancellationToken::new(),
            lifted: CancellationToken::new(),
            seed: seed::derive(self.seed, &[&fault.to_string()]),
        };
        self.stages.insert(fault, stage.clone());
        self.lifetimes.spawn(lifetime(kind.clone(), stage));
    }

    /// For a step that is about to run: how a fault can stop it.
    pub fn interruption(&self) -> oneshot::Receiver<Interruption> {
        let (sender, receiver) = oneshot::channel();
        *self.running_step.lock() = Some(sender);
        receiver
    }

    /// Kills the step that is running.
    pub fn stop_step(&self) {
        if let Some(step) = self.running_step.lock().take() {
            step.send(Interruption::kill()).ok();
        }
    }

    pub fn spare(&self, fault: usize, workload: String) {
        self.stages[&fault].hits.spared.lock().insert(workload);
    }

    pub fn lift(&self, fault: usize) {
        self.stages[&fault].lifted.cancel();
    }

    /// For an attempt that was interrupted.
    pub async fn lift_all(&mut self) {
        self.stages.values().for_each(|stage| stage.lifted.cancel());
        while self.lifetimes.join_next().await.is_some() {}
    }
}

async fn lifetime(kind: FaultKind, stage: Stage) {
    let (fault, name) = (stage.hits.fault, kind.name());
    let mut error = None;
    match arm(&kind, stage.clone()).await {
        Ok(undo) => {
            stage.hits.report(Observation::FaultArmed { fault });
            stage.lifted.cancelled().await;
            error = undo.await.err().map(|error| format!("{name} could not be lifted: {error:#}"));
        }
        Err(error) => {
            stage.lifted.cancel();
            stage.misfired(format!("could not arm {name}: {error:#}"));
        }
    }
    stage.hits.flush();
    stage.hits.report(Observation::FaultLifted { fault, error });
}
