//! The programs that a run needs.

use anyhow::Result;

use super::{Check, Status};
use crate::engine::{Engine, Unusable};
use crate::program::{self, Program};

pub fn engine(engine: &Result<Engine>) -> Check {
    match engine {
        Ok(engine) => {
            let version = engine.info["ServerVersion"].as_str().unwrap_or_default();
            Check::new("engine", Status::Ok, format!("Docker {version} on {}, at {}", engine.arch, engine.host), "")
        }
        Err(error) => match error.downcast_ref::<Unusable>() {
            Some(Unusable { why, fix }) => Check::new("engine", Status::Failed, why, fix),
            None => Check::new("engine", Status::Failed, format!("{error:#}"), "see what `docker info` says"),
        },
    }
}

pub fn kind(version: &Result<String>) -> Check {
    let (status, detail) = match version {
        Ok(version) => (Status::Ok, version.clone()),
        Err(error) => (Status::Failed, format!("{error:#}")),
    };
    Check::new("kind", status, detail, "run `brew install kind` or `go install sigs.k8s.io/kind@latest`")
}

/// Only a warning: the harness never calls it, though most steps do.
pub async fn kubectl() -> Check {
    let (status, detail) = match Program::new("kubectl").args(["version", "--client"]).output().await {
        Ok(version) => (Status::Ok, version.lines().next().unwrap_or_default().to_owned()),
        Err(error) if program::is_missing(&error) => {
            (Status::Warning, "kubectl is not on PATH, so steps that call it will fail".into())
        }
        Err(error) => (Status::Warning, format!("{error:#}")),
    };
    Check::new("kubectl", status, detail, "run `brew install kubectl` or `sudo snap install kubectl --classic`")
}
