//! CNCF's registry on a port of loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use unkind::images::digest;
use unkind::platform::Inspector;

use crate::debian::HOST;
use crate::image::Image;

#[derive(Clone, Copy)]
pub enum Format {
    Oci,
    Docker,
}

pub struct Registry {
    /// `127.0.0.1:PORT`
    pub address: String,
    pub folder: TempDir,
    server: Child,
    client: reqwest::Client,
}

impl Registry {
    pub fn start() -> Self {
        unkind::tls::provider();
        let folder = tempfile::tempdir().unwrap();
        let settings = json!({
            "version": "0.1",
            "log": {"accesslog": {"disabled": true}},
            "http": {"addr": "127.0.0.1:0", "secret": "test"},
            "storage": {"inmemory": {}},
        });
        std::fs::write(folder.path().join("registry.yaml"), settings.to_string()).unwrap();
        let mut server = Command::new(HOST.path("usr/bin/docker-registry"));
        let server = server.arg("serve").arg(folder.path().join("registry.yaml"));
        let mut server = server.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address = log.find_map(|line| Some(line.split_once("listening on ")?.1.split('"').next()?.to_owned()));
        std::thread::spawn(move || log.for_each(drop));
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { address: address.expect("the registry did not start"), folder, server, client }
    }

    /// All of this registry's share one cache.
    pub fn inspector(&self) -> Inspector {
        Inspector::with_cache(&self.folder.path().join("cache"))
    }

    pub async fn blob(&self, repository: &str, media_type: &str, content: Vec<u8>) -> Value {
        let digest = digest::of(&content);
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": content.len()});
        let base = format!("http://{}/v2/{repository}/blobs", self.address);
        if self.client.head(format!("{base}/{digest}")).send().await.unwrap().status().is_success() {
            return descriptor;
        }
        let opened = self.client.post(format!("{base}/uploads/")).send().await.unwrap();
        let upload = format!("{}&digest={digest}", opened.headers()["location"].to_str().unwrap());
        self.client.put(upload).body(content).send().await.unwrap().error_for_status().unwrap();
        descriptor
    }

    /// With no tag, it is stored by its digest alone.
    pub async fn document(&self, repository: &str, tag: Option<&str>, document: &Value) -> Value {
        let (text, media_type) = (document.to_string(), document["mediaType"].as_str().unwrap());
        let digest = digest::of(text.as_bytes()).to_string();
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": text.len()});
        let address = format!("http://{}/v2/{repository}/manifests/{}", self.address, tag.unwrap_or(&digest));
        let answer = self.client.put(address).header("content-type", media_type).body(text).send().await.unwrap();
        assert!(answer.status().is_success(), "{}", answer.text().await.unwrap());
        descriptor
    }

    /// Stores its blobs.
    pub async fn manifest(&self, repository: &str, image: &Image, format: Format) -> Value {
        let (own_type, config_type, layer_type) = match format {
            Format::Oci => ("oci.image.manifest.v1", "oci.image.config.v1", "oci.image.layer.v1"),
            Format::Docker => {
                ("docker.distribution.manifest.v2", "docker.container.image.v1", "docker.image.rootfs.diff")
            }
        };
        let (mut layers, mut diff_ids) = (Vec::new(), Vec::new());
        for layer in &image.layers {
            let ending = layer.compression.replace('+', if matches!(format, Format::Docker) { "." } else { "+" });
            layers.push(
                self.blob(repository, &format!("application/vnd.{layer_type}.tar{ending}"), layer.content.clone())
                    .await,
            );
            diff_ids.push(digest::of(&layer.unpacked()));
        }
        let mut config = image.label();
        config["config"] = image.process.clone();
        config["rootfs"] = json!({"type": "layers", "diff_ids": diff_ids});
        let config =
            self.blob(repository, &format!("application/vnd.{config_type}+json"), config.to_string().into()).await;
        json!({"schemaVersion": 2, "mediaType": format!("application/vnd.{own_type}+json"), "config": config, "layers": layers})
    }

    /// An item for an index.
    pub async fn entry(&self, repository: &str, image: &Image, format: Format) -> Value {
        let mut entry = self.document(repository, None, &self.manifest(repository, image, format).await).await;
        entry["platform"] = image.label();
        entry
    }

    pub async fn index(&self, repository: &str, tag: Option<&str>, entries: &[Value], format: Format) -> Value {
        let media_type = match format {
            Format::Oci => "application/vnd.oci.image.index.v1+json",
            Format::Docker => "application/vnd.docker.distribution.manifest.list.v2+json",
        };
        self.document(repository, tag, &json!({"schemaVersion": 2, "mediaType": media_type, "manifests": entries}))
            .await
    }

    /// Publishes `REPOSITORY:TAG` as an index of these, and gives its whole name.
    pub async fn publish(&self, name: &str, images: &[Image]) -> String {
        let (repository, tag) = name.split_once(':').unwrap();
        let mut entries = Vec::new();
        for image in images {
            entries.push(self.entry(repository, image, Format::Oci).await);
        }
        self.index(repository, Some(tag), &entries, Format::Oci).await;
        format!("{}/{name}", self.address)
    }

    /// The same, with no index.
    pub async fn publish_alone(&self, name: &str, image: &Image) -> String {
        let (repository, tag) = name.split_once(':').unwrap();
        self.document(repository, Some(tag), &self.manifest(repository, image, Format::Docker).await).await;
        format!("{}/{name}", self.address)
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}
