mod format;
mod limits;
mod properties;
mod refusals;
mod schema;
mod spellings;
mod variants;

use std::env::VarError;
use std::path::Path;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Four lines, so that what a test adds starts on line 5.
const HEAD: &str = "version: 1\nname: app\nsteps:\n  - {name: install, run: ./install.sh}\n";
const KIND: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";
const TWO_WORKERS: &str = "nodes: [{role: control-plane}, {role: worker}, {role: worker}]\n";

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Files in memory, and a `PATH`.
struct Folder(BTreeMap<PathBuf, String>);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        Self(files.iter().map(|(name, text)| (Path::new("/suites").join(name), (*text).to_owned())).collect())
    }

    fn path(&self, name: &str) -> PathBuf {
        Path::new("/suites").join(name)
    }

    fn parse(&self, text: &str) -> Result<Vec<Suite>, Invalid> {
        self.parse_with(text, &Overrides::default())
    }

    fn parse_with(&self, text: &str, overrides: &Overrides) -> Result<Vec<Suite>, Invalid> {
        super::read([Ok((self.path("suite.yaml").as_path(), text.to_owned()))], overrides, self)
    }
}

impl Host for Folder {
    fn text(&self, file: &Path) -> Result<String, FileProblem> {
        Ok(self.0[file].clone())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    fn glob(&self, folder: &Path, pattern: &str) -> Result<Vec<String>, String> {
        let names = self.0.keys().map(|path| path.strip_prefix(folder).unwrap().display().to_string());
        Ok(names.filter(|name| pattern.parse::<Pattern>().unwrap().matches(name)).collect())
    }

    fn variable(&self, name: &str) -> Result<String, VarError> {
        (name == "PATH").then(|| "/usr/bin".to_owned()).ok_or(VarError::NotPresent)
    }
}

fn read(text: &str) -> Result<Vec<Suite>, Invalid> {
    parse(text, "suite.yaml".as_ref(), &Overrides::default())
}

fn one(text: &str) -> Suite {
    let [suite] = read(text).unwrap_or_else(|invalid| panic!("{invalid}\n{text}")).try_into().unwrap();
    suite
}

fn with_fault(fault: &str) -> String {
    format!("{HEAD}scenarios: [{{name: s, faults: [{fault}]}}]\n")
}

/// One mistake gets one message, with no others that only follow from it.
#[track_caller]
fn assert_refused(result: Result<Vec<Suite>, Invalid>, line: u32, words: &str) {
    let invalid = result.expect_err(words);
    let [problem] = &invalid.errors[..] else { panic!("wanted only {words:?}, but {invalid}") };
    assert!(
        problem.line == Some(line) && problem.message.contains(words),
        "wanted {words:?} on line {line}: {problem}"
    );
}

fn names(suites: &[Suite]) -> Vec<&str> {
    suites.iter().map(|suite| suite.name.as_str()).collect()
}
