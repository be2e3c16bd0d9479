//! What in a manifest is written for one architecture, and may fail on another.

use std::collections::BTreeSet;

use serde_json::Value;

use super::placement::items;
use crate::evidence::Object;
use crate::platform::{DefectKind, ImageDefect, Platform, words};

const BUNDLE_LABEL: &str = "operatorframework.io/arch.";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Hint {
    kind: DefectKind,
    /// The architectures on which it does no harm.
    fits: BTreeSet<String>,
    what: String,
}

impl Hint {
    fn new<'a>(kind: DefectKind, fits: impl IntoIterator<Item = &'a str>, what: String) -> Option<Self> {
        let fits: BTreeSet<String> = fits.into_iter().map(String::from).collect();
        (!fits.is_empty()).then_some(Self { kind, fits, what })
    }

    pub fn on(&self, platform: &Platform) -> Option<ImageDefect> {
        (!self.fits.contains(&platform.arch)).then(|| self.kind.because(format!("{}, also on {platform}", self.what)))
    }

    /// A script that looks at the machine, or that names other architectures too, is taken to choose well.
    pub fn of_script(script: &str) -> Option<Self> {
        let downloads = |text: &str| text.contains("curl") || text.contains("wget");
        if !downloads(script) || ["uname", "print-architecture", "$(arch)"].iter().any(|word| script.contains(word)) {
            return None;
        }
        let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
        let mut addresses = lines.flat_map(str::split_whitespace).filter(|word| word.contains("://"));
        let address = addresses.find(|address| !words::architectures_in(address).is_empty())?;
        // A query or a login in the address may be a secret.
        let file = address.split(['?', '#']).next()?.rsplit('@').next()?.trim_matches(['"', '\'', ';']);
        Self::new(DefectKind::Download, words::architectures_in(script), format!("downloads {file}"))
    }

    pub fn of_volumes(spec: &Value) -> impl Iterator<Item = Self> {
        let paths = items(&spec["volumes"]).filter_map(|volume| volume["hostPath"]["path"].as_str());
        paths.filter_map(|path| {
            // Debian and its kin have this folder only where the dynamic loader lives in it.
            let is_lib64 = ["/lib64", "/usr/lib64"].iter().any(|folder| std::path::Path::new(path).starts_with(folder));
            let fits = if is_lib64 { ["amd64", "ppc64le"].into() } else { words::architectures_in(path) };
            Self::new(DefectKind::HostPath, fits, format!("mounts the node's {path}"))
        })
    }

    /// OLM takes a bundle with no such label to be for amd64.
    pub fn of_bundle(object: &Object) -> Option<Self> {
        if !object.is("operators.coreos.com", "ClusterServiceVersion") {
            return None;
        }
        let labels = object["metadata"]["labels"].as_object().into_iter().flatten();
        let supported = labels.filter(|(_, value)| *value == "supported");
        let mut fits: Vec<_> = supported.filter_map(|(key, _)| key.strip_prefix(BUNDLE_LABEL)).collect();
        if fits.is_empty() {
            fits.push("amd64");
        }
        let what = format!("is labelled as an operator for {} alone", fits.join(" and "));
        Self::new(DefectKind::BundleLabel, fits, what)
    }
}
