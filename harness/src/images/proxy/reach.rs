//! Where the proxy may go for a node, and why it did not get there.

use std::error::Error;
use std::io;
use std::net::IpAddr;

use anyhow::{Result, ensure};
use reqwest::Url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

/// How far away a host is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reach {
    Loopback,
    Private,
    /// Where clouds keep a machine's credentials, and nobody keeps a registry.
    LinkLocal,
    Public,
}

impl Reach {
    pub fn of(url: &Url) -> Self {
        let host = url.host_str().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse().map(|address: IpAddr| address.to_canonical()) {
            Ok(address) if address.is_loopback() || address.is_unspecified() => Self::Loopback,
            Ok(IpAddr::V4(address)) if address.is_link_local() => Self::LinkLocal,
            Ok(IpAddr::V6(address)) if address.is_unicast_link_local() => Self::LinkLocal,
            Ok(IpAddr::V4(address)) if address.is_private() => Self::Private,
            Ok(IpAddr::V6(address)) if address.is_unique_local() => Self::Private,
            Err(_) if host == "localhost" => Self::Loopback,
            Err(_) if !host.contains('.') => Self::Private,
            _ => Self::Public,
        }
    }
}

/// A registry on the internet does not get to call on this machine's own services.
pub fn may_lead(from: &Url, to: &Url) -> bool {
    !matches!((Reach::of(from), Reach::of(to)), (_, Reach::LinkLocal) | (Reach::Public, Reach::Loopback))
}

pub fn permit(first: &Url, url: &Url, with_credentials: bool) -> Result<()> {
    let host = url.host_str().unwrap_or_default();
    ensure!(may_lead(first, url), "the proxy does not forward to {host}");
    let exposed = with_credentials && url.scheme() != "https" && Reach::of(url) == Reach::Public;
    ensure!(!exposed, "the proxy does not send credentials to {host} without TLS");
    Ok(())
}

/// Whether HTTPS failed because the host has none. A bad certificate is no reason to do without.
pub fn lacks_tls(error: &anyhow::Error) -> bool {
    let Some(failure) = error.downcast_ref::<reqwest::Error>() else { return false };
    let tls = cause::<rustls::Error>(failure);
    failure.is_connect()
        && !failure.is_timeout()
        && tls.is_none_or(|tls| matches!(tls, rustls::Error::InvalidMessage(_)))
}

/// Whether a request failed because there is no such registry, and not because the way to it is broken.
///
/// A machine that is offline, or behind a proxy, resolves no name. `is_conclusive` says whether this one would.
pub async fn is_absent(registry: &Url, error: &anyhow::Error, is_conclusive: impl Future<Output = bool>) -> bool {
    let Some(failure) = error.downcast_ref::<reqwest::Error>() else { return false };
    let host = registry.host_str().unwrap_or_default();
    if cause::<UnknownHost>(failure).is_some_and(|unknown| unknown.name == host) {
        return is_never_public(host) || is_conclusive.await;
    }
    let is_closed = cause::<io::Error>(failure).is_some_and(|error| error.kind() == io::ErrorKind::ConnectionRefused);
    is_closed && Reach::of(registry) == Reach::Loopback
}

/// Whether this machine can resolve the internet's names, by the one that Kubernetes' own images come from.
pub async fn is_online() -> bool {
    tokio::net::lookup_host(("registry.k8s.io", 0)).await.is_ok()
}

/// A name without a dot, a Service's, or one that RFC 2606 keeps for examples and tests.
fn is_never_public(host: &str) -> bool {
    const DOMAINS: [&str; 8] =
        ["invalid", "test", "example", "example.com", "example.net", "example.org", "svc", "cluster.local"];
    !host.contains('.') || DOMAINS.iter().any(|domain| format!(".{host}").ends_with(&format!(".{domain}")))
}

fn cause<T: Error + 'static>(failure: &reqwest::Error) -> Option<&T> {
    // `io::Error::source` skips the error that it wraps.
    let mut causes = std::iter::successors(Some(failure as &(dyn Error + 'static)), |&cause| {
        match cause.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => cause.source(),
        }
    });
    causes.find_map(|cause| cause.downcast_ref())
}

/// The system's resolver, with an error that can be told from others.
pub struct Resolver;

#[derive(Debug, thiserror::Error)]
#[error("no such host ({why})")]
struct UnknownHost {
    name: String,
    why: io::Error,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let name = name.as_str().to_owned();
            let found = tokio::net::lookup_host((name.clone(), 0)).await.map_err(|why| UnknownHost { name, why })?;
            Ok(Box::new(found) as Addrs)
        })
    }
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

    struct NoNames;

    impl Resolve for NoNames {
        fn resolve(&self, name: Name) -> Resolving {
            let unknown = UnknownHost { name: name.as_str().into(), why: io::ErrorKind::NotFound.into() };
            Box::pin(std::future::ready(Err(unknown.into())))
        }
    }

    #[tokio::test]
    async fn a_name_that_is_not_resolved_is_no_registry_only_if_others_are_or_it_is_reserved() {
        crate::tls::provider();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).dns_resolver(NoNames).build().unwrap();
        for (host, is_online, expected) in [
            ("registry.contest", false, false),
            ("registry.contest", true, true),
            ("registry.example.com", false, true),
            ("example.invalid", false, true),
            ("registry:5000", false, true),
        ] {
            let url = Url::parse(&format!("http://{host}")).unwrap();
            let error = client.get(url.clone()).send().await.unwrap_err().into();
            assert_eq!(is_absent(&url, &error, std::future::ready(is_online)).await, expected, "{host}");
        }
    }

    #[test]
    fn a_public_registry_cannot_lead_to_this_machine() {
        assert!(!permitted("https://example.test", "http://127.0.0.1:8080", false));
        assert!(!permitted("https://example.test", "http://[fe80::1]", false));
        assert!(permitted("https://example.test", "http://10.1.2.3", false));
    }
}
