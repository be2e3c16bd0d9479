//! The `hosts.toml` files that send containerd to the proxy, and the requests that only they cause.

use http::StatusCode;
use http::request::Parts;

use super::PullProxyState;
use super::reply::{self, Reply};
use super::route::Route;

/// A pull from here gets 418, which no registry gives, and so shows that it reached the proxy.
pub const PROOF_REGISTRY: &str = "unkind.invalid";
pub(super) const KEY: &str = "x-unkind-key";
const LISTED_ONLY: &str = "x-unkind-listed-only";

/// A whole file, which sends every pull to the proxy at `HOST:PORT`.
pub fn as_server(address: &str, key: &str) -> String {
    // Not as a mirror: containerd goes around a mirror that fails.
    format!(
        "server = \"http://{address}\"\ncapabilities = [\"pull\", \"resolve\"]\n[header]\n{KEY} = \"{key}\"\n[host]\n"
    )
}

/// A table to put ahead of the user's own hosts. The proxy serves the suite's `images` and leaves the rest to them.
pub fn as_mirror(address: &str, key: &str) -> String {
    let host = format!("host.\"http://{address}\"");
    let headers = format!("{LISTED_ONLY} = \"true\"\n{KEY} = \"{key}\"");
    format!("[{host}]\ncapabilities = [\"pull\", \"resolve\"]\n[{host}.header]\n{headers}\n")
}

impl PullProxyState {
    /// The answer to a request that is no pull of ours: it is neither recorded nor slowed.
    pub(super) fn decline(&self, request: &Parts, route: &Route) -> Option<Reply> {
        if request.headers.get(KEY).is_none_or(|key| *key != self.key) {
            return Some(reply::refusal(StatusCode::FORBIDDEN, "DENIED", "this proxy serves only its own cluster"));
        }
        if route.name.registry() == PROOF_REGISTRY {
            return Some(reply::refusal(StatusCode::IM_A_TEAPOT, "UNSUPPORTED", "this is unkind's proxy"));
        }
        let is_users = request.headers.contains_key(LISTED_ONLY) && !self.is_listed(route);
        is_users.then(|| reply::refusal(StatusCode::NOT_FOUND, "NAME_UNKNOWN", "it is not among the suite's images"))
    }

    fn is_listed(&self, route: &Route) -> bool {
        let catalog = self.catalog.lock();
        match route.digest() {
            Some(digest) => catalog.holding(&unkind_core::image::repository(&route.name), &digest).is_some(),
            None => catalog.images.contains_key(&route.name.whole()),
        }
    }
}
