//! Renders every value of a chart, and has the API server judge the objects in a dry run. Nothing is installed.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use tokio::sync::oneshot;
use unkind_core::chart::{Chart, Operation, Release, ScriptWriter, Software, word};
use unkind_core::explore::{CheapResult, PlannedStep, Target, Trial, fingerprint};
use unkind_core::render::{RenderCheck, RenderFlaw, RenderReport, Surrounding};
use unkind_core::results::{Family, Impact, ProbeResult, ResultClass, Status};

use super::{CheapContext, CheapProbe};
use crate::chart::helm;
use crate::render::{self, Declined, RenderRequest};

pub const PROBE: CheapProbe =
    CheapProbe { names: &["render", "render-KEY"], feeds: &[], needs_api: true, run: |context| Box::pin(run(context)) };

/// What rendering has shown, which is done once for all the probes that ask. `None` if the target is no chart.
pub async fn report(context: &CheapContext) -> Option<&Result<RenderReport>> {
    let software = context.target.chart()?;
    Some(context.rendered.get_or_init(|| on_own_thread(software, context)).await)
}

/// Reading YAML takes seconds in all, for which the attempts on this thread must not wait.
async fn on_own_thread(software: &Software, context: &CheapContext) -> Result<RenderReport> {
    let request = request(software).context("the chart could not be fetched")?;
    let ((send_client, client), (mut send_report, report)) = (oneshot::channel(), oneshot::channel());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let thread = std::thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                report = render::try_values(&request, async { client.await.ok().flatten() }) => drop(send_report.send(report)),
                () = send_report.closed() => {}
            }
        });
    });
    let mut work = RenderWork { report, thread: Some(thread) };
    let hand_over = async {
        drop(send_client.send(context.api.clone().await));
        std::future::pending().await
    };
    tokio::select! {
        report = &mut work.report => report.context("rendering ended without a result")?,
        never = hand_over => never,
    }
}

/// When it is dropped, the thread ends its calls of Helm and removes its copies of the chart.
struct RenderWork {
    report: oneshot::Receiver<Result<RenderReport>>,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl Drop for RenderWork {
    fn drop(&mut self) {
        self.report.close();
        self.thread.take().map(std::thread::JoinHandle::join);
    }
}

fn request(software: &Software) -> Option<RenderRequest> {
    let folder = |release: &Release| release.chart().and_then(Chart::path).map(Path::to_owned);
    let release = &software.current.release;
    let supplied = software.setup.iter().flat_map(|setup| &setup.objects);
    Some(RenderRequest {
        crds: supplied.filter(|object| object.kind() == "CustomResourceDefinition").cloned().collect(),
        chart: folder(release)?,
        flags: helm::value_flags(release),
        release: release.name.clone(),
        namespace: release.namespace.clone().unwrap_or("default".into()),
        earlier: software.earlier.as_ref().and_then(|earlier| folder(&earlier.release)),
    })
}

async fn run(context: &CheapContext) -> CheapResult {
    let (Some(software), Some(report)) = (context.target.chart(), report(context).await) else {
        return CheapResult::default();
    };
    let values = &software.current.release.values;
    let (status, summary) = match report {
        Ok(report) if report.had_api => {
            (Status::Survives, format!("{} values in {} renders", report.values, report.renders))
        }
        Ok(report) => {
            (Status::Error, format!("{} values were rendered, but there was no cluster for a dry run", report.values))
        }
        Err(error) if error.is::<Declined>() => (Status::NotTried, values.without_secrets(&error.to_string())),
        Err(error) => (Status::Error, values.without_secrets(&format!("{error:#}"))),
    };
    let class = (status == Status::Error).then_some(ResultClass::Harness);
    let whole = ProbeResult::new("render", "render every value", "none", status, summary);
    let mut rows = vec![ProbeResult { family: Some(Family::Render), class, ..whole }];
    let mut names = HashSet::new();
    for flaw in report.iter().flat_map(|report| &report.flaws) {
        let name = crate::numbered(&format!("render-{}", flaw.key), |name| names.insert(name.to_owned()));
        rows.push(row(&name, flaw, &context.target, software));
    }
    CheapResult { rows, ..CheapResult::default() }
}

fn row(name: &str, flaw: &RenderFlaw, target: &Target, software: &Software) -> ProbeResult {
    let release = &software.current.release;
    let masked = |text: &str| release.values.without_secrets(text);
    let keys: Vec<_> = flaw.trial.case.choices().iter().map(|choice| choice.path.to_string()).collect();
    let title = if keys.is_empty() { "render".into() } else { format!("render with {}", keys.join(", ")) };
    let place = flaw.line.map_or_else(|| flaw.template.clone(), |line| format!("{}:{line}", flaw.template));
    let here = std::env::current_dir().unwrap_or_default();
    let further: Vec<_> = flaw.further_templates.iter().map(String::as_str).collect();
    let further =
        if further.is_empty() { String::new() } else { format!(" The same holds for {}.", further.join(", ")) };
    let summary = format!(
        "{place}: {}.{further} To see it{}: {}",
        flaw.summary,
        versions(flaw),
        helm_command(flaw, release, &here)
    );
    let status = if flaw.impact == Impact::Minor { Status::Warning } else { Status::Finding };
    let class = ResultClass::from(flaw.class);
    ProbeResult {
        family: Some(Family::Render),
        fingerprint: Some(fingerprint(&class, &flaw.identity)),
        class: Some(class),
        impact: Some(flaw.impact),
        cure: Some(flaw.advice.into()),
        values: flaw.flags.iter().filter(|flag| flag.contains('=')).map(|flag| masked(flag)).collect(),
        template: Some(flaw.template.clone()),
        line: flaw.line,
        suite: suite(name, flaw, target, software),
        ..ProbeResult::new(name, &title, "none", status, masked(&summary))
    }
}

/// What Chart.yaml must say, since no flag of `helm template` can.
fn versions(flaw: &RenderFlaw) -> String {
    let keys = [("version", Surrounding::ChartVersion), ("appVersion", Surrounding::AppVersion)];
    let set = |(key, surrounding)| {
        Some(format!(", with `{key}: {}` in Chart.yaml", flaw.trial.case.surrounding(&surrounding)?))
    };
    keys.into_iter().filter_map(set).collect()
}

/// The chart and the user's own flags, for a shell in `folder`.
fn arguments(release: &Release, folder: &Path) -> String {
    let shell = ScriptWriter { folder, timeout: Duration::ZERO, uses_copies: false };
    release.chart().map(|chart| shell.chart_and_values(release, chart)).unwrap_or_default()
}

fn helm_command(flaw: &RenderFlaw, release: &Release, folder: &Path) -> String {
    let case = &flaw.trial.case;
    let namespace = case.surrounding(&Surrounding::Namespace).map(str::to_owned).or(release.namespace.clone());
    let arguments = arguments(&Release { namespace, ..release.clone() }, folder);
    let flags: String = flaw.flags.iter().map(|flag| format!(" {}", word(flag))).collect();
    match flaw.symptom.id.check {
        RenderCheck::Lint => format!("helm lint {arguments}{flags}"),
        _ => format!(
            "helm template {} {arguments}{flags}",
            case.surrounding(&Surrounding::ReleaseName).unwrap_or(&release.name)
        ),
    }
}

/// Plain Helm where that fails by itself. It prints the other flaws without a word, so `unkind recheck` looks for those.
fn suite(name: &str, flaw: &RenderFlaw, target: &Target, software: &Software) -> Option<String> {
    let (release, folder) = (&software.current.release, &target.saved_folder);
    let script = match (flaw.symptom.id.check, &software.earlier) {
        (RenderCheck::Immutable, Some(earlier)) if flaw.trial.subject.is_none() => {
            let steps =
                vec![PlannedStep::install(&earlier.release), PlannedStep::of("upgrade", Operation::Upgrade, release)];
            return target.saved(name, &Trial { steps, ..target.baseline() });
        }
        (RenderCheck::Render | RenderCheck::Yaml, _) if versions(flaw).is_empty() => {
            format!("{} >/dev/null", helm_command(flaw, release, folder))
        }
        _ => {
            let saved = word(&serde_json::to_string(&flaw.saved()).ok()?);
            format!(r#""$UNKIND_PROGRAM" recheck {} {} --flaw {saved}"#, release.name, arguments(release, folder))
        }
    };
    target.suite_of_script(name, &script)
}
