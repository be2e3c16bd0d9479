//! The architectures on which a workflow can work.

use std::path::Path;
use std::time::Duration;

use futures::StreamExt;
use unkind_core::explore::PlatformCheck;
use unkind_core::platform::{Platform, Targets};

use crate::chart::{self, Request, SoftwareReader};
use crate::images::Catalog;
use crate::platform::Inspector;

const PATIENCE: Duration = Duration::from_secs(60);

/// A leg that could only fail.
pub struct HopelessLeg {
    pub arch: String,
    /// One sentence.
    pub why: String,
}

/// The one of amd64 and arm64 that has a gap. What cannot be checked keeps its leg.
pub async fn hopeless_leg(request: &Request) -> Option<HopelessLeg> {
    let (folder, ci_files) = (chart::real_path(Path::new(".")).ok()?, request.ci_files());
    let mut reader = SoftwareReader::new(request, &folder, false).ok()?;
    let software = reader.read(&ci_files, ci_files.is_empty()).await.ok()?;
    let mut check = PlatformCheck::new(Targets::new(&["amd64", "arm64"].map(Platform::linux)), Some(&software));

    let (inspector, none_of_its_own) = (Inspector::new(), Catalog::default());
    let answers = inspector.answers(check.open_questions(), &none_of_its_own);
    for (question, answer) in answers.take_until(tokio::time::sleep(PATIENCE)).collect::<Vec<_>>().await {
        check.record(question, answer);
    }
    let mut hopeless = check.report().platforms.into_iter().filter_map(|report| {
        let gap = report.flaws.into_iter().find(|flaw| flaw.counts)?;
        Some(HopelessLeg { arch: report.platform.arch, why: gap.summary })
    });
    // With a gap on both, the usual runner stays.
    hopeless.next_back()
}
