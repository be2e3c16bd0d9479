//! The certificates that let the proxy stand in for the API server.

use std::sync::Arc;

use anyhow::{Context, Result};
use http::{HeaderMap, HeaderValue};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

use crate::cluster::Node;
use crate::cluster::access::Access;
use crate::tls;

/// Read from the control plane, and held in memory only. Each is a certificate and its key, in PEM.
pub struct Keys {
    server: String,
    /// With this the API server takes the proxy's word for who is calling, as it does an aggregator's.
    front_proxy: String,
}

impl Keys {
    pub async fn read(control_plane: &Node) -> Result<Self> {
        let script = "cd /etc/kubernetes/pki; cat apiserver.{crt,key}; echo @; cat front-proxy-client.{crt,key}";
        let text = control_plane.run(script, &[]).await?;
        let (server, front_proxy) = text.split_once('@').context("the control plane's keys are incomplete")?;
        Ok(Self { server: server.into(), front_proxy: front_proxy.into() })
    }

    /// Like the API server, it asks for a client certificate and does without.
    pub(super) fn acceptor(&self, access: &Access) -> Result<TlsAcceptor> {
        let clients = WebPkiClientVerifier::builder_with_provider(roots(access)?, tls::provider())
            .allow_unauthenticated()
            .build()?;
        let (chain, key) = pair(&self.server)?;
        let mut config = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(clients)
            .with_single_cert(chain, key)?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }

    /// For calling the API server: with no identity at all, and as the front proxy.
    pub(super) fn connectors(&self, access: &Access) -> Result<[ClientConfig; 2]> {
        let builder = ClientConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots(access)?);
        let (chain, key) = pair(&self.front_proxy)?;
        Ok([builder.clone().with_no_client_auth(), builder.with_client_auth_cert(chain, key)?])
    }
}

/// The user and groups of a verified client certificate, as the headers that a front proxy sends.
///
/// A certificate cannot be passed on as a token can, since the proxy lacks its key.
pub(super) fn identity(certificate: &CertificateDer<'_>) -> Option<HeaderMap> {
    let (_, certificate) = x509_parser::parse_x509_certificate(certificate).ok()?;
    let subject = certificate.subject();
    let mut headers = HeaderMap::new();
    let value = |text: &str| HeaderValue::from_bytes(text.as_bytes()).ok();
    headers.insert("x-remote-user", value(subject.iter_common_name().last()?.as_str().ok()?)?);
    for group in subject.iter_organization() {
        headers.append("x-remote-group", value(group.as_str().ok()?)?);
    }
    Some(headers)
}

fn roots(access: &Access) -> Result<Arc<RootCertStore>> {
    let mut roots = RootCertStore::empty();
    roots.add(access.authority.clone())?;
    Ok(Arc::new(roots))
}

fn pair(pem: &str) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)> {
    let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>()?;
    Ok((chain, PrivateKeyDer::from_pem_slice(pem.as_bytes())?))
}
