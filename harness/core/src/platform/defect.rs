//! What can be wrong on one platform, how sure that is, and its fix.

use super::Platform;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ImageDefect {
    pub kind: DefectKind,
    /// Reads on from the name of the image or the object: "has no entry for linux/arm64".
    pub clause: String,
}

/// Its name ends the name of a probe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum DefectKind {
    NoEntry,
    PinnedDigest,
    ForeignProgram,
    NoInterpreter,
    NoProgram,
    Placement,
    WrongLabel,
    #[strum(serialize = "32-bit")]
    Arm32,
    ForeignFiles,
    PageSize,
    ForeignPath,
    Download,
    HostPath,
    BundleLabel,
}

impl DefectKind {
    pub fn because(self, clause: String) -> ImageDefect {
        ImageDefect { kind: self, clause }
    }

    /// Whether the pod cannot start. All else is a risk, and minor.
    pub fn is_gap(self) -> bool {
        use DefectKind::*;
        matches!(self, NoEntry | PinnedDigest | ForeignProgram | NoInterpreter | NoProgram | Placement)
    }

    /// Whether the image does not even claim the platform.
    pub fn is_absence(self) -> bool {
        matches!(self, Self::NoEntry | Self::PinnedDigest)
    }

    pub fn fix(self, platform: &Platform) -> String {
        let arch = &platform.arch;
        match self {
            Self::NoEntry => format!("publish the image for {platform} too, or use one that is."),
            Self::PinnedDigest => {
                "pin the digest of the image's index, which `docker buildx imagetools inspect NAME:TAG` prints first."
                    .into()
            }
            Self::ForeignProgram => format!(
                "build the {platform} image from a base and programs for {arch}: follow TARGETARCH, and fix no \
                 --platform or GOARCH in its last stage."
            ),
            Self::NoInterpreter => {
                format!("add that file to the {platform} image, or use a program that does not need it.")
            }
            Self::NoProgram => format!("put the program into the {platform} image, at the same path."),
            Self::Placement => format!("allow {platform} there, or add a workload for it."),
            Self::WrongLabel => format!("build it with --platform {platform}, so that its config says what it holds."),
            Self::Arm32 => format!("build it for {platform}."),
            Self::ForeignFiles => format!("if the software uses such a file, build or fetch it for {arch}."),
            Self::PageSize => "link with -Wl,-z,max-page-size=65536.".into(),
            Self::ForeignPath => "use a path that is the same on each architecture, such as a link.".into(),
            Self::Download => "choose the download by `uname -m`, or put the tool into the image.".into(),
            Self::HostPath => "bring the libraries in the image, or make the path a value.".into(),
            Self::BundleLabel => format!("add the label `operatorframework.io/arch.{arch}: supported`."),
        }
    }
}
