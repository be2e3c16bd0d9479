//! The registry logins in a kind config.
//!
//! containerd looks `registry.configs.HOST.auth` up by the host that it calls, which is the proxy, and finds nothing.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docker_credential::DockerCredential;
use http::HeaderValue;
use reqwest::Url;
use serde::Deserialize;
use serde_json::Value;

/// By host, with its port if it has one.
pub type Logins = HashMap<String, Login>;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Login {
    username: String,
    password: String,
    /// Both of those, in base64.
    auth: String,
    identitytoken: String,
}

/// A patch that is not valid is left for kind to refuse.
pub fn of(kind_config: &Value) -> Logins {
    let patches = kind_config["containerdConfigPatches"].as_array().into_iter().flatten();
    let mut logins = Logins::new();
    for patch in patches.filter_map(|patch| toml::from_str::<Value>(patch.as_str()?).ok()) {
        // The plugin's name differs between containerd 1 and 2.
        let plugins = patch["plugins"].as_object().into_iter().flat_map(|plugins| plugins.values());
        let configs = plugins.filter_map(|plugin| plugin["registry"]["configs"].as_object()).flatten();
        logins.extend(
            configs.filter_map(|(host, config)| Some((host.clone(), Login::deserialize(&config["auth"]).ok()?))),
        );
    }
    logins
}

impl From<DockerCredential> for Login {
    fn from(credential: DockerCredential) -> Self {
        match credential {
            DockerCredential::IdentityToken(identitytoken) => Self { identitytoken, ..Self::default() },
            DockerCredential::UsernamePassword(username, password) => Self { username, password, ..Self::default() },
        }
    }
}

impl Login {
    pub fn basic(&self) -> Option<HeaderValue> {
        let encoded = match self {
            Self { username, password, .. } if !username.is_empty() => {
                BASE64_STANDARD.encode(format!("{username}:{password}"))
            }
            Self { auth, .. } if !auth.is_empty() => auth.clone(),
            _ => return None,
        };
        format!("Basic {encoded}").try_into().ok()
    }

    /// The form that exchanges an identity token for the token that `realm`'s query asks for.
    pub fn refresh_form(&self, realm: &Url) -> Option<String> {
        if self.identitytoken.is_empty() || !self.username.is_empty() {
            return None;
        }
        let mut form = realm.clone();
        let fields = [("grant_type", "refresh_token"), ("client_id", "unkind"), ("refresh_token", &self.identitytoken)];
        form.query_pairs_mut().extend_pairs(fields);
        form.query().map(String::from)
    }
}
