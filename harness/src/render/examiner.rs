//! From a trial to its outcome: Helm renders it, and the API server and the checks look at it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use unkind_core::render::driver::Job;
use unkind_core::render::{Case, Outcome, Output, Plan, Rendering, TemplateId, Trial, by_template};

use super::api::Api;
use super::helm::{Helm, Printed};
use crate::chart::bounded::Ended;

pub struct Examiner<'a> {
    pub plan: &'a Plan,
    pub helm: &'a Helm<'a>,
    pub api: Api,
}

pub fn job(plan: &Plan, before: &Case, case: &Case) -> Job {
    Job { case: case.clone(), templates: plan.affected(before, case) }
}

impl Examiner<'_> {
    /// Each trial comes with the outcome of its context. With `only`, other templates are left as they are there.
    pub async fn batch(
        &mut self,
        trials: &[(&Trial, &Outcome)],
        only: Option<&BTreeSet<TemplateId>>,
    ) -> Result<Vec<Outcome>> {
        let mut jobs: Vec<_> = trials.iter().map(|(trial, _)| job(self.plan, &trial.context, &trial.case)).collect();
        for (job, (_, context)) in jobs.iter_mut().zip(trials) {
            if context.rendering.is_none() {
                job.templates = self.plan.rendered();
            }
            job.templates.retain(|id| only.is_none_or(|only| only.contains(id)));
        }
        let printed = self.helm.render(&jobs).await?;
        self.outcomes(trials, printed).await
    }

    async fn outcomes(&mut self, trials: &[(&Trial, &Outcome)], printed: Vec<Printed>) -> Result<Vec<Outcome>> {
        let plan = self.plan;
        let path = |id: TemplateId| plan.chart.templates[id].path();
        let is_changed = |context: &Outcome, id: TemplateId, text: &Arc<str>| {
            let old = context.rendering.as_ref().and_then(|rendering| rendering.0.get(path(id)));
            old.map_or(!text.trim().is_empty(), |old| old.text != *text)
        };
        // Equal texts are one allocation, so each is read once.
        let key = |id: TemplateId, text: &Arc<str>| (id, text.as_ptr() as usize);
        let (mut places, mut outputs) = (HashMap::new(), Vec::new());
        for ((_, context), printed) in trials.iter().zip(&printed) {
            for (id, text) in printed.iter().flatten().filter(|(id, text)| is_changed(context, *id, text)) {
                places.entry(key(*id, text)).or_insert_with(|| {
                    outputs.push((path(*id), Output::read(path(*id), text.clone())));
                    outputs.len() - 1
                });
            }
            tokio::task::yield_now().await;
        }
        self.api.examine(&mut outputs).await?;
        let outputs: Vec<_> = outputs.into_iter().map(|(_, output)| Arc::new(output)).collect();

        let mut outcomes = Vec::new();
        for ((trial, context), printed) in trials.iter().zip(&printed) {
            outcomes.push(match printed {
                Err(errors) => Outcome::of_failure(errors),
                Ok(texts) => {
                    let mut rendering = context.rendering.clone().unwrap_or_default();
                    let changed = texts.iter().filter(|(id, text)| is_changed(context, *id, text));
                    rendering
                        .0
                        .extend(changed.map(|(id, text)| (path(*id).into(), outputs[places[&key(*id, text)]].clone())));
                    plan.outcome(trial, rendering, context, &self.api.types)
                }
            });
            tokio::task::yield_now().await;
        }
        Ok(outcomes)
    }

    /// The outcome with plain Helm, and nothing of ours in the chart.
    pub async fn plain(&mut self, trial: &Trial, context: &Outcome) -> Result<Outcome> {
        let ended = self.helm.plain(&trial.case).await?;
        self.read(&ended, trial, context).await
    }

    pub async fn read(&mut self, ended: &Ended, trial: &Trial, context: &Outcome) -> Result<Outcome> {
        if !ended.succeeded {
            return Ok(Outcome::of_failure(&ended.errors));
        }
        let mut rendering = Rendering::default();
        let texts = by_template(&ended.output);
        let mut outputs = Vec::new();
        for (template, text) in &texts {
            match context.rendering.as_ref().and_then(|old| old.0.get_key_value(template.as_str())) {
                Some((template, old)) if *old.text == **text => drop(rendering.0.insert(template.clone(), old.clone())),
                _ => outputs.push((template.as_str(), Output::read(template, text.as_str().into()))),
            }
        }
        self.api.examine(&mut outputs).await?;
        rendering.0.extend(outputs.into_iter().map(|(template, output)| (template.into(), Arc::new(output))));
        Ok(self.plan.outcome(trial, rendering, context, &self.api.types))
    }
}
