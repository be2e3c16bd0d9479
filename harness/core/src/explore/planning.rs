//! From a target's baseline to its probes.

use std::collections::HashSet;

use super::lots::lot;
use super::platforms::PlatformRows;
use super::probe::{Probe, ProbeKind};
use super::probes::KINDS;
use super::rating::fingerprint;
use super::selection::ProbeSelection;
use super::survey::{Survey, Surveyed};
use super::target::{Nodes, Target, Trial, ValueChange};
use crate::results::{AttemptResult, Family, ProbeResult, Verdict};
use crate::suite::Image;

/// What a probe that needs no attempt has found.
#[derive(Debug, Default)]
pub struct CheapResult {
    pub rows: Vec<ProbeResult>,
    pub notes: Vec<String>,
    /// Values that are worth installing, and the images of the local engine that they bring.
    pub changes: Vec<ValueChange>,
    pub local_images: Vec<Image>,
    pub platforms: Option<PlatformRows>,
}

/// One target, and what is known of it.
pub struct Study {
    pub target: Target,
    /// The baseline that has yet to end, before anything else can be planned.
    pub pending: Option<Trial>,
    pub baseline: Option<AttemptResult>,
    /// The baseline's, once it has passed; then those of installs with other values.
    pub surveys: Vec<Survey>,
    pub cheap_rows: Vec<ProbeResult>,
    pub platforms: PlatformRows,
    /// The names of all its probes, also of those that are left to other shards or skipped.
    planned: HashSet<String>,
    /// The kinds that have any.
    needed: HashSet<&'static str>,
}

impl Target {
    /// Only an install shows the images of the user's own suite.
    pub fn needs_baseline(&self, selection: &ProbeSelection) -> bool {
        KINDS.iter().any(|kind| selection.may_admit(kind.name))
            || (self.software.is_none() && selection.may_admit("platform-ARCH"))
    }
}

impl Study {
    pub fn new(target: Target, selection: &ProbeSelection) -> Self {
        let pending = target.needs_baseline(selection).then(|| target.baseline());
        let mut study = Self {
            target,
            pending,
            baseline: None,
            surveys: Vec::new(),
            cheap_rows: Vec::new(),
            platforms: PlatformRows::default(),
            planned: HashSet::new(),
            needed: HashSet::new(),
        };
        if study.pending.as_ref().is_some_and(|trial| trial.nodes == Nodes::TwoWorkers) {
            study.note("explored with two workers, since its pods may not share a node".into());
        }
        study
    }

    fn note(&mut self, note: String) {
        self.target.notes.push(note);
    }

    /// On one node, pods on the host network cannot be replaced, nor tested for their placement. So such a baseline
    /// is run again with workers, and that one counts if it passes.
    pub fn record_baseline(&mut self, survey: Survey) {
        let has_passed = survey.result.verdict == Verdict::Passed;
        let may_grow = survey.trial.nodes != self.target.with_workers();
        self.pending = (may_grow && survey.replaces_on_host_network())
            .then(|| Trial { nodes: Nodes::TwoWorkers, ..survey.trial.clone() });
        if let Some(error) = &survey.facts.error {
            self.note(format!("ports were taken from the pods' settings and logs alone: {error}"));
        }
        if let Some(first) = self.baseline.clone() {
            if !has_passed {
                return self.target.notes.extend(failure(&survey.result, "with two workers "));
            }
            self.note("explored with two workers, since pods on the host network are replaced".into());
            self.target.notes.extend(failure(&first, "on one node "));
        }
        self.baseline = Some(survey.result.clone());
        self.surveys = Vec::from_iter(has_passed.then_some(survey));
    }

    /// That of a baseline that failed.
    pub fn baseline_fingerprint(&self) -> Option<String> {
        let failed = self.baseline.as_ref().filter(|baseline| baseline.verdict == Verdict::Failed)?;
        Some(fingerprint(failed.class(), &failed.diagnosis.as_ref()?.fingerprint))
    }

    pub fn add_cheap(&mut self, found: CheapResult, selection: &ProbeSelection) {
        let wanted = found.rows.into_iter().filter(|row| selection.has_lot(0) && selection.admits(&[&row.name]));
        self.cheap_rows.extend(wanted);
        if let Some(platforms) = found.platforms {
            self.platforms = platforms;
        }
        self.target.notes.extend(found.notes);
        let (touched, others): (Vec<_>, Vec<_>) =
            found.changes.into_iter().partition(|change| self.target.has_touched(change));
        self.target.changes.extend(touched.into_iter().chain(others));
        if let Some(software) = &mut self.target.software {
            let new: Vec<_> =
                found.local_images.into_iter().filter(|new| !software.local_images.contains(new)).collect();
            software.local_images.extend(new);
        }
    }

    /// The wanted probes that this survey adds.
    pub fn plan(&mut self, place: usize, selection: &ProbeSelection) -> Vec<(Family, Probe)> {
        let Some(survey) = self.surveys.get(place).filter(|_| self.pending.is_none()) else { return Vec::new() };
        let mut wanted = Vec::new();
        for (number, kind) in KINDS.iter().enumerate().filter(|(_, kind)| survey.of.calls_for(kind.family)) {
            for (position, probe) in (kind.plan)(&self.target, survey).into_iter().enumerate() {
                self.needed.insert(kind.name);
                let row = probe.shared_row.as_ref().map_or(&probe.name, |(name, _)| name);
                let lot = lot(&probe, kind.family, number, position, &self.target, survey);
                // No other shard knows of what other values bring, or that a sample did not settle.
                let is_ours = place > 0 || probe.is_of_a_spare_sample() || selection.has_lot(lot);
                let is_needed =
                    probe.surveys.is_some_and(|of| is_needed(of, selection)) && !selection.skips(&probe.name);
                let is_wanted = is_needed || selection.admits(&[&probe.name, row]);
                if self.planned.insert(probe.name.clone()) && is_ours && is_wanted {
                    wanted.push((kind.family, probe));
                }
            }
        }
        wanted
    }

    /// A clause for each kind of probe that has nothing to try.
    pub fn not_needed(&self, selection: &ProbeSelection) -> Vec<String> {
        let idle = KINDS.iter().filter(|kind| !self.needed.contains(kind.name) && selection.may_admit(kind.name));
        idle.filter(|_| !self.surveys.is_empty()).filter_map(|kind| kind.unneeded.map(String::from)).collect()
    }
}

/// Whether a probe that was asked for could come of that survey.
fn is_needed(survey: Surveyed, selection: &ProbeSelection) -> bool {
    let comes_of_it = |kind: &&ProbeKind| match survey {
        Surveyed::Creation(_) => survey.calls_for(kind.family),
        Surveyed::Deletion(_) => matches!(kind.family, Family::Crashes | Family::ApiCalls),
        Surveyed::Baseline | Surveyed::OtherValues => false,
    };
    KINDS.iter().filter(comes_of_it).any(|kind| selection.may_admit(kind.name))
}

pub fn failure(baseline: &AttemptResult, place: &str) -> Option<String> {
    (baseline.verdict != Verdict::Passed)
        .then(|| format!("{place}the baseline did not pass: {}: {}", baseline.class(), baseline.summary()))
}
