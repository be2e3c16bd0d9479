//! The names that registries give to content.

pub use oci_spec::image::Digest;
use sha2::{Digest as _, Sha256};

pub fn of(content: &[u8]) -> Digest {
    finish(Sha256::new_with_prefix(content))
}

pub fn finish(hasher: Sha256) -> Digest {
    from_hex(&hex::encode(hasher.finalize())).expect("a SHA-256 sum is a valid digest")
}

pub fn from_hex(hex: &str) -> Option<Digest> {
    format!("sha256:{hex}").parse().ok()
}

/// Where an OCI layout keeps the content.
pub fn path(digest: &Digest) -> String {
    format!("blobs/{}/{}", digest.algorithm(), digest.digest())
}
