//! Reads an image archive once, from start to end, so that it can be a pipe and needs no room on disk.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use serde::de::IgnoredAny;
use sha2::{Digest as _, Sha256};
use tokio::sync::{mpsc, oneshot};

use super::digest::{self, Digest};
use super::layer::{self, Compression};
use unkind_core::platform::image::{Layer, clean};

const CHUNK: usize = 256 << 10;
/// The most that a registry takes for a manifest.
const MAX_DOCUMENT: u64 = 4 << 20;
const MAX_DOCUMENTS: u64 = 64 << 20;

/// What an archive held, by path.
#[derive(Default)]
pub struct Contents {
    /// Indexes, manifests and configs.
    pub documents: HashMap<String, Bytes>,
    pub layers: HashMap<String, Blob>,
    /// `docker save` writes a repeated layer as a link.
    pub links: HashMap<String, String>,
}

pub struct Blob {
    pub digest: Digest,
    pub size: u64,
    pub compression: Compression,
    /// Not whole if it cannot be read.
    pub files: Arc<Layer>,
}

/// A layer on its way out of the archive. Dropping it skips the layer.
pub struct Passing {
    /// The digest in its path, in an OCI layout.
    pub claimed: Option<Digest>,
    pub chunks: mpsc::Receiver<Bytes>,
    pub digest: oneshot::Receiver<Digest>,
}

/// Hands each layer to `layers` as it goes by, and gives up soon after that closes. Blocks.
pub fn read(archive: impl Read, layers: &mpsc::Sender<Passing>) -> Result<Contents> {
    let mut archive = BufReader::with_capacity(CHUNK, archive);
    let contents = match Compression::of(archive.fill_buf()?) {
        Compression::Gzip => read_tar(MultiGzDecoder::new(&mut archive), layers),
        _ => read_tar(&mut archive, layers),
    }?;
    // A writer that still has padding to send would otherwise fail on a closed pipe.
    io::copy(&mut archive, &mut io::sink())?;
    Ok(contents)
}

fn read_tar(tar: impl Read, layers: &mpsc::Sender<Passing>) -> Result<Contents> {
    let mut contents = Contents::default();
    let mut kept = 0;
    for entry in tar::Archive::new(tar).entries()? {
        // The cause would quote the bytes that should have been a header.
        let mut entry = entry.ok().context("it is not a whole tar file, plain or gzipped")?;
        let path = clean(&String::from_utf8_lossy(&entry.path_bytes()));
        let (kind, size) = (entry.header().entry_type(), entry.size());
        if let Some(target) = entry.link_name_bytes() {
            let from = if kind.is_symlink() { format!("{path}/..") } else { String::new() };
            contents.links.insert(path, clean(&format!("{from}/{}", String::from_utf8_lossy(&target))));
        } else if kind.is_file() {
            let mut small = Vec::new();
            if size <= MAX_DOCUMENT {
                entry.read_to_end(&mut small)?;
            }
            if serde_json::from_slice::<IgnoredAny>(&small).is_ok() {
                kept += size;
                ensure!(
                    kept <= MAX_DOCUMENTS,
                    "its manifests and configs pass the limit of {} MiB",
                    MAX_DOCUMENTS >> 20
                );
                contents.documents.insert(path, small.into());
            } else {
                let blob = pass_on(&path, small.chain(entry), size, layers)?;
                contents.layers.insert(path, blob);
            }
        }
    }
    Ok(contents)
}

fn pass_on(path: &str, content: impl Read, size: u64, layers: &mpsc::Sender<Passing>) -> Result<Blob> {
    let claimed = path.strip_prefix("blobs/sha256/").and_then(digest::from_hex);
    let (copy, chunks) = mpsc::channel(4);
    let (announce, digest) = oneshot::channel();
    layers.blocking_send(Passing { claimed: claimed.clone(), chunks, digest }).ok().context("cancelled")?;

    let mut tee = BufReader::with_capacity(CHUNK, Tee { content, hasher: Sha256::new(), size: 0, copy, layers });
    let compression = Compression::of(tee.fill_buf()?);
    let files = layer::list(&mut tee, |_| false).unwrap_or_default().into();
    io::copy(&mut tee, &mut io::sink())?;

    let tee = tee.into_inner();
    let digest = digest::finish(tee.hasher);
    ensure!(tee.size == size, "it is cut short in {path}");
    ensure!(claimed.is_none_or(|claimed| claimed == digest), "it is damaged: {path} has the digest {digest}");
    announce.send(digest.clone()).ok();
    Ok(Blob { digest, size, compression, files })
}

struct Tee<'a, R> {
    content: R,
    hasher: Sha256,
    size: u64,
    copy: mpsc::Sender<Bytes>,
    layers: &'a mpsc::Sender<Passing>,
}

impl<R: Read> Read for Tee<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.layers.is_closed() {
            return Err(io::Error::other("cancelled"));
        }
        let count = self.content.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        self.size += count as u64;
        if count > 0 {
            // A layer that nobody wants is still read, for its files.
            self.copy.blocking_send(Bytes::copy_from_slice(&buffer[..count])).ok();
        }
        Ok(count)
    }
}
