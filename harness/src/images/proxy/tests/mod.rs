//! The proxy between an HTTP client and small registries on loopback.

mod credentials;
mod faults;
mod relaying;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;

use super::*;
use crate::images::digest;
use unkind_core::evidence::RefusedBy;

const BLOB_SIZE: usize = 100_000;

fn blob() -> Vec<u8> {
    (0..BLOB_SIZE).map(|index| (index % 251) as u8).collect()
}

fn blob_path() -> String {
    format!("blobs/{}", digest::of(&blob()))
}

fn manifest() -> String {
    format!(r#"{{"layers": [{{"digest": "{}"}}]}}"#, digest::of(&blob()))
}

fn manifest_path() -> String {
    format!("manifests/{}", digest::of(manifest().as_bytes()))
}

type Answer = Response<Full<Bytes>>;

fn answer(status: u16, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Answer {
    let builder =
        headers.iter().fold(Response::builder().status(status), |builder, (name, value)| builder.header(*name, *value));
    builder.body(Full::new(body.into())).unwrap()
}

/// Has one image, under every name but the tag `absent`.
fn open_registry(request: &Request<Incoming>) -> Answer {
    match request.uri().path() {
        path if path.ends_with("/absent") => answer(404, &[], ""),
        path if path.contains("/blobs/")
            && request.headers().get("range").is_some_and(|range| range == "bytes=10-19") =>
        {
            answer(206, &[("content-range", "bytes 10-19/100000")], blob()[10..20].to_vec())
        }
        path if path.contains("/blobs/") => answer(200, &[], blob()),
        _ => answer(200, &[("docker-content-digest", digest::of(manifest().as_bytes()).as_ref())], manifest()),
    }
}

/// Gives a token to `Basic secret`, and wants it on everything else.
fn guarded_registry(request: &Request<Incoming>) -> Answer {
    let header = |name| request.headers().get(name).map_or("", |value: &http::HeaderValue| value.to_str().unwrap());
    match (request.uri().path(), header("authorization")) {
        ("/auth", "Basic secret") => answer(200, &[], format!("{} {}", request.method(), request.uri())),
        ("/auth", _) => answer(403, &[], ""),
        (_, "Bearer token") => open_registry(request),
        _ => {
            let challenge = format!(r#"Bearer realm="http://{}/auth?v=2",service="test""#, header("host"));
            answer(401, &[("www-authenticate", &challenge)], "")
        }
    }
}

struct Server {
    address: String,
    requests: Arc<AtomicUsize>,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    async fn start(handler: impl Fn(&Request<Incoming>) -> Answer + Clone + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        let service = service_fn(move |request| {
            counter.fetch_add(1, Ordering::SeqCst);
            std::future::ready(Ok::<_, Infallible>(handler(&request)))
        });
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
            }
        });
        Self { address, requests, _task: AbortOnDropHandle::new(task) }
    }
}

/// A proxy, one registry behind it, and a client.
struct Rig {
    proxy: PullProxy,
    address: String,
    registry: Server,
    client: reqwest::Client,
    cache: tempfile::TempDir,
    began: Instant,
}

impl Rig {
    async fn new(handler: impl Fn(&Request<Incoming>) -> Answer + Clone + Send + Sync + 'static) -> Self {
        crate::tls::provider();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let cache = tempfile::tempdir().unwrap();
        let nodes = HashMap::from([("127.0.0.1".parse().unwrap(), "worker".to_owned())]);
        let proxy = PullProxy::start(listener, nodes, cache.path().to_owned());
        let client =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        let key = http::HeaderMap::from_iter([(hosts::KEY.parse().unwrap(), proxy.key().parse().unwrap())]);
        let client = client.default_headers(key).timeout(Duration::from_secs(60)).build().unwrap();
        Self { proxy, address, registry: Server::start(handler).await, client, cache, began: Instant::now() }
    }

    fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.client.request(method, format!("http://{}/v2/app/{path}?ns={}", self.address, self.registry.address))
    }

    async fn head(&self, path: &str) -> reqwest::Response {
        self.request(Method::HEAD, path).send().await.unwrap()
    }

    async fn get(&self, path: &str) -> reqwest::Result<Bytes> {
        self.request(Method::GET, path).bearer_auth("token").send().await?.error_for_status()?.bytes().await
    }

    /// The requests that containerd makes.
    async fn pull(&self, tag: &str) {
        let path = format!("manifests/{tag}");
        if self.head(&path).await.status() == StatusCode::UNAUTHORIZED {
            self.request(Method::HEAD, &path).bearer_auth("token").send().await.unwrap();
        }
        assert_eq!(self.get(&manifest_path()).await.unwrap(), manifest());
        assert_eq!(self.get(&blob_path()).await.unwrap(), blob());
    }

    fn image(&self, tag: &str) -> String {
        format!("{}/app:{tag}", self.registry.address)
    }

    fn pulls(&self) -> Vec<Pull> {
        self.proxy.take_pulls(self.began)
    }
}

fn realm(challenge: &reqwest::Response) -> String {
    challenge.headers()["www-authenticate"].to_str().unwrap().split('"').nth(1).unwrap().to_owned()
}

async fn until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}
