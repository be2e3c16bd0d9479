//! Arming and lifting faults. Each kind is one file, whose `arm` returns its undo.

mod busy_api_server;
mod held_port;
mod same_node;
mod slow_image_pull;
mod slow_load_balancer;
mod slow_node;
mod stage;
mod tally;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::{BoxFuture, join_all};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::stage::Stage;
use self::tally::Tally;
use crate::cluster::Cluster;
use crate::observe::Clock;
use unkind_core::evidence::{Evidence, Moment, Source};
use unkind_core::results::FaultResult;
use unkind_core::suite::{Fault, FaultKind, Step};

/// Awaited once the fault is lifted.
type Undo = BoxFuture<'static, Result<()>>;

/// The faults of one attempt.
pub struct Faults {
    cluster: Arc<Cluster>,
    clock: Clock,
    seed: u64,
    slots: Vec<Slot>,
    /// When each was armed, hit first and lifted.
    pub moments: Vec<Moment>,
}

struct Slot {
    fault: Fault,
    tally: Arc<Tally>,
    armed: Option<Armed>,
}

struct Armed {
    lifted: CancellationToken,
    /// Ends when the fault is undone.
    task: AbortOnDropHandle<(Vec<Moment>, Result<()>)>,
}

impl Faults {
    pub fn new(cluster: Arc<Cluster>, faults: &[Fault], clock: Clock, seed: u64) -> Self {
        let slots = faults.iter().map(|fault| Slot { fault: fault.clone(), tally: Arc::default(), armed: None });
        Self { cluster, clock, seed, slots: slots.collect(), moments: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Arms those that name the step, and those that span the attempt if they are not armed yet.
    pub async fn before(&mut self, step: &Step) -> Result<()> {
        for (index, slot) in (0..).zip(&mut self.slots) {
            let due = slot.fault.during.is_empty() || slot.fault.during.contains(&step.name);
            if due && !step.precondition && slot.armed.is_none() {
                let stage = Stage {
                    cluster: self.cluster.clone(),
                    tally: slot.tally.clone(),
                    was_hit: CancellationToken::new(),
                    lifted: CancellationToken::new(),
                    seed: self.seed.wrapping_add(index),
                };
                let armed = arm(&slot.fault, stage, self.clock).await;
                slot.armed = Some(armed.with_context(|| format!("could not arm {}", slot.fault.kind.name()))?);
            }
        }
        Ok(())
    }

    /// Lifts those that were armed for one step.
    pub async fn after_step(&mut self) -> Result<()> {
        self.lift(|fault| !fault.during.is_empty()).await
    }

    pub async fn lift_all(&mut self) -> Result<()> {
        self.lift(|_| true).await
    }

    async fn lift(&mut self, which: impl Fn(&Fault) -> bool) -> Result<()> {
        let lifts = self.slots.iter_mut().filter(|slot| which(&slot.fault)).map(|slot| async {
            let Some(armed) = &mut slot.armed else { return Ok((Vec::new(), Ok(()))) };
            armed.lifted.cancel();
            // Awaited in place, so that an interrupted lift can be taken up again.
            let ended = (&mut armed.task).await;
            slot.armed = None;
            ended
        });
        let mut outcome = Ok(());
        for ended in join_all(lifts).await {
            let (moments, undone) = ended?;
            self.moments.extend(moments);
            outcome = outcome.and(undone);
        }
        outcome
    }

    pub fn results(&self) -> Vec<FaultResult> {
        self.slots.iter().map(|slot| slot.tally.result(slot.fault.kind.name())).collect()
    }

    /// What the user should know of how the faults went.
    pub fn notes(&self, evidence: &Evidence) -> Vec<String> {
        let unmentioned =
            self.slots.iter().filter(|slot| slot.tally.hits() > 0).filter_map(|slot| slot.fault.note(evidence));
        self.slots.iter().flat_map(|slot| slot.tally.remarks()).chain(unmentioned).collect()
    }

    /// For each fault that was not put to the test, a sentence on why that may be.
    pub fn misses(&self, evidence: &Evidence) -> Vec<String> {
        let missed = self.slots.iter().filter(|slot| slot.tally.hits() == 0 || slot.tally.is_void());
        missed
            .map(|Slot { fault, tally, .. }| {
                let why = Some(tally.remarks().join("; ")).filter(|remarks| !remarks.is_empty());
                let why = why.unwrap_or_else(|| fault.why_missed(evidence));
                let what = if tally.hits() == 0 { "never hit" } else { "was not tested" };
                let when = if fault.during.is_empty() {
                    String::new()
                } else {
                    format!(" during {}", fault.during.join(", "))
                };
                format!("{} {what}{when}: {why}", fault.kind.name())
            })
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

async fn arm(fault: &Fault, stage: Stage, clock: Clock) -> Result<Armed> {
    let mut lasts = fault.lasts;
    let undo = match &fault.kind {
        FaultKind::SlowLoadBalancer(fault) => slow_load_balancer::arm(fault, stage.clone()),
        // It counts `for` itself, for each caller.
        FaultKind::BusyApiServer(fault) => busy_api_server::arm(fault, lasts.take(), stage.clone()),
        FaultKind::HeldPort(fault) => held_port::arm(fault, stage.clone()).await?,
        FaultKind::SameNode(_) => same_node::arm(stage.clone()).await?,
        FaultKind::SlowImagePull(fault) => slow_image_pull::arm(fault, stage.clone()),
        FaultKind::SlowNode(fault) => slow_node::arm(fault, stage.clone()).await?,
    };
    let (name, description, armed_at) = (fault.kind.name(), fault.to_string(), clock.now());
    let lifted = stage.lifted.clone();
    let task = tokio::spawn(async move {
        let mut moments = Vec::new();
        let lifetime = async {
            stage.was_hit.cancelled().await;
            moments.push(Moment::new(clock.now(), Source::Fault, name, "first hit"));
            tokio::time::sleep(lasts.unwrap_or(std::time::Duration::MAX)).await;
        };
        stage.lifted.run_until_cancelled(lifetime).await;
        stage.lifted.cancel();
        moments.push(Moment::new(armed_at, Source::Fault, name, description).until(clock.now()));
        (moments, undo.await.with_context(|| format!("{name} went wrong")))
    });
    Ok(Armed { lifted, task: AbortOnDropHandle::new(task) })
}
