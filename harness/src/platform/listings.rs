//! What each layer holds, remembered by its digest within a run and between runs.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use anyhow::{Result, bail, ensure};
use bytes::{Buf, Bytes};
use futures::StreamExt;
use sha2::{Digest as _, Sha256};
use tokio::sync::{Mutex, mpsc};
use tokio::task::spawn_blocking;

use crate::images::{Cache, Chunks, digest, layer};
use unkind_core::platform::image::{Descriptor, Layer};

const LIMIT: u64 = 1 << 30;
/// Raise it when a listing of the same layer would differ.
const VERSION: u32 = 1;

pub enum Wanted {
    Whole,
    Until(Box<dyn Fn(&Layer) -> bool + Send + Sync>),
}

impl Wanted {
    fn is_met_by(&self, layer: &Layer) -> bool {
        layer.is_whole || matches!(self, Self::Until(is_enough) if is_enough(layer))
    }
}

pub struct Listings {
    stored: Cache,
    /// Each is locked while it is read, and in memory only while some image needs it.
    in_use: parking_lot::Mutex<HashMap<digest::Digest, Arc<Mutex<Weak<Layer>>>>>,
}

impl Listings {
    pub fn new(folder: PathBuf) -> Self {
        Self { stored: Cache::new(folder, LIMIT), in_use: Default::default() }
    }

    /// `open` is awaited only if the layer has to be read.
    pub async fn get(
        &self,
        registry: &str,
        blob: &Descriptor,
        wanted: Wanted,
        open: impl Future<Output = Result<Chunks>>,
    ) -> Result<Arc<Layer>> {
        // Part of a layer cannot be checked against its digest, so one registry's word does not count for another.
        let key = digest::of(format!("{VERSION} {registry} {}", blob.digest).as_bytes());
        let slot = self.in_use.lock().entry(key.clone()).or_default().clone();
        let mut slot = slot.lock().await;
        let known = slot.upgrade().or_else(|| serde_json::from_slice(&self.stored.get(&key)?).ok());
        let listing = match known.filter(|known| wanted.is_met_by(known)) {
            Some(known) => known,
            None => {
                let listing = read(blob.clone(), open.await?, wanted).await?;
                self.stored.put(&key, &serde_json::to_vec(&listing)?);
                listing.into()
            }
        };
        *slot = Arc::downgrade(&listing);
        Ok(listing)
    }
}

/// If this future is dropped, the thread that unpacks runs out of chunks and ends.
async fn read(blob: Descriptor, mut chunks: Chunks, wanted: Wanted) -> Result<Layer> {
    let (sender, receiver) = mpsc::channel(8);
    let mut unpacking = spawn_blocking(move || {
        let mut download = Download { receiver, chunk: Bytes::new(), hasher: Sha256::new(), failure: None };
        let mut content = BufReader::with_capacity(128 << 10, download.by_ref().take(blob.size));
        let listing = layer::list(&mut content, |so_far| wanted.is_met_by(so_far));
        if listing.as_ref().is_ok_and(|listing| listing.is_whole) {
            io::copy(&mut content, &mut io::sink())?;
        }
        if let Some(failure) = download.failure {
            bail!("its download broke off: {}", anyhow::Error::from(failure).root_cause());
        }
        let listing = listing?;
        ensure!(!listing.is_whole || digest::finish(download.hasher) == blob.digest, "it has another digest");
        Ok(listing)
    });
    let passing = async move {
        while let Some(chunk) = chunks.next().await
            && sender.send(chunk).await.is_ok()
        {}
    };
    tokio::select! {
        listing = &mut unpacking => listing?,
        () = passing => unpacking.await?,
    }
}

struct Download {
    receiver: mpsc::Receiver<io::Result<Bytes>>,
    chunk: Bytes,
    hasher: Sha256,
    /// To the decoders, it would look like a damaged layer.
    failure: Option<io::Error>,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() && self.failure.is_none() {
            match self.receiver.blocking_recv() {
                Some(Ok(chunk)) => self.chunk = chunk,
                Some(Err(failure)) => self.failure = Some(failure),
                None => break,
            }
        }
        let count = (&mut self.chunk).reader().read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
