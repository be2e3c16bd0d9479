//! The names of legs, and of their files.

use super::{Leg, Results};
use crate::plan::Shard;

const UNKNOWN: &str = "unknown";

impl Leg {
    /// `kubernetes` is the nodes' version, or `None` when there never were any.
    pub fn new(arch: &str, kubernetes: Option<&str>, name_override: Option<&str>) -> Self {
        let mut leg = Self { name: String::new(), arch: arch.into(), kubernetes: kubernetes.unwrap_or(UNKNOWN).into() };
        leg.name = match name_override {
            Some(name) => name.into(),
            None => format!("{arch}-{}", leg.minor().unwrap_or(UNKNOWN).replace('.', "_")),
        };
        leg
    }

    /// `v1.34` of `v1.34.3`.
    pub fn minor(&self) -> Option<&str> {
        let end = self.kubernetes.match_indices('.').nth(1).map_or(self.kubernetes.len(), |(at, _)| at);
        Some(&self.kubernetes[..end]).filter(|minor| *minor != UNKNOWN)
    }

    /// The name in files and folders.
    pub fn label(&self, shard: Option<Shard>) -> String {
        let name = crate::suite::slug(&self.name);
        match shard {
            Some(Shard { index, count }) => format!("{name}_{index}of{count}"),
            None => name,
        }
    }
}

impl Results {
    /// The name in files and folders: `amd64-v1_34`, `amd64-v1_34_1of3` for a shard, or `bisect_amd64-v1_34`.
    pub fn label(&self) -> String {
        match &self.search {
            Some(search) => format!("{}_{}", search.command(), self.leg.label(self.shard)),
            None => self.leg.label(self.shard),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leg_is_named_for_its_architecture_and_minor_version() {
        assert_eq!(Leg::new("amd64", Some("v1.34.3"), None).label(None), "amd64-v1_34");
        assert_eq!(Leg::new("arm64", Some("v1.35.0-rc.1+abc"), None).name, "arm64-v1_35");
        assert_eq!(Leg::new("amd64", None, None).name, "amd64-unknown");
        assert_eq!(Leg::new("arm64", None, Some("nightly")).name, "nightly");
    }

    #[test]
    fn a_shard_has_its_own_label() {
        let leg = Leg::new("amd64", Some("v1.34.3"), None);
        assert_eq!(leg.label(Some(Shard { index: 1, count: 3 })), "amd64-v1_34_1of3");
    }

    #[test]
    fn a_given_name_cannot_leave_the_output_folder() {
        for name in ["..", "../up", "/etc/x", "a\\b\0"] {
            let label = Leg::new("amd64", None, Some(name)).label(None);
            assert!(label != ".." && !label.contains(['/', '\\', '\0']), "{label}");
        }
    }
}
