//! The proxy's answers.

use std::io;

use anyhow::{Result, ensure};
use bytes::{Bytes, BytesMut};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, StatusCode};
use hyper::ext::ReasonPhrase;
use serde_json::json;

use unkind_core::evidence::RefusedBy;

pub type Chunks = BoxStream<'static, io::Result<Bytes>>;
pub type Reply = http::Response<Chunks>;

pub const CONTENT_DIGEST: &str = "docker-content-digest";

const RELAYED: [&str; 9] = [
    "accept-ranges",
    "content-encoding",
    "content-length",
    "content-range",
    "content-type",
    CONTENT_DIGEST,
    "docker-distribution-api-version",
    "retry-after",
    "www-authenticate",
];

pub fn whole(content: Bytes) -> Chunks {
    stream::iter([Ok(content)]).boxed()
}

/// All of a manifest or a token, up to as much as containerd reads.
pub async fn collect(mut chunks: Chunks) -> Result<Bytes> {
    const LIMIT: usize = 4 << 20;
    let mut content = BytesMut::new();
    while let Some(chunk) = chunks.try_next().await? {
        content.extend_from_slice(&chunk);
        ensure!(content.len() <= LIMIT, "its answer is larger than {} MiB", LIMIT >> 20);
    }
    Ok(content.freeze())
}

/// Marks an answer that is not the registry's.
pub fn from(by: RefusedBy, mut reply: Reply) -> Reply {
    reply.extensions_mut().insert(by);
    reply
}

pub fn redirect(location: &str) -> Result<Reply> {
    let reply = http::Response::builder().status(StatusCode::TEMPORARY_REDIRECT).header(LOCATION, location);
    Ok(reply.header(CONTENT_LENGTH, 0).body(whole(Bytes::new()))?)
}

/// The headers that have one of `names`.
pub fn only(headers: &HeaderMap, names: &[&str]) -> HeaderMap {
    let wanted = headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub fn relay(response: reqwest::Response) -> Reply {
    let (status, headers) = (response.status(), only(response.headers(), &RELAYED));
    let mut reply = Reply::new(response.bytes_stream().map_err(io::Error::other).boxed());
    (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
    reply
}

/// An error in a registry's format.
pub fn refusal(status: StatusCode, code: &str, message: &str) -> Reply {
    let body = json!({"errors": [{"code": code, "message": message}]}).to_string();
    let length = body.len();
    let mut reply = Reply::new(whole(body.into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply.headers_mut().insert(CONTENT_LENGTH, length.into());
    reply
}

pub fn unreachable(registry: &str, error: &anyhow::Error) -> Reply {
    let why = format!("cannot reach {registry}: {}", error.root_cause());
    let mut reply = refusal(StatusCode::BAD_GATEWAY, "UNAVAILABLE", &why);
    // A pull starts with HEAD, whose answer has no body: only the status line gets into the pod's events.
    if let Ok(phrase) = ReasonPhrase::try_from(format!("Bad Gateway ({why})")) {
        reply.extensions_mut().insert(phrase);
    }
    from(RefusedBy::Proxy, reply)
}
