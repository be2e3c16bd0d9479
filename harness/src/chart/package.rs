//! Telling what a path holds, and how helm or kubectl is pointed at it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use unkind_core::chart::objects::is_object;
use unkind_core::chart::{Chart, Input, Manifests, Place, Source};
use unkind_core::evidence::Object;

use super::yaml;
use crate::program::Program;

const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The longest name that Helm gives a release.
const NAME_CHARS: usize = 53;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PackageKind {
    Chart,
    Kustomization,
    Manifests,
}

pub struct Package {
    kind: PackageKind,
    place: Place,
    found: FoundManifests,
}

/// What a search for plain manifests found.
#[derive(Default)]
struct FoundManifests {
    files: Vec<PathBuf>,
    objects: Vec<Object>,
    /// Whether there are other files that `kubectl apply --recursive` would trip over.
    is_mixed: bool,
    /// Charts and kustomizations in folders below.
    packages: Vec<PathBuf>,
}

impl Package {
    /// The package under test.
    pub fn current(given: &Path) -> Result<Self> {
        let remote = given.to_str().filter(|_| !given.exists()).and_then(|text| Self::remote(text, PackageKind::Chart));
        remote.map_or_else(|| Self::at(given), Ok)
    }

    /// The release that this one is upgraded from.
    pub fn earlier(&self, from: &str) -> Result<Self> {
        if !Path::new(from).exists() {
            let forms = if self.is_chart() {
                "a path, REPO/CHART@VERSION or oci://HOST/CHART@VERSION"
            } else {
                "a path or a URL"
            };
            let remote = Self::remote(from, self.kind);
            return remote.with_context(|| format!("there is nothing at {from}: name the earlier release by {forms}"));
        }
        let package = Self::at(Path::new(from))?;
        ensure!(
            package.is_chart() == self.is_chart(),
            "only one of the two releases is a chart, and Helm upgrades only what Helm installed: name two of a kind"
        );
        Ok(package)
    }

    pub fn is_chart(&self) -> bool {
        self.kind == PackageKind::Chart
    }

    fn at(given: &Path) -> Result<Self> {
        fs::metadata(given).with_context(|| format!("could not read {}", given.display()))?;
        let mut path = real_path(given)?;
        if path.ends_with("Chart.yaml") || KUSTOMIZATION_FILES.iter().any(|name| path.ends_with(name)) {
            path.pop();
        }
        let is_archive = path.extension().is_some_and(|extension| extension == "tgz");
        let kind = if is_archive { PackageKind::Chart } else { kind_of(&path) };
        let mut found = FoundManifests::default();
        if kind == PackageKind::Manifests {
            found.search(&path)?;
            if found.files.is_empty() {
                let advice = match found.packages.first() {
                    Some(package) => format!("did you mean {}?", package.display()),
                    None => "name a folder with a Chart.yaml, a kustomization.yaml or Kubernetes YAML".to_owned(),
                };
                bail!("{} is not a chart or a kustomization, and holds no manifests: {advice}", given.display());
            }
        }
        Ok(Self { kind, place: Place::Path(path), found })
    }

    fn remote(text: &str, kind: PackageKind) -> Option<Self> {
        let is_chart = kind == PackageKind::Chart;
        let in_repository = is_chart && text.matches('/').count() == 1 && text.starts_with(char::is_alphanumeric);
        let is_url = text.contains("://") && text.starts_with(char::is_alphabetic);
        // An `@` may also come before a digest, or after a user's name in a URL.
        let versioned = text.rsplit_once('@').filter(|(_, version)| is_chart && !version.contains([':', '/']));
        let (reference, version) = versioned.map_or((text, None), |(chart, version)| (chart, Some(version.to_owned())));
        let kind = if kind == PackageKind::Kustomization && is_yaml_or_json(Path::new(text)) {
            PackageKind::Manifests
        } else {
            kind
        };
        let place = Place::Remote { reference: reference.into(), version };
        (is_url || in_repository).then(|| Self { kind, place, found: FoundManifests::default() })
    }

    /// A name that suits both the suite and a Helm release.
    pub fn name(&self, source: &Source) -> Result<String> {
        let path = match (source, &self.place) {
            (Source::Chart(chart), _) => chart.path(),
            (_, Place::Path(path)) => Some(path.as_path()),
            (_, Place::Remote { .. }) => None,
        };
        let path = path.context("only a package that can be read names a suite")?;
        let mut name = if self.is_chart() { stem(path) } else { project_name(path) };
        if self.is_chart() && path.is_dir() {
            let chart = yaml::read(&path.join("Chart.yaml"))?.pop().unwrap_or_default();
            ensure!(
                chart["type"] != "library",
                "{name} is a library chart, which cannot be installed: name a chart that uses it"
            );
            name = chart["name"].as_str().map_or(name, str::to_owned);
        }
        let name = name.to_ascii_lowercase();
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut name = words.join("-");
        name.truncate(NAME_CHARS);
        // The names of Services are made from it, and they must start with a letter.
        let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('-');
        Ok(if name.is_empty() { "app" } else { name }.to_owned())
    }

    /// Those of a local kustomization or manifests.
    pub async fn objects(&self) -> Result<Vec<Object>> {
        let (PackageKind::Kustomization, Place::Path(path)) = (self.kind, &self.place) else {
            return Ok(self.found.objects.clone());
        };
        let text = Program::new("kubectl").arg("kustomize").arg(path).output().await?;
        yaml::objects(&text).context("the rendered manifests could not be read")
    }

    /// For steps that run in `folder`.
    pub fn source(&self, objects: &[Object], folder: &Path) -> Result<Source> {
        let place = self.place.clone();
        let inputs = match (self.kind, &self.place) {
            (PackageKind::Chart, _) => return Ok(Source::Chart(Chart { place, copy: None, repositories: None })),
            (PackageKind::Kustomization, _) => vec![Input::Kustomization(place)],
            // kubectl would also try to apply the suite, its schema and its results.
            (_, Place::Path(path)) if path.is_dir() && (self.found.is_mixed || folder.starts_with(path)) => {
                let named = |file: &PathBuf| plain(file.clone()).map(|file| Input::File(Place::Path(file)));
                self.found.files.iter().map(named).collect::<Result<_>>()?
            }
            (_, Place::Path(path)) if path.is_dir() => vec![Input::Folder(path.clone())],
            _ => vec![Input::File(place)],
        };
        Ok(Source::Manifests(Manifests::new(inputs, objects)))
    }
}

impl FoundManifests {
    fn search(&mut self, path: &Path) -> Result<()> {
        if !path.is_dir() {
            // A file that is not about Kubernetes need not be valid.
            let bytes = fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
            let documents =
                if String::from_utf8_lossy(&bytes).contains("apiVersion") { yaml::read(path)? } else { Vec::new() };
            match documents.iter().any(is_object) {
                true => self.files.push(path.to_owned()),
                false => self.is_mixed = true,
            }
            self.objects.extend(documents.into_iter().filter(is_object).map(Object::from));
            return Ok(());
        }
        let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.with_context(|| format!("could not list {}", path.display()))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, is_folder) = (entry.path(), entry.file_type()?.is_dir());
            if !(is_folder || is_yaml_or_json(&path) && path.is_file()) {
                continue;
            }
            // The evidence of an earlier run holds copies of objects.
            if entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "unkind-results" {
                self.is_mixed = true;
            } else if kind_of(&path) != PackageKind::Manifests {
                self.is_mixed = true;
                self.packages.push(path);
            } else {
                self.search(&path)?;
            }
        }
        Ok(())
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// kubebuilder keeps a project's manifests in `config/default`, and its name in the file `PROJECT`.
fn project_name(path: &Path) -> String {
    let in_config = path.ends_with("config/default") || path.ends_with("dist/install.yaml");
    let Some(project) = path.ancestors().nth(2).filter(|_| in_config) else { return stem(path) };
    let described = yaml::read(&project.join("PROJECT")).ok().and_then(|mut documents| documents.pop());
    let name = described.as_ref().and_then(|project| project["projectName"].as_str());
    name.map_or_else(|| project.file_name().unwrap_or_default().to_string_lossy().into_owned(), String::from)
}

fn kind_of(folder: &Path) -> PackageKind {
    if folder.join("Chart.yaml").exists() {
        PackageKind::Chart
    } else if KUSTOMIZATION_FILES.iter().any(|name| folder.join(name).exists()) {
        PackageKind::Kustomization
    } else {
        PackageKind::Manifests
    }
}

pub(super) fn is_yaml_or_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
}

/// The path with its links resolved, as a step's `..` will see it, though its last parts may not exist yet.
pub fn real_path(path: &Path) -> Result<PathBuf> {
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
    plain(real)
}

fn plain(path: PathBuf) -> Result<PathBuf> {
    let is_plain = path.to_str().is_some_and(|text| !text.contains(char::is_control));
    ensure!(is_plain, "{path:?} cannot be written in a suite: rename it to plain text");
    Ok(path)
}
