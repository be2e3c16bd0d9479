mod files;
mod format;
mod limits;
mod properties;
mod refusals;
mod schema;
mod spellings;
mod variants;

use std::fs;

use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Four lines, so that what a test adds starts on line 5.
const HEAD: &str = "version: 1\nname: app\nsteps:\n  - {name: install, run: ./install.sh}\n";
const KIND: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";
const TWO_WORKERS: &str = "nodes: [{role: control-plane}, {role: worker}, {role: worker}]\n";

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A folder whose own name would break a careless glob.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("café [1] ").tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn parse(&self, text: &str) -> Result<Vec<Suite>, Invalid> {
        parse(text, &self.path("suite.yaml"), &Overrides::default())
    }

    fn load(&self) -> Result<Vec<Suite>, Invalid> {
        load(&[self.path("")], &Overrides::default())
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
