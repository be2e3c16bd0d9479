//! From a trial to its outcome: Helm renders it, and the API server and the checks look at it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use unkind_core::evidence::Object;
use unkind_core::manifest;
use unkind_core::render::{CaseOutcome, Output, Pieces, RenderPlan, RenderTrial, Rendering, TemplateId, by_template};

use super::api::{Api, DryRuns, Unexamined};
use super::helm::{Helm, Printed};
use crate::chart::bounded::EndedProgram;

pub struct Examiner<'a> {
    pub plan: &'a RenderPlan,
    pub helm: &'a Helm<'a>,
    pub api: Api,
    /// Of batches. What plain Helm prints always gets a dry run.
    pub dry_runs: DryRuns,
    pieces: Pieces,
}

impl<'a> Examiner<'a> {
    /// Knows the CRDs that the chart itself brings, in `crds/` or in what it `printed`, and the `supplied` ones.
    pub fn new(
        plan: &'a RenderPlan,
        helm: &'a Helm<'a>,
        printed: &str,
        supplied: &[Object],
        client: Option<kube::Client>,
    ) -> Self {
        let (mut api, mut pieces) = (Api::new(client), Pieces::default());
        supplied.iter().for_each(|crd| api.types.add_definition(crd));
        let texts = plan.chart.crds.iter().map(String::as_str).chain([printed]).flat_map(manifest::documents);
        for text in texts.filter(|text| text.contains("CustomResourceDefinition")) {
            Output::read_among(&mut pieces, "", text.into())
                .objects
                .iter()
                .for_each(|crd| api.types.add_definition(crd));
        }
        Self { plan, helm, api, dry_runs: DryRuns::All, pieces }
    }

    /// Each trial comes with the outcome of its context.
    ///
    /// `is_wanted` is asked of each trial, by its index, and each template. Others are left as they are in the context.
    pub async fn batch(
        &mut self,
        trials: &[(&RenderTrial, &CaseOutcome)],
        is_wanted: impl Fn(usize, TemplateId) -> bool,
    ) -> Result<Vec<CaseOutcome>> {
        let job = |(index, (trial, context)): (usize, &(&RenderTrial, &CaseOutcome))| {
            let is_rendered = context.rendering.is_some();
            let mut templates =
                if is_rendered { self.plan.affected(&trial.context, &trial.case) } else { self.plan.rendered() };
            templates.retain(|id| is_wanted(index, *id));
            self.plan.job_for(&trial.case, templates)
        };
        let jobs: Vec<_> = trials.iter().enumerate().map(job).collect();
        let printed = self.helm.render(&jobs).await?;
        self.outcomes(trials, printed).await
    }

    async fn outcomes(
        &mut self,
        trials: &[(&RenderTrial, &CaseOutcome)],
        printed: Vec<Printed>,
    ) -> Result<Vec<CaseOutcome>> {
        let plan = self.plan;
        let path = |id: TemplateId| plan.chart.templates[id].path();
        let is_changed = |context: &CaseOutcome, id: TemplateId, text: &Arc<str>| {
            context.output(path(id)).map_or(!text.trim().is_empty(), |old| old.text != *text)
        };
        // Equal texts are one allocation, so each is read once.
        let key = |id: TemplateId, text: &Arc<str>| (id, text.as_ptr() as usize);
        let (mut places, mut outputs) = (HashMap::new(), Vec::new());
        for ((trial, context), printed) in trials.iter().zip(&printed) {
            for (id, text) in printed.iter().flatten().filter(|(id, text)| is_changed(context, *id, text)) {
                places.entry(key(*id, text)).or_insert_with(|| {
                    let (template, subject) = (path(*id), trial.subject.as_ref());
                    let output = Output::read_among(&mut self.pieces, template, text.clone());
                    outputs.push(Unexamined { template, output, earlier: context.output(template), subject });
                    outputs.len() - 1
                });
            }
            tokio::task::yield_now().await;
        }
        self.api.examine(&mut outputs, self.dry_runs).await?;
        let outputs: Vec<_> = outputs.into_iter().map(|one| Arc::new(one.output)).collect();

        let mut outcomes = Vec::new();
        for ((trial, context), printed) in trials.iter().zip(&printed) {
            outcomes.push(match printed {
                Err(errors) => CaseOutcome::of_failure(errors),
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
    pub async fn plain(&mut self, trial: &RenderTrial, context: &CaseOutcome) -> Result<CaseOutcome> {
        let ended = self.helm.plain(&trial.case).await?;
        self.read(&ended, trial, context).await
    }

    pub async fn read(
        &mut self,
        ended: &EndedProgram,
        trial: &RenderTrial,
        context: &CaseOutcome,
    ) -> Result<CaseOutcome> {
        if !ended.succeeded {
            return Ok(CaseOutcome::of_failure(&ended.errors));
        }
        let mut rendering = Rendering::default();
        let texts = by_template(&ended.output);
        let mut outputs = Vec::new();
        for (template, text) in &texts {
            match context.rendering.as_ref().and_then(|old| old.0.get_key_value(template.as_str())) {
                Some((template, old)) if *old.text == **text => drop(rendering.0.insert(template.clone(), old.clone())),
                _ => {
                    let output = Output::read_among(&mut self.pieces, template, text.as_str().into());
                    outputs.push(Unexamined { template, output, earlier: context.output(template), subject: None });
                }
            }
        }
        self.api.examine(&mut outputs, DryRuns::All).await?;
        rendering.0.extend(outputs.into_iter().map(|one| (one.template.into(), Arc::new(one.output))));
        Ok(self.plan.outcome(trial, rendering, context, &self.api.types))
    }
}
