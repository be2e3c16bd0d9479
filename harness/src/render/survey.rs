//! Trying everything, in rounds: switches, then values, then values together, then other surroundings.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use unkind_core::render::{Case, CaseOutcome, Findings, Meeting, RenderPlan, RenderTrial, Rendering};

use super::api::DryRuns;
use super::examiner::Examiner;
use super::helm::Helm;

/// Their parsed objects are in memory together.
const TRIALS_AT_ONCE: usize = 400;
/// How often cases that the chart refuses together are halved.
const HALVINGS: usize = 3;

pub struct RenderSurvey<'a, 'e> {
    examiner: &'e mut Examiner<'a>,
    base: Arc<Rendering>,
    contexts: HashMap<Case, Arc<CaseOutcome>>,
    done: HashSet<RenderTrial>,
    findings: Findings,
}

/// Has Helm render the first two rounds, which needs no cluster yet.
pub async fn render_ahead(plan: &RenderPlan, helm: &Helm<'_>, trials: &[RenderTrial]) -> Result<()> {
    let base = Case::default();
    let contexts: Vec<_> = trials.iter().map(|trial| plan.job(&base, &trial.context)).collect();
    let printed = helm.render(&contexts).await?;
    let open = trials.iter().zip(printed).filter(|(_, context)| context.is_ok());
    helm.render(&open.map(|(trial, _)| plan.job(&trial.context, &trial.case)).collect::<Vec<_>>()).await?;
    Ok(())
}

impl<'a, 'e> RenderSurvey<'a, 'e> {
    pub fn new(examiner: &'e mut Examiner<'a>, base: &CaseOutcome) -> Self {
        let rendering = Arc::new(base.rendering.clone().unwrap_or_default());
        let mut findings = Findings::default();
        findings.add_base(examiner.plan, base, &rendering);
        let contexts = HashMap::from([(Case::default(), Arc::new(base.clone()))]);
        Self { examiner, base: rendering, contexts, done: HashSet::new(), findings }
    }

    pub async fn run(mut self, mut trials: Vec<RenderTrial>) -> Result<Findings> {
        let plan = self.examiner.plan;
        self.examiner.dry_runs = DryRuns::Telling;
        while !trials.is_empty() {
            tracing::debug!(trials = trials.len(), "rendering a round of values");
            trials = self.round(trials).await?;
        }
        self.findings.is_trying_singly = false;
        let sound = std::mem::take(&mut self.findings.sound);
        self.together(plan.meetings(&sound)).await?;
        let wide = self.together(vec![Meeting::of_additions(&sound, false)]).await?;
        let widest = self.together(vec![Meeting::of_additions(&sound, true)]).await?;
        let modes = plan.modes(&self.findings.variants, &wide);
        self.round([plan.widely_read(&widest), modes, plan.surroundings(&wide)].concat()).await?;
        self.examiner.dry_runs = DryRuns::All;
        Ok(self.findings)
    }

    /// Tries each meeting's cases at once, and gives the combinations that rendered.
    async fn together(&mut self, mut meetings: Vec<Meeting>) -> Result<Vec<Case>> {
        let (plan, base) = (self.examiner.plan, self.contexts[&Case::default()].clone());
        let mut rendered = Vec::new();
        for _ in 0..=HALVINGS {
            meetings.retain(|meeting| !meeting.cases.is_empty());
            tracing::debug!(meetings = meetings.len(), "rendering values together");
            let mut halves = Vec::new();
            for chunk in meetings.chunks(TRIALS_AT_ONCE) {
                let trials: Vec<_> = chunk.iter().map(|meeting| RenderTrial::whole(plan.combined(meeting))).collect();
                let paired: Vec<_> = trials.iter().map(|trial| (trial, &*base)).collect();
                let is_wanted = |index: usize, template| chunk[index].only.is_none_or(|only| only == template);
                let outcomes = self.examiner.batch(&paired, is_wanted).await?;
                for ((meeting, trial), mut outcome) in chunk.iter().zip(trials).zip(outcomes) {
                    // The templates that were left out do not go with the one that was rendered.
                    outcome.symptoms.retain(|symptom| meeting.only.is_none() || symptom.id.check.is_local());
                    self.findings.add(plan, &trial, &outcome, &base, &self.base);
                    match outcome.rendering {
                        Some(_) => rendered.push(trial.case),
                        None => halves.extend(meeting.halves()),
                    }
                }
            }
            meetings = halves;
        }
        Ok(rendered)
    }

    /// Renders cases that others will be compared with.
    async fn open(&mut self, cases: impl Iterator<Item = &Case>) -> Result<()> {
        let mut seen = HashSet::new();
        let new = cases.filter(|case| !self.contexts.contains_key(case) && seen.insert(*case));
        let trials: Vec<_> = new.cloned().map(RenderTrial::whole).collect();
        for chunk in trials.chunks(TRIALS_AT_ONCE) {
            for (trial, (mut outcome, _)) in chunk.iter().zip(self.examine(chunk).await?) {
                outcome.changes = Vec::new();
                self.contexts.insert(trial.case.clone(), Arc::new(outcome));
            }
        }
        Ok(())
    }

    /// Gives the trials that follow from these.
    async fn round(&mut self, mut trials: Vec<RenderTrial>) -> Result<Vec<RenderTrial>> {
        let plan = self.examiner.plan;
        trials.retain(|trial| !self.done.contains(trial));
        let contexts: Vec<&Case> = trials.iter().map(|trial| &trial.context).collect();
        self.open(contexts.into_iter()).await?;
        trials.retain(|trial| self.contexts[&trial.context].rendering.is_some() && self.done.insert(trial.clone()));
        let mut next = Vec::new();
        for chunk in trials.chunks(TRIALS_AT_ONCE) {
            for (trial, (outcome, works)) in chunk.iter().zip(self.examine(chunk).await?) {
                next.extend(plan.follow_ups(trial, &outcome, works, &self.examiner.api.types));
            }
        }
        Ok(next)
    }

    async fn examine(&mut self, trials: &[RenderTrial]) -> Result<Vec<(CaseOutcome, bool)>> {
        let paired: Vec<_> = trials.iter().map(|trial| (trial, &*self.contexts[&trial.context])).collect();
        let outcomes = self.examiner.batch(&paired, |_, _| true).await?;
        let noted = paired.into_iter().zip(outcomes).map(|((trial, context), outcome)| {
            let works = self.findings.add(self.examiner.plan, trial, &outcome, context, &self.base);
            (outcome, works)
        });
        Ok(noted.collect())
    }
}
