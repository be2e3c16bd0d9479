//! The bodies of requests that write a Secret. One that is refused never reaches a watch, and its sender may print it.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use http::{Method, Request};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use parking_lot::Mutex;

pub(super) type Body = Either<Incoming, Full<Bytes>>;

#[derive(Clone, Default)]
pub struct SecretWrites(Arc<Mutex<Vec<Bytes>>>);

impl SecretWrites {
    /// Gives the request back as it came.
    pub(super) async fn note(&self, request: Request<Incoming>) -> Result<Request<Body>> {
        let path: Vec<&str> = request.uri().path().split('/').collect();
        let writes = [Method::POST, Method::PUT, Method::PATCH].contains(request.method());
        if !writes || !matches!(path[..], ["", "api", "v1", "namespaces", _, "secrets", ..]) {
            return Ok(request.map(Either::Left));
        }
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        self.0.lock().push(body.clone());
        Ok(Request::from_parts(head, Either::Right(body.into())))
    }

    /// Those since the last call.
    pub fn take(&self) -> Vec<Bytes> {
        std::mem::take(&mut self.0.lock())
    }
}
