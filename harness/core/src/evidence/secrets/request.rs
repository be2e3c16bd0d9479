//! The values in the body of a request that writes a Secret: the Secret, or a patch, as JSON, YAML or protobuf.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

pub fn values(body: &[u8]) -> Vec<Vec<u8>> {
    if let Some(envelope) = body.strip_prefix(b"k8s\0") {
        // runtime.Unknown has the object in field 2. A Secret has `data` in 2 and `stringData` in 4, and an entry
        // of a map has its value in 2.
        let entries = fields(envelope, 2).flat_map(|secret| fields(secret, 2).chain(fields(secret, 4)));
        return entries.flat_map(|entry| fields(entry, 2)).map(Vec::from).collect();
    }
    let json = serde_json::from_slice(body).ok().or_else(|| serde_saphyr::from_slice(body).ok());
    match json.unwrap_or_default() {
        Value::Array(operations) => operations.iter().flat_map(of_operation).collect(),
        secret => [plain(&secret["stringData"]), encoded(&secret["data"])].concat(),
    }
}

fn of_operation(operation: &Value) -> Vec<Vec<u8>> {
    match operation["path"].as_str().and_then(|path| path.split('/').nth(1)) {
        Some("stringData") => plain(&operation["value"]),
        Some("data") => encoded(&operation["value"]),
        _ => Vec::new(),
    }
}

/// A number where a string must be is one of the reasons for a refusal.
fn plain(value: &Value) -> Vec<Vec<u8>> {
    match value {
        Value::String(text) => vec![text.clone().into()],
        Value::Number(number) => vec![number.to_string().into()],
        Value::Object(fields) => fields.values().flat_map(plain).collect(),
        Value::Array(items) => items.iter().flat_map(plain).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// Another is a value that its author forgot to encode.
fn encoded(value: &Value) -> Vec<Vec<u8>> {
    plain(value).into_iter().map(|text| BASE64_STANDARD.decode(&text).unwrap_or(text)).collect()
}

/// The length-delimited fields of this number in a protobuf message.
fn fields(mut message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            let (tag, length) = (varint(&mut message)?, varint(&mut message)?);
            // The only other kind of field in a Secret is a varint, which `length` has consumed.
            if tag & 7 == 2 {
                let field = message.split_off(..usize::try_from(length).ok()?)?;
                if tag >> 3 == number {
                    return Some(field);
                }
            }
        }
    })
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    Some(bytes.split_off(..=last)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}
