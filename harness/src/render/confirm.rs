//! From suspects to flaws: one for each cause, with the fewest values, and seen again with plain Helm.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use unkind_core::render::{
    Case, CaseOutcome, Findings, RenderCheck, RenderFlaw, RenderTrial, SuspectTrial, Symptom, SymptomId, TemplateId,
    Whose,
};
use unkind_core::render::{immutable, unstable};
use unkind_core::results::Impact;

use super::examiner::Examiner;

/// How often one symptom is followed up in vain before it is left.
const TRIES: usize = 3;
/// Each takes several calls of Helm to shrink, and most turn out to be ours.
const MAX_UNEXPLAINED: usize = 12;

pub struct Confirmer<'a, 'e> {
    pub examiner: &'e mut Examiner<'a>,
    /// Of the base values, with plain Helm.
    pub base: CaseOutcome,
    /// The chart that is upgraded from.
    pub earlier: Option<&'a Path>,
}

impl Confirmer<'_, '_> {
    /// `batched_base` is what the survey compared with.
    pub async fn flaws(&mut self, mut findings: Findings, batched_base: &CaseOutcome) -> Result<Vec<RenderFlaw>> {
        let plan = self.examiner.plan;
        let suspects = std::mem::take(&mut findings.suspects).into_iter();
        let mut suspects: Vec<_> = suspects.map(|suspect| (findings.verdict(plan, &suspect), suspect)).collect();
        suspects.retain(|(blame, _)| *blame != Whose::Ours);
        suspects.sort_by_key(|(blame, suspect)| {
            (*blame != Whose::Chart, suspect.trial.case.choices().len(), suspect.symptom.id.check)
        });

        let unexplained = std::mem::take(&mut findings.unexplained).into_iter().take(MAX_UNEXPLAINED);
        suspects.extend(unexplained.map(|suspect| (Whose::Ours, suspect)));

        let unread = self.unread_together(suspects.iter().map(|(_, suspect)| suspect).collect()).await?;
        let mut flaws: Vec<RenderFlaw> = Vec::new();
        let mut tries = HashMap::<SymptomId, usize>::new();
        for (_, suspect) in suspects {
            let tries = tries.entry(suspect.symptom.id.clone()).or_default();
            if let Some(flaw) = flaws.iter_mut().find(|flaw| flaw.explains(&suspect)) {
                flaw.add_further(&suspect);
                continue;
            }
            if *tries >= TRIES {
                continue;
            }
            tracing::debug!(
                values = suspect.trial.case.choices().len(),
                symptom = suspect.symptom.message,
                "shrinking"
            );
            let mut suspect = self.shrunk(suspect, batched_base).await?;
            if flaws.iter().any(|flaw| flaw.explains(&suspect)) {
                continue;
            }
            let blame = match findings.verdict(plan, &suspect) {
                Whose::Ours => Whose::Ours,
                blame => blame.min(self.with_companions(&suspect, batched_base).await?),
            };
            let seen = match blame {
                Whose::Ours => None,
                _ if unread.contains(&suspect.symptom.id) => Some(suspect.symptom.clone()),
                _ => self.seen(&suspect.trial, &suspect.symptom.id).await?,
            };
            let Some(seen) = seen else {
                tracing::debug!(?blame, symptom = suspect.symptom.message, "not confirmed");
                *tries += 1;
                continue;
            };
            if seen.id.check == RenderCheck::Lint {
                suspect.symptom.message = seen.message;
            }
            let flaw = plan.flaw(suspect, blame == Whose::Chart);
            if !flaws.iter().any(|known| known.has_cause_of(&flaw)) {
                flaws.push(flaw);
            }
        }
        flaws.sort_by_key(|flaw| flaw.impact == Impact::Minor);
        Ok(flaws)
    }

    /// The unread values that one call of plain Helm confirms at once: all that need no context, or none.
    async fn unread_together(&mut self, mut suspects: Vec<&SuspectTrial>) -> Result<BTreeSet<SymptomId>> {
        suspects.retain(|suspect| {
            suspect.symptom.id.check == RenderCheck::Unread && suspect.trial.context.choices().is_empty()
        });
        let [first, _, ..] = suspects.as_slice() else { return Ok(BTreeSet::new()) };
        let all = RenderTrial::whole(suspects.iter().filter_map(|suspect| suspect.trial.subject.clone()).collect());
        let is_confirmed = self.seen(&all, &first.symptom.id).await?.is_some();
        Ok(suspects.iter().filter(|_| is_confirmed).map(|suspect| suspect.symptom.id.clone()).collect())
    }

    fn templates_that_show(&self, id: &SymptomId) -> impl Fn(usize, TemplateId) -> bool + Copy + use<> {
        let plan = self.examiner.plan;
        let own = plan.chart.template(&id.template).filter(|_| id.check.is_local() && plan.usage.shared.is_empty());
        move |_, template| own.is_none_or(|own| own == template)
    }

    /// The blame that is left if the values that may go with the suspect's are given too.
    async fn with_companions(&mut self, suspect: &SuspectTrial, base: &CaseOutcome) -> Result<Whose> {
        let plan = self.examiner.plan;
        let (trials, shows_it) = (plan.companions(suspect), self.templates_that_show(&suspect.symptom.id));
        if trials.is_empty() {
            return Ok(Whose::Chart);
        }
        let alone = RenderTrial::whole(suspect.trial.case.clone());
        let alone = self.examiner.batch(&[(&alone, base)], shows_it).await?.remove(0);
        let paired: Vec<_> = trials.iter().map(|trial| (trial, &alone)).collect();
        let outcomes = self.examiner.batch(&paired, shows_it).await?;
        let blames = trials.iter().zip(&outcomes).map(|(trial, outcome)| plan.blame_beside(suspect, trial, outcome));
        Ok(blames.min().unwrap_or(Whose::Chart))
    }

    /// Leaves out ever smaller parts of the values, for as long as the symptom stays.
    async fn shrunk(&mut self, mut suspect: SuspectTrial, base: &CaseOutcome) -> Result<SuspectTrial> {
        let id = suspect.symptom.id.clone();
        if id.check.is_comparison() {
            return Ok(suspect);
        }
        let shows_it = self.templates_that_show(&id);
        let mut parts = 4;
        loop {
            let choices = suspect.trial.case.choices();
            let size = choices.len().div_ceil(parts).max(1);
            let without = |part: &[_]| RenderTrial::whole(suspect.trial.case.only(|choice| !part.contains(choice)));
            let smaller: Vec<_> = choices.chunks(size).filter(|_| choices.len() > 1).map(without).collect();
            let paired: Vec<_> = smaller.iter().map(|trial| (trial, base)).collect();
            let outcomes = self.examiner.batch(&paired, shows_it).await?;
            let mut still = smaller.into_iter().zip(outcomes).filter_map(|(trial, outcome)| {
                Some((trial.case, outcome.symptoms.into_iter().find(|symptom| symptom.id == id)?))
            });
            match still.next() {
                Some((case, symptom)) => (suspect.trial.case, suspect.symptom) = (case, symptom),
                None if size > 1 => parts *= 2,
                None => break,
            }
        }
        suspect.trial.context = Case::default();
        Ok(suspect)
    }

    /// The symptom, if plain Helm shows it.
    pub async fn seen(&mut self, trial: &RenderTrial, id: &SymptomId) -> Result<Option<Symptom>> {
        if id.check == RenderCheck::Lint {
            let is_accepted = self.examiner.helm.plain(&trial.case).await?.succeeded;
            let symptoms = Symptom::of_lint(&self.examiner.helm.lint(&trial.case).await?.output);
            return Ok(symptoms.into_iter().find(|symptom| is_accepted && symptom.id == *id));
        }
        let context = match trial.context.choices() {
            [] => self.base.clone(),
            _ => self.examiner.plain(&RenderTrial::whole(trial.context.clone()), &self.base).await?,
        };
        let symptoms = match id.check {
            RenderCheck::Unread => return self.has_no_effect(trial, &context, id).await,
            RenderCheck::Unstable | RenderCheck::Immutable if trial.subject.is_none() => self.of_base().await?,
            _ if trial.case.choices().is_empty() => context.symptoms,
            _ => self.examiner.plain(trial, &context).await?.symptoms,
        };
        // Helm itself gives up on some shapes that are good YAML.
        let is_unreadable = |symptom: &Symptom| {
            symptom.id.check == RenderCheck::Yaml && symptom.id.template == id.template && id.check.is_structural()
        };
        Ok(symptoms.into_iter().find(|symptom| symptom.id == *id || is_unreadable(symptom)))
    }

    async fn has_no_effect(
        &mut self,
        trial: &RenderTrial,
        context: &CaseOutcome,
        id: &SymptomId,
    ) -> Result<Option<Symptom>> {
        let mut outcome = self.examiner.plain(trial, context).await?;
        if !outcome.changes.is_empty() {
            let noise = self.examiner.plain(&RenderTrial::whole(trial.context.clone()), context).await?.changes;
            outcome.changes.retain(|change| {
                !noise.iter().any(|noise| (&noise.template, &noise.pointer) == (&change.template, &change.pointer))
            });
        }
        let is_same = outcome.changes.is_empty() && outcome.rendering.is_some() && context.rendering.is_some();
        Ok(is_same.then(|| Symptom::new(id.check, &id.template, &id.detail, format!("{} changes nothing", id.detail))))
    }

    /// What a second render of the base values shows, and an upgrade to them from the earlier chart.
    pub async fn of_base(&mut self) -> Result<Vec<Symptom>> {
        let (trial, Some(base)) = (RenderTrial::default(), self.base.rendering.clone()) else { return Ok(Vec::new()) };
        let again = self.examiner.plain(&trial, &self.base).await?.rendering;
        let mut symptoms = again.map(|again| unstable(&base, &again)).unwrap_or_default();
        if let Some(earlier) = self.earlier {
            let ended = self.examiner.helm.plain_of(earlier, &trial.case).await?;
            let before = self.examiner.read(&ended, &trial, &self.base).await?.rendering;
            symptoms.extend(before.map(|before| immutable(&before, &base)).unwrap_or_default());
        }
        Ok(symptoms)
    }
}
