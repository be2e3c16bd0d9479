//! A copy of the chart for the driver to run in, with as little in it as a call needs, since Helm parses all of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::Mutex;
use unkind_core::render::driver::{self, RenderJob};
use unkind_core::render::{ChartFiles, RenderPlan, TemplateId};

use super::files;

pub struct ChartCopy<'a> {
    plan: &'a RenderPlan,
    files: &'a ChartFiles,
    folder: PathBuf,
    /// The templates that only the jobs which name them need, and those of them that are there now.
    optional: BTreeSet<TemplateId>,
    present: Mutex<BTreeSet<TemplateId>>,
}

impl<'a> ChartCopy<'a> {
    pub fn new(plan: &'a RenderPlan, files: &'a ChartFiles, folder: PathBuf) -> Result<Self> {
        let templates = &plan.chart.templates;
        let optional: BTreeSet<_> = plan.rendered().into_iter().filter(|id| plan.stands_alone(*id)).collect();
        let left_out: BTreeSet<_> = optional.iter().map(|id| templates[*id].path()).collect();
        // The schema would judge only the base values, and takes long. Plain Helm applies it to each finding.
        // Other files are slow to load, and far slower for a template that calls `deepCopy` on its context.
        let reads_files = templates.iter().any(|template| template.source.contains("Files"));
        let copied = |(name, bytes): (&String, &Vec<u8>)| {
            let bytes = match name.rsplit('/').next().unwrap_or_default() {
                _ if left_out.contains(name.as_str()) => return None,
                _ if name.starts_with("templates/") || name.contains("/templates/") => driver::for_copy(bytes).into(),
                "values.schema.json" | ".helmignore" => return None,
                "Chart.yaml" | "values.yaml" | "requirements.yaml" => bytes.clone(),
                _ => reads_files.then(|| bytes.clone())?,
            };
            Some((name.clone(), bytes))
        };
        files::write(&files.iter().filter_map(copied).collect::<ChartFiles>(), &folder)?;
        Ok(Self { plan, files, folder, optional, present: Mutex::default() })
    }

    /// Makes it ready for jobs that agree in their outer part.
    pub fn prepare(&self, jobs: &[&RenderJob]) -> Result<&Path> {
        let path = |id: &TemplateId| self.plan.chart.templates[*id].path();
        let needed: BTreeSet<_> =
            jobs.iter().flat_map(|job| job.templates.intersection(&self.optional)).copied().collect();
        let mut present = self.present.lock();
        for id in present.difference(&needed) {
            std::fs::remove_file(self.folder.join(path(id)))?;
        }
        let template = |id| (path(id).to_owned(), driver::for_copy(&self.files[path(id)]).into());
        let mut added: ChartFiles = needed.difference(&present).map(template).collect();
        let metadata = self.plan.metadata_in(&jobs[0].case);
        added
            .insert("Chart.yaml".into(), metadata.map_or_else(|| self.files["Chart.yaml"].clone(), String::into_bytes));
        added.insert(self.plan.driver_path(), self.plan.driver(jobs).into());
        files::write(&added, &self.folder)?;
        *present = needed;
        Ok(&self.folder)
    }
}
