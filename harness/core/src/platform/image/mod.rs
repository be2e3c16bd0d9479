//! Whether one image can run on a platform: by what it says of itself, and by the program that it starts.

mod files;
mod manifest;
mod risks;
mod start;

pub use files::{Elf, File, ImageFiles, Layer, Unread, clean};
pub use manifest::{Config, Descriptor, ImageDocument, Manifest, PlatformIndex};
pub use start::Start;

use super::{DefectKind, ImageDefect, Platform};

/// One entry of an image, as far as it has been read.
#[derive(Debug, Clone)]
pub struct ImageVariant {
    pub config: Config,
    pub files: ImageFiles,
}

/// How far a container gets.
#[derive(Debug, Clone, PartialEq)]
pub enum Launch {
    /// A program of this architecture loads.
    Loads(String),
    Fails(ImageDefect),
    /// The image lacks this program. That is a matter of the platform only if another entry has it.
    Lacks(String),
    /// Nothing is started, or it comes from a volume.
    Unknown,
}

pub fn launch(
    config: &Config,
    files: &ImageFiles<&Layer>,
    start: &Start,
    platform: &Platform,
) -> Result<Launch, Unread> {
    let mut launch = Launch::Unknown;
    let Some(process) = platform.is_linux().then(|| config.process.clone().unwrap_or_default()) else {
        return Ok(launch);
    };
    start::follow(files, &process, start, |start::Link { role, name, is_interpreter, elf }| {
        let arch = &platform.arch;
        launch = match elf {
            Some(elf) if runs_on(&elf.arch, arch) => Launch::Loads(elf.arch.clone()),
            Some(elf) => Launch::Fails(
                DefectKind::ForeignProgram.because(format!("passes for {arch}, but {role} is built for {}", elf.arch)),
            ),
            None if is_interpreter => {
                Launch::Fails(DefectKind::NoInterpreter.because(format!("passes for {arch}, but {role} is not in it")))
            }
            None => Launch::Lacks(name),
        };
        matches!(launch, Launch::Loads(_))
    })?;
    Ok(launch)
}

/// Whether some processors of `node` run it.
fn runs_on(program: &str, node: &str) -> bool {
    program == node || matches!((program, node), ("386", "amd64") | ("arm", "arm64"))
}

/// The gap of an image whose index has no entry that the platform takes.
pub fn no_entry(platform: &Platform, offered: &[Platform]) -> ImageDefect {
    let offered: Vec<_> = offered.iter().map(Platform::to_string).collect();
    let only = if offered.is_empty() { String::new() } else { format!(", only for {}", offered.join(", ")) };
    DefectKind::NoEntry.because(format!("has no entry for {platform}{only}"))
}

impl Config {
    pub fn claims(&self, platform: &Platform) -> bool {
        self.platform.arch.is_empty() || platform.preference(&self.platform).is_some()
    }

    /// The gap of a manifest that no index stands before, and that is for another platform.
    pub fn other_platform(&self, platform: &Platform, is_pinned: bool) -> ImageDefect {
        let label = &self.platform;
        match is_pinned {
            true => {
                DefectKind::PinnedDigest.because(format!("is pinned to a manifest for {label}, not for {platform}"))
            }
            false => DefectKind::NoEntry.because(format!("is for {label} alone, not for {platform}")),
        }
    }
}

/// How a node came to this entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    ByIndex,
    ByTag,
    ByDigest,
}

impl ImageVariant {
    pub fn launch(&self, start: &Start, platform: &Platform) -> Result<Launch, Unread> {
        launch(&self.config, &self.files.borrowed(), start, platform)
    }

    /// Its one gap, or else its risks.
    pub fn judge(&self, launch: &Launch, reached: Reached, platform: &Platform) -> Vec<ImageDefect> {
        let mut defects = Vec::new();
        // containerd takes a lone manifest whatever its config says, and the program then decides.
        if reached != Reached::ByIndex && !self.config.claims(platform) {
            let label = &self.config.platform;
            if *launch != Launch::Loads(platform.arch.clone()) || label.arch == platform.arch {
                return vec![self.config.other_platform(platform, reached == Reached::ByDigest)];
            }
            let clause = format!("starts a program for {}, but says that it is for {label}", platform.arch);
            defects.push(DefectKind::WrongLabel.because(clause));
        }
        if let Launch::Fails(gap) = launch {
            return vec![gap.clone()];
        }
        defects.extend(risks::of(self, launch, platform));
        defects
    }
}
