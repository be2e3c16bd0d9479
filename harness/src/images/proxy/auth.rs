//! Which host asked for a credential.
//!
//! containerd keeps a token for the host that challenged it, and to containerd every registry, and every host that one
//! redirects to, is the proxy. So the proxy must keep them apart.

use std::collections::HashMap;
use std::sync::LazyLock;

use http::header::WWW_AUTHENTICATE;
use http::{HeaderMap, HeaderValue};
use parking_lot::Mutex;
use regex::{Captures, Regex};
use reqwest::Url;
use serde_json::Value;

use super::login::{Login, Logins};
use super::reach;
use super::route::Route;
use crate::images::digest::{self, Digest};
use unkind_core::image;

const TOKEN_PATH: &str = "/token/";

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(\w+)="([^"]*)""#).expect("a valid pattern"));

#[derive(Default)]
pub struct Auth {
    pub logins: Mutex<Logins>,
    /// Token services that registries have named: the only other places that a node can reach through the proxy.
    /// containerd asks them without the proxy's key, so each has an id that cannot be guessed.
    realms: Mutex<HashMap<String, Realm>>,
    /// The origin that asked for each token, by the digest of its `Authorization` header.
    by_token: Mutex<HashMap<Digest, String>>,
    /// The origin that last challenged a pull from each repository, for what no token service of ours gave out.
    by_repository: Mutex<HashMap<String, String>>,
}

#[derive(Clone)]
pub struct Realm {
    pub url: Url,
    /// The request that was challenged, after its redirects.
    pub asker: Url,
}

pub enum Challenge {
    Basic,
    /// With the address of a token.
    Bearer(Url),
}

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let (scheme, parameters) = headers.get(WWW_AUTHENTICATE)?.to_str().ok()?.split_once(' ')?;
        if scheme.eq_ignore_ascii_case("basic") {
            return Some(Self::Basic);
        }
        let parameters = PARAMETER.captures_iter(parameters).map(|found| found.extract().1.into());
        let mut parameters: HashMap<&str, &str> = parameters.collect();
        let realm = parameters.remove("realm")?;
        parameters.retain(|name, _| matches!(*name, "service" | "scope"));
        Url::parse_with_params(realm, parameters).ok().map(Self::Bearer)
    }
}

impl Auth {
    /// Points a challenge at the proxy: the node may lack this machine's routes, proxy settings and roots.
    pub fn relay_challenges(&self, route: &Route, asker: &Url, headers: &mut HeaderMap, proxy: &str) {
        let Ok(registry) = Url::parse(&route.url("https")) else { return };
        for (_, value) in headers.iter_mut().filter(|(name, _)| *name == WWW_AUTHENTICATE) {
            let Ok(challenge) = value.to_str() else { continue };
            let relayed = PARAMETER.replace_all(challenge, |found: &Captures| match Url::parse(&found[2]) {
                Ok(url)
                    if found[1].eq_ignore_ascii_case("realm") && url.has_host() && reach::may_lead(&registry, &url) =>
                {
                    format!("realm=\"http://{proxy}{TOKEN_PATH}{}\"", self.id(Realm { url, asker: asker.clone() }))
                }
                _ => found[0].to_owned(),
            });
            if let Ok(relayed) = HeaderValue::from_str(&relayed) {
                *value = relayed;
            }
        }
    }

    fn id(&self, realm: Realm) -> String {
        let mut realms = self.realms.lock();
        let same =
            realms.iter().find(|(_, known)| known.url == realm.url && known.asker.origin() == realm.asker.origin());
        let id = same.map_or_else(crate::claim::password, |(id, _)| id.clone());
        realms.entry(id.clone()).or_insert(realm);
        id
    }

    /// The token service behind a path that [`Self::relay_challenges`] gave out, with the node's query added.
    pub fn realm(&self, uri: &http::Uri) -> Option<Realm> {
        let mut realm = self.realms.lock().get(uri.path().strip_prefix(TOKEN_PATH)?)?.clone();
        let query = realm.url.query().into_iter().chain(uri.query()).collect::<Vec<_>>().join("&");
        realm.url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Some(realm)
    }

    pub fn note_challenge(&self, route: &Route, asker: &Url) {
        self.by_repository.lock().insert(image::repository(&route.name), origin(asker));
    }

    /// `answer` is a token service's.
    pub fn note_token(&self, answer: &[u8], asker: &Url) {
        self.by_token.lock().extend(bearer(answer).map(|value| (digest::of(value.as_bytes()), origin(asker))));
    }

    /// The origin that a node's `Authorization` header is meant for.
    pub fn asker(&self, route: &Route, value: &HeaderValue) -> Option<String> {
        let of_token = self.by_token.lock().get(&digest::of(value.as_bytes())).cloned();
        of_token.or_else(|| self.by_repository.lock().get(&image::repository(&route.name)).cloned())
    }

    pub fn login(&self, asker: &Url) -> Option<Login> {
        self.logins.lock().get(asker.authority()).cloned()
    }
}

pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The `Authorization` header that containerd makes of a token service's answer.
pub fn bearer(answer: &[u8]) -> Option<HeaderValue> {
    let answer: Value = serde_json::from_slice(answer).ok()?;
    let token =
        ["access_token", "token"].iter().find_map(|field| answer[field].as_str().filter(|token| !token.is_empty()))?;
    format!("Bearer {token}").try_into().ok()
}
