//! What the base of a change tells: which values it touched, and whether a finding's suite failed there too.

use super::target::{Target, Trial, ValueChange};
use crate::chart::{Release, objects};
use crate::evidence::Object;
use crate::results::{AttemptResult, Verdict};
use crate::suite::Scenario;

/// A suite that has failed, and how.
#[derive(Clone)]
pub struct Shown {
    pub trial: Trial,
    pub scenario: Scenario,
    pub result: AttemptResult,
}

/// One finding on its way through the base.
pub struct Recheck {
    pub target: usize,
    pub fingerprint: String,
    /// With the base's chart in place of today's.
    pub shown: Shown,
    pub stage: RecheckStage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecheckStage {
    /// The base's steps have yet to run with no fault, which gives the end state to reach under it.
    NeedsBaseline,
    Due,
    Underway,
    Done,
}

impl Recheck {
    pub fn new(number: usize, target: &Target, fingerprint: String, mut shown: Shown) -> Self {
        let mut is_at_base = true;
        for (_, release) in shown.trial.steps.iter_mut().filter_map(|step| step.operation.as_mut()) {
            match target.at_base(release) {
                Some(old) => *release = old,
                None => is_at_base = false,
            }
        }
        let stage = match (is_at_base, shown.scenario.faults.is_empty()) {
            (false, _) => RecheckStage::Done,
            (true, true) => RecheckStage::Due,
            (true, false) => RecheckStage::NeedsBaseline,
        };
        Self { target: number, fingerprint, shown, stage }
    }

    /// A base that fails otherwise does not excuse this flaw.
    pub fn fails_alike(&self, at_base: &AttemptResult) -> bool {
        let seen = &self.shown.result;
        let kind = |result: &AttemptResult| Some(result.diagnosis.as_ref()?.object.as_ref()?.kind.clone());
        at_base.verdict == Verdict::Failed
            && (&at_base.class, &at_base.step, kind(at_base)) == (&seen.class, &seen.step, kind(seen))
    }
}

impl Target {
    /// Whether the value's default differs from the base's, or it changes an object that does.
    pub fn has_touched(&self, change: &ValueChange) -> bool {
        let Some((current, base)) = self.software.as_ref().zip(self.base.as_ref()) else { return false };
        let pointer = format!("/{}", change.key.replace('.', "/"));
        let differs = |object: &Object, others| {
            objects::counterpart(object, others).is_none_or(|other| !other.has_content_of(object))
        };
        let is_touched = |changed: &Object| {
            let by_default = objects::counterpart(changed, &current.current.objects);
            by_default.is_some_and(|object| !object.has_content_of(changed) && differs(object, &base.current.objects))
        };
        current.values.pointer(&pointer) != base.values.pointer(&pointer) || change.objects.iter().any(is_touched)
    }

    /// The same release of the base's chart, with the base's own copies of the chart's files. `None` if one is new.
    fn at_base(&self, release: &Release) -> Option<Release> {
        let (current, base) = (&self.software.as_ref()?.current.release, self.base.as_ref()?);
        if release.source != current.source {
            return Some(release.clone());
        }
        let mut old = Release { source: base.current.release.source.clone(), ..release.clone() };
        for file in &mut old.values.files {
            if let Some(today) = self.software.as_ref()?.ci_files.iter().find(|today| today.path == *file) {
                *file = base.ci_files.iter().find(|before| before.name() == today.name())?.path.clone();
            } else if let Some(place) = current.values.files.iter().position(|own| own == file) {
                *file = base.current.release.values.files.get(place)?.clone();
            }
        }
        Some(old)
    }
}
