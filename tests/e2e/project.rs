//! A user's folder, home and commands.

#[path = "slot.rs"]
mod slot;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub use slot::Slot;

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn binary() -> String {
    std::env::var("UNKIND_BIN").expect("UNKIND_BIN is not set: run the cluster tests with tests/cluster-test")
}

/// An empty working folder, with a home and a temporary folder of its own. Dropping it removes any cluster it kept.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for folder in [project.path(""), project.home(), project.temporary()] {
            fs::create_dir(folder).unwrap();
        }
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join("work").join(path)
    }

    pub fn home(&self) -> PathBuf {
        self.0.path().join("home")
    }

    pub fn temporary(&self) -> PathBuf {
        self.0.path().join("tmp")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Copies what is in `tests/suites/NAME` into the working folder.
    pub fn copy_suites(&self, name: &str) -> &Self {
        self.shell(&format!("cp -R '{}/.' .", repository(&format!("tests/suites/{name}"))));
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env("HOME", self.home())
            .env("TMPDIR", self.temporary())
            .stdin(Stdio::null());
        // The engine is still the real user's, and the tests' own CI job is not the one under test.
        let docker_config = std::env::var_os("DOCKER_CONFIG").map(PathBuf::from);
        command.envs(
            docker_config
                .or_else(|| Some(std::env::home_dir()?.join(".docker")))
                .map(|folder| ("DOCKER_CONFIG", folder)),
        );
        for name in ["XDG_STATE_HOME", "XDG_CACHE_HOME", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"] {
            command.env_remove(name);
        }
        command
    }

    /// Runs a script that must succeed, and gives its standard output.
    pub fn shell(&self, script: &str) -> String {
        let outcome = self.outcome(self.command("bash").args(["-euo", "pipefail", "-c", script]));
        outcome.assert_exit(0);
        outcome.stdout
    }

    /// Runs `unkind` to its end. A command that makes a cluster needs a [`Slot`].
    pub fn unkind(&self, args: &[&str]) -> Outcome {
        self.outcome(self.command(&binary()).args(args))
    }

    /// `unkind run` on a cluster that tests share: for suites with the default kind config and no `setup`.
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.on_shared_cluster(self.command(&binary()).arg("run").args(args))
    }

    /// `unkind run` on clusters of its own.
    pub fn run_alone(&self, args: &[&str]) -> Outcome {
        let _slot = Slot::take();
        self.unkind(&[&["run"], args].concat())
    }

    /// Runs `unkind run`, `bisect` or `explore` on a cluster that tests share.
    pub fn on_shared_cluster(&self, command: &mut Command) -> Outcome {
        let slot = Slot::share();
        self.outcome(command.arg("--reuse").env("XDG_STATE_HOME", slot.state()))
    }

    pub fn outcome(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Outcome { code: output.status.code(), stdout, stderr, results: self.results() }
    }

    /// The results file in the default output folder; null when there is none.
    pub fn results(&self) -> Value {
        let file = self.output_file("results_");
        file.map_or(Value::Null, |file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
    }

    /// The file in the default output folder whose name begins so.
    pub fn output_file(&self, start: &str) -> Option<PathBuf> {
        let mut files = fs::read_dir(self.path("unkind-results")).ok()?.map(|entry| entry.unwrap().path());
        files.find(|file| file.file_name().unwrap().to_string_lossy().starts_with(start))
    }

    /// Checks a JUnit file against the schema in `UNKIND_JUNIT_XSD`, or only that it is well formed.
    pub fn assert_valid_junit(&self, file: &Path) {
        let mut xmllint = self.command("xmllint");
        if let Ok(schema) = std::env::var("UNKIND_JUNIT_XSD") {
            xmllint.args(["--schema", &schema]);
        }
        self.outcome(xmllint.arg("--noout").arg(file)).assert_exit(0);
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let _ = self.command(&binary()).args(["gc", "--all"]).output();
    }
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// `results_<leg>.json` as the command left it.
    pub results: Value,
}

impl Outcome {
    #[track_caller]
    pub fn assert_exit(&self, code: i32) {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
    }

    #[track_caller]
    pub fn scenario(&self, suite: &str, name: &str) -> &Value {
        let mut scenarios = self.results["scenarios"].as_array().into_iter().flatten();
        let found = scenarios.find(|scenario| scenario["suite"] == suite && scenario["name"] == name);
        found.unwrap_or_else(|| panic!("no scenario {suite} / {name}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Asserts `"passed"`, or a verdict and its class such as `"failed crash-loop"`. Gives the first attempt.
    #[track_caller]
    pub fn assert_verdict(&self, suite: &str, name: &str, expected: &str) -> &Value {
        let scenario = self.scenario(suite, name);
        let found: Vec<_> = [&scenario["verdict"], &scenario["class"]].into_iter().filter_map(Value::as_str).collect();
        assert_eq!(found.join(" "), expected, "{suite} / {name}:\n{scenario:#}");
        &scenario["attempts"][0]
    }
}
