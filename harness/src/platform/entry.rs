//! The entry of an image that a node would take, read from the top layer down and only as far as is needed.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use oci_spec::distribution::Reference;

use super::listings::{Listings, Wanted};
use crate::images::Client;
use unkind_core::platform::Platform;
use unkind_core::platform::image::{
    self, Config, Descriptor, ImageDocument, ImageFiles, ImageVariant, Launch, Layer, Reached, Start, Unread,
};

/// Real indexes nest two deep.
const MAX_DEPTH: usize = 4;
const MAX_LAYERS: usize = 512;
/// As the registry holds it.
const MAX_LAYER: u64 = 4 << 30;
/// So much of each entry is read though its start does not need it, to see the risks.
const SPARE: u64 = 32 << 20;

pub enum Offer<'a> {
    Entry(Box<EntryReader<'a>>),
    /// The platforms that it has instead.
    Only(Vec<Platform>),
    NoImage,
}

pub struct EntryReader<'a> {
    client: &'a Client,
    listings: &'a Listings,
    name: &'a Reference,
    platform: &'a Platform,
    layers: Vec<Descriptor>,
    pub variant: ImageVariant,
    pub reached: Reached,
    /// All that its index lists.
    pub others: Vec<Platform>,
}

impl<'a> EntryReader<'a> {
    pub async fn open(
        client: &'a Client,
        listings: &'a Listings,
        name: &'a Reference,
        platform: &'a Platform,
    ) -> Result<Offer<'a>> {
        let mut text = client.top_document(name).await?;
        let mut reached = if name.digest().is_some() { Reached::ByDigest } else { Reached::ByTag };
        let (mut others, mut is_unlabelled) = (Vec::new(), false);
        for _ in 0..MAX_DEPTH {
            let document = serde_json::from_slice(&text).ok();
            match document.context("its manifest is in neither OCI's format nor Docker's schema 2")? {
                ImageDocument::Index(index) => {
                    others = index.platforms();
                    let Some(chosen) = index.entry_for(platform) else { return Ok(Offer::Only(others)) };
                    (reached, is_unlabelled) = (Reached::ByIndex, chosen.platform.is_none());
                    text = client.manifest(name, &chosen.digest).await?;
                }
                ImageDocument::Manifest(manifest) if !manifest.is_image() => return Ok(Offer::NoImage),
                ImageDocument::Manifest(manifest) => {
                    let config = client.config(name, &manifest.config.digest).await?;
                    let config: Config = serde_json::from_slice(&config).context("its config is not valid")?;
                    if is_unlabelled && !config.claims(platform) {
                        others.push(config.platform);
                        return Ok(Offer::Only(others));
                    }
                    let layers = manifest.layers().to_vec();
                    ensure!(layers.len() <= MAX_LAYERS, "it has more than the limit of {MAX_LAYERS} layers");
                    let variant =
                        ImageVariant { config, files: ImageFiles(layers.iter().map(|_| Arc::default()).collect()) };
                    let entry = Self { client, listings, name, platform, layers, variant, reached, others };
                    return Ok(Offer::Entry(entry.into()));
                }
            }
        }
        bail!("its indexes nest more than {MAX_DEPTH} deep")
    }

    pub async fn launch(&mut self, start: &Start) -> Result<Launch> {
        loop {
            match self.variant.launch(start, self.platform) {
                Ok(launch) => return Ok(launch),
                Err(Unread(place)) if self.layers[place].size <= SPARE => self.list(place, Wanted::Whole).await?,
                Err(Unread(place)) => self.list(place, self.enough_for(start, place)).await?,
            }
        }
    }

    pub async fn launch_if_cheap(&mut self, start: &Start) -> Option<Launch> {
        let mut spare = SPARE;
        loop {
            match self.variant.launch(start, self.platform) {
                Ok(launch) => return Some(launch),
                Err(Unread(place)) => {
                    spare = spare.checked_sub(self.layers[place].size)?;
                    self.list(place, Wanted::Whole).await.ok()?;
                }
            }
        }
    }

    /// It stops at a layer that is too large, since that may hide anything below it.
    pub async fn list_small_layers(&mut self) -> Result<()> {
        let mut spare = SPARE;
        for place in (0..self.layers.len()).rev() {
            if !self.variant.files.0[place].is_whole {
                let Some(left) = spare.checked_sub(self.layers[place].size) else { break };
                spare = left;
                self.list(place, Wanted::Whole).await?;
            }
        }
        Ok(())
    }

    fn enough_for(&self, start: &Start, place: usize) -> Wanted {
        let (variant, start, platform) = (self.variant.clone(), start.clone(), self.platform.clone());
        Wanted::Until(Box::new(move |so_far: &Layer| {
            let mut files = variant.files.borrowed();
            files.0[place] = so_far;
            image::launch(&variant.config, &files, &start, &platform) != Err(Unread(place))
        }))
    }

    async fn list(&mut self, place: usize, wanted: Wanted) -> Result<()> {
        let blob = &self.layers[place];
        let listed = async {
            ensure!(blob.size <= MAX_LAYER, "it is larger than the limit of {} GiB", MAX_LAYER >> 30);
            let is_for_these_nodes = self.platform.arch == Platform::linux(std::env::consts::ARCH).arch;
            let open = self.client.layer(self.name, &blob.digest, is_for_these_nodes);
            self.listings.get(self.name.registry(), blob, wanted, open).await
        };
        let listing = listed.await.with_context(|| format!("its layer {:.12} cannot be read", blob.digest.digest()))?;
        self.variant.files.0[place] = listing;
        Ok(())
    }
}
