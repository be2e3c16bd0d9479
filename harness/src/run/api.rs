//! The API server of a session's first cluster, for what needs no attempt.

use anyhow::Result;
use kube::Client;
use tokio::sync::oneshot;
use unkind_core::suite::{BASELINE, Suite};

use super::owner::ClusterOwner;
use super::session::{Session, Shared};
use crate::cluster::Cluster;
use crate::images::Catalog;

impl Session {
    /// It comes as soon as an attempt has a cluster, or else from [`Self::provide_api`].
    pub fn api(&self) -> impl Future<Output = Option<Client>> + use<> {
        let (sender, receiver) = oneshot::channel();
        *self.shared.wants_api.lock() = Some(sender);
        async { receiver.await.ok() }
    }

    /// If no attempt has had a cluster, starts one for `suite`, or else says that there will be none.
    pub async fn provide_api(&mut self, suite: Option<&Suite>) {
        let (owner, mark) = (&mut self.jobs[0].owner, &self.shared.claim.record().id);
        let is_wanted = self.shared.wants_api.lock().is_some();
        if let Some(suite) = suite.filter(|_| is_wanted) {
            match obtain_bare(owner, suite, mark).await.and_then(|()| owner.running()) {
                Ok(running) => self.shared.offer_api(&running.cluster),
                Err(error) => self.shared.report.on(crate::report::Event::Notice(&format!("{error:#}"))),
            }
        }
        self.shared.wants_api.lock().take();
    }
}

/// With no `setup`, and recorded as clean: only such a cluster is kept for `--reuse`.
async fn obtain_bare(owner: &mut ClusterOwner, suite: &Suite, mark: &str) -> Result<()> {
    let (suite, catalog) = (&Suite { setup: Vec::new(), ..suite.clone() }, &Catalog::default());
    owner.obtain(suite).await?;
    let running = owner.running()?;
    if !running.is_new() {
        return Ok(());
    }
    running.begin_setup(suite, catalog).await?;
    let shell = running.shell(suite, BASELINE, 1, mark);
    owner.finish_setup(suite, catalog, shell).await
}

impl Shared {
    pub(super) fn offer_api(&self, cluster: &Cluster) {
        if let Some(sender) = self.wants_api.lock().take() {
            // Nobody need be waiting.
            drop(sender.send(cluster.access.client.clone()));
        }
    }
}
