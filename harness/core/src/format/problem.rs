//! What is wrong with a suite, and where.

use std::fmt;
use std::path::Path;

use serde::Serialize;

/// A place in a file, from line 1 and column 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct At {
    pub line: u32,
    pub column: u32,
}

impl At {
    pub const START: Self = Self { line: 1, column: 1 };
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct FileProblem {
    pub file: String,
    /// Absent, like `column`, when the file or folder as a whole is at fault.
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub message: String,
}

impl FileProblem {
    pub fn new(file: &Path, at: Option<At>, message: impl fmt::Display) -> Self {
        Self {
            file: file.display().to_string(),
            line: at.map(|at| at.line),
            column: at.map(|at| at.column),
            message: message.to_string(),
        }
    }
}

impl fmt::Display for FileProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line.zip(self.column) {
            Some((line, column)) => write!(f, "{}:{line}:{column}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// Every problem found, in the order of the files and their lines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Invalid {
    pub errors: Vec<FileProblem>,
}

impl Invalid {
    /// Each variant of a matrix finds the same problems again, so equal ones count once.
    pub fn new(problems: impl IntoIterator<Item = FileProblem>) -> Self {
        let mut errors: Vec<_> = problems.into_iter().collect();
        errors.sort();
        errors.dedup();
        Self { errors }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Each problem starts its own line, where editors and CI systems look for `file:line:column`.
        write!(f, "found {} problem{}:", self.errors.len(), if self.errors.len() == 1 { "" } else { "s" })?;
        self.errors.iter().try_for_each(|problem| write!(f, "\n{problem}"))
    }
}

impl std::error::Error for Invalid {}

/// The user's text in a message: on one line, and of a length that can be read.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// The one of `known` that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: &[&'a str]) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let slips = (typed.len() / 3).clamp(1, 4);
    let misspelt = known
        .iter()
        .filter(|word| word.len().abs_diff(typed.len()) <= slips)
        .map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= slips)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, word)| word);
    let shortened = || known.iter().find(|word| typed.len() >= 4 && word.starts_with(&typed));
    misspelt.or_else(shortened).copied()
}

/// The end of a message about a word that is not one of `known`.
pub fn hint(typed: &str, known: &[&str]) -> String {
    const LISTED: usize = 64;
    match nearest(typed, known) {
        Some(word) => format!("did you mean {}?", quoted(word)),
        None if known.is_empty() => "there is none to choose from".to_owned(),
        None if known.len() > LISTED => format!("choose from {}, ...", known[..LISTED].join(", ")),
        None => format!("choose from {}", known.join(", ")),
    }
}
