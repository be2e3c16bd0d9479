//! What a run tells GitHub Actions: log groups, annotations and a job summary.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Event, Format, Report};
use super::{account, markdown, output, text};
use unkind_core::results::merge::Merged;
use unkind_core::results::{Exit, ScenarioResult};

const ANNOTATION_BYTES: usize = 4000;
/// GitHub drops a step's whole summary when it is larger.
const SUMMARY_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct GitHub {
    /// The run's `--out`, where evidence paths start.
    out: PathBuf,
    format: Format,
    workspace: Option<PathBuf>,
    summary: Option<PathBuf>,
}

fn on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

impl GitHub {
    pub fn from_env() -> Option<Self> {
        let path = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        on_github().then(|| Self {
            workspace: path("GITHUB_WORKSPACE"),
            summary: path("GITHUB_STEP_SUMMARY"),
            ..Self::default()
        })
    }

    pub(super) fn for_run(self, out: &Path, format: Format) -> Self {
        Self { out: out.into(), format, ..self }
    }

    /// Adds to the step's summary. Failing at that is no reason to fail the job.
    pub fn summarise(&self, merged: &Merged) {
        let Some(path) = &self.summary else { return };
        let append = || {
            let mut file = std::fs::File::options().create(true).append(true).open(path)?;
            let room = SUMMARY_BYTES.saturating_sub(file.metadata()?.len() as usize + 1);
            match markdown::page(merged, room).as_str() {
                "" => Ok(()),
                page => file.write_all(format!("\n{page}").as_bytes()),
            }
        };
        if let Err(error) = append() {
            output::err(format_args!("note: cannot write the job summary to {}: {error}", path.display()));
        }
    }

    pub(super) fn commands(&self, event: Event<'_>) -> Vec<String> {
        match event {
            Event::ScenarioStarted { suite, scenario, .. } => {
                vec![format!("::group::{}", data(&text::line(&format!("{suite} / {scenario}"))))]
            }
            Event::ScenarioFinished { scenario, .. } => {
                std::iter::once("::endgroup::".into()).chain(self.annotation(scenario)).collect()
            }
            Event::RunFinished(results) => {
                let warnings = super::warnings::distinct(results.scenarios.iter()).into_iter();
                let warnings = warnings.map(|(scenario, warning)| {
                    let (place, title) = (self.place(scenario), property(&account::title(scenario)));
                    let words = text::start(&warning.to_string(), ANNOTATION_BYTES);
                    format!("::warning {place}title={title}::{}", data(&words))
                });
                results.unfinished.then(|| "::endgroup::".into()).into_iter().chain(warnings).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Two levels, since a step shows ten annotations of each: errors must not crowd out failures.
    fn annotation(&self, scenario: &ScenarioResult) -> Option<String> {
        let level = match scenario.verdict.exit() {
            Exit::Failed => "error",
            Exit::NoVerdict => "warning",
            _ => return None,
        };
        let place = self.place(scenario);
        let title = property(&format!("{}: {}", account::title(scenario), scenario.verdict));
        let words = format!("{}\n{}", account::headline(scenario), account::body(scenario, &self.out));
        Some(format!("::{level} {place}title={title}::{}", data(&text::start(&words, ANNOTATION_BYTES))))
    }

    fn place(&self, scenario: &ScenarioResult) -> String {
        self.in_workspace(&scenario.file).map_or(String::new(), |file| {
            format!("file={},line={},", property(&file.to_string_lossy()), scenario.line.max(1))
        })
    }

    /// GitHub finds a file only by its path from the root of the repository.
    fn in_workspace(&self, file: &str) -> Option<PathBuf> {
        let Some(workspace) = &self.workspace else { return Some(file.into()) };
        let (file, workspace) = (Path::new(file).canonicalize().ok()?, workspace.canonicalize().ok()?);
        // A checkout with `path` is below the workspace.
        let checkouts =
            file.ancestors().filter(|folder| folder.starts_with(&workspace) && folder.join(".git").exists());
        file.strip_prefix(checkouts.last().unwrap_or(&workspace)).ok().map(PathBuf::from)
    }

    /// All but the summary.
    pub(super) fn annotate(&self, event: Event<'_>) {
        for command in self.commands(event) {
            // Not through `output`, which disarms commands. The runner reads both streams, and JSON needs one to itself.
            let _ = match self.format {
                Format::Text => writeln!(std::io::stdout().lock(), "{command}"),
                Format::Json => writeln!(std::io::stderr().lock(), "{command}"),
            };
        }
    }
}

impl Report for GitHub {
    fn on(&self, event: Event<'_>) {
        if let Event::RunFinished(results) = event {
            self.summarise(&Merged::of(results, &self.out));
        }
        self.annotate(event);
    }
}

fn data(words: &str) -> String {
    text::plain(words).replace('%', "%25").replace('\n', "%0A").replace("##[", "## [")
}

fn property(words: &str) -> String {
    data(words).replace(':', "%3A").replace(',', "%2C")
}

/// On GitHub, text that its runner cannot take for a command; elsewhere, the same text.
///
/// `::stop-commands::` would not do: the runner reads standard output and standard error in no fixed order.
pub(super) fn inert(words: String) -> String {
    if on_github() { disarm(&words) } else { words }
}

/// The runner obeys `::` after any blanks at the start of a line, and `##[` anywhere. A carriage return ends a line.
pub(super) fn disarm(words: &str) -> String {
    let line =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", "| ::", 1) } else { line.into() };
    words.split_inclusive(['\n', '\r']).map(line).collect::<String>().replace("##[", "## [")
}

#[cfg(test)]
mod tests {
    use super::*;
    use unkind_core::diagnose::Class;
    use unkind_core::results::Verdict;
    use unkind_core::results::made_up::{attempt, failure, results, scenario};

    #[test]
    fn an_annotation_points_at_the_scenario_from_the_root_of_the_workspace() {
        let root = tempfile::tempdir().unwrap();
        let workspace = root.path().join("checkout");
        std::fs::create_dir_all(workspace.join("ci")).unwrap();
        let github = GitHub { workspace: Some(workspace.clone()), ..GitHub::default() };
        let annotation = |file: &str, attempt| {
            std::fs::write(workspace.join(file), "").unwrap();
            let file = workspace.join(file).display().to_string();
            github.annotation(&ScenarioResult { file, ..scenario("s", vec![attempt]) })
        };

        let inside = annotation("ci/../ci/a,b.yaml", failure(Class::CrashLoop)).unwrap();
        assert!(
            inside.starts_with("::error file=ci/a%2Cb.yaml,line=12,title=ledger / s%3A failed::crash-loop"),
            "{inside}"
        );
        let outside = annotation("../elsewhere.yaml", attempt(Verdict::Error)).unwrap();
        assert!(outside.starts_with("::warning title=ledger / s%3A error::harness"), "{outside}");
        assert_eq!(annotation("ci/a.yaml", attempt(Verdict::Passed)), None);
    }

    #[test]
    fn the_summary_is_added_to_what_the_step_wrote_and_stays_within_the_limit() {
        let summary = tempfile::NamedTempFile::new().unwrap();
        let earlier = "x".repeat(SUMMARY_BYTES - 3000);
        std::fs::write(&summary, &earlier).unwrap();
        let scenarios = (0..100).map(|number| scenario(&number.to_string(), vec![failure(Class::Unknown)])).collect();
        let github = GitHub { summary: Some(summary.path().into()), ..GitHub::default() };
        github.on(Event::RunFinished(&results("amd64", scenarios)));

        let written = std::fs::read_to_string(&summary).unwrap();
        assert!(written.len() <= SUMMARY_BYTES);
        assert!(written.strip_prefix(&earlier).unwrap().contains("100 failed on amd64-v1_34, seed 7."));
    }
}
