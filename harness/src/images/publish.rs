//! Copies images from the engine and from archives into the registry.
//!
//! The engine's images come by `docker save`, not `docker push`: that needs no temporary tag, compresses nothing, and
//! works where the engine cannot reach this machine's loopback.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::future::{ready, try_join_all};
use futures::stream;
use parking_lot::Mutex;
use reqwest::Body;
use tokio::sync::{OnceCell, Semaphore, mpsc};

use super::archive::{self, Passing};
use super::catalog::{Catalog, CatalogImage, Listed};
use super::layout;
use super::store::ImageStore;
use crate::engine::Engine;
use unkind_core::image::full_name;
use unkind_core::span;
use unkind_core::suite::{self, ImageSource};

const AT_ONCE: usize = 4;
/// The bound on moving one image or archive.
pub const TRANSFER: Duration = Duration::from_secs(30 * 60);

/// Images with the full names that their archive gives them.
type StoredImages = Vec<(Vec<String>, Arc<CatalogImage>)>;

pub struct Publisher {
    engine: Engine,
    store: ImageStore,
    /// By image id, or by an archive's path, size and time.
    stored: Mutex<HashMap<String, Arc<OnceCell<StoredImages>>>>,
    turns: Semaphore,
}

impl Publisher {
    pub fn new(engine: Engine, store: ImageStore) -> Self {
        Self { engine, store, stored: Mutex::default(), turns: Semaphore::new(AT_ONCE) }
    }

    pub async fn publish(&self, images: &[suite::Image]) -> Result<Catalog> {
        let parts = try_join_all(images.iter().map(|image| self.publish_one(image))).await?;
        parts.into_iter().try_fold(Catalog::default(), Catalog::merge)
    }

    async fn publish_one(&self, image: &suite::Image) -> Result<Catalog> {
        let _turn = self.turns.acquire().await?;
        let mut catalog = Catalog::default();
        let stored = match &image.source {
            ImageSource::Archive(path) => self
                .archive(path)
                .await
                .with_context(|| format!("could not load the image archive {}", path.display()))?,
            ImageSource::Name(name) => match self.named(name).await {
                Err(error) if lacks_platform(&error) => {
                    catalog.foreign.insert(full_name(name));
                    Vec::new()
                }
                outcome => outcome?,
            },
        };
        for (names, held) in stored {
            for name in names {
                catalog.add(name, Listed { image: held.clone(), store: self.store.clone(), preload: image.preload })?;
            }
        }
        Ok(catalog)
    }

    async fn named(&self, name: &str) -> Result<StoredImages> {
        ensure!(
            !name.contains('@'),
            "the image {name} is pinned by digest, which an engine does not keep when it saves an image: \
             name it by tag, or leave it out of `images` and the nodes will pull it from its own registry"
        );
        let full = full_name(name);
        let id = obtain(&self.engine, &full).await?;
        let saved =
            self.once(id, self.save(&full)).await.with_context(|| format!("could not copy {name} from the engine"))?;
        let (_, image) = saved.into_iter().next().with_context(|| format!("`docker save {full}` wrote no image"))?;
        Ok(vec![(vec![full], image)])
    }

    async fn archive(&self, path: &Path) -> Result<StoredImages> {
        let file = std::fs::File::open(path)?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a folder; pack an OCI layout with `tar -C FOLDER -cf FILE .`");
        let stored =
            self.once(format!("{path:?} {} {:?}", metadata.len(), metadata.modified()?), self.load(file)).await?;
        ensure!(
            stored.iter().any(|(names, _)| !names.is_empty()),
            "no image in it has a name to be pulled by; save it as NAME:TAG, not by its id"
        );
        Ok(stored)
    }

    async fn once(&self, key: String, copy: impl Future<Output = Result<StoredImages>>) -> Result<StoredImages> {
        let cell = self.stored.lock().entry(key).or_default().clone();
        let bounded = || async {
            let late = || format!("it took longer than {}", span::show(TRANSFER));
            tokio::time::timeout(TRANSFER, copy).await.ok().with_context(late)?
        };
        cell.get_or_try_init(bounded).await.cloned()
    }

    async fn save(&self, name: &str) -> Result<StoredImages> {
        let (archive, output) = io::pipe()?;
        let child = self
            .engine
            .docker()
            .args(["save", "--", name])
            .into_command()
            .stdout(output)
            .stderr(Stdio::piped())
            .spawn()?;
        let (stored, ended) = tokio::join!(self.load(archive), child.wait_with_output());
        let ended = ended?;
        // When either end of the pipe fails so does the other, and either may be the cause.
        let said = String::from_utf8_lossy(&ended.stderr);
        match stored {
            Ok(_) if !ended.status.success() => {
                bail!("`docker save {name}` failed ({}): {}", ended.status, said.trim())
            }
            Err(error) if !said.trim().is_empty() => {
                Err(error.context(format!("`docker save {name}` said: {}", said.trim())))
            }
            outcome => outcome,
        }
    }

    async fn load(&self, archive: impl Read + Send + 'static) -> Result<StoredImages> {
        let (sender, mut layers) = mpsc::channel(1);
        let arch = self.engine.arch.clone();
        let reading = tokio::task::spawn_blocking(move || layout::images(&archive::read(archive, &sender)?, &arch));
        while let Some(Passing { claimed, mut chunks, digest }) = layers.recv().await {
            if let Some(claimed) = claimed
                && self.store.has(&claimed).await?
            {
                continue;
            }
            let content =
                stream::poll_fn(move |context| chunks.poll_recv(context).map(|chunk| chunk.map(io::Result::Ok)));
            // With no digest the reader has failed, and says why below.
            self.store.put_blob(Body::wrap_stream(content), async { digest.await.ok() }).await?;
        }
        let mut stored = Vec::new();
        for found in reading.await?? {
            self.store.put_blob(found.config.into(), ready(Some(found.image.blobs[0].0.clone()))).await?;
            self.store.put_manifest(&found.image).await?;
            stored.push((found.names, Arc::new(found.image)));
        }
        Ok(stored)
    }
}

/// The id of an image in the engine, which pulls it if it is absent.
pub async fn obtain(engine: &Engine, name: &str) -> Result<String> {
    if let Ok(id) = engine.image_id(name).await {
        return Ok(id);
    }
    // Left set, the variable would fetch an image that the nodes cannot run.
    let pull = engine.docker().env("DOCKER_DEFAULT_PLATFORM", "").args(["pull", "--quiet", "--", name]);
    pull.timeout(TRANSFER).output().await.with_context(|| {
        format!(
            "the image {name} is not in the local engine and could not be pulled: build it first, or check its name"
        )
    })?;
    engine.image_id(name).await
}

/// The words of Docker's own image store, and of containerd's.
fn lacks_platform(error: &anyhow::Error) -> bool {
    let said = error.root_cause().to_string();
    said.contains("no matching manifest for") || said.contains("no match for platform")
}
