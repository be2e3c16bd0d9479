//! The programs that a run needs.

use anyhow::Result;

use super::{DoctorCheck, DoctorStatus, limits};
use crate::engine::{Engine, Unusable};
use crate::program::{self, Program};

pub fn engine(engine: &Result<Engine>) -> DoctorCheck {
    match engine {
        Ok(engine) => {
            let version = engine.info["ServerVersion"].as_str().unwrap_or_default();
            DoctorCheck::new(
                "engine",
                DoctorStatus::Ok,
                format!("Docker {version} on {}, at {}", engine.arch, engine.host),
                "",
            )
        }
        Err(error) => match error.downcast_ref::<Unusable>() {
            Some(Unusable { why, fix }) => DoctorCheck::new("engine", DoctorStatus::Failed, why, fix),
            None => {
                DoctorCheck::new("engine", DoctorStatus::Failed, format!("{error:#}"), "see what `docker info` says")
            }
        },
    }
}

/// The first whose node images have `nft`.
const OLDEST_KIND: (u32, u32) = (0, 23);

pub fn oldest_kind() -> String {
    format!("{}.{}", OLDEST_KIND.0, OLDEST_KIND.1)
}

/// From what `kind version` says.
pub fn is_new_enough(kind: &str) -> Option<bool> {
    Some(limits::version(r"v(\d+)\.(\d+)", kind)? >= OLDEST_KIND)
}

/// An older kind may still work with a newer image, so it is the image's check that fails.
pub fn kind(version: &Result<String>) -> DoctorCheck {
    let oldest = oldest_kind();
    let (status, detail) = match version {
        Ok(version) if is_new_enough(version) == Some(false) => {
            (DoctorStatus::Warning, format!("{version} is older than {oldest}, the oldest that is supported"))
        }
        Ok(version) => (DoctorStatus::Ok, format!("{version}; {oldest} or later is needed")),
        Err(error) => (DoctorStatus::Failed, format!("{error:#}")),
    };
    DoctorCheck::new("kind", status, detail, "run `brew install kind` or `go install sigs.k8s.io/kind@latest`")
}

/// Only a warning: the harness never calls it, though most steps do.
pub async fn kubectl() -> DoctorCheck {
    let (status, detail) = match Program::new("kubectl").args(["version", "--client"]).output().await {
        Ok(version) => (DoctorStatus::Ok, version.lines().next().unwrap_or_default().to_owned()),
        Err(error) if program::is_missing(&error) => {
            (DoctorStatus::Warning, "kubectl is not on PATH, so steps that call it will fail".into())
        }
        Err(error) => (DoctorStatus::Warning, format!("{error:#}")),
    };
    DoctorCheck::new("kubectl", status, detail, "run `brew install kubectl` or `sudo snap install kubectl --classic`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_from_before_node_images_had_nft_is_too_old() {
        for (version, status) in
            [("0.9.0", DoctorStatus::Warning), ("0.22.0", DoctorStatus::Warning), ("0.23.0", DoctorStatus::Ok)]
        {
            let check = kind(&Ok(format!("kind v{version} go1.21.7 linux/amd64")));
            assert_eq!(check.status, status, "{version}");
            assert!(check.detail.contains("0.23"));
        }
    }
}
