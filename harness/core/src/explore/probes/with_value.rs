//! Installs with one value changed, chosen by what it does to the rendered objects: storage, a port, replicas, a
//! Service's type, a budget, permissions or a feature. A feature that fails is minor, as it may only need more values,
//! unless RBAC refuses its pod.

use std::time::Duration;

use crate::chart::{Software, objects};
use crate::class::Class;
use crate::explore::moved_port::{self, MOVED_PORT_CLASSES};
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::rating::{Failed, Flaw, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::{Survey, Surveyed};
use crate::explore::target::{PlannedStep, Risk, Target, ValueChange};
use crate::results::{Family, Impact};
use crate::suite::{Action, Expect};

pub const KIND: ProbeKind = ProbeKind { name: "with-KEY", family: Family::Values, file: file!(), plan, unneeded: None };

/// How many values share an install, and how many are tried before the long shots.
pub const TOGETHER: usize = 5;
const MOST: usize = 15;
const MOVED_PORT: &str = "the value moves a port, but not everywhere. Make the program's own port, the probes and the \
    Service's targetPort all follow it, or none of them.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = target.chart() else { return Vec::new() };
    let mut probes = Vec::new();
    for change in target.changes.iter().filter(|change| change.risk != Risk::Config) {
        let mut steps = vec![PlannedStep::install(&software.current.release.with_settings(&change.after))];
        let mut doing = "install";
        if change.risk == Risk::Storage {
            let keeps_data = Expect { keeps_data: true, ..Expect::default() };
            steps.push(PlannedStep::action("restart", Action::RestartWorkloads).expecting(keeps_data));
            doing = "install and restart";
        }
        let mut probe =
            changing(change, "with", doing, target, software, Probe::new("", "", survey, Vec::new(), steps));
        probe.surveys = (probe.steps.len() == 1).then_some(Surveyed::OtherValues);
        probe.starts_with_a_glance = change.risk == Risk::Port;
        if change.risk.is_of_a_feature() {
            // The others need not wait for a pull, which may never end.
            let name = if probe.new_images.is_empty() { "values" } else { "values-with-images" };
            probe.packing = Packing::Together { name: name.into(), most: TOGETHER };
        }
        if target.has_touched(change) {
            probe.urgency = Urgency::Likely;
        } else if probes.len() >= MOST && change.risk == Risk::Feature {
            probe.urgency = Urgency::LongShot;
        }
        probes.push(probe);
    }
    probes
}

/// Names the probe for the change, and rates it by its risk.
pub fn changing(
    change: &ValueChange,
    prefix: &str,
    doing: &str,
    target: &Target,
    software: &Software,
    probe: Probe,
) -> Probe {
    let values: Vec<_> = change.after.iter().map(|setting| setting.assignment()).collect();
    let new_images = software.new_images(&change.objects);
    let clashing =
        target.changes.iter().filter(|other| other.set != change.set || needs_more_nodes_with(change, other));
    Probe {
        clashes_with: clashing.map(|other| format!("{prefix}-{}", other.key)).collect(),
        name: format!("{prefix}-{}", change.key),
        title: format!("{doing} with {}", values.join(", ")),
        obstacle: software.obstacle_to(&change.objects, &software.values.to_string()),
        urgency: if change.risk == Risk::Feature { Urgency::Usual } else { Urgency::Likely },
        slack: Duration::from_secs(if new_images.is_empty() { 0 } else { 60 }),
        new_images,
        rate: match change.risk {
            Risk::Storage => |failed| rate(failed, Risk::Storage),
            Risk::Port => |failed| rate(failed, Risk::Port),
            Risk::Feature => |failed| rate(failed, Risk::Feature),
            Risk::Config | Risk::Immutable => |failed| rate(failed, Risk::Config),
        },
        values,
        change: target.changes.iter().position(|other| other.key == change.key),
        scene_may_fail: true,
        ..probe
    }
}

/// Whether the `other` adds pods to a workload of which only one fits on a node.
fn needs_more_nodes_with(change: &ValueChange, other: &ValueChange) -> bool {
    change.objects.iter().filter(|object| objects::keeps_apart(object)).any(|workload| {
        objects::counterpart(workload, &other.objects).is_some_and(|theirs| theirs.replicas() > workload.replicas())
    })
}

fn rate(failed: &Failed, risk: Risk) -> Rating {
    let first_change = failed.result.diagnosis.as_ref().and_then(|diagnosis| diagnosis.changed.first());
    failed.refusal().unwrap_or_else(|| match (failed.class, risk, first_change) {
        _ if failed.may_lack() => failed.lacking(),
        // Kubernetes said no, and nothing came of it.
        (Class::ImmutableField, _, None) => failed.flaw(Impact::Minor),
        (Class::ImmutableField, _, Some(change)) => Rating::Flaw(Flaw {
            impact: if risk == Risk::Storage { Impact::Data } else { Impact::Install },
            summary: format!("{} {} had already been {}.", failed.flaw.summary, change.object, change.change),
            ..failed.flaw.clone()
        }),
        (Class::DataAtRisk | Class::StaleConfig | Class::ConfigMissing, ..) => failed.by_class(),
        // The chart grants the permissions itself, so no other value can be what is missing.
        (Class::RbacDenied, ..) => failed.by_class(),
        (_, Risk::Feature, _) => failed.flaw(Impact::Minor),
        (class, Risk::Port, _) if MOVED_PORT_CLASSES.contains(&class) => {
            let proof = moved_port::proof(failed);
            Rating::Flaw(Flaw {
                impact: failed.impact(),
                cure: MOVED_PORT.into(),
                // Which of a pod's probes fails depends on how long it was given.
                identity: failed.title.into(),
                is_proven: proof.is_some(),
                summary: proof.unwrap_or_else(|| failed.flaw.summary.clone()),
                ..failed.flaw.clone()
            })
        }
        _ => failed.by_class(),
    })
}
