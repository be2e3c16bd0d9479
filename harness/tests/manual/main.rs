//! The manual against the product. `UNKIND_BLESS=1 cargo test --test manual` rewrites the pages that are generated.

mod command_lines;
mod command_reference;
mod links;
mod probes;
mod suite_reference;
mod suites;
mod workflows;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    /// The fenced blocks in one language.
    fn blocks(&self, language: &str) -> Vec<String> {
        captured(&format!(r"(?ms)^```{language}\n(.*?)^```"), &self.text)
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<Page> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .chain([root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| Page { text: fs::read_to_string(&path).unwrap(), path }).collect()
}

fn captured(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|captures| captures[1].to_owned()).collect()
}

/// Compares a generated page with the one in docs, or rewrites that.
fn assert_current(name: &str, title: &str, source: &str, body: &str) {
    const REWRITE: &str = "UNKIND_BLESS=1 cargo test --test manual";
    let page = format!("# {title}\n\n<!-- Written from {source} by `{REWRITE}`. -->\n\n{body}");
    let path = root().join("docs").join(name);
    if std::env::var_os("UNKIND_BLESS").is_some() {
        // Atomically, as the other tests are reading it.
        unkind::report::replace(&path, page.as_bytes()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/{name} is stale: run `{REWRITE}`");
}
