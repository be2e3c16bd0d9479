//! Puts images on the nodes beforehand, for charts that never pull.

use std::collections::HashSet;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use regex::Regex;
use serde_json::json;
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::catalog::Catalog;
use super::digest;
use super::layout::NAME_ANNOTATION;
use super::publish::TRANSFER;
use crate::engine::Engine;
use unkind_core::span;

const BLOCK: u64 = 512;

impl Catalog {
    /// Imports the images with `preload: true` into each of these node containers.
    pub async fn preload(&self, engine: &Engine, nodes: &[String]) -> Result<()> {
        let names = self.preloaded().join(", ");
        if names.is_empty() {
            return Ok(());
        }
        let imports = nodes.iter().map(|node| async {
            let late = || format!("it took longer than {}", span::show(TRANSFER));
            let outcome = tokio::time::timeout(TRANSFER, self.import(engine, node)).await.ok().with_context(late);
            outcome.flatten().with_context(|| format!("could not preload {names} on {}", node.as_str()))
        });
        try_join_all(imports).await.map(drop)
    }

    async fn import(&self, engine: &Engine, node: &str) -> Result<()> {
        // `ctr` unpacks for overlayfs unless told otherwise, and kind picks another snapshotter on ZFS.
        let config = engine.docker().args(["exec", node, "containerd", "config", "dump"]).output().await?;
        let snapshotter = Regex::new(r#"(?m)^\s*snapshotter = ["']([\w-]+)["']"#)?.captures(&config);
        let import = engine
            .docker()
            .args(["exec", "--interactive", node, "ctr", "--namespace=k8s.io", "images", "import", "--all-platforms"])
            .args(snapshotter.map(|found| format!("--snapshotter={}", &found[1])))
            .arg("-");
        let mut child =
            import.into_command().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let input = child.stdin.take().context("no pipe to standard input")?;
        let (written, ended) = tokio::join!(self.write_layout(input), child.wait_with_output());
        let ended = ended?;
        // A broken pipe only means that `ctr` has failed, and it says why.
        if let Err(error) = written
            && !error.is::<std::io::Error>()
        {
            return Err(error);
        }
        let said = String::from_utf8_lossy(&ended.stderr);
        ensure!(ended.status.success(), "`ctr images import` failed ({}): {}", ended.status, said.trim());
        Ok(())
    }

    /// Streams the preloaded images from the registry as an OCI archive.
    async fn write_layout(&self, mut out: impl AsyncWrite + Unpin) -> Result<()> {
        let mut written = HashSet::new();
        let mut manifests = Vec::new();
        for (name, listed) in &self.images {
            let image = &listed.image;
            if !listed.preload {
                continue;
            }
            manifests.push(json!({
                "mediaType": image.media_type,
                "digest": image.digest,
                "size": image.manifest.len(),
                "annotations": {NAME_ANNOTATION: name},
            }));
            if written.insert(&image.digest) {
                write_file(&mut out, &digest::path(&image.digest), &image.manifest).await?;
            }
            for (digest, size) in &image.blobs {
                if written.insert(digest) {
                    let mut blob = listed.store.blob(digest).await?;
                    out.write_all(header(&digest::path(digest), *size)?.as_bytes()).await?;
                    while let Some(chunk) = blob.chunk().await? {
                        out.write_all(&chunk).await?;
                    }
                    out.write_all(&padding(*size)).await?;
                }
            }
        }
        let index = json!({"schemaVersion": 2, "manifests": manifests});
        write_file(&mut out, "index.json", index.to_string().as_bytes()).await?;
        write_file(&mut out, "oci-layout", br#"{"imageLayoutVersion":"1.0.0"}"#).await?;
        Ok(out.write_all(&[0; 2 * BLOCK as usize]).await?)
    }
}

async fn write_file(out: &mut (impl AsyncWrite + Unpin), path: &str, content: &[u8]) -> Result<()> {
    let size = content.len() as u64;
    Ok(out.write_all(&[header(path, size)?.as_bytes(), content, &padding(size)].concat()).await?)
}

fn header(path: &str, size: u64) -> Result<tar::Header> {
    let mut header = tar::Header::new_gnu();
    header.set_path(path)?;
    header.set_entry_type(tar::EntryType::Regular);
    header.set_mode(0o644);
    header.set_size(size);
    header.set_cksum();
    Ok(header)
}

fn padding(size: u64) -> Vec<u8> {
    vec![0; (size.next_multiple_of(BLOCK) - size) as usize]
}
