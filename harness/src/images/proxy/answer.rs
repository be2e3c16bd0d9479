//! Answers one request of a node.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, HOST, RANGE};
use http::request::Parts;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use reqwest::Url;

use super::PullProxyState;
use super::auth::Realm;
use super::pulls::PartOfPull;
use super::reach::{self, Reach};
use super::reply::{self, CONTENT_DIGEST, Reply};
use super::route::Route;
use crate::images::digest::Digest;
use unkind_core::evidence::RefusedBy;
use unkind_core::image;

const FORWARDED: [&str; 5] = ["accept", "authorization", "content-type", "range", "user-agent"];
const MAX_TOKEN_REQUEST: usize = 64 << 10;

impl PullProxyState {
    pub async fn answer(&self, node: &str, request: Request<Incoming>) -> Reply {
        let (request, body) = request.into_parts();
        // containerd asks for a token with POST when it has a secret.
        if let (Some(realm), &Method::GET | &Method::POST) = (self.upstream.auth.realm(&request.uri), &request.method) {
            return self.token(node, &request, body, realm).await;
        }
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return reply::refusal(StatusCode::METHOD_NOT_ALLOWED, "UNSUPPORTED", "this proxy only serves pulls");
        }
        let Some(route) = Route::parse(&request.uri) else {
            let message = "this proxy serves the manifests and blobs of the registry named in ?ns=";
            return reply::refusal(StatusCode::NOT_FOUND, "UNSUPPORTED", message);
        };
        if let Some(refusal) = self.decline(&request, &route) {
            return refusal;
        }

        let part = self.pulls.join(node, &request.method, &route);
        if route.is_manifest {
            self.faults.hold(&part.0).await;
        }
        let reply = if self.faults.rate_limited(&part.0) {
            let limited = reply::refusal(StatusCode::TOO_MANY_REQUESTS, "TOOMANYREQUESTS", "pull rate limit reached");
            reply::from(RefusedBy::Fault, limited)
        } else {
            let outcome =
                async { self.slowed(&request, &route, &part, self.fetch(&request, &route, &part).await?).await };
            outcome.await.unwrap_or_else(|error| reply::unreachable(route.name.registry(), &error))
        };
        part.answered(&route, &reply, request.headers.contains_key(AUTHORIZATION));
        let is_content = reply.status().is_success();
        reply.map(|chunks| chunks.inspect_ok(move |chunk| part.sent(if is_content { chunk.len() } else { 0 })).boxed())
    }

    /// From the harness's registry, else the node's own, else the cache or the real registry.
    async fn fetch(&self, request: &Parts, route: &Route, part: &PartOfPull) -> Result<Reply> {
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
                Ok(response) => reply::from(RefusedBy::Proxy, reply::relay(response)),
                Err(error) => reply::unreachable("the harness's registry", &error.into()),
            });
        }

        // To a node, `localhost` is itself, and it knows names that this machine does not.
        let plain = Url::parse(&route.url("http"))?;
        let is_on_node = async || *part.0.is_on_node.get_or_init(|| self.node_reaches(&part.0.node, &plain)).await;
        if Reach::of(&plain) == Reach::Loopback && is_on_node().await {
            return reply::redirect(plain.as_str());
        }
        // Even offline, the steps are at fault for another tag of an image that the suite brings itself.
        let is_conclusive =
            async { catalog.has_repository(&image::repository(&route.name)) || reach::is_online().await };
        match self.cached_or_fetched(request, route).await {
            Err(_) if Reach::of(&plain) == Reach::Private && is_on_node().await => reply::redirect(plain.as_str()),
            Err(error) if reach::is_absent(&plain, &error, is_conclusive).await => {
                Ok(reply::from(RefusedBy::NoSuchRegistry, reply::unreachable(route.name.registry(), &error)))
            }
            outcome => outcome,
        }
    }

    async fn cached_or_fetched(&self, request: &Parts, route: &Route) -> Result<Reply> {
        let (method, range) = (&request.method, request.headers.get(RANGE));
        let mut digest = route.digest();
        if !route.is_manifest {
            if let Some(cached) = digest.as_ref().and_then(|blob| self.cache.serve(method, blob, range)) {
                return Ok(cached);
            }
        } else if method == Method::GET {
            // Docker Hub counts each GET of a manifest, and no HEAD. That still shows a moved tag or a missing secret.
            let head = self.relay(&Method::HEAD, request, route).await?;
            digest = digest.or_else(|| content_digest(&head)).filter(|_| head.status().is_success());
            if let Some(mut cached) = digest.as_ref().and_then(|manifest| self.cache.serve(method, manifest, range)) {
                cached.headers_mut().extend(reply::only(head.headers(), &[CONTENT_TYPE.as_str()]));
                return Ok(cached);
            }
        }
        let reply = self.relay(method, request, route).await?;
        let from_start =
            reply.headers().get(CONTENT_RANGE).is_none_or(|range| range.as_bytes().starts_with(b"bytes 0-"));
        Ok(match digest {
            Some(digest) if method == Method::GET && reply.status().is_success() && from_start => {
                reply.map(|chunks| self.cache.keep(digest, chunks))
            }
            _ => reply,
        })
    }

    async fn relay(&self, method: &Method, request: &Parts, route: &Route) -> Result<Reply> {
        let response = self.upstream.fetch(method, route, reply::only(&request.headers, &FORWARDED)).await?;
        let asker = response.url().clone();
        let mut reply = reply::relay(response);
        if let Some(proxy) = request.headers.get(HOST).and_then(|host| host.to_str().ok()) {
            self.upstream.auth.relay_challenges(route, &asker, reply.headers_mut(), proxy);
        }
        Ok(reply)
    }

    async fn slowed(&self, request: &Parts, route: &Route, part: &PartOfPull, reply: Reply) -> Result<Reply> {
        if !reply.status().is_success() {
            return Ok(reply);
        }
        if !route.is_manifest {
            return Ok(reply.map(|chunks| self.faults.throttle(part.0.clone(), chunks)));
        }
        let (mut head, chunks) = reply.into_parts();
        if let Some(digest) = head.headers.get(CONTENT_DIGEST) {
            part.lists(digest.as_bytes());
        }
        if request.method == Method::HEAD && !self.faults.delay_left(&part.0).is_zero() {
            // Without a size, containerd must GET the manifest even if it has it, and a body can take any time.
            head.headers.remove(CONTENT_LENGTH);
        }
        let manifest = reply::collect(chunks).await?;
        part.lists(&manifest);
        Ok(Reply::from_parts(head, self.faults.trickle(part.0.clone(), manifest)))
    }

    async fn token(&self, node: &str, request: &Parts, body: Incoming, realm: Realm) -> Reply {
        let Ok(form) = Limited::new(body, MAX_TOKEN_REQUEST).collect().await else {
            return reply::refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                "UNSUPPORTED",
                "the request for a token is too large",
            );
        };
        let part = self.pulls.challenged(node);
        let headers = reply::only(&request.headers, &FORWARDED);
        let outcome = self.upstream.token(&request.method, &realm, headers, form.to_bytes()).await;
        let reply =
            outcome.unwrap_or_else(|error| reply::unreachable(realm.url.host_str().unwrap_or_default(), &error));
        // After a refused POST, containerd tries GET.
        if let Some(part) = part.filter(|_| request.method == Method::GET && !reply.status().is_success()) {
            part.refused(&reply, None);
        }
        reply
    }
}

fn content_digest(reply: &Reply) -> Option<Digest> {
    reply.headers().get(CONTENT_DIGEST)?.to_str().ok()?.parse().ok()
}
