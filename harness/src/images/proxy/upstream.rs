//! Requests to real registries and their token services.

use std::collections::HashSet;
use std::error::Error;
use std::io;
use std::net::IpAddr;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::header::{AUTHORIZATION, LOCATION, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method};
use parking_lot::Mutex;
use regex::{Captures, Regex};
use reqwest::{Client, Response, Url};

use super::route::Route;

pub const TOKEN_PATH: &str = "/token/";
const CONNECT: Duration = Duration::from_secs(10);
const READ: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 10;

static REALM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)\brealm="(https?://[^"]+)""#).expect("a valid pattern"));

#[derive(Default)]
pub struct Upstream {
    /// Made on first use: loading the system's roots is slow, and fails where there are none.
    public: OnceLock<Client>,
    local_tls: OnceLock<Client>,
    local_plain: OnceLock<Client>,
    /// Registries found not to speak TLS.
    plain: Mutex<HashSet<String>>,
    /// Token services that registries have named: the only other places that a node can reach through the proxy.
    realms: Mutex<Vec<Url>>,
}

/// How far away a host is.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Reach {
    Loopback,
    Private,
    /// Where clouds keep a machine's credentials, and nobody keeps a registry.
    LinkLocal,
    Public,
}

impl Upstream {
    pub async fn fetch(&self, method: &Method, route: &Route, headers: HeaderMap) -> Result<Response> {
        let (secure, plain) = (Url::parse(&route.url("https"))?, Url::parse(&route.url("http"))?);
        if secure.host_str() != Some("localhost") && !self.plain.lock().contains(route.name.registry()) {
            let may_be_plain = matches!(reach(&secure), Reach::Loopback | Reach::Private);
            match self.follow(method, secure, headers.clone(), Bytes::new()).await {
                Err(error) if may_be_plain && lacks_tls(&error) => {}
                outcome => return outcome,
            }
        }
        let response = self.follow(method, plain, headers, Bytes::new()).await?;
        self.plain.lock().insert(route.name.registry().into());
        Ok(response)
    }

    /// Points a registry's challenge at the proxy: the node may lack this machine's routes, proxy settings and roots.
    pub fn relay_challenges(&self, route: &Route, headers: &mut HeaderMap, proxy: &str) {
        let Ok(registry) = Url::parse(&route.url("https")) else { return };
        for (_, value) in headers.iter_mut().filter(|(name, _)| *name == WWW_AUTHENTICATE) {
            let Ok(challenge) = value.to_str() else { continue };
            let relayed = REALM.replace(challenge, |found: &Captures| match Url::parse(&found[1]) {
                Ok(realm) if may_lead(&registry, &realm) => {
                    format!("realm=\"http://{proxy}{TOKEN_PATH}{}\"", self.number(realm))
                }
                _ => found[0].to_owned(),
            });
            if let Ok(relayed) = HeaderValue::from_str(&relayed) {
                *value = relayed;
            }
        }
    }

    fn number(&self, realm: Url) -> usize {
        let mut realms = self.realms.lock();
        realms.iter().position(|known| *known == realm).unwrap_or_else(|| {
            realms.push(realm);
            realms.len() - 1
        })
    }

    /// The token service behind a path that [`Self::relay_challenges`] gave out, with the node's query added.
    pub fn realm(&self, uri: &http::Uri) -> Option<Url> {
        let number: usize = uri.path().strip_prefix(TOKEN_PATH)?.parse().ok()?;
        let mut realm = self.realms.lock().get(number)?.clone();
        let query = realm.query().into_iter().chain(uri.query()).collect::<Vec<_>>().join("&");
        realm.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Some(realm)
    }

    /// Follows redirects here, so that a blob on a CDN comes through the proxy too.
    pub async fn follow(&self, method: &Method, first: Url, mut headers: HeaderMap, body: Bytes) -> Result<Response> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            permit(&first, &url, headers.contains_key(AUTHORIZATION) || !body.is_empty())?;
            let mut request = self.client(&url)?.request(method.clone(), url.clone()).headers(headers.clone());
            if !body.is_empty() {
                request = request.body(body.clone());
            }
            let response = request.send().await?;
            let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            url = url.join(location.to_str()?).context("it redirects to an invalid address")?;
            if url.origin() != first.origin() {
                ensure!(body.is_empty(), "it redirects credentials to another host");
                headers.remove(AUTHORIZATION);
            }
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    fn client(&self, url: &Url) -> Result<&Client> {
        let builder =
            Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT).read_timeout(READ);
        let (slot, builder) = match (reach(url), url.scheme()) {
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

fn reach(url: &Url) -> Reach {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse().map(|address: IpAddr| address.to_canonical()) {
        Ok(address) if address.is_loopback() || address.is_unspecified() => Reach::Loopback,
        Ok(IpAddr::V4(address)) if address.is_link_local() => Reach::LinkLocal,
        Ok(IpAddr::V6(address)) if address.is_unicast_link_local() => Reach::LinkLocal,
        Ok(IpAddr::V4(address)) if address.is_private() => Reach::Private,
        Ok(IpAddr::V6(address)) if address.is_unique_local() => Reach::Private,
        Err(_) if host == "localhost" => Reach::Loopback,
        Err(_) if !host.contains('.') => Reach::Private,
        _ => Reach::Public,
    }
}

/// A registry on the internet does not get to call on this machine's own services.
fn may_lead(from: &Url, to: &Url) -> bool {
    !matches!((reach(from), reach(to)), (_, Reach::LinkLocal) | (Reach::Public, Reach::Loopback))
}

fn permit(first: &Url, url: &Url, with_credentials: bool) -> Result<()> {
    let host = url.host_str().unwrap_or_default();
    ensure!(may_lead(first, url), "the proxy does not forward to {host}");
    let exposed = with_credentials && url.scheme() != "https" && reach(url) == Reach::Public;
    ensure!(!exposed, "the proxy does not send credentials to {host} without TLS");
    Ok(())
}

/// Whether HTTPS failed because the host has none. A bad certificate is no reason to do without.
fn lacks_tls(error: &anyhow::Error) -> bool {
    let Some(failure) = error.downcast_ref::<reqwest::Error>() else { return false };
    // `io::Error::source` skips the error that it wraps.
    let causes = std::iter::successors(Some(failure as &(dyn Error + 'static)), |&cause| {
        match cause.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => cause.source(),
        }
    });
    let tls = causes.filter_map(|cause| cause.downcast_ref::<rustls::Error>()).next();
    failure.is_connect()
        && !failure.is_timeout()
        && tls.is_none_or(|tls| matches!(tls, rustls::Error::InvalidMessage(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permitted(first: &str, url: &str, with_credentials: bool) -> bool {
        permit(&first.parse().unwrap(), &url.parse().unwrap(), with_credentials).is_ok()
    }

    #[test]
    fn credentials_travel_in_clear_only_to_nearby_hosts() {
        for near in
            ["http://localhost:5000", "http://127.0.0.1", "http://10.1.2.3", "http://[fd00::1]", "http://registry"]
        {
            assert!(permitted(near, near, true), "{near}");
        }
        for far in ["http://example.test", "http://203.0.113.7"] {
            assert!(!permitted(far, far, true) && permitted(far, far, false), "{far}");
        }
        assert!(permitted("https://example.test", "https://example.test", true));
    }

    #[test]
    fn a_public_registry_cannot_lead_to_this_machine() {
        assert!(!permitted("https://example.test", "http://127.0.0.1:8080", false));
        assert!(!permitted("https://example.test", "http://[fe80::1]", false));
        assert!(permitted("https://example.test", "http://10.1.2.3", false));
    }
}
