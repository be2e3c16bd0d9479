//! Whether a write carries a `resourceVersion`, and so can lose to another writer.

use prost::Message;
use serde_json::Value;

use super::status::Envelope;

#[derive(Message)]
struct AnyObject {
    #[prost(message, optional, tag = "1")]
    metadata: Option<VersionMetadata>,
}

#[derive(Message)]
struct VersionMetadata {
    #[prost(string, tag = "6")]
    resource_version: String,
}

/// Of an object or a patch, in protobuf, JSON or YAML.
pub(super) fn is_carried(body: &[u8]) -> bool {
    if let Some(envelope) = body.strip_prefix(b"k8s\0") {
        let metadata = || AnyObject::decode(&*Envelope::decode(envelope).ok()?.raw).ok()?.metadata;
        return metadata().is_some_and(|metadata| !metadata.resource_version.is_empty());
    }
    match serde_json::from_slice(body).ok().or_else(|| serde_saphyr::from_slice(body).ok()).unwrap_or_default() {
        // One whose `test` of the version fails gets a 422.
        Value::Array(steps) => {
            steps.iter().any(|step| step["path"] == "/metadata/resourceVersion" && step["op"] == "replace")
        }
        object => object["metadata"]["resourceVersion"].as_str().is_some_and(|version| !version.is_empty()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_in_every_encoding() {
        for (body, is_there) in [
            (&br#"{"metadata": {"resourceVersion": "7"}}"#[..], true),
            (br#"{"metadata": {"name": "a"}, "data": {"resourceVersion": "7"}}"#, false),
            (br#"[{"op": "replace", "path": "/metadata/resourceVersion", "value": "7"}]"#, true),
            (b"metadata:\n  resourceVersion: '7'\n", true),
            // The envelope's field 2, the object's field 1, and the metadata's name (1) and version (6).
            (b"k8s\0\x12\x08\x0a\x06\x0a\x01a\x32\x017", true),
            (b"k8s\0\x12\x07\x0a\x05\x0a\x01a\x32\x00", false),
        ] {
            assert_eq!(is_carried(body), is_there, "{}", String::from_utf8_lossy(body));
        }
    }
}
