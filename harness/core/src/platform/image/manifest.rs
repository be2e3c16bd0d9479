//! What a registry says of an image. Docker's documents and OCI's have the same fields.

use oci_spec::image::Digest;
use serde::Deserialize;

use crate::platform::Platform;

const CONFIGS: [&str; 2] =
    ["application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json"];

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum ImageDocument {
    Index(PlatformIndex),
    Manifest(Manifest),
}

#[derive(Debug, Deserialize)]
pub struct PlatformIndex {
    manifests: Vec<Descriptor>,
}

#[derive(Debug, Deserialize)]
pub struct Manifest {
    pub config: Descriptor,
    /// Lowest first.
    layers: Option<Vec<Descriptor>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    media_type: String,
    pub digest: Digest,
    pub size: u64,
    pub platform: Option<Platform>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Config {
    #[serde(flatten)]
    pub platform: Platform,
    #[serde(rename = "config")]
    pub(super) process: Option<Process>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Process {
    pub entrypoint: Option<Vec<String>>,
    pub cmd: Option<Vec<String>>,
    pub env: Option<Vec<String>>,
    pub working_dir: Option<String>,
}

impl PlatformIndex {
    /// The entry that containerd takes: the best of those for the platform, or else the first that names none.
    pub fn entry_for(&self, platform: &Platform) -> Option<&Descriptor> {
        let preference = |entry: &Descriptor| match &entry.platform {
            Some(label) => platform.preference(label),
            None => Some(usize::MAX),
        };
        let taken = self.manifests.iter().filter_map(|entry| Some((preference(entry)?, entry)));
        taken.min_by_key(|(preference, _)| *preference).map(|(_, entry)| entry)
    }

    /// Less the attestations, which are listed for `unknown/unknown` so that no node takes them.
    pub fn platforms(&self) -> Vec<Platform> {
        let labels = self.manifests.iter().filter_map(|entry| entry.platform.clone());
        let mut platforms: Vec<_> = labels.filter(|platform| platform.arch != "unknown").collect();
        platforms.sort();
        platforms.dedup();
        platforms
    }
}

impl Manifest {
    /// Registries also hold charts, signatures and data.
    pub fn is_image(&self) -> bool {
        CONFIGS.contains(&self.config.media_type.as_str())
    }

    pub fn layers(&self) -> &[Descriptor] {
        self.layers.as_deref().unwrap_or_default()
    }
}
