//! With `--from`, installs that release with each of those files, upgrades it, and upgrades once more to no effect.

use super::upgrade::PULLS;
use super::{ci_file, same_again};
use crate::chart::{CiFile, Operation, Software};
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::rating::Failed;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;
use crate::suite::Expect;

pub const KIND: ProbeKind =
    ProbeKind { name: "values-NAME-upgrade", family: Family::CiFiles, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software @ Software { earlier: Some(earlier), ci_files, .. }) = target.chart() else { return Vec::new() };
    let probe = |(file, packing): (&CiFile, Packing)| {
        let scene =
            vec![PlannedStep::of("install-earlier", Operation::Install, &earlier.release.with_file(&file.path))];
        let upgrade = |name| PlannedStep::of(name, Operation::Upgrade, &file.rendered.release);
        let again = upgrade("upgrade-again").expecting(Expect { no_changes: true, ..Expect::default() });
        let (name, title) = (format!("{}-upgrade", file.probe_name()), format!("upgrade with ci/{}", file.name()));
        Probe {
            nodes: survey.roomy_nodes(target),
            packing,
            scene_may_fail: true,
            slack: PULLS,
            rate: |failed: &Failed| failed.refusal().unwrap_or_else(|| same_again::rate(failed)),
            ..Probe::new(&name, &title, survey, scene, vec![upgrade("upgrade"), again]).after(&file.probe_name())
        }
    };
    ci_files.iter().zip(ci_file::packings("ci-file-upgrades", software)).map(probe).collect()
}
