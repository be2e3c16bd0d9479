//! The text of the suite.

use std::path::PathBuf;
use std::time::Duration;

use unkind_core::chart::suite_text::{self, list};
use unkind_core::chart::{Operation, Release, Rendered, ScriptWriter, Software, objects, relative};
use unkind_core::evidence::Object;
use unkind_core::suite::{Action, Expect, Step, yaml_text};

/// Helm's own default, spelt out so that it is plain where to change it.
const TIMEOUT: Duration = Duration::from_secs(300);

/// All that the suite is written from.
pub struct Draft {
    pub software: Software,
    /// The suite's.
    pub folder: PathBuf,
    pub has_tests: bool,
    pub warnings: Vec<String>,
}

/// What the suite installs, as far as it could be rendered.
pub fn variants(software: &Software) -> impl Iterator<Item = &Rendered> {
    let all = software.ci_files.iter().map(|file| &file.rendered).chain([&software.current]);
    all.filter(|rendered| !rendered.objects.is_empty())
}

impl Draft {
    pub fn text(&self) -> String {
        let Software { current, earlier, local_images, .. } = &self.software;
        let release = &current.release;
        let mut text: String = self.warnings.iter().map(|warning| comment(&format!("Warning: {warning}"))).collect();
        text += &suite_text::head(&release.name, &self.matrix(), release, local_images);
        let setup = earlier.iter().chain([current]).flat_map(|rendered| self.shell().setup(&rendered.release));
        text += &list("setup", setup.map(|command| yaml_text(&command)));
        text += &list("steps", self.steps());
        if self.has_tests {
            text += &format!("healthy:\n  run: {}\n", self.step("test", Operation::Test, release).run);
        }
        let expect = Expect { no_leftovers: true, ..Expect::default() };
        let uninstall = Step { expect, ..self.step("uninstall", Operation::Uninstall, release) };
        let deletions =
            self.software.samples.iter().rev().map(|sample| self.sample_step("delete", Operation::Uninstall, sample));
        text += &list("teardown", deletions.chain([uninstall]).map(|step| suite_text::step(&step)));
        text + &list("scenarios", self.scenarios())
    }

    fn shell(&self) -> ScriptWriter<'_> {
        ScriptWriter { folder: &self.folder, timeout: TIMEOUT, uses_copies: false }
    }

    fn step(&self, name: &str, operation: Operation, release: &Release) -> Step {
        Step { retry: None, ..self.shell().step(name, operation, release) }
    }

    fn sample_step(&self, verb: &str, operation: Operation, Rendered { release, .. }: &Rendered) -> Step {
        let expect = Expect { children_follow: true, ..Expect::default() };
        Step { expect, ..self.step(&format!("{verb}-{}", release.name), operation, release) }
    }

    fn in_every_variant(&self, holds: impl Fn(&[Object]) -> bool) -> bool {
        variants(&self.software).next().is_some() && variants(&self.software).all(|rendered| holds(&rendered.objects))
    }

    fn has_workload(&self) -> bool {
        self.in_every_variant(|objects| objects.iter().any(objects::rolls_out))
    }

    /// A glob, so that a file which is added later is a variant too.
    fn matrix(&self) -> String {
        let Some(folder) = self.software.ci_files.first().and_then(|file| file.path.parent()) else {
            return String::new();
        };
        let folder = glob::Pattern::escape(&relative(folder, &self.folder));
        format!("matrix:\n  values: {}\n", yaml_text(&format!("{folder}/*-values.yaml")))
    }

    fn steps(&self) -> Vec<String> {
        let Software { current, earlier, .. } = &self.software;
        // With no claim, the expectation would have nothing to judge.
        let has_claim = |objects: &[Object]| !objects::claims(objects).is_empty();
        let keeps_data = self.in_every_variant(has_claim);
        let (first, expect) = match earlier {
            None => (
                self.step("install", Operation::Install, &current.release),
                Expect { no_changes: true, ..Expect::default() },
            ),
            Some(earlier) => (
                Step { precondition: true, ..self.step("install-earlier", Operation::Install, &earlier.release) },
                Expect { keeps_data: keeps_data && has_claim(&earlier.objects), ..Expect::default() },
            ),
        };
        let upgrade = Step { expect, ..self.step("upgrade", Operation::Upgrade, &current.release) };
        let mut steps = vec![suite_text::step(&first), suite_text::step(&upgrade)];
        if self.has_workload() {
            let (action, expect) = (Some(Action::RestartWorkloads), Expect { keeps_data, ..Expect::default() });
            let restart = suite_text::step(&Step { action, expect, ..Step::new("restart", "") });
            steps.push(restart + " # expect max_downtime: 0s, if you promise none");
        }
        let creations =
            self.software.samples.iter().map(|sample| self.sample_step("create", Operation::Install, sample));
        steps.extend(creations.map(|step| suite_text::step(&step)));
        steps
    }

    /// Those whose fault is sure to hit.
    fn scenarios(&self) -> Vec<String> {
        let has_balancer = self.in_every_variant(|objects| objects.iter().any(objects::is_load_balancer));
        let is_pulling = self.in_every_variant(|objects| objects::images(objects).values().any(|never| !never));
        let first_sample = self.software.samples.first().map(|sample| &sample.release.name);
        let crash = first_sample.map(|name| format!("{{type: kill-pod, after_writes: 1, during: create-{name}}}"));
        let scenarios = [
            (has_balancer, "slow-load-balancer", "{type: slow-load-balancer, delay: 30s}"),
            (
                is_pulling && self.has_workload() && self.software.earlier.is_none(),
                "slow-pulls",
                "{type: slow-image-pull, delay: 10s}",
            ),
            (self.has_workload(), "killed-pod", "{type: kill-pod, during: restart}"),
            (crash.is_some(), "killed-operator", crash.as_deref().unwrap_or_default()),
        ];
        let possible = scenarios.into_iter().filter(|(can_hit, ..)| *can_hit);
        possible.map(|(_, name, fault)| format!("name: {name}\n    faults: [{fault}]")).collect()
    }
}

fn comment(text: &str) -> String {
    let lines = text.split(char::is_control).filter(|line| !line.trim().is_empty());
    lines.map(|line| format!("# {line}\n")).collect()
}
