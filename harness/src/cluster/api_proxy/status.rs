//! The `Status` in which the API server says why it refused a request.

use prost::Message;
use unkind_core::evidence::ApiStatus;

/// A longer message is left out whole, since a cut could leave half of a Secret's value unmasked.
pub(super) const LONGEST: usize = 64 * 1024;

/// `runtime.Unknown`, in which the API server wraps each protobuf answer.
#[derive(Message)]
pub(super) struct Envelope {
    #[prost(bytes = "vec", tag = "2")]
    pub raw: Vec<u8>,
}

#[derive(Message, serde::Deserialize)]
#[serde(default)]
struct StatusMessage {
    #[prost(string, tag = "2")]
    status: String,
    #[prost(string, tag = "3")]
    message: String,
    #[prost(string, tag = "4")]
    reason: String,
}

/// From a body in JSON or in protobuf.
pub(super) fn read(body: &[u8]) -> Option<ApiStatus> {
    let StatusMessage { status, message, reason } = match body.strip_prefix(b"k8s\0") {
        Some(envelope) => StatusMessage::decode(&*Envelope::decode(envelope).ok()?.raw).ok()?,
        None => serde_json::from_slice(body).ok()?,
    };
    (status == "Failure" && message.len() <= LONGEST).then_some(ApiStatus { reason, message })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_reads_the_same_in_json_and_in_protobuf() {
        let json = br#"{"kind":"Status","metadata":{},"status":"Failure","message":"no","reason":"Gone","code":410}"#;
        let protobuf =
            b"k8s\0\x0a\x0c\x0a\x02v1\x12\x06Status\x12\x18\x0a\x00\x12\x07Failure\x1a\x02no\x22\x04Gone\x30\x9a\x03";
        let expected = Some(ApiStatus { reason: "Gone".into(), message: "no".into() });
        assert_eq!((read(json), read(protobuf)), (expected.clone(), expected));
        assert_eq!((read(b"404 page not found"), read(b"{}")), (None, None));
    }
}
