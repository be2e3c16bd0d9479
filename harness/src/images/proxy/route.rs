//! What a request asks for.

use http::Uri;
use oci_spec::distribution::Reference;
use reqwest::Url;

use crate::images::digest::Digest;
use unkind_core::image;

/// A manifest or a blob.
#[derive(Debug, Clone)]
pub struct Route {
    /// With the tag or the digest of what is asked for.
    pub name: Reference,
    pub is_manifest: bool,
}

impl Route {
    pub fn parse(uri: &Uri) -> Option<Self> {
        let (path, version) = uri.path().strip_prefix("/v2/")?.rsplit_once('/')?;
        let (path, section) = path.rsplit_once('/').filter(|(_, section)| matches!(*section, "manifests" | "blobs"))?;
        let query = Url::parse(&format!("http://proxy/?{}", uri.query()?)).ok()?;
        let (_, registry) = query.query_pairs().find(|(key, _)| key == "ns")?;
        let separator = if version.contains(':') { '@' } else { ':' };
        let name = image::parse(&format!("{registry}/{path}{separator}{version}")).ok()?;
        (name.registry() == registry).then_some(Self { name, is_manifest: section == "manifests" })
    }

    pub fn section(&self) -> &'static str {
        if self.is_manifest { "manifests" } else { "blobs" }
    }

    pub fn digest(&self) -> Option<Digest> {
        self.name.digest()?.parse().ok()
    }

    /// Where the real registry has it.
    pub fn url(&self, scheme: &str) -> String {
        let name = &self.name;
        let host = if name.registry() == "docker.io" { "registry-1.docker.io" } else { name.registry() };
        let version = name.digest().or(name.tag()).unwrap_or_default();
        format!("{scheme}://{host}/v2/{}/{}/{version}", name.repository(), self.section())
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
        assert_eq!(route.name.whole(), "docker.io/library/nginx:1.27");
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
