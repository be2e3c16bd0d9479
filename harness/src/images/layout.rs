//! Finds the images in what an archive held, whether it is an OCI layout or in `docker save`'s own format.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::arch::Platform;
use super::archive::{Blob, Compression, Contents};
use super::catalog::Image;
use super::digest::Digest;
use super::files::clean;
use super::name::full_name;

pub const NAME_ANNOTATION: &str = "io.containerd.image.name";
const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// Real indexes nest two deep.
const MAX_DEPTH: usize = 4;
const MAX_PLATFORMS: usize = 256;

pub struct Found {
    /// In full. Empty for an image with no tag.
    pub names: Vec<String>,
    pub image: Image,
    /// The first of the image's blobs.
    pub config: Bytes,
}

/// An index or a manifest.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    media_type: Option<String>,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: Digest,
    annotations: Option<HashMap<String, String>>,
}

/// An item of `manifest.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

/// Of an image for several platforms, gives the one for `arch` if the archive has it.
pub fn images(contents: &Contents, arch: &str) -> Result<Vec<Found>> {
    let has = |path| contents.documents.contains_key(path);
    // Recent engines write both. The index keeps the image's own manifest, and so its digest.
    let indexed = has("index.json").then(|| from_index(contents, arch));
    match indexed {
        Some(Ok(found)) if found.iter().any(|found| !found.names.is_empty()) => Ok(found),
        _ if has("manifest.json") => parse::<Vec<Saved>>(contents, "manifest.json")?
            .into_iter()
            .map(|saved| from_saved(contents, saved))
            .collect(),
        Some(outcome) => outcome,
        None => bail!("it has neither index.json nor manifest.json; write it with `docker save` or as an OCI layout"),
    }
}

fn from_index(contents: &Contents, arch: &str) -> Result<Vec<Found>> {
    // One name may be listed once for each platform.
    let mut groups: Vec<(Option<String>, Vec<Digest>)> = Vec::new();
    for listed in parse::<Document>(contents, "index.json")?.manifests.unwrap_or_default() {
        let name = listed.name();
        match groups.iter_mut().find(|(other, _)| *other == name) {
            Some((_, digests)) => digests.push(listed.digest),
            None => groups.push((name, vec![listed.digest])),
        }
    }
    if groups.iter().any(|(name, _)| name.is_some()) {
        groups.retain(|(name, _)| name.is_some());
    }
    groups
        .into_iter()
        .map(|(name, digests)| Ok(Found { names: name.into_iter().collect(), ..choose(contents, digests, arch)? }))
        .collect()
}

fn choose(contents: &Contents, mut level: Vec<Digest>, arch: &str) -> Result<Found> {
    let mut candidates = Vec::new();
    for _ in 0..MAX_DEPTH {
        for digest in std::mem::take(&mut level) {
            // An engine saves the whole index, but only the platforms that it pulled.
            let Some(manifest) = contents.documents.get(&digest.path()) else { continue };
            let document: Document = parse(contents, &digest.path())?;
            if let Some(config) = document.config {
                let layers: Vec<_> = document.layers.iter().flatten().map(|layer| layer.digest.path()).collect();
                let media_type = document.media_type.as_deref().unwrap_or(OCI_MANIFEST);
                candidates.push(assemble(contents, manifest.clone(), media_type, &config.digest.path(), &layers));
            }
            let children = document.manifests.into_iter().flatten().filter(|child| !child.is_attestation());
            level.extend(children.map(|child| child.digest));
            ensure!(level.len() <= MAX_PLATFORMS, "an index passes the limit of {MAX_PLATFORMS} manifests");
        }
    }
    let best = candidates.into_iter().min_by_key(|candidate| match candidate {
        Ok(found) if found.image.platform.is(arch) => 0,
        Ok(_) => 1,
        Err(_) => 2,
    });
    best.context("its index lists an image whose manifest it lacks")?
}

fn from_saved(contents: &Contents, saved: Saved) -> Result<Found> {
    let paths = saved.layers.unwrap_or_default();
    let mut layers = Vec::new();
    for path in &paths {
        let blob = layer(contents, path)?;
        let suffix = match blob.compression {
            Compression::None => "",
            Compression::Gzip => "+gzip",
            Compression::Zstd => "+zstd",
        };
        let media_type = format!("application/vnd.oci.image.layer.v1.tar{suffix}");
        layers.push(json!({"mediaType": media_type, "digest": blob.digest.to_string(), "size": blob.size}));
    }
    let config = document(contents, &saved.config)?;
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_MANIFEST,
        "config": {
            "mediaType": "application/vnd.oci.image.config.v1+json",
            "digest": Digest::of(config).to_string(),
            "size": config.len(),
        },
        "layers": layers,
    });
    let found = assemble(contents, manifest.to_string().into(), OCI_MANIFEST, &saved.config, &paths)?;
    Ok(Found { names: saved.repo_tags.iter().flatten().map(|name| full_name(name)).collect(), ..found })
}

fn assemble(contents: &Contents, manifest: Bytes, media_type: &str, config: &str, layers: &[String]) -> Result<Found> {
    let layers = layers.iter().map(|path| layer(contents, path)).collect::<Result<Vec<_>>>()?;
    let files: Option<Vec<_>> = layers.iter().map(|blob| blob.files.as_ref()).collect();
    let platform = Platform::new(parse(contents, config)?, files.as_deref());
    let config = document(contents, config)?.clone();
    let mut blobs = vec![(Digest::of(&config), config.len() as u64)];
    blobs.extend(layers.iter().map(|blob| (blob.digest.clone(), blob.size)));
    let image = Image { digest: Digest::of(&manifest), media_type: media_type.to_owned(), manifest, blobs, platform };
    Ok(Found { names: Vec::new(), image, config })
}

fn layer<'a>(contents: &'a Contents, path: &str) -> Result<&'a Blob> {
    let path = clean(path);
    contents
        .layers
        .get(contents.links.get(&path).unwrap_or(&path))
        .with_context(|| format!("it lacks the layer {path}"))
}

fn document<'a>(contents: &'a Contents, path: &str) -> Result<&'a Bytes> {
    contents.documents.get(&clean(path)).with_context(|| format!("it lacks the JSON file {path}"))
}

fn parse<T: DeserializeOwned>(contents: &Contents, path: &str) -> Result<T> {
    serde_json::from_slice(document(contents, path)?).with_context(|| format!("its {path} is not valid"))
}

impl Descriptor {
    fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(key).map(String::as_str)
    }

    fn name(&self) -> Option<String> {
        // OCI's own annotation is often a bare tag, which names no repository.
        let reference = self.annotation("org.opencontainers.image.ref.name").filter(|name| name.contains([':', '/']));
        self.annotation(NAME_ANNOTATION).or(reference).map(full_name)
    }

    fn is_attestation(&self) -> bool {
        self.annotation("vnd.docker.reference.type").is_some()
    }
}
