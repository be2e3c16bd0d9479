//! A front for the registry, as hosted ones have: it asks for tokens, limits, and counts what it is asked.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::registry::Registry;

/// `robot:open-sesame`
pub const LOGIN: &str = "cm9ib3Q6b3Blbi1zZXNhbWU=";

/// What it does depends on the repository's name: see [`answer`].
pub struct Front {
    pub address: String,
    asked: Arc<Mutex<Vec<String>>>,
    _serving: AbortOnDropHandle<()>,
}

impl Front {
    pub async fn before(registry: &Registry) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, asked) = (listener.local_addr().unwrap().to_string(), Arc::<Mutex<Vec<String>>>::default());
        let (behind, log) = (registry.address.clone(), asked.clone());
        let serving = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (behind, log) = (behind.clone(), log.clone());
                let service = service_fn(move |request: Request<Incoming>| {
                    if request.headers().contains_key("authorization") {
                        log.lock().push(format!("{} {}", request.method(), request.uri().path()));
                    }
                    let behind = behind.clone();
                    async move { Ok::<_, Infallible>(answer(request, &behind).await) }
                });
                tokio::spawn(http1::Builder::new().serve_connection(hyper_util::rt::TokioIo::new(stream), service));
            }
        });
        Self { address, asked, _serving: AbortOnDropHandle::new(serving) }
    }

    /// How many manifests and blobs were fetched since this was last called.
    pub fn downloads(&self) -> [usize; 2] {
        let asked = std::mem::take(&mut *self.asked.lock());
        ["/manifests/", "/blobs/"]
            .map(|kind| asked.iter().filter(|line| line.starts_with("GET") && line.contains(kind)).count())
    }
}

async fn answer(request: Request<Incoming>, behind: &str) -> Response<Full<Bytes>> {
    let header = |name: &str| request.headers().get(name).map_or("", |value| value.to_str().unwrap());
    let (target, has_login) = (request.uri().to_string(), header("authorization") == format!("Basic {LOGIN}"));
    let status = |status: u16| Response::builder().status(status);
    let repository = target.split('/').nth(2).unwrap_or_default();
    let refusal = match repository {
        _ if target.starts_with("/token") && target.contains("private") && !has_login => status(401),
        _ if target.starts_with("/token") => return Response::new(r#"{"token": "granted"}"#.into()),
        "password" if !has_login => status(401).header("www-authenticate", r#"Basic realm="test""#),
        _ if repository != "password" && header("authorization") != "Bearer granted" => status(401)
            .header("www-authenticate", format!(r#"Bearer realm="http://{}/token",service="test""#, header("host"))),
        "limited" => status(429),
        "down" => status(503),
        _ => return relay(&request, behind, repository == "damaged" && target.contains("/blobs/")).await,
    };
    refusal.body(Full::default()).unwrap()
}

async fn relay(request: &Request<Incoming>, behind: &str, damages: bool) -> Response<Full<Bytes>> {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let relayed =
        client.get(format!("http://{behind}{}", request.uri())).header("accept", &request.headers()["accept"]);
    let answer = relayed.send().await.unwrap();
    let mut response = Response::new(());
    (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
    let mut content = answer.bytes().await.unwrap().to_vec();
    if damages && content.len() > 10_000 {
        content[600] ^= 1;
    }
    response.map(|()| content.into())
}
