//! What a request asks for.

use std::sync::LazyLock;

use http::Uri;
use regex::Regex;
use reqwest::Url;

use crate::images::digest::Digest;

static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let word = "[A-Za-z0-9_][A-Za-z0-9_.-]*";
    Regex::new(&format!("^/v2/({word}(?:/{word})*)/(manifests|blobs)/({word}(?::[a-f0-9]+)?)$"))
        .expect("a valid pattern")
});
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[A-Za-z0-9][A-Za-z0-9_.-]*|\[[A-Fa-f0-9:]+\])(?::[0-9]{1,5})?$").expect("a valid pattern")
});

/// A manifest or a blob.
#[derive(Debug, Clone)]
pub struct Route {
    /// `docker.io`
    pub registry: String,
    /// `library/nginx`
    path: String,
    /// A tag or a digest.
    pub reference: String,
    pub is_manifest: bool,
}

impl Route {
    pub fn parse(uri: &Uri) -> Option<Self> {
        let (_, [path, section, reference]) = PATH.captures(uri.path())?.extract();
        let query = Url::parse(&format!("http://proxy/?{}", uri.query()?)).ok()?;
        let (_, registry) = query.query_pairs().find(|(key, value)| key == "ns" && HOST.is_match(value))?;
        let is_manifest = section == "manifests";
        Some(Self {
            registry: registry.into_owned(),
            path: path.to_owned(),
            reference: reference.to_owned(),
            is_manifest,
        })
    }

    pub fn section(&self) -> &'static str {
        if self.is_manifest { "manifests" } else { "blobs" }
    }

    pub fn repository(&self) -> String {
        format!("{}/{}", self.registry, self.path)
    }

    pub fn by_tag(&self) -> bool {
        !self.reference.contains(':')
    }

    pub fn digest(&self) -> Option<Digest> {
        Digest::parse(&self.reference)
    }

    /// The full name of the image, if this request starts its pull.
    pub fn image(&self) -> String {
        format!("{}{}{}", self.repository(), if self.by_tag() { ':' } else { '@' }, self.reference)
    }

    /// Where the real registry has it.
    pub fn url(&self, scheme: &str) -> String {
        let host = if self.registry == "docker.io" { "registry-1.docker.io" } else { &self.registry };
        format!("{scheme}://{host}/v2/{}/{}/{}", self.path, self.section(), self.reference)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(uri: &str) -> Option<Route> {
        Route::parse(&uri.parse().unwrap())
    }

    #[test]
    fn docker_hub_is_asked_at_its_api_host() {
        let route = route("/v2/library/nginx/manifests/1.27?ns=docker.io").unwrap();
        assert_eq!(route.image(), "docker.io/library/nginx:1.27");
        assert_eq!(route.url("https"), "https://registry-1.docker.io/v2/library/nginx/manifests/1.27");
    }

    #[test]
    fn only_manifests_and_blobs_of_a_named_registry_are_routes() {
        for uri in [
            "/v2/app/manifests/1",
            "/v2/_catalog?ns=example.test",
            "/v2/app/blobs/uploads/?ns=example.test",
            "/v2/../admin/manifests/1?ns=example.test",
            "/v2/%2e%2e/manifests/1?ns=example.test",
            "/v2/app/manifests/1?ns=example.test%2Fadmin%3F",
            "/v2/app/manifests/1?ns=user%40example.test",
        ] {
            assert!(route(uri).is_none(), "{uri}");
        }
    }
}
