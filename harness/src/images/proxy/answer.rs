//! Answers one request of a node.

use anyhow::{Result, ensure};
use bytes::BytesMut;
use futures::{StreamExt, TryStreamExt};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_RANGE, HOST, RANGE};
use http::request::Parts;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use reqwest::Url;

use super::Shared;
use super::pulls::Part;
use super::reply::{self, CONTENT_DIGEST, Reply};
use super::route::Route;
use unkind_core::image;

const FORWARDED: [&str; 5] = ["accept", "authorization", "content-type", "range", "user-agent"];
/// As much as containerd reads.
const MAX_MANIFEST: usize = 4 << 20;
const MAX_TOKEN_REQUEST: usize = 64 << 10;

impl Shared {
    pub async fn answer(&self, node: &str, request: Request<Incoming>) -> Reply {
        let (request, body) = request.into_parts();
        // containerd asks for a token with POST when it has a secret.
        if let (Some(realm), &Method::GET | &Method::POST) = (self.upstream.realm(&request.uri), &request.method) {
            return self.token(node, &request, body, realm).await;
        }
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return reply::refusal(StatusCode::METHOD_NOT_ALLOWED, "UNSUPPORTED", "this proxy only serves pulls");
        }
        let Some(route) = Route::parse(&request.uri) else {
            let message = "this proxy serves the manifests and blobs of the registry named in ?ns=";
            return reply::refusal(StatusCode::NOT_FOUND, "UNSUPPORTED", message);
        };

        let part = self.pulls.join(node, &request.method, &route);
        if route.is_manifest {
            self.faults.hold(&part.0).await;
        }
        let reply = if self.faults.rate_limited(&part.0) {
            reply::refusal(StatusCode::TOO_MANY_REQUESTS, "TOOMANYREQUESTS", "pull rate limit reached")
        } else {
            let outcome = async { self.slowed(&request, &route, &part, self.fetch(&request, &route).await?).await };
            outcome.await.unwrap_or_else(|error| reply::unreachable(route.name.registry(), &error))
        };
        part.answered(&route, reply.status(), request.headers.contains_key(AUTHORIZATION));
        let is_content = reply.status().is_success();
        reply.map(|chunks| chunks.inspect_ok(move |chunk| part.sent(if is_content { chunk.len() } else { 0 })).boxed())
    }

    /// From the harness's registry, else the cache, else the real registry.
    async fn fetch(&self, request: &Parts, route: &Route) -> Result<Reply> {
        let catalog = self.catalog.lock().clone();
        let local = match route.digest() {
            Some(digest) => catalog.holding(&image::repository(&route.name), &digest).map(|listed| (listed, digest)),
            None => catalog.images.get(&route.name.whole()).map(|listed| (listed, listed.image.digest.clone())),
        };
        if let Some((listed, digest)) = local {
            let ask = listed.store.request(request.method.clone(), route.section(), &digest);
            let ask =
                ask.headers(reply::only(&request.headers, &["range"])).header(ACCEPT, listed.image.media_type.as_ref());
            return Ok(match ask.send().await {
                Ok(response) => reply::relay(response),
                Err(error) => reply::unreachable("the harness's registry", &error.into()),
            });
        }

        // Manifests are never cached: a moved tag must be seen, and a private image must still need its secret.
        let blob = route.digest().filter(|_| !route.is_manifest);
        if let Some(cached) =
            blob.as_ref().and_then(|blob| self.cache.serve(&request.method, blob, request.headers.get(RANGE)))
        {
            return Ok(cached);
        }
        let mut reply =
            reply::relay(self.upstream.fetch(&request.method, route, reply::only(&request.headers, &FORWARDED)).await?);
        if let Some(proxy) = request.headers.get(HOST).and_then(|host| host.to_str().ok()) {
            self.upstream.relay_challenges(route, reply.headers_mut(), proxy);
        }
        let from_start =
            reply.headers().get(CONTENT_RANGE).is_none_or(|range| range.as_bytes().starts_with(b"bytes 0-"));
        Ok(match blob {
            Some(blob) if request.method == Method::GET && reply.status().is_success() && from_start => {
                reply.map(|chunks| self.cache.keep(blob, chunks))
            }
            _ => reply,
        })
    }

    async fn slowed(&self, request: &Parts, route: &Route, part: &Part, reply: Reply) -> Result<Reply> {
        if !reply.status().is_success() {
            return Ok(reply);
        }
        if !route.is_manifest {
            return Ok(reply.map(|chunks| self.faults.throttle(part.0.clone(), chunks)));
        }
        let (mut head, mut chunks) = reply.into_parts();
        if let Some(digest) = head.headers.get(CONTENT_DIGEST) {
            part.lists(digest.as_bytes());
        }
        if request.method == Method::HEAD && !self.faults.delay_left(&part.0).is_zero() {
            // Without a size, containerd must GET the manifest even if it has it, and a body can take any time.
            head.headers.remove(CONTENT_LENGTH);
        }
        let mut manifest = BytesMut::new();
        while let Some(chunk) = chunks.try_next().await? {
            manifest.extend_from_slice(&chunk);
            ensure!(manifest.len() <= MAX_MANIFEST, "its manifest is larger than {} MiB", MAX_MANIFEST >> 20);
        }
        part.lists(&manifest);
        Ok(Reply::from_parts(head, self.faults.trickle(part.0.clone(), manifest.freeze())))
    }

    async fn token(&self, node: &str, request: &Parts, body: Incoming, realm: Url) -> Reply {
        let Ok(form) = Limited::new(body, MAX_TOKEN_REQUEST).collect().await else {
            return reply::refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                "UNSUPPORTED",
                "the request for a token is too large",
            );
        };
        let part = self.pulls.challenged(node);
        let host = realm.host_str().unwrap_or_default().to_owned();
        let outcome = self
            .upstream
            .follow(&request.method, realm, reply::only(&request.headers, &FORWARDED), form.to_bytes())
            .await;
        let reply = outcome.map_or_else(|error| reply::unreachable(&host, &error), reply::relay);
        // After a refused POST, containerd tries GET.
        if let Some(part) = part.filter(|_| request.method == Method::GET && !reply.status().is_success()) {
            part.refused(reply.status());
        }
        reply
    }
}
