//! Pulls for the harness itself: the proxy's way to the registries and its cache, with the user's Docker logins.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use docker_credential::CredentialRetrievalError as LoginError;
use futures::FutureExt;
use futures::future::BoxFuture;
use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use oci_spec::distribution::Reference;
use parking_lot::Mutex;
use reqwest::{Response, Url};
use tokio::sync::OnceCell;

use super::auth::{self, Challenge, Realm};
use super::cache::{self, Cache};
use super::login::Login;
use super::reach;
use super::reply::{self, CONTENT_DIGEST, Chunks};
use super::route::Route;
use super::upstream::Registries;
use crate::images::digest::{self, Digest};
use unkind_core::{image, span};

/// What containerd accepts.
const MANIFESTS: &str = "application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, */*";
/// For an answer to begin, for a document to arrive, and for a credential helper.
const PATIENCE: Duration = Duration::from_secs(30);
/// Docker files a login to Docker Hub under this name.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub struct Client {
    upstream: Registries,
    cache: Cache,
    /// By repository.
    tokens: Mutex<HashMap<String, HeaderValue>>,
    /// By registry: whether the user has a login, which is then among `upstream`'s.
    logins: Once<bool>,
    /// By the full name of a tag, or by repository and digest.
    documents: Once<Bytes>,
}

impl Client {
    /// `cache` is the folder that the pull proxy is given.
    pub fn new(cache: PathBuf) -> Self {
        Self {
            upstream: Registries::default(),
            cache: Cache::new(cache, cache::LIMIT),
            tokens: Mutex::default(),
            logins: Once::default(),
            documents: Once::default(),
        }
    }

    /// The index or manifest under a name. Docker Hub counts each GET of one, and no HEAD, so a tag is looked up
    /// with HEAD, and what it leads to is fetched only if the cache lacks it.
    pub async fn top_document(&self, name: &Reference) -> Result<Bytes> {
        let route = Route { name: name.clone(), is_manifest: true };
        if name.digest().is_some() {
            return self.manifest(name, &route.digest().context("its digest is not valid")?).await;
        }
        let resolve = async {
            let head = self.request(&Method::HEAD, &route).await?;
            let digest = head.headers().get(CONTENT_DIGEST).and_then(|value| value.to_str().ok()?.parse().ok());
            match digest {
                Some(digest) => self.manifest(name, &digest).await,
                None => self.download(&route).await,
            }
        };
        self.documents.get(name.whole(), resolve.boxed()).await
    }

    pub async fn manifest(&self, image: &Reference, digest: &Digest) -> Result<Bytes> {
        self.document(route_to(image, digest, true), digest).await
    }

    pub async fn config(&self, image: &Reference, digest: &Digest) -> Result<Bytes> {
        self.document(route_to(image, digest, false), digest).await
    }

    async fn document(&self, route: Route, digest: &Digest) -> Result<Bytes> {
        let fetch = async {
            if let Some(cached) = self.cache.get(digest).filter(|cached| digest::of(cached) == *digest) {
                return Ok(cached.into());
            }
            let content = self.download(&route).await?;
            ensure!(digest::of(&content) == *digest, "what the registry sent for {digest} has another digest");
            self.cache.put(digest, &content);
            Ok(content)
        };
        self.documents.get(route.name.whole(), fetch.boxed()).await
    }

    async fn download(&self, route: &Route) -> Result<Bytes> {
        let chunks = reply::relay(self.request(&Method::GET, route).await?).into_body();
        in_time(route.name.registry(), reply::collect(chunks).boxed()).await
    }

    /// A layer's bytes. With `keep`, the nodes will find it in the cache if all of it is read.
    pub async fn layer(&self, image: &Reference, digest: &Digest, keep: bool) -> Result<Chunks> {
        if let Some(cached) = self.cache.serve(&Method::GET, digest, None) {
            return Ok(cached.into_body());
        }
        let chunks = reply::relay(self.request(&Method::GET, &route_to(image, digest, false)).await?).into_body();
        Ok(if keep { self.cache.keep(digest.clone(), chunks) } else { chunks })
    }

    async fn request(&self, method: &Method, route: &Route) -> Result<Response> {
        let registry = route.name.registry();
        let mut response = self.send(method, route).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.meet_challenge(route, &response).await?;
            response = self.send(method, route).await?;
        }
        if response.status().is_server_error() {
            response = self.send(method, route).await?;
        }
        match response.status() {
            status if status.is_success() => Ok(response),
            StatusCode::NOT_FOUND => bail!("{registry} does not have it"),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(self.refusal(route).await),
            StatusCode::TOO_MANY_REQUESTS => {
                bail!("{registry}'s rate limit is reached; try later, or after `docker login {registry}`")
            }
            status => bail!("{registry} answered {status}"),
        }
    }

    async fn send(&self, method: &Method, route: &Route) -> Result<Response> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(MANIFESTS))]);
        let token = self.tokens.lock().get(&image::repository(&route.name)).cloned();
        headers.extend(token.map(|token| (AUTHORIZATION, token)));
        in_time(route.name.registry(), self.upstream.fetch(method, route, headers).boxed()).await
    }

    /// `upstream` itself answers a challenge for a password, once it has the login.
    async fn meet_challenge(&self, route: &Route, challenged: &Response) -> Result<()> {
        // A public image needs no login, so a broken helper is told only if the registry refuses.
        self.has_login(route).await.ok();
        let Some(Challenge::Bearer(mut url)) = Challenge::of(challenged.headers()) else { return Ok(()) };
        let asker = challenged.url().clone();
        let may_ask = reach::may_lead(&route.url("https").parse()?, &url);
        ensure!(may_ask, "{} names a token service that it may not lead to", route.name.registry());
        if !url.query_pairs().any(|(name, _)| name == "scope") {
            url.query_pairs_mut().append_pair("scope", &format!("repository:{}:pull", route.name.repository()));
        }
        let (host, realm) = (url.authority().to_owned(), Realm { url, asker });
        let answer =
            in_time(&host, self.upstream.token(&Method::GET, &realm, HeaderMap::new(), Bytes::new()).boxed()).await?;
        let status = answer.status();
        ensure!(!status.is_server_error() && status != StatusCode::TOO_MANY_REQUESTS, "{host} answered {status}");
        let Some(token) = auth::bearer(&reply::collect(answer.into_body()).await?) else {
            return Err(self.refusal(route).await);
        };
        self.tokens.lock().insert(image::repository(&route.name), token);
        Ok(())
    }

    async fn refusal(&self, route: &Route) -> anyhow::Error {
        let registry = route.name.registry();
        match self.has_login(route).await {
            Ok(true) => anyhow!("{registry} does not have it, or refuses your Docker login"),
            Ok(false) => anyhow!("{registry} does not have it, or wants `docker login {registry}`"),
            Err(error) => anyhow!("{registry} wants a login, and {error}"),
        }
    }

    async fn has_login(&self, route: &Route) -> Result<bool> {
        let registry = route.name.registry();
        let look_up = async {
            let server = if registry == "docker.io" { DOCKER_HUB } else { registry }.to_owned();
            let asking = tokio::task::spawn_blocking(move || docker_credential::get_credential(&server));
            let answer = tokio::time::timeout(PATIENCE, asking).await.ok();
            let login = match answer.context("Docker's credential helper does not answer")?? {
                Ok(credential) => Login::from(credential),
                // A helper fails when it has no login, too. What it printed may be a secret.
                Err(LoginError::HelperFailure { .. } | LoginError::NoCredentialConfigured) => return Ok(false),
                Err(LoginError::ConfigNotFound | LoginError::ConfigReadError) => return Ok(false),
                Err(error) => bail!("Docker's cannot be read: {error}"),
            };
            let host = Url::parse(&route.url("https"))?.authority().to_owned();
            self.upstream.auth.logins.lock().insert(host, login);
            Ok(true)
        };
        self.logins.get(registry.into(), look_up.boxed()).await
    }
}

fn route_to(image: &Reference, digest: &Digest, is_manifest: bool) -> Route {
    Route { name: image.clone_with_digest(digest.to_string()), is_manifest }
}

async fn in_time<T>(host: &str, request: BoxFuture<'_, Result<T>>) -> Result<T> {
    let late = || format!("{host} did not answer within {}", span::show(PATIENCE));
    // The outer causes quote the address, which may be signed.
    let unreachable = |error: anyhow::Error| anyhow!("cannot reach {host}: {}", error.root_cause());
    tokio::time::timeout(PATIENCE, request).await.ok().with_context(late)?.map_err(unreachable)
}

type SharedAnswer<T> = Arc<OnceCell<Result<T, String>>>;

/// Work that is done once for each key, also when it fails. It is boxed, or nested futures would fill the stack.
#[derive(Default)]
struct Once<T>(Mutex<HashMap<String, SharedAnswer<T>>>);

impl<T: Clone> Once<T> {
    async fn get(&self, key: String, work: BoxFuture<'_, Result<T>>) -> Result<T> {
        let cell = self.0.lock().entry(key).or_default().clone();
        let outcome = cell.get_or_init(|| async { work.await.map_err(|error| format!("{error:#}")) }).await;
        outcome.clone().map_err(anyhow::Error::msg)
    }
}
