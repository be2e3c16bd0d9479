//! A first suite for a chart, a kustomization or a folder of manifests.

mod legs;
#[cfg(test)]
mod tests;
mod text;
mod workflow;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use unkind_core::chart::{Software, objects};
use unkind_core::suite::{self, ImageSource};

use crate::chart::{self, Request, SoftwareReader};
pub use legs::{HopelessLeg, hopeless_leg};
use text::Draft;
pub use workflow::Workflow;

const SCHEMA_FILE: &str = "unkind.schema.json";

/// Writes the suite to `out` with the schema beside it, replacing neither, and gives what the user should be told.
pub async fn write(request: &Request, out: &Path) -> Result<Vec<String>> {
    if out.symlink_metadata().is_ok() {
        bail!("{} already exists, and init overwrites nothing: choose another file with --out", out.display());
    }
    let folder = out.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let draft = draft(request, folder).await?;
    let suite = format!("# yaml-language-server: $schema={SCHEMA_FILE}\n{}", draft.text());
    fs::create_dir_all(folder)
        .and_then(|()| create(out, &suite))
        .with_context(|| format!("could not write {}", out.display()))?;

    let mut warnings = draft.warnings;
    for secret in draft.software.current.release.values.secrets() {
        warnings.push(format!("a secret from --set is not in the suite: export it as {}", secret.variable));
    }
    if folder.join("Chart.yaml").exists() {
        warnings
            .push("Helm packs every file in a chart's folder into the release: add `unkind*` to .helmignore".into());
    }
    let schema = folder.join(SCHEMA_FILE);
    if let Err(error) = create(&schema, &format!("{:#}\n", suite::schema()))
        && error.kind() != io::ErrorKind::AlreadyExists
    {
        warnings.push(format!("could not write {}, so editors will offer no help: {error}", schema.display()));
    }
    Ok(warnings)
}

fn create(file: &Path, text: &str) -> io::Result<()> {
    File::create_new(file)?.write_all(text.as_bytes())
}

async fn draft(request: &Request, folder: &Path) -> Result<Draft> {
    let (folder, ci_files) = (chart::real_path(folder)?, request.ci_files());
    let mut reader = SoftwareReader::new(request, &folder, false)?;
    // As in chart-testing, a suite for CI installs the defaults only where there is nothing else.
    let mut software = reader.read(&ci_files, ci_files.is_empty()).await?;
    software.samples.retain(|sample| !sample.release.is_spare_sample());
    let mut warnings = std::mem::take(&mut reader.warnings);
    for file in software.ci_files.iter().filter(|file| file.rendered.objects.is_empty()) {
        warnings.push(format!("the chart renders nothing with ci/{}", file.name()));
    }
    software.current.release.values.starts_with_variant = !ci_files.is_empty();
    if let Some(earlier) = &mut software.earlier {
        let mut takes_all = !ci_files.is_empty();
        for file in &ci_files {
            takes_all &= chart::helm::template(&earlier.release.with_file(file)).await.is_ok();
        }
        earlier.release.values.starts_with_variant = takes_all;
    }
    let has_tests = can_run_tests(&software, &mut warnings).await;
    Ok(Draft { software, folder: folder.clone(), has_tests, warnings })
}

async fn can_run_tests(software: &Software, warnings: &mut Vec<String>) -> bool {
    let images = objects::images(text::variants(software).flat_map(|rendered| &rendered.tests));
    for name in images.keys() {
        let is_local = software.local_images.iter().any(|image| image.source == ImageSource::Name(name.clone()));
        if !is_local && chart::is_unpublished(name).await {
            warnings.push(format!("the chart's tests are left out, as Docker cannot find {name}"));
            return false;
        }
    }
    !images.is_empty()
}
