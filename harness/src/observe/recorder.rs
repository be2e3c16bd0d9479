//! What happened to a cluster's objects during one attempt.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::Poll;

use kube::Client;
use parking_lot::{Mutex, MutexGuard};
use tokio_util::task::AbortOnDropHandle;

use super::logs::Logs;
use super::{Change, Changes, Clock, Store};
use unkind_core::evidence::{ClusterEvent, ContainerLog, Object, ObjectRef, Observed, Secrets, Snapshot};
use unkind_core::health;

/// Of a long history, the first few versions and the latest are kept.
const HISTORY_HEAD: usize = 8;
const HISTORY: usize = 32;

/// Kinds that help to explain a failure even when the attempt never touched them.
const CONTEXT: [&str; 12] = [
    "Node",
    "Pod",
    "Deployment",
    "ReplicaSet",
    "StatefulSet",
    "DaemonSet",
    "Service",
    "EndpointSlice",
    "StorageClass",
    "ResourceQuota",
    "ValidatingWebhookConfiguration",
    "MutatingWebhookConfiguration",
];

pub struct Recorder {
    record: Arc<Mutex<Record>>,
    _task: AbortOnDropHandle<()>,
}

struct Record {
    changes: Changes,
    clock: Clock,
    touched: Box<dyn Fn(&Object) -> bool + Send>,
    objects: HashMap<String, Observed>,
    /// With the count that each had before the attempt.
    earlier_events: HashMap<String, u64>,
    events: HashMap<String, ClusterEvent>,
    logs: Logs,
    secrets: Secrets,
}

impl Recorder {
    /// `touched` tells the objects that the steps created or changed from those that merely carry on.
    pub fn start(
        store: &Store,
        client: Client,
        clock: Clock,
        touched: impl Fn(&Object) -> bool + Send + 'static,
    ) -> Self {
        let (before, changes) = store.subscribe();
        let mut record = Record {
            changes,
            clock,
            touched: Box::new(touched),
            objects: HashMap::new(),
            earlier_events: HashMap::new(),
            events: HashMap::new(),
            logs: Logs::new(client),
            secrets: Secrets::default(),
        };
        for object in before {
            record.secrets.learn(&object);
            if object.is("", "Event") {
                record.earlier_events.insert(object.uid().into(), event_count(&object));
            } else {
                let observed = Observed { object, touched: false, created_at: None, deleted_at: None, history: vec![] };
                record.objects.insert(observed.object.uid().into(), observed);
            }
        }
        let record = Arc::new(Mutex::new(record));
        let shared = record.clone();
        // The receiver lives under the lock, so that a reader can take in what is queued before it reads.
        let task = tokio::spawn(std::future::poll_fn(move |context| {
            let mut record = shared.lock();
            while let Some(change) = std::task::ready!(record.changes.poll_recv(context)) {
                record.take(change);
            }
            Poll::Ready(())
        }));
        Self { record, _task: AbortOnDropHandle::new(task) }
    }

    fn current(&self) -> MutexGuard<'_, Record> {
        let mut record = self.record.lock();
        while let Ok(change) = record.changes.try_recv() {
            record.take(change);
        }
        record
    }

    /// What the attempt touched, deleted objects too, and the context; in the order of their names.
    pub fn objects(&self) -> Vec<Observed> {
        let record = self.current();
        let wanted = |seen: &&Observed| seen.touched || CONTEXT.contains(&seen.object.kind());
        let mut objects: Vec<_> = record.objects.values().filter(wanted).cloned().collect();
        objects.sort_by_cached_key(|seen| (seen.object.reference(), seen.deleted_at.is_none()));
        objects
    }

    /// Oldest first. Late words on the objects of an earlier attempt are left out.
    pub fn events(&self) -> Vec<ClusterEvent> {
        let record = self.current();
        let ours = |event: &&ClusterEvent| {
            event.object_uid.is_empty() || event.object.kind == "Node" || record.objects.contains_key(&event.object_uid)
        };
        let mut events: Vec<_> = record.events.values().filter(ours).cloned().collect();
        events.sort_by(|a, b| a.first_at.total_cmp(&b.first_at));
        events
    }

    /// The logs of the attempt's pods as of now, and of any other pod that is unwell.
    pub async fn logs(&self) -> Vec<ContainerLog> {
        let logs = {
            let record = &mut *self.current();
            for seen in record.objects.values().filter(|seen| seen.object.is("", "Pod") && seen.deleted_at.is_none()) {
                if seen.touched || health::problem(&seen.object).is_some() {
                    record.logs.fetch(&seen.object, true);
                }
            }
            record.logs.collect()
        };
        logs.await
    }

    /// Hides every Secret value seen so far.
    pub fn mask(&self) -> unkind_core::evidence::Mask {
        self.current().secrets.mask()
    }
}

impl Record {
    fn take(&mut self, Change { object, deleted, at }: Change) {
        let at = self.clock.at(at);
        if object.is("", "Event") {
            if !deleted {
                self.take_event(&object, at);
            }
            return;
        }
        self.secrets.learn(&object);
        let new = || Observed {
            object: object.clone(),
            touched: false,
            created_at: Some(at),
            deleted_at: None,
            history: vec![],
        };
        let seen = self.objects.entry(object.uid().into()).or_insert_with(new);
        seen.touched = seen.touched || deleted || (self.touched)(&object);
        if deleted {
            seen.deleted_at = Some(at);
        } else if object.is("", "Pod") && seen.touched {
            self.logs.fetch(&object, object.terminating() && !seen.object.terminating());
        }
        let state = health::state(&object);
        if !state.is_empty() && seen.history.last().is_none_or(|last| last.state != state) {
            if seen.history.len() == HISTORY {
                seen.history.remove(HISTORY_HEAD);
            }
            seen.history.push(Snapshot {
                at,
                state,
                terminating: object.terminating(),
                status: object["status"].clone(),
            });
        }
        seen.object = object;
    }

    fn take_event(&mut self, event: &Object, at: f64) {
        let earlier = self.earlier_events.get(event.uid()).copied().unwrap_or_default();
        let about = |field| event["involvedObject"][field].as_str().unwrap_or_default().to_owned();
        let seen = ClusterEvent {
            first_at: self.events.get(event.uid()).map_or(at, |seen| seen.first_at),
            last_at: at,
            count: event_count(event).saturating_sub(earlier).max(1),
            warning: event["type"] == "Warning",
            reason: event.text("/reason").into(),
            message: event.text("/message").into(),
            object: ObjectRef { kind: about("kind"), namespace: about("namespace"), name: about("name") },
            object_uid: about("uid"),
        };
        self.events.insert(event.uid().into(), seen);
    }
}

fn event_count(event: &Object) -> u64 {
    event["series"]["count"].as_u64().or(event["count"].as_u64()).unwrap_or(1)
}
