//! Running Helm on copies of the chart: for many cases at once, or plainly for one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::future::try_join_all;
use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;
use unkind_core::render::driver::{self, DriverAnswer, RenderJob};
use unkind_core::render::{Case, ChartFiles, RenderPlan, TemplateId};

use super::copy::ChartCopy;
use super::files;
use crate::chart::bounded::{self, EndedProgram, PastLimit};

/// Templates and bytes for one call. An error loses all that the call had rendered.
const BATCH_TEMPLATES: usize = 600;
const BATCH_BYTES: usize = 4 << 20;

/// The text of each template, or Helm's error, which is empty for a `fail`.
pub type Printed = Result<Vec<(TemplateId, Arc<str>)>, Arc<str>>;

pub struct Helm<'a> {
    plan: &'a RenderPlan,
    chart: &'a Path,
    files: &'a ChartFiles,
    /// The user's `-f` and `--set`.
    flags: &'a [String],
    scratch: TempDir,
    /// One for each call that may run at a time.
    copies: Vec<ChartCopy<'a>>,
    printed: Mutex<HashMap<RenderJob, Printed>>,
    texts: Mutex<BTreeSet<Arc<str>>>,
}

impl<'a> Helm<'a> {
    pub fn new(plan: &'a RenderPlan, chart: &'a Path, files: &'a ChartFiles, flags: &'a [String]) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("unkind-render-").tempdir()?;
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        let copy = |worker: usize| ChartCopy::new(plan, files, scratch.path().join(worker.to_string()));
        let copies = (0..workers).map(copy).collect::<Result<_>>()?;
        Ok(Self { plan, chart, files, flags, scratch, copies, printed: Mutex::default(), texts: Mutex::default() })
    }

    pub fn renders(&self) -> usize {
        self.printed.lock().len()
    }

    /// `helm template`, as the user would run it.
    pub async fn plain(&self, case: &Case) -> Result<EndedProgram> {
        self.plain_of(&self.chart_for(case)?, case).await
    }

    pub async fn plain_of(&self, chart: &Path, case: &Case) -> Result<EndedProgram> {
        bounded::helm(self.plan.template_words(case, &chart.to_string_lossy(), self.flags)).await
    }

    pub async fn lint(&self, case: &Case) -> Result<EndedProgram> {
        let values = case.only(|choice| choice.path.surrounding().is_none()).flags(&self.plan.chart.values);
        let head =
            ["lint", &self.chart.to_string_lossy(), "--namespace", self.plan.namespace_in(case)].map(String::from);
        bounded::helm([&head, self.flags, &values].concat()).await
    }

    fn chart_for(&self, case: &Case) -> Result<PathBuf> {
        let Some(metadata) = self.plan.metadata_in(case) else { return Ok(self.chart.into()) };
        let copy = self.scratch.path().join("versioned");
        files::write(self.files, &copy)?;
        std::fs::write(copy.join("Chart.yaml"), metadata)?;
        Ok(copy)
    }

    /// Renders those of the jobs that were not rendered before.
    pub async fn render(&self, jobs: &[RenderJob]) -> Result<Vec<Printed>> {
        let queue = Mutex::new(self.batches(jobs));
        let work = async |copy: &ChartCopy<'_>| {
            loop {
                let Some(batch) = queue.lock().pop() else { return anyhow::Ok(()) };
                let again = self.call(copy, batch).await?;
                queue.lock().extend(again.into_iter().filter(|batch| !batch.is_empty()));
            }
        };
        let workers: Vec<_> = self.copies.iter().map(work).collect();
        try_join_all(workers).await?;
        let printed = self.printed.lock();
        Ok(jobs.iter().map(|job| printed.get(job).cloned().unwrap_or(Ok(Vec::new()))).collect())
    }

    fn batches<'j>(&self, jobs: &'j [RenderJob]) -> Vec<Vec<&'j RenderJob>> {
        let mut groups = HashMap::<Case, Vec<&RenderJob>>::new();
        let mut seen = HashSet::new();
        let printed = self.printed.lock();
        for job in
            jobs.iter().filter(|job| !job.templates.is_empty() && !printed.contains_key(job) && seen.insert(*job))
        {
            groups.entry(self.plan.outer_part(&job.case)).or_default().push(job);
        }
        let mut batches = Vec::new();
        for group in groups.into_values() {
            let most_jobs = group.len().div_ceil(self.copies.len()).clamp(20, 200);
            let (mut batch, mut templates, mut bytes) = (Vec::new(), 0, 0);
            for job in group {
                if batch.len() >= most_jobs || templates >= BATCH_TEMPLATES || bytes >= BATCH_BYTES {
                    batches.push(std::mem::take(&mut batch));
                    (templates, bytes) = (0, 0);
                }
                templates += job.templates.len();
                bytes += job.templates.iter().map(|id| self.plan.chart.templates[*id].source.len()).sum::<usize>();
                batch.push(job);
            }
            batches.push(batch);
        }
        batches
    }

    /// Gives the batches that are left to render.
    async fn call<'j>(&self, copy: &ChartCopy<'_>, batch: Vec<&'j RenderJob>) -> Result<Vec<Vec<&'j RenderJob>>> {
        let outer = self.plan.outer_part(&batch[0].case);
        let parts = || batch.chunks(batch.len().div_ceil(8)).map(<[_]>::to_vec).collect();
        let errors = match self.plain_of(copy.prepare(&batch)?, &outer).await {
            Ok(ended) => ended.errors,
            Err(error) if error.is::<PastLimit>() && batch.len() > 1 => return Ok(parts()),
            Err(error) => bail!("with {}: {error:#}", batch[0].case.flags(&self.plan.chart.values).join(" ")),
        };
        match driver::answer(&errors, &batch) {
            DriverAnswer::Rendered(rendered) => {
                for (job, texts) in batch.iter().zip(rendered) {
                    let texts =
                        texts.map(|texts| texts.into_iter().map(|(id, text)| (id, self.shared(text))).collect());
                    self.printed.lock().insert((*job).clone(), texts.ok_or_else(Arc::default));
                }
                Ok(Vec::new())
            }
            DriverAnswer::Failed(Some(failed)) => {
                self.printed.lock().insert(batch[failed].clone(), Err(errors.into()));
                // Those that got through go last, so that the next error does not lose them again.
                Ok(vec![[&batch[failed + 1..], &batch[..failed]].concat()])
            }
            // Helm stopped before the first job, for a reason that they all share.
            DriverAnswer::Failed(None) => {
                let errors: Arc<str> = errors.into();
                self.printed.lock().extend(batch.iter().map(|job| ((*job).clone(), Err(errors.clone()))));
                Ok(Vec::new())
            }
        }
    }

    fn shared(&self, text: String) -> Arc<str> {
        let mut texts = self.texts.lock();
        texts.get(text.as_str()).cloned().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            texts.insert(text.clone());
            text
        })
    }
}

/// What the user's `-f` and `--set` come to, by Helm's own rules.
pub async fn values_of(flags: &[String]) -> Result<Value> {
    if flags.is_empty() {
        return Ok(Value::Null);
    }
    let chart = tempfile::tempdir()?;
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: values, version: 1.0.0}"),
        ("templates/all.yaml", "values: {{ toJson .Values }}"),
    ];
    files::write(
        &files.into_iter().map(|(name, text)| (name.into(), text.into())).collect::<ChartFiles>(),
        chart.path(),
    )?;
    let ended = bounded::helm([&["template".into(), chart.path().to_string_lossy().into()], flags].concat()).await?;
    let (_, json) = ended
        .output
        .split_once("\nvalues: ")
        .with_context(|| format!("Helm cannot read the values: {}", ended.errors.trim()))?;
    Ok(serde_json::from_str(json)?)
}
