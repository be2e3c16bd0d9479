//! The objects that pods under test write, which tells the software's own work from that of the steps.

use std::collections::HashSet;
use std::io::Read;

use flate2::read::GzDecoder;
use http::StatusCode;
use http::response::Parts;
use parking_lot::Mutex;
use prost::Message;
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;
use unkind_core::evidence::Caller;
use unkind_core::journal::Observation;

use super::Call;
use super::status::Envelope;

#[derive(Default)]
pub(super) struct PodWrites(Mutex<Option<Listener>>);

struct Listener {
    observations: UnboundedSender<Observation>,
    /// The uids that it has been told of.
    told: HashSet<String>,
}

/// What every built-in kind has in the same place.
#[derive(Message, Deserialize)]
struct Stored {
    #[prost(message, optional, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message, Deserialize)]
struct Metadata {
    #[prost(string, tag = "5")]
    uid: String,
}

impl PodWrites {
    pub fn tell(&self, observations: UnboundedSender<Observation>) {
        *self.0.lock() = Some(Listener { observations, told: HashSet::new() });
    }

    /// Whether the answer to this call, if it succeeds, is an object that a pod wrote.
    pub fn follows(call: &Call) -> bool {
        let is_routine =
            call.resource.first().is_some_and(|resource| ["leases", "events"].contains(&resource.as_str()));
        let is_by_a_step = matches!(call.caller, Caller::Step(_));
        call.is_write() && !call.verb.starts_with("delete") && !call.is_proxied() && !is_routine && !is_by_a_step
    }

    pub fn note(&self, head: &Parts, body: &[u8]) {
        let is_packed = head.headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip");
        let mut unpacked = Vec::new();
        let body = if is_packed && GzDecoder::new(body).read_to_end(&mut unpacked).is_ok() { &unpacked } else { body };
        if let Some(uid) = uid_in(body)
            && let Some(listener) = &mut *self.0.lock()
            && listener.told.insert(uid.clone())
        {
            listener.observations.send(Observation::PodWrote { uid, created: head.status == StatusCode::CREATED }).ok();
        }
    }
}

/// From an object in JSON or in protobuf.
fn uid_in(body: &[u8]) -> Option<String> {
    let stored: Stored = match body.strip_prefix(b"k8s\0") {
        Some(envelope) => Stored::decode(&*Envelope::decode(envelope).ok()?.raw).ok()?,
        None => serde_json::from_slice(body).ok()?,
    };
    Some(stored.metadata?.uid).filter(|uid| !uid.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uid_reads_the_same_in_json_and_in_protobuf() {
        let json = br#"{"metadata":{"ownerReferences":[{"uid":"owner"}],"name":"a","uid":"b1"}}"#;
        let protobuf = b"k8s\0\x0a\x04\x0a\x02v1\x12\x09\x0a\x07\x0a\x01a\x2a\x02b1";
        assert_eq!([uid_in(json), uid_in(protobuf)], [Some("b1".into()), Some("b1".into())]);
        assert_eq!(uid_in(br#"{"kind":"Status","metadata":{}}"#), None);
    }
}
