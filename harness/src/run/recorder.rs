//! A cluster's changes during one attempt, as observations.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Instant;

use serde_json::Value;
use sha2::{Digest, Sha256};
use unkind_core::evidence::{ContainerLog, Mask, Object, Secrets};
use unkind_core::health;
use unkind_core::health::probe::Answers;
use unkind_core::journal::Observation;
use unkind_core::suite::Suite;

use crate::cluster::api_proxy::SecretWrites;
use crate::cluster::{Cluster, Scope};
use crate::observe::{Logs, ObjectChange, ObjectChanges};

pub struct Recorder {
    scope: Scope,
    changes: ObjectChanges,
    ready: VecDeque<(Instant, Observation)>,
    /// The groups and kinds that have been described.
    types: HashSet<(String, String)>,
    /// The uids of the pods that have begun to go, and of the Leases that have been seen.
    noted: HashSet<String>,
    logs: Logs,
    secrets: Secrets,
    secret_writes: SecretWrites,
    /// Never stored, so that the digest of a Secret's value gives nothing away.
    salt: u128,
}

impl Recorder {
    /// Its first observations are `dns`, the objects that are there now, and then [`Observation::Began`].
    pub fn start(cluster: &Cluster, secrets: Secrets, dns: Answers) -> Self {
        let (scope, client) = (&cluster.scope, cluster.access.client.clone());
        let (present, changes) = scope.store.subscribe();
        let (scope, logs, salt, now) = (scope.clone(), Logs::new(client), fastrand::u128(..), Instant::now());
        let secret_writes = cluster.api_proxy.secret_writes();
        let mut recorder = Self {
            scope,
            changes,
            ready: Default::default(),
            types: Default::default(),
            noted: Default::default(),
            logs,
            secrets,
            secret_writes,
            salt,
        };
        recorder.ready.push_back((now, Observation::Probed(dns)));
        for object in present {
            let object = recorder.admit(now, object);
            recorder.ready.push_back((now, Observation::Present(object)));
        }
        recorder.ready.push_back((now, Observation::Began));
        recorder
    }

    /// Nothing is lost if this is dropped halfway. It is ready for as long as the store has changes queued.
    pub async fn next(&mut self) -> (Instant, Observation) {
        loop {
            if let Some(ready) = self.ready.pop_front() {
                return ready;
            }
            // Tokio's budget would otherwise let a step's end overtake what the step did.
            let change = tokio::task::coop::unconstrained(self.changes.recv()).await;
            self.take(change.expect("the store lives as long as its scope"));
        }
    }

    fn take(&mut self, ObjectChange { object, deleted, at }: ObjectChange) {
        let is_renewal = object.is("coordination.k8s.io", "Lease") && !self.noted.insert(object.uid().into());
        if (is_renewal && !deleted) || crate::faults::is_a_faults_own(&object) {
            return;
        }
        if object.is("", "Pod") && !deleted && self.scope.is_touched(&object) {
            self.logs.fetch(&object, object.terminating() && self.noted.insert(object.uid().into()));
        }
        let edited = self.scope.is_edited(&object);
        let object = self.admit(at, object);
        self.ready.push_back((
            at,
            if deleted { Observation::Deleted(object) } else { Observation::Changed { object, edited } },
        ));
    }

    /// Describes the object's type if that is new, and gives the object as a journal may hold it.
    fn admit(&mut self, at: Instant, object: Object) -> Object {
        if self.types.insert((object.group().into(), object.kind().into())) {
            let resource = self.scope.store.resource_of(&object);
            self.ready.extend(resource.map(|resource| (at, Observation::Type(resource.names()))));
        }
        self.secrets.learn(&object);
        if !object.is("", "Secret") {
            return object;
        }
        self.learn_writes();
        let mut secret = Value::clone(&object);
        for value in secret["data"].as_object_mut().into_iter().flat_map(|data| data.values_mut()) {
            let digest =
                Sha256::new_with_prefix(self.salt.to_be_bytes()).chain_update(value.as_str().unwrap_or_default());
            *value = format!("[masked:{}]", hex::encode(&digest.finalize()[..6])).into();
        }
        secret.into()
    }

    /// The logs of the attempt's pods as of now, and of any other pod that is unwell.
    pub fn logs(&mut self) -> impl Future<Output = Vec<ContainerLog>> + use<> {
        for pod in self.scope.store.of_kind("", "Pod") {
            if self.scope.is_touched(&pod) || health::problem(&pod).is_some() {
                self.logs.fetch(&pod, true);
            }
        }
        self.logs.collect()
    }

    /// Hides every Secret value seen so far.
    pub fn mask(&mut self) -> Mask {
        self.learn_writes();
        self.secrets.mask()
    }

    fn learn_writes(&mut self) {
        self.secret_writes.take().iter().for_each(|body| self.secrets.learn_request(body));
    }
}

/// The secrets among the variables that a suite's steps get.
pub fn secrets_of(suite: &Suite) -> Secrets {
    let inherited: BTreeMap<_, _> = std::env::vars_os().collect();
    let inherited = inherited.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    let own = suite.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let mut secrets = Secrets::default();
    secrets.learn_variables(own.chain(inherited), &suite.secrets);
    secrets
}
