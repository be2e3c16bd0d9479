//! Finding suites among files and folders.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::problem::{nearest, quoted};
use super::{Invalid, Overrides, Problem, Suite, read};

/// Reads the suites in files and folders, in the order given. A file that is named twice counts once.
pub fn load(paths: &[PathBuf], overrides: &Overrides) -> Result<Vec<Suite>, Invalid> {
    let mut problems = Vec::new();
    let mut files = find(paths, &mut problems);
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.clone())));

    let mut suites = Vec::new();
    let mut owners: HashMap<String, &Path> = HashMap::new();
    for file in &files {
        let outcome = match read::text_of(file) {
            Ok(text) => read::document(&text, file, overrides),
            Err(problem) => {
                problems.push(problem);
                continue;
            }
        };
        if let Some((name, at)) = &outcome.name {
            let mut names = [name].into_iter().chain(outcome.suites.iter().map(|suite| &suite.name));
            let clash = names.find_map(|name| {
                let owner = *owners.entry(name.clone()).or_insert(file);
                (owner != file).then(|| format!("the suite name {} is taken by {}", quoted(name), owner.display()))
            });
            problems.extend(clash.map(|clash| Problem::new(file, Some(*at), format!("{clash}; rename one of them"))));
        }
        problems.extend(outcome.problems);
        suites.extend(outcome.suites);
    }
    if problems.is_empty() { Ok(suites) } else { Err(Invalid::new(problems)) }
}

fn find(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        search(path, false, &mut files, problems);
        if files.len() == before {
            let message = "no suite in this folder; a suite is a .yaml or .yml file with version, name and steps, \
                           and `unkind init` writes one";
            problems.push(Problem::new(path, None, message));
        }
    }
    files
}

fn search(folder: &Path, in_chart: bool, files: &mut Vec<PathBuf>, problems: &mut Vec<Problem>) {
    let mut entries = match fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(entries) => entries,
        Err(error) => return problems.push(Problem::new(folder, None, format!("cannot list this folder: {error}"))),
    };
    entries.sort_by_key(fs::DirEntry::file_name);
    let in_chart = in_chart || folder.join("Chart.yaml").exists();
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
        if name.starts_with('.') {
            continue;
        }
        // This does not follow links, which could lead in a circle.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search(&path, in_chart, files, problems);
        } else if (name.ends_with(".yaml") || name.ends_with(".yml")) && is_suite(&path, &name, in_chart) {
            files.push(path);
        }
    }
}

/// Whether a file was meant as a suite. One mistake in a suite must not change the answer.
pub fn is_suite(path: &Path, name: &str, in_chart: bool) -> bool {
    if path.exists() && !path.is_file() {
        return false;
    }
    // A file that cannot be read may be a suite, and loading it says what is wrong.
    let Ok(bytes) = read::head_of(path) else { return true };
    // Without its NULs a file in UTF-16 shows its keys, and is refused by name instead of passed over.
    let text = String::from_utf8_lossy(&bytes).replace(['\0', '\u{feff}', '\u{fffd}'], "");
    let top = read::outline(&text);
    let near = |word: &str| top.iter().any(|(key, _)| nearest(key, &[word]).is_some());
    let exactly = |word: &str| top.iter().find(|(key, _)| key == word).map(|(_, value)| value.as_str());

    let has_work = (near("steps") || near("scenarios")) && (text.contains("run") || text.contains("faults"));
    let may_be_values = in_chart || name.contains("values");
    let has_header = exactly("version") == Some("1") && near("name") && exactly("apiVersion").is_none();
    name == "unkind.yaml" || has_work || (has_header && (near("steps") || !may_be_values))
}
