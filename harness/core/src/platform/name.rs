//! A platform's name, and which entries of an image a node of that platform takes. Both follow containerd.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::format::{hint, quoted};

const SYSTEMS: [&str; 2] = ["linux", "windows"];
const ARCHITECTURES: [&str; 9] = ["amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64", "loong64", "mips64le"];

/// Normalised: `linux/aarch64` and `linux/arm64/v8` are both `linux/arm64`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "Label")]
pub struct Platform {
    pub os: String,
    pub arch: String,
    variant: String,
}

/// As an index or a config has it.
#[derive(Deserialize)]
struct Label {
    os: Option<String>,
    architecture: Option<String>,
    variant: Option<String>,
}

impl From<Label> for Platform {
    fn from(label: Label) -> Self {
        let [os, arch, variant] = [label.os, label.architecture, label.variant].map(Option::unwrap_or_default);
        Self::new(&os, &arch, &variant)
    }
}

impl Platform {
    pub fn new(os: &str, arch: &str, variant: &str) -> Self {
        let [os, arch, variant] = [os, arch, variant].map(str::to_lowercase);
        let (arch, variant) = match (arch.as_str(), variant.as_str()) {
            ("i386", _) => ("386", ""),
            ("x86_64" | "x86-64" | "amd64", "v1") => ("amd64", ""),
            ("x86_64" | "x86-64", variant) => ("amd64", variant),
            ("aarch64" | "arm64", "8" | "v8" | "v8.0") => ("arm64", ""),
            ("aarch64" | "arm64", "9" | "9.0" | "v9.0") => ("arm64", "v9"),
            ("aarch64", variant) => ("arm64", variant),
            ("armhf", _) | ("arm", "" | "7") => ("arm", "v7"),
            ("armel", _) | ("arm", "6") => ("arm", "v6"),
            ("arm", "5") => ("arm", "v5"),
            ("arm", "8") => ("arm", "v8"),
            other => other,
        };
        Self { os: if os.is_empty() { "linux".into() } else { os }, arch: arch.into(), variant: variant.into() }
    }

    pub fn linux(arch: &str) -> Self {
        Self::new("linux", arch, "")
    }

    pub fn is_linux(&self) -> bool {
        self.os == "linux"
    }

    /// The name of its probe and of its scenario: `platform-arm64`, `platform-arm-v7`, `platform-windows-amd64`.
    pub fn check_name(&self) -> String {
        format!("platform-{}", self.to_string().trim_start_matches("linux/").replace('/', "-"))
    }

    /// How much a node of this platform wants an entry, with 0 for the most. `None` if it does not take it.
    pub fn preference(&self, entry: &Self) -> Option<usize> {
        self.takes().iter().position(|taken| taken == entry)
    }

    fn takes(&self) -> Vec<Self> {
        let named = |arch: &str, variant: String| Self::new(&self.os, arch, &variant);
        let arm_up_to = |newest: u8| (5..=newest).rev().map(|version| named("arm", format!("v{version}")));
        let mut numbers = self.variant.trim_start_matches('v').split('.').map(|number| number.parse::<u8>().ok());
        let (major, minor) = (numbers.next().flatten(), numbers.next().flatten().unwrap_or(0));
        let mut taken = vec![self.clone()];
        match self.arch.as_str() {
            "amd64" => {
                taken.extend((1..major.unwrap_or(1)).rev().map(|level| named("amd64", format!("v{level}"))));
                taken.push(named("386", String::new()));
            }
            "arm" => taken.extend(arm_up_to(major.unwrap_or(7))),
            "arm64" => {
                let mut newest_v8 = minor;
                if major == Some(9) {
                    taken.extend((0..minor).rev().map(|minor| named("arm64", format!("v9.{minor}"))));
                    newest_v8 = minor.saturating_add(5).min(9);
                }
                taken.extend((0..=newest_v8).rev().map(|minor| named("arm64", format!("v8.{minor}"))));
                taken.extend(arm_up_to(8));
            }
            _ => {}
        }
        taken
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { os, arch, variant } = self;
        if variant.is_empty() { write!(f, "{os}/{arch}") } else { write!(f, "{os}/{arch}/{variant}") }
    }
}

/// `OS/ARCH`, `OS/ARCH/VARIANT`, or a bare `ARCH` of Linux.
impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let platform = match text.trim().split('/').collect::<Vec<_>>()[..] {
            _ if text.contains(',') => return Err(format!("{} is a list; give each platform by itself", quoted(text))),
            [arch] => Self::linux(arch),
            [os, arch] => Self::new(os, arch, ""),
            [os, arch, variant] => Self::new(os, arch, variant),
            _ => return Err(format!("{} is not a platform; write it like linux/arm64", quoted(text))),
        };
        let Self { os, arch, variant } = &platform;
        if !SYSTEMS.contains(&os.as_str()) {
            return Err(format!("no node has the system {}; write it like linux/arm64", quoted(os)));
        }
        if !ARCHITECTURES.contains(&arch.as_str()) {
            return Err(format!("unknown architecture {}; {}", quoted(arch), hint(arch, &ARCHITECTURES)));
        }
        let is_version = |number: &str| number.split('.').all(|part| part.parse::<u8>().is_ok());
        if !variant.is_empty() && !variant.strip_prefix('v').is_some_and(is_version) {
            return Err(format!("unknown variant {}; write it like linux/arm/v7", quoted(variant)));
        }
        Ok(platform)
    }
}
