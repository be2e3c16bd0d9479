//! What the registry holds, and under which names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use oci_spec::image::MediaType;

use super::digest::{self, Digest};
use super::store::ImageStore;
use unkind_core::image;
use unkind_core::platform::Platform;
use unkind_core::platform::image::{ImageVariant, Launch, Reached, Start};

/// A suite's `images`, by full name.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    pub(super) images: BTreeMap<String, Listed>,
    /// Names that the engine could not pull, because their registry has them only for other platforms.
    pub(super) foreign: BTreeSet<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Listed {
    pub image: Arc<CatalogImage>,
    pub store: ImageStore,
    pub preload: bool,
}

/// One image, for one platform.
#[derive(Debug)]
pub(super) struct CatalogImage {
    pub digest: Digest,
    pub media_type: MediaType,
    pub manifest: Bytes,
    /// The config and the layers, with their sizes.
    pub blobs: Vec<(Digest, u64)>,
    /// This one first, and then any that its archive had for other platforms.
    pub variants: Vec<ImageVariant>,
}

/// An image that the nodes cannot run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    pub image: String,
    /// A whole sentence, which names the image.
    pub message: String,
}

impl CatalogImage {
    /// No pod is known yet, so it is judged by its own entry point.
    pub fn mismatch(&self, name: &str, arch: &str) -> Option<Mismatch> {
        let (served, nodes) = (&self.variants[0], Platform::linux(arch));
        let launch = served.launch(&Start::default(), &nodes).unwrap_or(Launch::Unknown);
        let gap = served.judge(&launch, Reached::ByTag, &nodes).into_iter().find(|defect| defect.kind.is_gap())?;
        Some(Mismatch { image: name.into(), message: format!("Image {name} {}.", gap.clause) })
    }
}

impl Catalog {
    /// Changes when a name, its content or its `preload` does.
    pub fn fingerprint(&self) -> String {
        let lines =
            self.images.iter().map(|(name, listed)| format!("{name} {} {}\n", listed.image.digest, listed.preload));
        digest::of(lines.chain(self.foreign.iter().cloned()).collect::<String>().as_bytes()).digest().to_owned()
    }

    /// The registries of those that the nodes have to pull.
    pub fn pulled_registries(&self) -> BTreeSet<String> {
        let pulled = self.images.iter().filter(|(_, listed)| !listed.preload);
        pulled.filter_map(|(name, _)| Some(name.split_once('/')?.0.into())).collect()
    }

    /// The digest of each image, by its full name.
    pub fn digests(&self) -> BTreeMap<String, String> {
        self.images.iter().map(|(name, listed)| (name.clone(), listed.image.digest.to_string())).collect()
    }

    /// The first image that cannot run on Linux nodes of `arch` (`amd64`, `arm64`).
    pub fn mismatch(&self, arch: &str) -> Option<Mismatch> {
        if let Some(image) = self.foreign.first() {
            let message = format!("Image {image} has no manifest for linux/{arch}, which the nodes are.");
            return Some(Mismatch { image: image.clone(), message });
        }
        self.images.iter().find_map(|(name, listed)| listed.image.mismatch(name, arch))
    }

    /// What the suite has of an image, by its full name.
    pub fn variants(&self, name: &str) -> &[ImageVariant] {
        self.images.get(name).map_or(&[], |listed| &listed.image.variants)
    }

    /// The full names of the images with `preload: true`.
    pub fn preloaded(&self) -> Vec<String> {
        self.images.iter().filter(|(_, listed)| listed.preload).map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn add(&mut self, name: String, listed: Listed) -> Result<()> {
        let known = self.images.entry(name.clone()).or_insert_with(|| listed.clone());
        // The config, and not the manifest, which differs with the compression of the layers.
        let same = known.image.blobs.first() == listed.image.blobs.first();
        ensure!(same, "two different images in `images` are named {name}: remove or rename one");
        known.preload |= listed.preload;
        Ok(())
    }

    pub(super) fn merge(mut self, other: Self) -> Result<Self> {
        self.foreign.extend(other.foreign);
        other.images.into_iter().try_for_each(|(name, listed)| self.add(name, listed))?;
        Ok(self)
    }

    pub(super) fn has_repository(&self, repository: &str) -> bool {
        self.in_repository(repository).next().is_some()
    }

    fn in_repository<'a>(&'a self, repository: &str) -> impl Iterator<Item = &'a Listed> {
        let is_in = move |name: &str| image::parse(name).is_ok_and(|name| image::repository(&name) == repository);
        self.images.iter().filter(move |(name, _)| is_in(name)).map(|(_, listed)| listed)
    }

    /// The image of `repository` that has this manifest or blob.
    pub(super) fn holding(&self, repository: &str, digest: &Digest) -> Option<&Listed> {
        self.in_repository(repository)
            .find(|listed| listed.image.digest == *digest || listed.image.blobs.iter().any(|(blob, _)| blob == digest))
    }
}
