//! One of the `--jobs`: a cluster of its own, and the attempt on it.

use std::rc::Rc;
use std::sync::Arc;

use unkind_core::suite::Suite;

use super::owner::ClusterOwner;
use crate::faults::Faults;
use crate::report::{Event, Report};

pub struct Job {
    /// From 1.
    pub number: usize,
    pub report: Arc<dyn Report>,
    pub owner: ClusterOwner,
    /// Those of the attempt under way, here so that they can still be lifted when a signal drops it.
    pub faults: Faults,
    /// The last that it was given.
    pub suite: Option<Rc<Suite>>,
}

impl Job {
    pub fn new(number: usize, report: Arc<dyn Report>, owner: ClusterOwner) -> Self {
        Self { number, report, owner, faults: Faults::default(), suite: None }
    }

    pub fn turn_to(&mut self, suite: &Rc<Suite>) {
        self.suite = Some(suite.clone());
    }

    pub fn is_unused(&self) -> bool {
        self.suite.is_none()
    }

    /// A guess: the owner decides.
    pub fn has_cluster_for(&self, suite: &Suite) -> bool {
        self.suite.as_ref().is_some_and(|last| last.cluster == suite.cluster && last.setup == suite.setup)
    }

    /// Removes its cluster unless that is to be kept. Gives what could not be removed.
    pub async fn close(mut self, keep: bool, interrupted: bool) -> Vec<anyhow::Error> {
        if keep {
            let _ = tokio::time::timeout(std::time::Duration::from_secs(5), self.faults.lift_all()).await;
        }
        drop(self.faults);
        self.owner.close(interrupted).await
    }
}

/// Says of each event which of several jobs it comes from.
pub struct Numbered(pub usize, pub Arc<dyn Report>);

impl Report for Numbered {
    fn on(&self, event: Event<'_>) {
        self.1.on(Event::OfJob(self.0, &event));
    }
}
