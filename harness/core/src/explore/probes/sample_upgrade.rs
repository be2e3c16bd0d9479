//! With `--from`, upgrades the operator while the sample lives. Its children may become what today's release makes of
//! them, but must not be replaced or lost, and a Secret must keep its data.

use super::sample::{TO_SETTLE, rate_later};
use super::upgrade::PULLS;
use crate::chart::{Operation, Software};
use crate::class::Class;
use crate::end_state::Identity;
use crate::evidence::Observed;
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating, Sign};
use crate::explore::survey::{Survey, installed};
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-upgrade", family: Family::Samples, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let (Some(sample), Some(Software { current, earlier: Some(earlier), .. })) =
        (survey.created(target), &target.software)
    else {
        return Vec::new();
    };
    let name = format!("sample-{}-upgrade", sample.name);
    let title = format!("upgrading the operator while the sample {} lives", sample.name);
    let step = PlannedStep::of("upgrade", Operation::Upgrade, &current.release);
    let mut probe = Probe::in_samples_life(&name, &title, survey, step);
    probe.scene[0] = PlannedStep::of("install-earlier", Operation::Install, &earlier.release);
    vec![Probe { packing: Packing::Alone, scene_may_fail: true, slack: PULLS.max(TO_SETTLE), rate, ..probe }]
}

fn rate(failed: &Failed) -> Rating {
    let is_it = |seen: &&Observed| Some(seen.object.reference()) == failed.flaw.object;
    let child = failed.evidence.objects.iter().find(is_it);
    let Some(child) = child.filter(|_| failed.class == Class::NotIdempotent && failed.flaw.sign == Sign::Unmet) else {
        return rate_later(failed);
    };
    let fresh = installed(&failed.baseline.evidence).find(|fresh| Identity::of(fresh) == Identity::of(&child.object));
    let began = failed.evidence.steps.last().map(|step| step.started_at);
    let is_only_relabelled = [child.created_at, child.changed_at, child.deleted_at].iter().all(|at| *at < began);
    let is_as_if_new = match fresh {
        Some(fresh) => child.deleted_at.is_none() && child.created_at < began && fresh.has_content_of(&child.object),
        None => child.deleted_at.is_some(),
    };
    match (child.object.is("", "Secret"), child.deleted_at) {
        _ if is_only_relabelled || is_as_if_new => {
            Rating::Sound("the children become what today's release makes".into())
        }
        (true, _) => failed.flaw(Impact::Data),
        (false, Some(_)) => failed.flaw(Impact::Outage),
        (false, None) if child.created_at >= began => failed.flaw(Impact::Install),
        // It may differ from a new one only in what is random, or in what Kubernetes has filled in.
        (false, None) => failed.flaw(Impact::Minor),
    }
}
