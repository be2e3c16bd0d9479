//! A pod that RBAC keeps refusing, as the cause of what is only waiting for it.

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, fact};
use crate::diagnose::{Class, Diagnosis, OtherFailure};
use crate::evidence::{Denial, ObjectRef, denial};

/// For each workload, the refusals that were still going on at the failure.
fn standing(attempt: &FailedAttempt) -> Vec<Vec<Denial>> {
    let mut denials = attempt.evidence.denials.clone();
    denials.retain(|denial| denial.is_repeated() && denial.is_recent(attempt.evidence.ended_at));
    denials.chunk_by(|a, b| a.workload == b.workload).map(<[Denial]>::to_vec).collect()
}

fn is_of(attempt: &FailedAttempt, object: Option<&ObjectRef>, denial: &Denial) -> bool {
    attempt.workload(object).is_some_and(|workload| workload.name == denial.workload)
}

/// The refusal that explains `found`, or else `found`. Any may explain a wait, but only a workload's own its crash.
pub fn behind(attempt: &FailedAttempt, found: Candidate, gave_up: bool) -> Candidate {
    let is_own = |denials: &[Denial]| is_of(attempt, found.object.as_ref(), &denials[0]);
    let may_not_make = |denials: &[Denial], resources: &[&str]| {
        let mut permissions = denials.iter().map(|denial| &denial.permission);
        permissions.any(|lacked| {
            resources.contains(&&*lacked.resource) && matches!(&*lacked.verb, "create" | "update" | "patch")
        })
    };
    let explains = |denials: &Vec<Denial>| match found.class {
        Class::RolloutStalled | Class::StateDiverged | Class::WaitedTooEarly | Class::ServiceUnreachable => true,
        Class::Unknown => gave_up,
        Class::ConfigMissing => may_not_make(denials, &["secrets", "configmaps", "serviceaccounts"]),
        Class::CrdMissing => may_not_make(denials, &["customresourcedefinitions"]),
        class => !class.is_cause() && (found.waited.is_some() || is_own(denials)),
    };
    let Some(denials) = standing(attempt).into_iter().filter(explains).min_by_key(|denials| !is_own(denials)) else {
        return found;
    };
    let Denial { caller, permission, first_at, last_at, .. } = &denials[0];
    let facts = vec![
        fact(*first_at, format!("RBAC first refused to let it {}", permission.call())),
        fact(*last_at, "it was still being refused"),
        fact(attempt.deadline, &found.summary),
    ];
    Candidate {
        facts,
        key: permission.call(),
        ..Candidate::about(Class::RbacDenied, caller, &denial::complaint(&denials))
    }
}

/// Gives the cause the rules that it lacks, and lists the refusals that are not the cause.
pub fn with_rules(attempt: &FailedAttempt, mut diagnosis: Diagnosis) -> Diagnosis {
    let is_cause =
        |denial: &Denial| diagnosis.class == Class::RbacDenied && is_of(attempt, diagnosis.object.as_ref(), denial);
    let (own, others): (Vec<_>, Vec<_>) = standing(attempt).into_iter().partition(|denials| is_cause(&denials[0]));
    // A pod that ends at a refusal makes it only once, and may have got past earlier ones.
    let of_all_time = attempt.evidence.denials.iter().filter(|denial| is_cause(denial));
    let last = of_all_time.max_by(|a, b| a.last_at.total_cmp(&b.last_at));
    let of_the_cause = own.into_iter().next().unwrap_or_else(|| Vec::from_iter(last.cloned()));
    if !of_the_cause.is_empty() {
        diagnosis.advice = denial::cure(&of_the_cause) + ".";
    }
    if diagnosis.independent.iter().all(|other| other.class != Class::RbacDenied) {
        diagnosis.independent.extend(others.iter().map(|denials| OtherFailure {
            class: Class::RbacDenied,
            summary: format!("{} {}; {}.", denials[0].workload, denial::complaint(denials), denial::cure(denials)),
        }));
    }
    diagnosis
}
