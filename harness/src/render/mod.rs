//! Tries every value of a chart with Helm and the API server. `unkind_core::render` decides what to try, and judges.

mod api;
mod confirm;
mod copy;
mod examiner;
mod files;
mod helm;
mod survey;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use unkind_core::evidence::Object;
use unkind_core::render::{
    Case, CaseOutcome, ChartContents, ChartFiles, Findings, RenderCheck, RenderPlan, RenderReport,
};
use unkind_core::render::{RenderTrial, SavedFlaw, SuspectTrial, Symptom};

use confirm::Confirmer;
use examiner::Examiner;
use helm::Helm;
use survey::RenderSurvey;

#[derive(Debug, Clone)]
pub struct RenderRequest {
    /// A folder or an archive, with its dependencies. It is only read.
    pub chart: PathBuf,
    /// The user's `-f` and `--set`, as Helm is given them.
    pub flags: Vec<String>,
    pub release: String,
    pub namespace: String,
    /// The chart that is upgraded from.
    pub earlier: Option<PathBuf>,
    /// Those of `--setup`, which the cluster may not have yet.
    pub crds: Vec<Object>,
}

/// Why a chart was not tried, through no fault of its own.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Declined(String);

/// Helm starts at once, and `client` is awaited only after that. With no client, no object is tried in a dry run.
pub async fn try_values(
    request: &RenderRequest,
    client: impl Future<Output = Option<kube::Client>>,
) -> Result<RenderReport> {
    let (files, plan) = read(request).await?;
    let helm = Helm::new(&plan, &request.chart, &files, &request.flags)?;
    let ended = helm.plain(&Case::default()).await?;
    let failure = Symptom::of_failure(&ended.errors).filter(|_| !ended.succeeded);
    if !ended.succeeded && failure.is_none() {
        bail!(Declined(format!("the chart refuses these values with no cluster: {}", ended.errors.trim())));
    }
    // While the base values fail, Helm can confirm nothing else.
    let trials = if ended.succeeded { [plan.branches(), plan.values()].concat() } else { Vec::new() };
    let (ahead, client) = tokio::join!(survey::render_ahead(&plan, &helm, &trials), client);
    ahead?;

    let had_api = client.is_some();
    let mut examiner = Examiner::new(&plan, &helm, &ended.output, &request.crds, client);
    let (no_trial, nothing) = (RenderTrial::default(), CaseOutcome::default());
    let base = examiner.read(&ended, &no_trial, &nothing).await?;
    let batched_base = examiner.batch(&[(&no_trial, &nothing)], |_, _| true).await?.pop().context("no outcome")?;
    let mut findings = Findings::default();
    if ended.succeeded {
        let is_batchable = batched_base.rendering.is_some();
        ensure!(is_batchable, Declined("this chart cannot be rendered with many values in one call of Helm".into()));
        findings = RenderSurvey::new(&mut examiner, &batched_base).run(trials).await?;
        findings.suspects.extend(plan.ignored_values());
    }

    let mut confirmer = Confirmer { examiner: &mut examiner, base, earlier: request.earlier.as_deref() };
    let mut of_base = confirmer.of_base().await?;
    of_base.extend(
        batched_base.symptoms.iter().filter(|symptom| symptom.id.check == RenderCheck::Yaml).cloned().chain(failure),
    );
    // The batches render CRDs without their schemas.
    let is_of_crd =
        |symptom: &&Symptom| symptom.object.as_ref().is_some_and(|object| object.kind() == "CustomResourceDefinition");
    of_base.extend(confirmer.base.symptoms.iter().filter(is_of_crd).cloned());
    of_base.extend(Symptom::of_lint(&helm.lint(&Case::default()).await?.output));
    let suspects =
        of_base.into_iter().map(|symptom| SuspectTrial { trial: RenderTrial::default(), symptom, is_doubtful: false });
    findings.suspects.extend(suspects);
    let (variants, values) = (std::mem::take(&mut findings.variants), findings.tried.len());
    let flaws = confirmer.flaws(findings, &batched_base).await?;
    Ok(RenderReport { flaws, variants, values, renders: helm.renders(), had_api })
}

/// Looks for one flaw again, with plain Helm. This is what the flaw's saved suite runs.
pub async fn recheck(
    request: &RenderRequest,
    saved: &SavedFlaw,
    client: Option<kube::Client>,
) -> Result<Option<Symptom>> {
    let (files, plan) = read(request).await?;
    // A value that was taken out of values.yaml still has no effect, and is no flaw any more.
    let is_ignored = || plan.ignored_values().iter().any(|suspect| suspect.symptom.id == saved.symptom);
    if saved.symptom.check == RenderCheck::Unread && !is_ignored() {
        return Ok(None);
    }
    let helm = Helm::new(&plan, &request.chart, &files, &request.flags)?;
    let ended = helm.plain(&Case::default()).await?;
    let mut examiner = Examiner::new(&plan, &helm, &ended.output, &request.crds, client);
    let base = examiner.read(&ended, &RenderTrial::default(), &CaseOutcome::default()).await?;
    Confirmer { examiner: &mut examiner, base, earlier: None }.seen(&saved.trial, &saved.symptom).await
}

async fn read(request: &RenderRequest) -> Result<(ChartFiles, RenderPlan)> {
    let files = files::read(&request.chart)?;
    let chart = ChartContents::read(&files, &helm::values_of(&request.flags).await?)?;
    Ok((files, RenderPlan::new(chart, &request.release, &request.namespace)))
}
