//! What a suite can name outside itself.

use std::env::VarError;
use std::path::{Path, PathBuf};

use super::FileProblem;

/// The files and variables around a suite. The defaults have none.
pub trait Host {
    /// The absolute folder of a file.
    fn folder_of(&self, file: &Path) -> PathBuf {
        file.parent().unwrap_or(file).to_owned()
    }

    /// At most [`super::limits::FILE_BYTES`] of UTF-8.
    fn text(&self, file: &Path) -> Result<String, FileProblem> {
        Err(FileProblem::new(file, None, "no such file"))
    }

    fn is_file(&self, _path: &Path) -> bool {
        false
    }

    /// The paths that match, sorted and relative to `folder`.
    fn glob(&self, _folder: &Path, _pattern: &str) -> Result<Vec<String>, String> {
        Ok(Vec::new())
    }

    fn variable(&self, _name: &str) -> Result<String, VarError> {
        Err(VarError::NotPresent)
    }
}

impl Host for () {}
