//! The API server of a session's first cluster, for what needs no attempt.

use kube::Client;
use tokio::sync::oneshot;
use unkind_core::suite::Suite;

use super::session::{Session, Shared};
use crate::cluster::Cluster;

impl Session {
    /// It comes as soon as an attempt has a cluster, or else from [`Self::provide_api`].
    pub fn api(&self) -> impl Future<Output = Option<Client>> + use<> {
        let (sender, receiver) = oneshot::channel();
        *self.shared.wants_api.lock() = Some(sender);
        async { receiver.await.ok() }
    }

    /// If no attempt has had a cluster, starts one for `suite`, or else says that there will be none.
    pub async fn provide_api(&mut self, suite: Option<&Suite>) {
        let owner = &mut self.jobs[0].owner;
        let is_wanted = self.shared.wants_api.lock().is_some();
        if let Some(suite) = suite.filter(|_| is_wanted) {
            match owner.obtain(suite).await.and_then(|()| owner.running()) {
                Ok(running) => self.shared.offer_api(&running.cluster),
                Err(error) => self.shared.report.on(crate::report::Event::Notice(&format!("{error:#}"))),
            }
        }
        self.shared.wants_api.lock().take();
    }
}

impl Shared {
    pub(super) fn offer_api(&self, cluster: &Cluster) {
        if let Some(sender) = self.wants_api.lock().take() {
            // Nobody need be waiting.
            drop(sender.send(cluster.access.client.clone()));
        }
    }
}
