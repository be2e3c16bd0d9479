//! Whether this machine can run suites, and what mends it if not.

mod limits;
mod node_image;
mod reach;
mod tools;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::cluster::kind;
use crate::engine::Engine;

#[derive(Debug, Serialize)]
pub struct DoctorCheck {
    pub name: &'static str,
    pub status: DoctorStatus,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DoctorStatus {
    Ok,
    /// Some runs may fail.
    Warning,
    /// No run can work.
    Failed,
    /// It could not be checked.
    Skipped,
}

impl DoctorCheck {
    /// The fix is dropped when nothing is wrong.
    fn new(name: &'static str, status: DoctorStatus, detail: impl Into<String>, fix: &str) -> Self {
        Self { name, status, detail: detail.into(), fix: (status != DoctorStatus::Ok).then(|| fix.into()) }
    }

    fn skipped(name: &'static str, why: impl Into<String>) -> Self {
        Self { name, status: DoctorStatus::Skipped, detail: why.into(), fix: None }
    }
}

/// Every check, always the same ones in the same order.
pub async fn examine(node_image: Option<&str>) -> Vec<DoctorCheck> {
    let (engine, kind, kubectl) = tokio::join!(Engine::connect(), kind::version(), tools::kubectl());
    let mut checks = vec![tools::engine(&engine), tools::kind(&kind), kubectl];
    let Ok(engine) = engine else {
        let rest = ["inotify", "disk", "memory", "cgroups", "network", node_image::NAME];
        checks.extend(rest.map(|name| DoctorCheck::skipped(name, "there is no engine to check")));
        return checks;
    };
    let kind = kind.ok();
    let needs_v2 = match node_image {
        Some(image) => limits::image_needs_cgroup_v2(image),
        None => kind.as_deref().and_then(limits::default_image_needs_cgroup_v2),
    };
    checks.extend(limits::all(&engine, needs_v2));
    checks.push(reach::check(&engine, node_image).await);
    checks.push(node_image::check(&engine, kind.as_deref(), node_image).await);
    checks
}

/// The checks that only read a few files. Gives the warnings, or fails when no run can work.
pub fn before_run(engine: &Engine, node_image: Option<&str>) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    // With no image named, a suite's kind config may still name one, so kind's default decides nothing.
    for check in limits::all(engine, node_image.and_then(limits::image_needs_cgroup_v2)) {
        let sentence = format!("{}: {}", check.detail, check.fix.unwrap_or_default());
        match check.status {
            DoctorStatus::Failed => bail!(sentence),
            DoctorStatus::Warning => warnings.push(sentence),
            DoctorStatus::Ok | DoctorStatus::Skipped => {}
        }
    }
    Ok(warnings)
}
