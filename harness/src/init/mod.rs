//! A first suite for a chart, a kustomization or a folder of manifests.

mod contents;
mod package;
mod scripts;
#[cfg(test)]
mod tests;
mod text;
mod tools;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use contents::Contents;
use package::{Kind, Package};

use unkind_core::suite;

const SCHEMA_FILE: &str = "unkind.schema.json";

#[derive(Debug)]
pub struct Draft {
    pub text: String,
    pub warnings: Vec<String>,
}

/// A suite for `path`, to be saved in `suite_folder` or read as if it were there.
pub fn draft(path: &Path, from: Option<&str>, suite_folder: &Path) -> Result<Draft> {
    let survey = Survey::of(path, from, suite_folder)?;
    Ok(Draft { text: text::suite(&survey), warnings: survey.warnings })
}

/// Writes the suite to `out` with the schema beside it, replacing neither, and gives what the user should be told.
pub fn write(path: &Path, from: Option<&str>, out: &Path) -> Result<Vec<String>> {
    if out.symlink_metadata().is_ok() {
        bail!("{} already exists, and init overwrites nothing: choose another file with --out", out.display());
    }
    let folder = out.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let Draft { text, mut warnings } = draft(path, from, folder)?;
    let suite = format!("# yaml-language-server: $schema={SCHEMA_FILE}\n{text}");
    fs::create_dir_all(folder)
        .and_then(|()| create(out, &suite))
        .with_context(|| format!("could not write {}", out.display()))?;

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

/// All that the suite is written from.
struct Survey {
    name: String,
    current: Release,
    earlier: Option<Release>,
    /// Those of the releases' images that the local engine has, each with whether it must be preloaded.
    local_images: Vec<(String, bool)>,
    warnings: Vec<String>,
}

struct Release {
    kind: Kind,
    /// How helm or kubectl is told of it, from the suite's folder, quoted for a shell.
    arguments: String,
    /// Empty if it could not be rendered.
    contents: Contents,
}

impl Survey {
    fn of(path: &Path, from: Option<&str>, suite_folder: &Path) -> Result<Self> {
        let folder = real_path(suite_folder)?;
        let current = Package::at(path)?;
        let earlier = from.map(|from| Package::earlier(from, current.kind).context("--from")).transpose()?;
        let name = current.name()?;

        let mut warnings = Vec::new();
        let mut release = |package: &Package| -> Result<Release> {
            let contents = package.render(&name).unwrap_or_else(|error| {
                warnings.push(format!("the suite lists no images and may need edits, because {error:#}"));
                Contents::default()
            });
            Ok(Release { kind: package.kind, arguments: package.arguments(&folder)?, contents })
        };
        let (current, earlier) = (release(&current)?, earlier.as_ref().map(release).transpose()?);

        let mut images = current.contents.images.clone();
        for (image, preload) in earlier.iter().flat_map(|release| &release.contents.images) {
            *images.entry(image.clone()).or_default() |= preload;
        }
        // The engine may store an image in another form than its registry did, and so under another digest.
        images.retain(|image, _| !image.contains('@'));
        let local = tools::local_images(images.keys())?;
        let local_images = images.into_iter().filter(|(image, _)| local.contains(image)).collect();
        Ok(Self { name, current, earlier, local_images, warnings })
    }
}

/// The path with its links resolved, as a step's `..` will see it, though its last parts may not exist yet.
fn real_path(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("could not resolve {}", path.display()))?;
    let (existing, mut real) = path
        .ancestors()
        .find_map(|ancestor| Some((ancestor, fs::canonicalize(ancestor).ok()?)))
        .with_context(|| format!("could not resolve {}", path.display()))?;
    for part in path.strip_prefix(existing)? {
        if part == ".." {
            real.pop();
        } else {
            real.push(part);
        }
    }
    Ok(real)
}
