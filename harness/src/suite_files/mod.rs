//! Suites on disk: finding them among files and folders, and the files and variables that they name.

mod find;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::env::VarError;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use find::is_suite;

use crate::report::output;
use unkind_core::suite::{self, At, FileProblem, Host, Invalid, Overrides, Suite, limits};

/// Reads the suites in files and folders, in the order given. A file that is named twice counts once.
pub fn load(paths: &[PathBuf], overrides: &Overrides) -> Result<Vec<Suite>, Invalid> {
    let mut found = find::suites(paths);
    for file in &found.passed_over {
        output::err(format_args!(
            "note: {} is not taken for a suite; if it is one, name it to see what it lacks",
            file.display()
        ));
    }
    let mut seen = HashSet::new();
    found.files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.clone())));
    let texts = found.files.iter().map(|file| Ok((file.as_path(), ThisMachine.text(file)?)));
    suite::read(texts.chain(found.problems.into_iter().map(Err)), overrides, &ThisMachine)
}

/// Reads a suite held in memory, as if it were saved as `file`.
pub fn parse(text: &str, file: &Path, overrides: &Overrides) -> Result<Vec<Suite>, Invalid> {
    suite::read([Ok((file, text.to_owned()))], overrides, &ThisMachine)
}

/// Of another file of settings, within the limits of a suite.
pub fn text(file: &Path) -> Result<String, FileProblem> {
    ThisMachine.text(file)
}

/// As much of a file as a suite may hold, and one byte more.
fn head_of(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

struct ThisMachine;

impl Host for ThisMachine {
    fn folder_of(&self, file: &Path) -> PathBuf {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let folder = file.parent().unwrap_or(&file);
        fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned())
    }

    fn text(&self, file: &Path) -> Result<String, FileProblem> {
        let bytes =
            head_of(file).map_err(|error| FileProblem::new(file, None, format!("cannot read this file: {error}")))?;
        if bytes.len() > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES >> 20;
            return Err(FileProblem::new(file, None, format!("the file is larger than the limit of {limit} MiB")));
        }
        String::from_utf8(bytes).map_err(|error| {
            let good = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            let column = good.chars().rev().take_while(|c| *c != '\n').count() as u32 + 1;
            let at = At { line: good.matches('\n').count() as u32 + 1, column };
            FileProblem::new(file, Some(at), "not UTF-8 text; save the file as UTF-8")
        })
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn glob(&self, folder: &Path, pattern: &str) -> Result<Vec<String>, String> {
        let full = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches =
            glob::glob_with(&full.to_string_lossy(), options).map_err(|error| format!("not a glob: {}", error.msg))?;
        let mut files = Vec::new();
        for path in matches.take(limits::VARIANTS + 1) {
            let path = path.map_err(|error| error.to_string())?;
            let relative = path.strip_prefix(folder).unwrap_or(&path);
            files.push(relative.to_str().ok_or(format!("the name {relative:?} is not UTF-8"))?.to_owned());
        }
        files.sort();
        Ok(files)
    }

    fn variable(&self, name: &str) -> Result<String, VarError> {
        std::env::var(name)
    }
}
