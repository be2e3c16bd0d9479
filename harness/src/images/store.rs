//! Requests to the harness's own registry.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::header::{CONTENT_TYPE, LOCATION};
use http::{Method, StatusCode};
use reqwest::{Body, Client, RequestBuilder, Response, Url};
use tokio::sync::Mutex;

use super::catalog::CatalogImage;
use super::digest::Digest;

/// One repository holds everything, so a layer is stored once however many images have it.
const REPOSITORY: &str = "images";
const REQUEST: Duration = Duration::from_secs(120);

#[derive(Debug, Clone)]
pub struct ImageStore {
    client: Client,
    base: Url,
    /// The registry rewrites a blob's link file in place, so a check can see a second commit of it half done.
    committing: Arc<Mutex<()>>,
}

impl ImageStore {
    /// `prefix` is the path under which the registry serves, with a slash at each end.
    pub fn at(address: SocketAddr, prefix: &str) -> Result<Self> {
        let client = Client::builder().no_proxy().tls_certs_only([]).connect_timeout(Duration::from_secs(5)).build()?;
        Ok(Self {
            client,
            base: format!("http://{address}{prefix}v2/{REPOSITORY}/").parse()?,
            committing: Arc::default(),
        })
    }

    /// `section` is `manifests` or `blobs`.
    pub fn request(&self, method: Method, section: &str, digest: &Digest) -> RequestBuilder {
        self.client.request(method, format!("{}{section}/{digest}", self.base))
    }

    pub async fn answers(&self, within: Duration) -> bool {
        answer(self.client.get(format!("{}../", self.base)).timeout(within)).await.is_ok()
    }

    pub async fn has(&self, blob: &Digest) -> Result<bool> {
        let response = self.request(Method::HEAD, "blobs", blob).timeout(REQUEST).send().await;
        Ok(response.context("the image registry does not answer")?.status() == StatusCode::OK)
    }

    pub async fn blob(&self, blob: &Digest) -> Result<Response> {
        answer(self.request(Method::GET, "blobs", blob)).await
    }

    /// Stores a blob whose digest is known only once all of it has gone by. With no digest, it is given up.
    pub async fn put_blob(&self, content: Body, digest: impl Future<Output = Option<Digest>>) -> Result<()> {
        let opened = answer(self.client.post(self.base.join("blobs/uploads/")?).timeout(REQUEST)).await?;
        let written = answer(self.client.patch(self.location(&opened)?).body(content)).await?;
        let Some(digest) = digest.await else { return Ok(()) };
        let mut upload = self.location(&written)?;
        let _turn = self.committing.lock().await;
        let last = if self.has(&digest).await? {
            self.client.delete(upload)
        } else {
            upload.query_pairs_mut().append_pair("digest", digest.as_ref());
            self.client.put(upload).body("")
        };
        answer(last.timeout(REQUEST)).await.map(drop)
    }

    pub async fn put_manifest(&self, image: &CatalogImage) -> Result<()> {
        let request =
            self.request(Method::PUT, "manifests", &image.digest).header(CONTENT_TYPE, image.media_type.as_ref());
        let _turn = self.committing.lock().await;
        answer(request.body(image.manifest.clone()).timeout(REQUEST)).await.map(drop)
    }

    fn location(&self, response: &Response) -> Result<Url> {
        let location = response.headers().get(LOCATION).context("the image registry did not say where to upload")?;
        Ok(self.base.join(location.to_str()?)?)
    }
}

async fn answer(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.context("a request to the image registry failed")?;
    let status = response.status();
    if !status.is_success() {
        bail!("the image registry answered {status}: {}", response.text().await.unwrap_or_default().trim());
    }
    Ok(response)
}
