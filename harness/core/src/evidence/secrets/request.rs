//! The data in the body of a request that writes a Secret: the Secret, or a patch, as JSON, YAML or protobuf.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost::Message;
use serde_json::Value;

/// Keys, with their values.
type Data = Vec<(String, Vec<u8>)>;

/// `runtime.Unknown`, in which a client wraps the object.
#[derive(Message)]
struct SecretEnvelope {
    #[prost(message, required, tag = "2")]
    secret: ProtobufSecret,
}

#[derive(Message)]
struct ProtobufSecret {
    #[prost(btree_map = "string, bytes", tag = "2")]
    data: BTreeMap<String, Vec<u8>>,
    #[prost(btree_map = "string, bytes", tag = "4")]
    string_data: BTreeMap<String, Vec<u8>>,
}

pub fn data(body: &[u8]) -> Data {
    if let Some(envelope) = body.strip_prefix(b"k8s\0") {
        let secret = SecretEnvelope::decode(envelope).unwrap_or_default().secret;
        return secret.data.into_iter().chain(secret.string_data).collect();
    }
    let json = serde_json::from_slice(body).ok().or_else(|| serde_saphyr::from_slice(body).ok());
    match json.unwrap_or_default() {
        Value::Array(operations) => operations.iter().flat_map(of_operation).collect(),
        secret => [plain("", &secret["stringData"]), encoded("", &secret["data"])].concat(),
    }
}

fn of_operation(operation: &Value) -> Data {
    let mut path = operation["path"].as_str().unwrap_or_default().split('/').skip(1);
    match (path.next(), path.next().unwrap_or_default()) {
        (Some("stringData"), key) => plain(key, &operation["value"]),
        (Some("data"), key) => encoded(key, &operation["value"]),
        _ => Vec::new(),
    }
}

/// A number where a string must be is one of the reasons for a refusal.
fn plain(key: &str, value: &Value) -> Data {
    match value {
        Value::String(text) => vec![(key.into(), text.clone().into())],
        Value::Number(number) => vec![(key.into(), number.to_string().into())],
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| plain(key, value)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| plain(key, item)).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// Another is a value that its author forgot to encode.
fn encoded(key: &str, value: &Value) -> Data {
    plain(key, value).into_iter().map(|(key, text)| (key, BASE64_STANDARD.decode(&text).unwrap_or(text))).collect()
}
