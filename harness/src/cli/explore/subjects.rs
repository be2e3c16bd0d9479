//! From the paths and flags of `explore`, and each chart's own settings, to its targets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use tempfile::TempDir;
use unkind_core::chart::{ChartSettings, SETTINGS_FILE, relative};
use unkind_core::explore::{Nodes, ProbeSelection, Target};
use unkind_core::suite::{Pattern, Suite, slug};

use super::Args;
use crate::chart::{self, HelmOptions, Request, SoftwareReader};
use crate::cli::{Stop, output};
use crate::explore::{self, Checked, SavedSuites, Subject};
use crate::repository::Member;
use crate::suite_files;

/// What `--variant values=GLOB` knows a chart's defaults by.
const NO_VALUES: &str = "/dev/null";

pub struct Subjects<'a> {
    pub args: &'a Args,
    pub selection: &'a ProbeSelection,
    pub out: &'a Path,
    pub are_several: bool,
    /// They hold the copies of charts, and must last as long as the run.
    pub copies: Vec<TempDir>,
    pub names: HashSet<String>,
}

impl Subjects<'_> {
    /// An error tells what is wrong with each, so that one run is enough to mend them all.
    pub async fn read_all(&mut self, members: &[Member]) -> Result<Vec<Subject>, Stop> {
        let (mut subjects, mut last_stop) = (Vec::new(), None);
        for member in members {
            match self.read(member).await {
                Ok(subject) => subjects.push(subject),
                Err(stop) => {
                    if let Some(Stop { error, .. }) = last_stop.replace(stop) {
                        output::err(format_args!("error: {error:#}"));
                    }
                }
            }
        }
        last_stop.map_or(Ok(subjects), Err)
    }

    async fn read(&mut self, member: &Member) -> Result<Subject, Stop> {
        let name = self.are_several.then(|| self.free_name(&member.path));
        let out = name.as_ref().map_or(self.out.into(), |name| self.out.join(name));
        let saved = SavedSuites::new(&out);
        let (mut target, mut base) = match is_suite(&member.path) {
            true => (self.of_suite(&member.path)?, None),
            false => self.with_base(member, &saved).await?,
        };
        let accepted_file = Subject::accepted_file_of(&member.path);
        target.gate.accepted = Subject::read_accepted(&accepted_file).map_err(Stop::usage)?;
        target.suite.name = name.unwrap_or(target.suite.name);
        target.suite.platforms.extend(self.args.platform.iter().cloned());
        base.iter_mut().for_each(|base| base.suite.platforms.clone_from(&target.suite.platforms));
        let checked = |target| Checked::new(target, self.selection, self.args.session.node_image.as_deref());
        Ok(Subject { current: checked(target), base: base.map(checked), out, saved, accepted_file })
    }

    /// That of its folder or file, with a number if that is taken.
    fn free_name(&mut self, path: &Path) -> String {
        let path = chart::real_path(path).unwrap_or(path.into());
        let path = if path.ends_with("Chart.yaml") { path.with_file_name("") } else { path };
        let stem = if path.is_dir() { path.file_name() } else { path.file_stem() };
        let stem = slug(&stem.unwrap_or_default().to_string_lossy());
        crate::numbered(&stem, |name| self.names.insert(name.into()))
    }

    fn of_suite(&self, path: &Path) -> Result<Target, Stop> {
        let Args { from, helm, setup, sample, one, .. } = self.args;
        if from.is_some() || !helm.is_empty() || !setup.is_empty() || !sample.is_empty() {
            let flags = "--from, --values, --set, --setup, --sample and --namespace";
            return Err(Stop::usage(anyhow!("{flags} are for a chart or manifests; a suite's steps say those")));
        }
        let suites = suite_files::load(&[path.into()], &one.overrides()).map_err(Stop::usage)?;
        Ok(Target::new(one.choose(suites)?, None))
    }

    /// The target, and the same at `--since` if it was there and can be read.
    async fn with_base(&mut self, member: &Member, saved: &SavedSuites) -> Result<(Target, Option<Target>), Stop> {
        let settings = settings_of(&member.path).map_err(Stop::usage)?;
        let mut request = self.request(member, &settings);

        let (mut base, mut upgraded, mut notes) = (None, None, Vec::new());
        if let Some(path) = &member.base {
            let has_objects = |target: &Target| target.software.iter().all(|base| !base.current.objects.is_empty());
            base = self.of_software(&request.at_base(path), saved).await.ok().filter(has_objects);
            if base.is_none() {
                notes.push("the chart did not render at the base, so all findings count".into());
            } else if request.from.is_none() {
                // The base may refuse values that are new, which is no fault of the change.
                request.from = Some(path.to_string_lossy().into_owned());
                upgraded = self.of_software(&request, saved).await.ok();
                request.from = None;
                if upgraded.is_none() {
                    notes.push("the base does not render with today's values, so no upgrade is tried".into());
                }
            }
        }
        let upgrades_from_base = upgraded.is_some();
        let mut target = match upgraded {
            Some(target) => target,
            None => self.of_software(&request, saved).await?,
        };
        self.warn_of(&mut target, member);
        target.notes.extend(notes);
        target.gate.since.clone_from(&self.args.since);
        target.gate.upgrades_from_base = upgrades_from_base;
        target.base = base.as_ref().and_then(|base| base.software.clone());
        target.suite.platforms = settings.platforms;
        base.iter_mut().chain([&mut target]).for_each(|target| target.skips.clone_from(&settings.skip));
        Ok((target, base))
    }

    /// The flags win over the chart's own settings.
    fn request(&self, member: &Member, settings: &ChartSettings) -> Request {
        let flags = self.args;
        let helm = HelmOptions {
            values: [settings.values.as_slice(), &flags.helm.values].concat(),
            set: [settings.set.as_slice(), &flags.helm.set].concat(),
            namespace: flags.helm.namespace.clone().or(settings.namespace.clone()),
        };
        let setup = [flags.setup.as_slice(), &settings.setup].concat();
        let samples = [flags.sample.as_slice(), &settings.samples].concat();
        Request { path: member.path.clone(), from: flags.from.clone(), helm, setup, samples }
    }

    /// Prints what reading it has noted, as far as that matters to the probes that are wanted.
    fn warn_of(&self, target: &mut Target, member: &Member) {
        if !["sample-NAME", "crash-NAME"].iter().any(|kind| self.selection.may_admit(kind)) {
            target.notes.retain(|note| note != chart::NO_SAMPLE);
        }
        let whose = if self.are_several { format!("{}: ", member.path.display()) } else { String::new() };
        for warning in &target.notes {
            output::err(format_args!("warning: {whose}{warning}"));
        }
    }

    async fn of_software(&mut self, request: &Request, saved: &SavedSuites) -> Result<Target, Stop> {
        let (folder, overrides) = (chart::real_path(saved.folder()).map_err(Stop::usage)?, self.args.one.overrides());
        let outline = "{version: 1, name: explore, steps: [{name: install, run: 'true'}]}";
        let outline =
            suite_files::parse(outline, &folder.join("unkind.yaml"), &overrides).map_err(Stop::usage)?.remove(0);
        let (ci_files, wants_defaults) = self.chosen_variants(&outline, request.ci_files(), &folder)?;

        let mut reader = SoftwareReader::new(request, &folder, true)?;
        let named = |error: anyhow::Error| match self.are_several {
            true => error.context(format!("{}, whose own flags go in its {SETTINGS_FILE}", request.path.display())),
            false => error,
        };
        let software = reader.read(&ci_files, wants_defaults).await.map_err(named).map_err(Stop::usage)?;
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot write to {}: choose another --out", saved.folder().display()))?;
        // Annotations point at the chart, as the suite is in no file.
        let file = Some(request.path.join("Chart.yaml")).filter(|chart| chart.exists()).unwrap_or(request.path.clone());
        // Suites share a cluster only if their `setup` runs in one folder.
        let steps_folder = if self.are_several { chart::real_path(self.out)? } else { folder.clone() };
        let suite = Suite { name: software.current.release.name.clone(), file, folder: steps_folder, ..outline };
        let kind_config = overrides.kind_config.map(std::path::absolute).transpose()?;
        let users_config = |path: PathBuf| [(Nodes::AsGiven, path.to_string_lossy().into_owned())].into();
        let saved_configs = kind_config.map_or(saved.configs.clone(), users_config);
        let SoftwareReader { scratch, warnings, .. } = reader;
        self.copies.push(scratch);
        Ok(Target { saved_configs, saved_folder: folder, notes: warnings, ..Target::new(suite, Some(software)) })
    }

    /// The ci files that `--variant` leaves, and whether it leaves the defaults.
    fn chosen_variants(
        &self,
        outline: &Suite,
        mut files: Vec<PathBuf>,
        folder: &Path,
    ) -> Result<(Vec<PathBuf>, bool), Stop> {
        let names = files.iter().map(|file| relative(file, folder)).chain([NO_VALUES.into()]);
        let variant =
            |name: String| Suite { name: name.clone(), variant: [("values".into(), name)].into(), ..outline.clone() };
        let chosen = self.args.one.filter(names.map(variant).collect())?;
        let is_chosen = |name: &str| chosen.iter().any(|suite| suite.name == name);
        files.retain(|file| is_chosen(&relative(file, folder)));
        Ok((files, is_chosen(NO_VALUES)))
    }
}

/// Any other file is a packed chart, a kustomization or a manifest.
pub fn is_suite(path: &Path) -> bool {
    path.is_file() && suite_files::is_suite(path, false)
}

fn settings_of(target: &Path) -> anyhow::Result<ChartSettings> {
    let file =
        if target.ends_with("Chart.yaml") { target.with_file_name(SETTINGS_FILE) } else { target.join(SETTINGS_FILE) };
    let Some(text) = explore::text_of(&file)? else { return Ok(ChartSettings::default()) };
    let check_skip = |skip: &Pattern| {
        ProbeSelection { skips: vec![skip.clone()], ..ProbeSelection::default() }.check(&explore::kind_names())
    };
    Ok(ChartSettings::parse(&text, &file, &Path::exists, &check_skip)?)
}
