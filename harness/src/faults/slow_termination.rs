//! `slow-termination`: a finalizer keeps an object for a while after everything else has let it go.
//!
//! None can be added once a deletion has begun, so each object that may linger gets it beforehand.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::{FutureExt, StreamExt, stream};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{Stage, Undo};
use unkind_core::evidence::Object;
use unkind_core::faults::SlowTermination;

const FINALIZER: &str = SlowTermination::FINALIZER;
/// A patch can lose a race, or be refused by a webhook under test that is not up yet.
const RETRY: Duration = Duration::from_millis(500);
const ROUNDS: usize = 20;
const AT_ONCE: usize = 16;

struct Holder {
    fault: SlowTermination,
    stage: Stage,
    /// By uid, when each object is next looked at.
    due: HashMap<String, Instant>,
    /// By uid, when each that is held may go.
    releases: HashMap<String, Instant>,
}

pub async fn arm(fault: &SlowTermination, stage: Stage) -> Undo {
    let (present, mut changes) = stage.cluster.store().subscribe();
    let due = present.iter().map(|object| (object.uid().into(), Instant::now())).collect();
    let mut holder = Holder { fault: fault.clone(), stage, due, releases: HashMap::new() };
    holder.review().await;
    let holding = AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            let next = holder.due.values().min().copied();
            tokio::select! {
                () = holder.stage.lifted.cancelled() => return holder.release_all().await,
                Some(change) = changes.recv() => drop(holder.due.insert(change.object.uid().into(), change.at)),
                () = tokio::time::sleep_until(next.unwrap_or_else(Instant::now).into()), if next.is_some() => {
                    holder.review().await;
                }
            }
        }
    }));
    async { holding.await? }.boxed()
}

fn has_finalizer(object: &Object) -> bool {
    object.list("/metadata/finalizers").contains(&json!(FINALIZER))
}

impl Holder {
    async fn review(&mut self) {
        let (now, scope) = (Instant::now(), self.stage.cluster.scope.clone());
        let due: Vec<_> = self.due.extract_if(|_, due| *due <= now).collect();
        let mut to_turn = Vec::new();
        for object in due.iter().filter_map(|(uid, _)| scope.store.get(uid)) {
            if SlowTermination::holds(&object) {
                let release = *self.releases.entry(object.uid().into()).or_insert_with(|| {
                    self.stage.hit(scope.workload(&object).path(), 1);
                    now + self.fault.delay
                });
                if release > now {
                    self.due.insert(object.uid().into(), release);
                } else {
                    to_turn.push(object);
                }
            } else if !has_finalizer(&object) && !object.terminating() && scope.is_under_test(&object) {
                let resource = scope.store.resource_of(&object);
                to_turn.extend(
                    resource
                        .is_some_and(|resource| self.fault.selects(&object, &resource.api.plural))
                        .then_some(object),
                );
            }
        }
        for (uid, _) in self.turn(to_turn).await {
            self.due.insert(uid, Instant::now() + RETRY);
        }
    }

    /// Gives the finalizer to those that lack it, and takes it from the others. Returns the failures, by uid.
    async fn turn(&self, objects: Vec<Object>) -> Vec<(String, anyhow::Error)> {
        let cluster = &self.stage.cluster;
        let patches = objects.into_iter().map(|object| async move {
            let mut finalizers = object.list("/metadata/finalizers").to_vec();
            finalizers.retain(|finalizer| finalizer != FINALIZER);
            finalizers.extend((!has_finalizer(&object)).then(|| json!(FINALIZER)));
            let version = object.text("/metadata/resourceVersion");
            let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": version}});
            let patched = async { cluster.access.edit(cluster.store(), &object)?.patch(patch).await }.await;
            Some((object.uid().to_owned(), patched.err()?))
        });
        stream::iter(patches).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await.into_iter().flatten().collect()
    }

    async fn release_all(&self) -> Result<()> {
        let cluster = &self.stage.cluster;
        for round in 1.. {
            cluster.observer.sync().await?;
            match self.turn(cluster.store().all().into_iter().filter(has_finalizer).collect()).await.pop() {
                None => break,
                Some((_, error)) if round == ROUNDS => return Err(error).context("a finalizer could not be removed"),
                Some(_) => tokio::time::sleep(RETRY).await,
            }
        }
        Ok(())
    }
}
