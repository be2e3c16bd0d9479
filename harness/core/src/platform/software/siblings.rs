//! Workloads and images that come once for each platform.

use super::handed::Handed;
use super::workload::Workload;
use crate::image;
use crate::platform::{Platform, words};

/// Whether `other` does the work of `pinned` on other nodes.
pub fn are_siblings(pinned: &Workload, other: &Workload) -> bool {
    let is_alike =
        pinned.object.kind == other.object.kind && pinned.containers.is_empty() == other.containers.is_empty();
    if !is_alike || pinned.identity() == other.identity() {
        return false;
    }
    let is_namesake = words::without_platform(&pinned.object.name) == words::without_platform(&other.object.name);
    let repository = |name: &str| Some(words::without_platform(&image::repository(&image::parse(name).ok()?)));
    let does_the_same = || match (pinned.containers.first(), other.containers.first()) {
        (Some(one), Some(another)) => one.name == another.name || repository(&one.image) == repository(&another.image),
        _ => false,
    };
    // A worker that is pinned is not served by a server that is free, though both have one image.
    let is_counterpart = other.placement.names_architecture() && other.placement != pinned.placement;
    is_namesake || (is_counterpart && does_the_same())
}

/// Whether an operator is given this image for nodes of another platform.
pub fn is_for_other_nodes(handed: &Handed, workload: &Workload, platform: &Platform) -> bool {
    let names_other = |text: &str| {
        words::other_architecture(text, &platform.arch).is_some()
            || (platform.is_linux() && text.to_lowercase().contains("windows"))
    };
    let is_its_twin = |other: &Handed| {
        !names_other(&other.image) && words::without_platform(&other.image) == words::without_platform(&handed.image)
    };
    names_other(&handed.key) || (names_other(&handed.image) && workload.handed.iter().any(is_its_twin))
}
