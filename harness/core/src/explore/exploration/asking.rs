//! From a baseline or a pack of probes to the attempt that is asked for.

use std::time::Duration;

use super::Exploration;
use crate::bisect::{Axis, NextAttempt};
use crate::class::Class;
use crate::explore::case::ProbeCase;
use crate::explore::packing::{self, Packed};
use crate::explore::probe::{PAUSE, Packing, RecoveryTest};
use crate::explore::probes::KINDS;
use crate::explore::rating::{Flaw, Sign};
use crate::explore::scheduler::Pack;
use crate::explore::survey::Survey;
use crate::explore::target::Trial;
use crate::results::{Family, Impact, Purpose};
use crate::suite::{Fault, Pattern, Scenario, Suite};

/// What a glance gets besides twice the baseline's install.
const GLANCE: Duration = Duration::from_secs(8);

/// An attempt that has been asked for.
pub struct Asked {
    pub attempt: NextAttempt,
    /// Later attempts under faults must get as far as this one.
    pub is_reference: bool,
    /// The suite of the attempt that this one must get as far as.
    pub reference: Option<Suite>,
    pub target: usize,
    /// Its place among the rechecks, if it is one.
    pub(super) recheck: Option<usize>,
    pub(super) packed: Packed,
    /// `None` for a baseline.
    pub(super) pack: Option<Pack>,
    /// That of each member's fault.
    pub(super) sizes: Vec<Option<f64>>,
}

impl Asked {
    /// An attempt that is of no probe.
    pub(super) fn plain(attempt: NextAttempt, target: usize, trial: Trial, is_reference: bool) -> Self {
        let packed = Packed { trial, parts: Vec::new() };
        Self { attempt, is_reference, reference: None, target, recheck: None, packed, pack: None, sizes: Vec::new() }
    }

    pub fn only_watches(&self) -> bool {
        self.pack.as_ref().is_some_and(|pack| pack.only_watches)
    }

    pub fn trial(&self) -> &Trial {
        &self.packed.trial
    }
}

impl Exploration {
    pub(super) fn scenario(&self, target: usize, name: &str, faults: Vec<Fault>) -> Scenario {
        Scenario { name: name.into(), faults, ..self.studies[target].target.suite.scenarios[0].clone() }
    }

    pub(super) fn ask_for_baseline(&mut self, target: usize) -> Option<Asked> {
        let study = &self.studies[target];
        let trial = study.pending.clone()?;
        let attempt = NextAttempt::baseline(&study.target.suite_of(&trial));
        // Recording how far it gets takes time, and only these are held to that.
        let mut of_faults = KINDS.iter().filter(|kind| matches!(kind.family, Family::Faults | Family::ApiCalls));
        let is_reference = of_faults.any(|kind| self.selection.of(&study.target).may_admit(kind.name));
        self.at_baseline.push(target);
        Some(Asked::plain(attempt, target, trial, is_reference))
    }

    pub(super) fn ask_for(&self, pack: Pack) -> Asked {
        let cases: Vec<_> = pack.members.iter().map(|member| &self.cases[*member]).collect();
        let wishes: Vec<_> = cases.iter().map(|case| case.next().unwrap_or((None, Purpose::Search))).collect();
        let (first, (size, purpose), is_solo) = (cases[0], wishes[0], cases.len() == 1);
        let study = &self.studies[first.target];
        let survey = &study.surveys[first.survey];
        let probes: Vec<_> = cases.iter().zip(&wishes).map(|(case, (size, _))| (&case.probe, *size)).collect();
        let mut packed = packing::pack(&probes, &study.target, survey);
        packed.trial.nodes = pack.nodes;
        if is_solo && study.target.software.is_some() {
            sharpen(&mut packed.trial, first, survey);
        }
        let name = match &first.probe.packing {
            Packing::Chain if !is_solo => "life-cycle",
            Packing::Together { name, .. } | Packing::SideBySide { name, .. } if !is_solo => name,
            _ => &first.probe.name,
        };
        let faults = cases.iter().filter_map(|case| case.probe.fault.clone()).collect();
        let (suite, scenario) = (study.target.suite_of(&packed.trial), self.scenario(first.target, name, faults));
        let varied = first.probe.size.map(|size| Axis { fault: 0, key: size.key }).zip(size).filter(|_| is_solo);
        let mut attempt = NextAttempt::new(&suite, &scenario, varied, purpose, 1);
        attempt.alone = pack.alone;
        attempt.recovery = match first.probe.recovery {
            RecoveryTest::Never => false,
            RecoveryTest::AfterAFlaw => {
                self.recovery
                    && is_solo
                    && (first.flaw().is_some() || first.suspicion.is_some())
                    && first.recovery().is_none()
            }
            RecoveryTest::Always => is_solo && !first.is_confirmed(),
        };
        let is_like_survey =
            first.probe.fault.is_some() && first.probe.scene.is_empty() && pack.nodes == survey.trial.nodes;
        Asked {
            attempt,
            is_reference: first.probe.surveys.is_some_and(|of| of.is_of_a_sample() || first.family == Family::CiFiles),
            reference: is_like_survey.then(|| study.target.suite_of(&survey.trial)),
            target: first.target,
            recheck: None,
            packed,
            pack: Some(pack),
            sizes: wishes.into_iter().map(|(size, _)| size).collect(),
        }
    }
}

/// Fits a probe's own attempt to what has been seen of it.
fn sharpen(trial: &mut Trial, case: &ProbeCase, baseline: &Survey) {
    if case.is_at_its_glance() {
        let short = Duration::from_secs((baseline.time_to_ready() * 2 + GLANCE).as_secs());
        (trial.timeout, trial.healthy.within) = (short, short);
    }
    let Some(flaw) = case.flaw().or(case.suspicion.as_ref()) else { return };
    let was_warning = |flaw: &Flaw| flaw.sign == Sign::Warning && flaw.impact != Impact::Minor;
    let first = case.sightings.iter().find_map(|sighting| sighting.rating.flaw());
    if was_warning(flaw) || first.is_some_and(was_warning) || case.suspicion.as_ref().is_some_and(was_warning) {
        // Only a strict suite fails on a warning, and it must not fail on the baseline's.
        let others = baseline.result.warnings.iter().filter(|old| Some(&old.object) != flaw.object.as_ref());
        trial.healthy.ignore = others.filter_map(|old| Pattern::escape(&old.object.path()).parse().ok()).collect();
        // The check waits for as long as it may, in case the warning goes.
        let took =
            case.sightings.first().map_or(Duration::MAX, |first| Duration::from_secs(first.result.seconds as u64 + 10));
        // On a busy machine, so short a wait may not count.
        if !case.sightings.iter().any(|sighting| sighting.is_doubtful) {
            trial.healthy.within = took.min(trial.healthy.within.saturating_sub(Duration::from_secs(20)).max(PAUSE));
        }
        trial.healthy.strict = true;
    } else if trial.faults.is_empty()
        && [Class::RolloutStalled, Class::ImagePullSlow, Class::Unknown].map(Into::into).contains(&flaw.class)
    {
        // What was only slow gets longer before it counts.
        trial.timeout *= 2;
        trial.healthy.within *= 2;
    }
}
