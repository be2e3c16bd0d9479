//! Upgrades to the same values, and to another password or setting, which must reach the running program.

use super::with_value::{TOGETHER, changing};
use crate::chart::{Operation, Software, objects};
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::scheduler::Urgency;
use crate::explore::side_by_side;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Risk, Target, ValueChange};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "upgrade-with-KEY", family: Family::Values, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = target.chart() else { return Vec::new() };
    let release = &software.current.release;
    let is_a_setting_that_fits =
        |change: &&ValueChange| change.risk == Risk::Config && side_by_side::fits(&change.objects, software);
    let probe = |change: &ValueChange| {
        let scene = vec![PlannedStep::install(&release.with_settings(&change.before))];
        let upgrade = PlannedStep::of("upgrade", Operation::Upgrade, &release.with_settings(&change.after));
        let probe = Probe::new("", "", survey, scene, vec![upgrade.expecting(survey.keeps_data())]);
        let probe = changing(change, "upgrade-with", "upgrade", target, software, probe);
        let together = |name: &str| Packing::Together { name: name.into(), most: TOGETHER };
        let (packing, urgency) = match change.risk {
            Risk::Feature => (together("upgrade-values"), Urgency::LongShot),
            // A value that replaces the pods would hide that another does not.
            Risk::Config if change.before.is_empty() && !replaces_pods(change, software) => {
                (together("settings"), probe.urgency)
            }
            Risk::Config if is_a_setting_that_fits(&change) => {
                let all = target.changes.iter().filter(is_a_setting_that_fits).map(|change| &change.objects[..]);
                (side_by_side::packing("settings-side-by-side", all), probe.urgency)
            }
            _ => (Packing::Alone, probe.urgency),
        };
        let probe = Probe { packing, urgency, nodes: survey.roomy_nodes(target), ..probe };
        probe.after("same-again").after(&format!("with-{}", change.key))
    };
    target.changes.iter().map(probe).filter(|probe| probe.obstacle.is_none()).collect()
}

fn replaces_pods(change: &ValueChange, software: &Software) -> bool {
    change.objects.iter().filter(|object| objects::is_workload(object)).any(|workload| {
        let before = objects::counterpart(workload, &software.current.objects);
        before.is_none_or(|before| before["spec"]["template"] != workload["spec"]["template"])
    })
}
