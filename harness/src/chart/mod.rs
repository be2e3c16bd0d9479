//! Reading a chart, a kustomization or manifests, with no cluster and without changing them.

pub mod bounded;
mod dependencies;
pub mod helm;
mod images;
mod options;
mod package;
mod samples;
pub mod yaml;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use unkind_core::chart::{CiFile, Place, Release, Rendered, Software, Source};

pub use dependencies::local_dependencies;
use helm::Refusal;
pub use images::{is_unpublished, local_images};
pub use options::HelmOptions;
use package::Package;
pub use package::real_path;

pub const NO_SAMPLE: &str = "it installs CRDs, but no sample of them was found, so an operator has nothing to do: name a \
    custom resource with --sample FILE, or keep one in config/samples or examples";

/// What the user has named.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub path: PathBuf,
    pub from: Option<String>,
    pub helm: HelmOptions,
    pub setup: Vec<PathBuf>,
    pub samples: Vec<PathBuf>,
}

/// Software that is being read.
pub struct SoftwareReader<'a> {
    request: &'a Request,
    /// The suite's, with its links resolved.
    folder: &'a Path,
    /// The suite runs at once, so what cannot be installed is an error. Otherwise the user can still edit it.
    runs_now: bool,
    /// Holds the copies of charts, which last for as long as it does.
    pub scratch: TempDir,
    pub warnings: Vec<String>,
}

impl Request {
    /// The same of a copy of the chart as it was, with that copy's own files of values where it has them.
    pub fn at_base(&self, base: &Path) -> Self {
        let chart = real_path(&self.path).unwrap_or_default();
        let in_base = |file: &PathBuf| {
            Some(base.join(real_path(file).ok()?.strip_prefix(&chart).ok()?)).filter(|old| old.exists())
        };
        let values = self.helm.values.iter().map(|file| in_base(file).unwrap_or(file.clone())).collect();
        Self { path: base.into(), helm: HelmOptions { values, ..self.helm.clone() }, ..Self::default() }
    }

    /// The values files that chart-testing would install a local chart with, unless the user has given others.
    pub fn ci_files(&self) -> Vec<PathBuf> {
        let path = fs::canonicalize(&self.path).unwrap_or_default();
        let chart = if path.ends_with("Chart.yaml") { path.with_file_name("") } else { path };
        if !self.helm.values.is_empty() || !chart.is_absolute() || !chart.join("Chart.yaml").exists() {
            return Vec::new();
        }
        let files = fs::read_dir(chart.join("ci")).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> = files.filter(|file| file.to_string_lossy().ends_with("-values.yaml")).collect();
        files.sort();
        files
    }
}

impl<'a> SoftwareReader<'a> {
    pub fn new(request: &'a Request, folder: &'a Path, runs_now: bool) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("unkind-chart-").tempdir()?;
        Ok(Self { request, folder, runs_now, scratch, warnings: Vec::new() })
    }

    /// The first of `ci_files` that renders stands in for the defaults, if those do not or are not wanted.
    pub async fn read(&mut self, ci_files: &[PathBuf], wants_defaults: bool) -> Result<Software> {
        let package = Package::current(&self.request.path)?;
        let earlier = self.request.from.as_ref().map(|from| package.earlier(from).context("--from")).transpose()?;
        let (namespace, values) = (self.request.helm.namespace.clone(), self.request.helm.values(package.is_chart())?);
        let (source, objects) = self.source(&package, "current").await?;
        let release = Release { name: package.name(&source)?, namespace, source, values };
        let mut software = match release.chart() {
            Some(_) => self.read_chart(release, ci_files, wants_defaults).await?,
            None => Software::of(Rendered::new(release, objects)),
        };
        if let Some(package) = earlier {
            software.earlier = Some(self.read_earlier(&package, &software.current.release).await.context("--from")?);
        }
        for (path, number) in self.request.setup.iter().zip(1..) {
            let setup = self.read_setup(path, &format!("setup-{number}"), &software.current.release).await;
            software.setup.push(setup.with_context(|| format!("--setup {}", path.display()))?);
        }
        software.samples = samples::read(&self.request.samples, &self.request.path, &software)?;
        let has_crds = software.current.objects.iter().any(|object| object.kind() == "CustomResourceDefinition");
        if has_crds && software.samples.is_empty() {
            self.warnings.push(NO_SAMPLE.into());
        }
        let variants = software.ci_files.iter().map(|file| &file.rendered);
        let all = variants.chain([&software.current]).chain(&software.earlier).chain(&software.setup);
        let all = all.chain(&software.samples).flat_map(|rendered| rendered.objects.iter().chain(&rendered.tests));
        let objects: Vec<_> = all.collect();
        let mut images = local_images(objects.iter().copied()).await;
        if !software.samples.is_empty() {
            images = images::with_mentioned(images, objects.into_iter()).await;
        }
        software.local_images = images;
        Ok(software)
    }

    async fn read_chart(&mut self, release: Release, ci_files: &[PathBuf], wants_defaults: bool) -> Result<Software> {
        let (release, rendered) = self.render(release, "current").await?;
        let mut software = Software::of(Rendered::new(release.clone(), Vec::new()));
        let mut first_sound = None;
        for path in ci_files {
            let (release, text) = (release.with_file(path), fs::read(path).unwrap_or_default());
            let objects = helm::template(&release).await;
            first_sound = first_sound.or(objects.is_ok().then_some(software.ci_files.len()));
            let rendered = Rendered::new(release, objects.unwrap_or_default());
            software.ci_files.push(CiFile {
                path: path.clone(),
                text: String::from_utf8_lossy(&text).into(),
                rendered,
            });
        }
        let needs_a_value = matches!(rendered, Err(Refusal::NeedsValue(_)));
        let stand_in = if wants_defaults { first_sound.filter(|_| needs_a_value) } else { first_sound.or(Some(0)) };
        match (stand_in, rendered) {
            (Some(_), _) if !self.runs_now => {}
            (Some(place), _) => {
                let file = software.ci_files.remove(place);
                self.warnings.push(format!("explored with ci/{}, in place of the defaults", file.name()));
                software.current = file.rendered;
            }
            (None, Ok(objects)) => software.current = Rendered::new(release, objects),
            (None, Err(refusal @ (Refusal::NeedsValue(_) | Refusal::Endless(_)))) if self.runs_now => bail!(refusal),
            (None, Err(refusal)) => self.warnings.push(refusal.to_string()),
        }
        // A chart whose values cannot be read does not render either, which has been told.
        software.values = helm::values(&software.current.release).await.unwrap_or_default();
        Ok(software)
    }

    async fn read_earlier(&mut self, package: &Package, current: &Release) -> Result<Rendered> {
        let (source, objects) = self.source(package, "earlier").await?;
        let release = Release { source, ..current.clone() };
        if release.chart().is_none() {
            return Ok(Rendered::new(release, objects));
        }
        let (mut release, mut rendered) = self.render(release, "earlier").await?;
        if rendered.is_err() && self.request.helm.values.is_empty() && !release.values.files.is_empty() {
            // That ci file may be too new for it.
            release.values.files.clear();
            rendered = helm::template(&release).await;
        }
        match &rendered {
            Err(refusal @ Refusal::NeedsCluster(_)) => self.warnings.push(format!("--from: {refusal}")),
            Err(refusal) if self.runs_now => bail!("{refusal}"),
            Err(refusal) => self.warnings.push(format!("--from: {refusal}")),
            Ok(_) => {}
        }
        Ok(Rendered::new(release, rendered.unwrap_or_default()))
    }

    /// It goes into the release's namespace, where the Secrets of a chart have to be.
    async fn read_setup(&mut self, path: &Path, role: &str, current: &Release) -> Result<Rendered> {
        let package = Package::current(path)?;
        let (source, objects) = self.source(&package, role).await?;
        let (name, namespace) = (package.name(&source)?, current.namespace.clone());
        let release = Release { name, namespace, source, values: Default::default() };
        if release.chart().is_none() {
            return Ok(Rendered::new(release, objects));
        }
        let (release, rendered) = self.render(release, role).await?;
        Ok(Rendered::new(release, rendered?))
    }

    /// With the objects of manifests. A remote chart is fetched.
    async fn source(&mut self, package: &Package, role: &str) -> Result<(Source, Vec<unkind_core::evidence::Object>)> {
        let objects = package.objects().await.or_else(|error| self.put_up_with(error, true).map(|()| Vec::new()))?;
        let mut source = package.source(&objects, self.folder)?;
        if let Source::Chart(chart) = &mut source
            && let Place::Remote { reference, version } = &chart.place
        {
            match helm::pull(reference, version.as_deref(), &self.folder_for(role)?).await {
                Ok(copy) => chart.copy = Some(copy),
                Err(error) => {
                    let error =
                        error.context(format!("{reference} is not a path, and could not be fetched as a chart"));
                    self.put_up_with(error, role == "earlier" && !self.runs_now)?;
                }
            }
        }
        Ok((source, objects))
    }

    /// First fetches its dependencies, if it lacks them.
    async fn render(&mut self, mut release: Release, role: &str) -> Result<(Release, helm::TemplateResult)> {
        let rendered = helm::template(&release).await;
        let (Err(Refusal::LacksDependencies), Source::Chart(chart)) = (&rendered, &mut release.source) else {
            return Ok((release, rendered));
        };
        let path = chart.path().context("the chart could not be fetched")?.to_owned();
        chart.repositories = Some(dependencies::repositories(&path));
        match dependencies::build_in_copy(&path, &self.folder_for(role)?).await {
            Ok(copy) => chart.copy = Some(copy),
            Err(error) => {
                self.put_up_with(error.context("the chart's dependencies could not be fetched"), !self.runs_now)?
            }
        }
        let rendered = helm::template(&release).await;
        Ok((release, rendered))
    }

    fn put_up_with(&mut self, error: anyhow::Error, is_bearable: bool) -> Result<()> {
        if !is_bearable {
            return Err(error);
        }
        self.warnings.push(format!("the suite may lack images and need edits, because {error:#}"));
        Ok(())
    }

    fn folder_for(&self, role: &str) -> Result<PathBuf> {
        real_path(&self.scratch.path().join(role))
    }
}
