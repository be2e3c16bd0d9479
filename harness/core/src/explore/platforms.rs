//! The platform check of one target: all that it has been seen to bring, and the rows that tell of it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::selection::ProbeSelection;
use super::target::{PlannedStep, Target, Trial};
use crate::chart::{self, Operation, Release, Setting};
use crate::class::Class;
use crate::evidence::{Evidence, Object};
use crate::manifest;
use crate::platform::{
    ImageRow, Judgement, Judgements, PlatformFlaw, PlatformReport, PlatformSoftware, PlatformValues, PlatformsReport,
    Question, Targets,
};
use crate::results::{Family, Impact, ProbeResult, ResultClass, Status};

pub struct PlatformCheck {
    targets: Targets,
    software: PlatformSoftware,
    /// By the number that `software` gave.
    sources: Vec<ObjectSource>,
    answers: Judgements,
    /// Why the chart's other values could not be tried.
    without_values: Option<String>,
}

/// How some objects came about.
#[derive(Default)]
struct ObjectSource {
    /// `None` for the steps of the user's own suite.
    release: Option<Release>,
    /// Beyond the user's own.
    settings: Vec<Setting>,
    hooks: Vec<Object>,
}

/// They replace those that were given before.
#[derive(Debug, Default, Clone)]
pub struct PlatformRows {
    pub rows: Vec<ProbeResult>,
    pub images: Vec<ImageRow>,
}

impl PlatformCheck {
    /// With what the defaults and the `ci/` files render.
    pub fn new(targets: Targets, chart: Option<&chart::Software>) -> Self {
        let software = PlatformSoftware::named(chart.map_or("", |chart| &chart.current.release.name));
        let mut check =
            Self { targets, software, sources: Vec::new(), answers: Judgements::new(), without_values: None };
        let Some(chart) = chart else { return check };
        let of_file = |file: &chart::CiFile| {
            let values = manifest::parse(&file.text).map(|parsed| parsed.value).unwrap_or_default();
            PlatformValues::written(vec!["--values".into(), format!("ci/{}", file.name())], &values)
        };
        let files = chart.ci_files.iter().map(|file| (of_file(file), &file.rendered));
        for (values, rendered) in [(PlatformValues::default(), &chart.current)].into_iter().chain(files) {
            let objects = [rendered.objects.as_slice(), &rendered.tests].concat();
            check.add(values, rendered.release.clone(), Vec::new(), &objects);
        }
        check
    }

    pub fn add_nodes(&mut self, kind_config: &Value, node_image: Option<&str>) {
        self.software.add_nodes(kind_config, node_image);
    }

    /// `objects` are those that `values` change, on top of `base`.
    pub fn add_tried(
        &mut self,
        base: &Release,
        settings: Vec<Setting>,
        values: &Value,
        is_guess: bool,
        objects: &[Object],
    ) {
        if let Some(values) = PlatformValues::tried(flags(&settings), values, is_guess) {
            self.add(values, base.with_settings(&settings), settings, objects);
        }
    }

    fn add(&mut self, values: PlatformValues, release: Release, settings: Vec<Setting>, objects: &[Object]) {
        self.software.add(values, objects);
        let hooks = objects.iter().filter(|object| !hook_of(object).is_empty()).cloned().collect();
        self.sources.push(ObjectSource { release: Some(release), settings, hooks });
    }

    /// An attempt that installs an earlier release is left out, as that release's images are past mending. So is one
    /// with several releases, whose objects have names that no user's have.
    pub fn add_attempt(&mut self, trial: &Trial, evidence: &Evidence) {
        if trial.is_side_by_side() {
            return;
        }
        let current = self.sources.first().and_then(|source| source.release.as_ref());
        let releases: Vec<_> = trial.steps.iter().filter_map(|step| Some(&step.operation.as_ref()?.1)).collect();
        let mut source = ObjectSource::default();
        if let Some(current) = current {
            let is_current = releases.iter().all(|release| release.source == current.source);
            let Some(release) = releases.last().filter(|_| is_current) else { return };
            let added = release.values.settings.iter().filter(|setting| !current.values.settings.contains(setting));
            source = ObjectSource { release: Some((*release).clone()), settings: added.cloned().collect(), ..source };
        }
        let values: Value = source.settings.iter().map(|setting| (setting.key.clone(), setting.text.clone())).collect();
        self.software.add_attempt(PlatformValues::written(flags(&source.settings), &values), evidence);
        self.sources.push(source);
    }

    /// `None` once all the values have been added.
    pub fn set_why_values_lack(&mut self, why: Option<String>) {
        self.without_values = why.map(|why| format!("the images that other values bring are not known: {why}"));
    }

    pub fn open_questions(&self) -> BTreeSet<Question> {
        let mut questions = self.software.questions(&self.targets.platforms);
        questions.retain(|question| !self.answers.contains_key(question));
        questions
    }

    pub fn record(&mut self, question: Question, answer: Judgement) {
        self.answers.insert(question, answer);
    }

    pub fn forget(&mut self, is_outdated: impl Fn(&Question) -> bool) {
        self.answers.retain(|question, _| !is_outdated(question));
    }

    pub fn report(&self) -> PlatformsReport {
        PlatformsReport::new(&self.software, &self.targets, &self.answers)
    }

    pub fn rows(&self, target: &Target, selection: &ProbeSelection) -> PlatformRows {
        let PlatformsReport { platforms, images } = self.report();
        let mut wanted = Vec::new();
        for report in &platforms {
            let mut rows = Vec::from_iter(whole_row(report));
            let lack = self.without_values.iter().filter(|_| report.not_meant.is_none());
            let name = format!("{}-values", report.platform.check_name());
            rows.extend(lack.map(|why| row(report, &name, Status::NotTried, why)));
            rows.extend(report.flaws.iter().map(|flaw| self.flaw_row(report, flaw, target)));
            rows.extend(
                report.unchecked.iter().map(|image| row(report, &image.name, Status::NotTried, &image.summary)),
            );
            let whole = report.platform.check_name();
            wanted.extend(rows.into_iter().filter(|row| selection.admits(&[&row.name, &whole])));
        }
        PlatformRows { rows: wanted, images }
    }

    fn flaw_row(&self, report: &PlatformReport, flaw: &PlatformFlaw, target: &Target) -> ProbeResult {
        // The nodes' image comes with no values, and with no install.
        let source = self.sources.get(flaw.values).filter(|_| flaw.object.is_some());
        let steps = source.and_then(|source| source.steps_to(flaw)).filter(|_| flaw.counts);
        let suite = steps.and_then(|steps| target.saved(&flaw.name, &Trial { steps, ..target.baseline() }));
        let (status, impact) =
            if flaw.counts { (Status::Finding, Impact::Install) } else { (Status::Warning, Impact::Minor) };
        ProbeResult {
            class: Some(Class::ArchMismatch.into()),
            impact: Some(impact),
            cure: Some(flaw.fix.clone()),
            fingerprint: Some(flaw.fingerprint.clone()),
            values: source.iter().flat_map(|source| &source.settings).map(Setting::assignment).collect(),
            suite: suite.map(|text| format!("{text}platforms: [{}]\n", report.platform)),
            ..row(report, &flaw.name, status, &flaw.summary)
        }
    }
}

impl ObjectSource {
    /// The fewest that make the flaw's object.
    fn steps_to(&self, flaw: &PlatformFlaw) -> Option<Vec<PlannedStep>> {
        let release = self.release.as_ref()?;
        let hook = self.hooks.iter().find(|hook| Some(hook.reference()) == flaw.object).map_or("install", hook_of);
        let more: &[(&str, Operation)] = match hook {
            _ if hook.contains("install") || release.chart().is_none() => &[],
            _ if hook.contains("test") => &[("test", Operation::Test)],
            _ if hook.contains("upgrade") => &[("upgrade", Operation::Upgrade)],
            _ if hook.contains("rollback") => &[("upgrade", Operation::Upgrade), ("rollback", Operation::Rollback)],
            _ => &[("uninstall", Operation::Uninstall)],
        };
        let more = more.iter().map(|(name, operation)| PlannedStep::of(name, *operation, release));
        Some([PlannedStep::install(release)].into_iter().chain(more).collect())
    }
}

fn hook_of(object: &Object) -> &str {
    object["metadata"]["annotations"]["helm.sh/hook"].as_str().unwrap_or_default()
}

fn flags(settings: &[Setting]) -> Vec<String> {
    settings.iter().flat_map(|setting| [setting.flag.to_string(), chart::word(&setting.assignment())]).collect()
}

/// The platform's own row. There is none where others tell that it fails, or may.
fn whole_row(report: &PlatformReport) -> Option<ProbeResult> {
    let (status, summary) = match (&report.not_meant, report.judged) {
        (Some(why), _) => (Status::Limit, why.clone()),
        _ if report.flaws.iter().any(|flaw| flaw.kind.is_gap()) => return None,
        (_, 0) if report.unchecked.is_empty() => (Status::NotTried, "no image was found to check".into()),
        (_, count) if !report.unchecked.is_empty() => {
            let all = count + report.unchecked.len();
            let summary = format!("no gap in the {count} of {all} images that could be checked");
            (!report.is_promised && count > 0).then_some((Status::Survives, summary))?
        }
        (_, 1) => (Status::Survives, "its one image would start".into()),
        (_, count) => (Status::Survives, format!("all {count} images would start")),
    };
    Some(row(report, &report.platform.check_name(), status, &summary))
}

fn row(report: &PlatformReport, name: &str, status: Status, summary: &str) -> ProbeResult {
    let is_untried = status == Status::NotTried;
    ProbeResult {
        family: Some(Family::Platform),
        class: is_untried.then_some(ResultClass::NotTried),
        is_required: is_untried && report.is_promised,
        ..ProbeResult::new(name, &format!("run on {}", report.platform), "none", status, summary.into())
    }
}
