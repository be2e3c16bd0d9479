//! Requests to real registries and their token services.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::{Client, Response, Url};

use super::auth::{self, Auth, Challenge, Realm, origin};
use super::reach::{self, Reach};
use super::reply::{self, Reply};
use super::route::Route;

const CONNECT: Duration = Duration::from_secs(10);
const READ: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 10;

#[derive(Default)]
pub struct Registries {
    pub auth: Auth,
    /// Made on first use: loading the system's roots is slow, and fails where there are none.
    public: OnceLock<Client>,
    local_tls: OnceLock<Client>,
    local_plain: OnceLock<Client>,
    /// Registries found not to speak TLS.
    plain: Mutex<HashSet<String>>,
}

/// Values for `Authorization`, each by the only origin that may get it.
type Credentials = HashMap<String, HeaderValue>;

impl Registries {
    pub async fn fetch(&self, method: &Method, route: &Route, headers: HeaderMap) -> Result<Response> {
        let (secure, plain) = (Url::parse(&route.url("https"))?, Url::parse(&route.url("http"))?);
        if secure.host_str() != Some("localhost") && !self.plain.lock().contains(route.name.registry()) {
            let may_be_plain = matches!(Reach::of(&secure), Reach::Loopback | Reach::Private);
            match self.ask(method, route, &secure, headers.clone()).await {
                Err(error) if may_be_plain && reach::lacks_tls(&error) => {}
                outcome => return outcome,
            }
        }
        let response = self.ask(method, route, &plain, headers).await?;
        self.plain.lock().insert(route.name.registry().into());
        Ok(response)
    }

    /// Leaves a challenge to the node, unless the node could not meet it.
    async fn ask(&self, method: &Method, route: &Route, url: &Url, mut headers: HeaderMap) -> Result<Response> {
        let mut credentials = Credentials::new();
        if let Some(value) = headers.remove(AUTHORIZATION) {
            credentials.insert(self.auth.asker(route, &value).unwrap_or_else(|| origin(url)), value);
        }
        let response = self.follow(method, url, &headers, &credentials, Bytes::new()).await?;
        let asker = response.url();
        if response.status() != StatusCode::UNAUTHORIZED || credentials.contains_key(&origin(asker)) {
            return Ok(response);
        }
        let own = match Challenge::of(response.headers()) {
            Some(Challenge::Basic) => self.auth.login(asker).and_then(|login| login.basic()),
            // The node keeps one token for all that it asks of the proxy, and has given that to another host.
            Some(Challenge::Bearer(realm)) if !credentials.is_empty() && reach::may_lead(url, &realm) => {
                let realm = Realm { url: realm, asker: asker.clone() };
                let reply = self.token(&Method::GET, &realm, HeaderMap::new(), Bytes::new()).await?;
                auth::bearer(&reply::collect(reply.into_body()).await?)
            }
            _ => None,
        };
        let Some(own) = own else {
            if credentials.is_empty() {
                self.auth.note_challenge(route, asker);
            }
            return Ok(response);
        };
        credentials.insert(origin(asker), own);
        self.follow(method, url, &headers, &credentials, Bytes::new()).await
    }

    /// Asks a token service, with the kind config's login if the node has none, and notes whom the token is for.
    pub async fn token(&self, method: &Method, realm: &Realm, mut headers: HeaderMap, form: Bytes) -> Result<Reply> {
        let secret = headers.remove(AUTHORIZATION);
        let login = self.auth.login(&realm.asker).filter(|_| secret.is_none() && form.is_empty()).unwrap_or_default();
        let (method, form) = match login.refresh_form(&realm.url) {
            Some(form) => {
                headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
                (&Method::POST, form.into())
            }
            None => (method, form),
        };
        let credentials = secret.or_else(|| login.basic()).map(|secret| (origin(&realm.url), secret));
        let response = self.follow(method, &realm.url, &headers, &credentials.into_iter().collect(), form).await?;
        let (head, chunks) = reply::relay(response).into_parts();
        let answer = reply::collect(chunks).await?;
        self.auth.note_token(&answer, &realm.asker);
        Ok(Reply::from_parts(head, reply::whole(answer)))
    }

    /// Follows redirects here, so that a blob on a CDN comes through the proxy too.
    async fn follow(
        &self,
        method: &Method,
        first: &Url,
        headers: &HeaderMap,
        credentials: &Credentials,
        body: Bytes,
    ) -> Result<Response> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let its_own = credentials.get(&origin(&url));
            reach::permit(first, &url, its_own.is_some() || !body.is_empty())?;
            let mut request = self.client(&url)?.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some(value) = its_own {
                request = request.header(AUTHORIZATION, value);
            }
            if !body.is_empty() {
                ensure!(url.origin() == first.origin(), "it redirects credentials to another host");
                request = request.body(body.clone());
            }
            let response = request.send().await?;
            let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            url = url.join(location.to_str()?).context("it redirects to an invalid address")?;
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    fn client(&self, url: &Url) -> Result<&Client> {
        let builder =
            Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT).read_timeout(READ);
        let builder = builder.dns_resolver(reach::Resolver);
        let (slot, builder) = match (Reach::of(url), url.scheme()) {
            (Reach::Public, _) => (&self.public, builder),
            (_, "https") => (&self.local_tls, builder.no_proxy()),
            _ => (&self.local_plain, builder.no_proxy().tls_certs_only([])),
        };
        match slot.get() {
            Some(client) => Ok(client),
            None => Ok(builder.build().map(|client| slot.get_or_init(|| client))?),
        }
    }
}
