//! Finds the images in what an archive held, whether it is an OCI layout or in `docker save`'s own format.

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use oci_spec::image::{ANNOTATION_REF_NAME, Descriptor, ImageIndex, ImageManifest, MediaType};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::archive::{Blob, Contents};
use super::catalog::CatalogImage;
use super::digest::{self, Digest};
use super::layer::Compression;
use unkind_core::image::full_name;
use unkind_core::platform::Platform;
use unkind_core::platform::image::{ImageFiles, ImageVariant, clean};

pub const NAME_ANNOTATION: &str = "io.containerd.image.name";
const ATTESTATION: &str = "vnd.docker.reference.type";
/// moby#49473
const LACKING_LAYER: &str = "With the containerd image store, Docker may not fetch a layer that it has unpacked for \
    another image, and `docker save` then leaves it out. Remove both images with `docker rmi` and pull or build this \
    one first, or leave it out of `images` and the nodes will pull it from its registry";
/// Real indexes nest two deep.
const MAX_DEPTH: usize = 4;
const MAX_PLATFORMS: usize = 256;

pub struct LayoutImage {
    /// In full. Empty for an image with no tag.
    pub names: Vec<String>,
    pub image: CatalogImage,
    /// The first of the image's blobs.
    pub config: Bytes,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum LayoutDocument {
    Manifest(Box<ImageManifest>),
    Index(Box<ImageIndex>),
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
pub fn images(contents: &Contents, arch: &str) -> Result<Vec<LayoutImage>> {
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

fn from_index(contents: &Contents, arch: &str) -> Result<Vec<LayoutImage>> {
    // One name may be listed once for each platform.
    let mut groups: Vec<(Option<String>, Vec<Digest>)> = Vec::new();
    for listed in parse::<ImageIndex>(contents, "index.json")?.manifests() {
        let name = name(listed);
        match groups.iter_mut().find(|(other, _)| *other == name) {
            Some((_, digests)) => digests.push(listed.digest().clone()),
            None => groups.push((name, vec![listed.digest().clone()])),
        }
    }
    if groups.iter().any(|(name, _)| name.is_some()) {
        groups.retain(|(name, _)| name.is_some());
    }
    groups
        .into_iter()
        .map(|(name, digests)| {
            Ok(LayoutImage { names: name.into_iter().collect(), ..choose(contents, digests, arch)? })
        })
        .collect()
}

fn choose(contents: &Contents, mut level: Vec<Digest>, arch: &str) -> Result<LayoutImage> {
    let mut candidates = Vec::new();
    for _ in 0..MAX_DEPTH {
        for digest in std::mem::take(&mut level) {
            // An engine saves the whole index, but only the platforms that it pulled.
            let path = digest::path(&digest);
            let Some(text) = contents.documents.get(&path) else { continue };
            match parse(contents, &path)? {
                LayoutDocument::Manifest(manifest) => {
                    let layers: Vec<_> = manifest.layers().iter().map(|layer| digest::path(layer.digest())).collect();
                    let media_type = manifest.media_type().clone().unwrap_or(MediaType::ImageManifest);
                    let config = digest::path(manifest.config().digest());
                    candidates.push(assemble(contents, text.clone(), media_type, &config, &layers));
                }
                LayoutDocument::Index(index) => {
                    let images = index.manifests().iter().filter(|child| annotation(child, ATTESTATION).is_none());
                    level.extend(images.map(|child| child.digest().clone()));
                }
            }
            ensure!(level.len() <= MAX_PLATFORMS, "an index passes the limit of {MAX_PLATFORMS} manifests");
        }
    }
    let nodes = Platform::linux(arch);
    candidates.sort_by_key(|candidate| match candidate {
        Ok(found) => nodes.preference(&found.image.variants[0].config.platform).unwrap_or(usize::MAX - 1),
        Err(_) => usize::MAX,
    });
    let mut candidates = candidates.into_iter();
    let mut best = candidates.next().context("its index lists an image whose manifest it lacks")??;
    best.image.variants.extend(candidates.flatten().flat_map(|other| other.image.variants));
    Ok(best)
}

fn from_saved(contents: &Contents, saved: Saved) -> Result<LayoutImage> {
    let paths = saved.layers.unwrap_or_default();
    let mut layers = Vec::new();
    for path in &paths {
        let blob = layer(contents, path)?;
        let media_type = match blob.compression {
            Compression::None => MediaType::ImageLayer,
            Compression::Gzip => MediaType::ImageLayerGzip,
            Compression::Zstd => MediaType::ImageLayerZstd,
        };
        layers.push(Descriptor::new(media_type, blob.size, blob.digest.clone()));
    }
    let config = document(contents, &saved.config)?;
    let config = Descriptor::new(MediaType::ImageConfig, config.len() as u64, digest::of(config));
    let media_type = MediaType::ImageManifest;
    let manifest = json!({"schemaVersion": 2, "mediaType": media_type, "config": config, "layers": layers});
    let found = assemble(contents, manifest.to_string().into(), media_type, &saved.config, &paths)?;
    Ok(LayoutImage { names: saved.repo_tags.iter().flatten().map(|name| full_name(name)).collect(), ..found })
}

fn assemble(
    contents: &Contents,
    manifest: Bytes,
    media_type: MediaType,
    config: &str,
    layers: &[String],
) -> Result<LayoutImage> {
    let layers = layers.iter().map(|path| layer(contents, path)).collect::<Result<Vec<_>>>()?;
    let files = ImageFiles(layers.iter().map(|blob| blob.files.clone()).collect());
    let variants = vec![ImageVariant { config: parse(contents, config)?, files }];
    let config = document(contents, config)?.clone();
    let mut blobs = vec![(digest::of(&config), config.len() as u64)];
    blobs.extend(layers.iter().map(|blob| (blob.digest.clone(), blob.size)));
    let image = CatalogImage { digest: digest::of(&manifest), media_type, manifest, blobs, variants };
    Ok(LayoutImage { names: Vec::new(), image, config })
}

fn layer<'a>(contents: &'a Contents, path: &str) -> Result<&'a Blob> {
    let path = clean(path);
    contents
        .layers
        .get(contents.links.get(&path).unwrap_or(&path))
        .with_context(|| format!("it lacks the layer {path}. {LACKING_LAYER}"))
}

fn document<'a>(contents: &'a Contents, path: &str) -> Result<&'a Bytes> {
    contents.documents.get(&clean(path)).with_context(|| format!("it lacks the JSON file {path}"))
}

fn parse<T: DeserializeOwned>(contents: &Contents, path: &str) -> Result<T> {
    serde_json::from_slice(document(contents, path)?).with_context(|| format!("its {path} is not valid"))
}

fn annotation<'a>(descriptor: &'a Descriptor, key: &str) -> Option<&'a str> {
    descriptor.annotations().as_ref()?.get(key).map(String::as_str)
}

fn name(listed: &Descriptor) -> Option<String> {
    // OCI's own annotation is often a bare tag, which names no repository.
    let reference = annotation(listed, ANNOTATION_REF_NAME).filter(|name| name.contains([':', '/']));
    annotation(listed, NAME_ANNOTATION).or(reference).map(full_name)
}
