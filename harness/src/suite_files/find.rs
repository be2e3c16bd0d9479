//! Telling suites from the other YAML in a folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use unkind_core::suite::{FileProblem, nearest, top_keys};

#[derive(Default)]
pub struct FoundSuites {
    pub files: Vec<PathBuf>,
    /// YAML that is neither a suite nor plainly something else. The user is told, since the guess may be wrong.
    pub passed_over: Vec<PathBuf>,
    pub problems: Vec<FileProblem>,
}

#[derive(PartialEq)]
enum Guess {
    Suite,
    /// Part of a chart, or an object of Kubernetes.
    Other,
    Unsure,
}

pub fn suites(paths: &[PathBuf]) -> FoundSuites {
    let mut found = FoundSuites::default();
    for path in paths {
        let before = found.files.len();
        if path.is_dir() {
            search(path, &mut found)
        } else {
            found.files.push(path.clone())
        }
        if found.files.len() == before {
            let message = "no suite in this folder; a suite is a .yaml or .yml file with version, name and steps, \
                           and `unkind init` writes one";
            found.problems.push(FileProblem::new(path, None, message));
        }
    }
    found
}

fn search(folder: &Path, found: &mut FoundSuites) {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !name_of(entry.path()).starts_with('.')) {
        let Ok(entry) = entry.map_err(|error| found.problems.push(FileProblem::new(folder, None, error))) else {
            continue;
        };
        let (path, name) = (entry.path(), name_of(entry.path()));
        if !name.ends_with(".yaml") && !name.ends_with(".yml") {
            continue;
        }
        let in_chart = path.ancestors().skip(1).take(entry.depth()).any(|above| above.join("Chart.yaml").exists());
        match guess(path, in_chart) {
            Guess::Suite => found.files.push(path.to_owned()),
            Guess::Unsure => found.passed_over.push(path.to_owned()),
            Guess::Other => {}
        }
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether a file was meant as a suite. One mistake in a suite must not change the answer.
pub fn is_suite(path: &Path, in_chart: bool) -> bool {
    guess(path, in_chart) == Guess::Suite
}

fn guess(path: &Path, in_chart: bool) -> Guess {
    if path.exists() && !path.is_file() {
        return Guess::Other;
    }
    // A file that cannot be read may be a suite, and loading it says what is wrong.
    let Ok(bytes) = super::head_of(path) else { return Guess::Suite };
    // Without its NULs a file in UTF-16 shows its keys, and is refused by name instead of passed over.
    let text = String::from_utf8_lossy(&bytes).replace(['\0', '\u{feff}', '\u{fffd}'], "");
    let (top, name) = (top_keys(&text), name_of(path));
    let near = |word: &str| top.iter().any(|(key, _)| nearest(key, &[word]).is_some());
    let exactly = |word: &str| top.iter().find(|(key, _)| key == word).map(|(_, value)| value.as_str());

    let has_work = (near("steps") || near("scenarios")) && (text.contains("run") || text.contains("faults"));
    let may_be_values = in_chart || name.contains("values");
    let has_header = exactly("version") == Some("1") && near("name") && exactly("apiVersion").is_none();
    let is_template = in_chart && path.iter().any(|folder| folder == "templates");
    if name == "unkind.yaml" || has_work || (has_header && (near("steps") || !may_be_values)) {
        Guess::Suite
    } else if is_template
        || name.contains("values")
        || ["chart.yaml", "kustomization.yaml"].contains(&&*name)
        || (exactly("apiVersion").is_some() && exactly("kind").is_some())
    {
        Guess::Other
    } else {
        Guess::Unsure
    }
}
