//! The objects that pods under test write, which tells the software's own work from that of the steps.

use std::collections::HashMap;
use std::io::Read;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use http::StatusCode;
use http::response::Parts;
use parking_lot::Mutex;
use prost::Message;
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;
use unkind_core::journal::Observation;

use super::status::Envelope;
use crate::observe::Store;

/// An object that is written more often is not told of more often.
const APART: Duration = Duration::from_millis(900);

#[derive(Default)]
pub(super) struct PodWrites(Mutex<Option<Listener>>);

struct Listener {
    observations: UnboundedSender<Observation>,
    /// When it was last told of each uid.
    told: HashMap<String, Instant>,
    /// The highest resource version in any answer.
    version: u64,
}

/// What every built-in kind has in the same place.
#[derive(Message, Deserialize)]
struct StoredObject {
    #[prost(message, optional, tag = "1")]
    metadata: Option<NameMetadata>,
}

#[derive(Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NameMetadata {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "5")]
    uid: String,
    #[prost(string, tag = "6")]
    resource_version: String,
    #[prost(string, repeated, tag = "14")]
    finalizers: Vec<String>,
}

impl PodWrites {
    pub fn tell(&self, observations: UnboundedSender<Observation>) {
        *self.0.lock() = Some(Listener { observations, told: HashMap::new(), version: 0 });
    }

    /// Resource versions are etcd's revisions, so a write that changes anything gets a higher one than this.
    pub fn latest_version(&self, store: &Store) -> u64 {
        store.latest_version().max(self.0.lock().as_ref().map_or(0, |listener| listener.version))
    }

    /// Takes the answer to a write, and gives the object's name if the write has changed it.
    pub fn note(&self, head: &Parts, body: &[u8], version_before: u64, store: &Store) -> Option<String> {
        let is_packed = head.headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip");
        let mut unpacked = Vec::new();
        let body = if is_packed && GzDecoder::new(body).read_to_end(&mut unpacked).is_ok() { &unpacked } else { body };
        let NameMetadata { name, uid, resource_version, finalizers } = metadata_in(body)?;
        let (created, version) = (head.status == StatusCode::CREATED, resource_version.parse::<u64>().ok());
        // The write that takes the last finalizer away deletes the object, and is answered with its old version.
        let has_let_go = finalizers.is_empty() && store.get(&uid).is_none_or(|stored| stored.terminating());
        let has_changed = created || has_let_go || version.is_none_or(|version| version > version_before);

        let mut listener = self.0.lock();
        let listener = listener.as_mut()?;
        listener.version = listener.version.max(version.unwrap_or_default());
        if listener.told.get(&uid).is_none_or(|told| has_changed && told.elapsed() >= APART) {
            listener.told.insert(uid.clone(), Instant::now());
            listener.observations.send(Observation::PodWrote { uid, created }).ok();
        }
        has_changed.then_some(name)
    }
}

/// From an object in JSON or in protobuf.
fn metadata_in(body: &[u8]) -> Option<NameMetadata> {
    let stored: StoredObject = match body.strip_prefix(b"k8s\0") {
        Some(envelope) => StoredObject::decode(&*Envelope::decode(envelope).ok()?.raw).ok()?,
        None => serde_json::from_slice(body).ok()?,
    };
    stored.metadata.filter(|metadata| !metadata.uid.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uid_in(body: &[u8]) -> Option<String> {
        metadata_in(body).map(|metadata| metadata.uid)
    }

    #[test]
    fn a_uid_reads_the_same_in_json_and_in_protobuf() {
        let json = br#"{"metadata":{"ownerReferences":[{"uid":"owner"}],"name":"a","uid":"b1"}}"#;
        let protobuf = b"k8s\0\x0a\x04\x0a\x02v1\x12\x09\x0a\x07\x0a\x01a\x2a\x02b1";
        assert_eq!([uid_in(json), uid_in(protobuf)], [Some("b1".into()), Some("b1".into())]);
        assert_eq!(uid_in(br#"{"kind":"Status","metadata":{}}"#), None);
    }
}
