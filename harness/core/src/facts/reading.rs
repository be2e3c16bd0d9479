//! What a text says, as facts. Stored, a reading holds none of the text's words, so it holds no secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::fact::ErrorFact;
use super::{TextSource, excerpt, statement};
use crate::class::Class;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// What decides the class. Of class `unknown` when the text gives a reason of its own.
    pub deciding: Option<LoggedError>,
    /// The latest error of each other class that fits.
    pub others: Vec<LoggedError>,
    /// Of a node's log or kind's output, every error that is not taken lightly: the reason may come long before the end.
    pub of_the_machine: Vec<LoggedError>,
    /// The last words of the program that failed, or else the last statement.
    pub ending: Option<LastLine>,
    /// The installer says that it removed what it had made, as Helm does with `--atomic` and with hooks.
    pub rolled_back: bool,
    /// GitHub marked a step of this log as failed.
    pub step_failed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedError {
    pub fact: ErrorFact,
    pub line: u64,
    /// The program gave up with these words.
    pub fatal: bool,
    /// How many statements follow it, other than errors.
    pub trailing: usize,
    #[serde(skip)]
    pub text: String,
    /// The part of `text` that gave the fact, in its [`super::plain`] form.
    #[serde(skip)]
    pub words: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastLine {
    pub line: u64,
    /// It is marked as an error.
    pub is_error: bool,
    /// It tells of something that went wrong, marked or not.
    pub complains: bool,
    /// It may be about a request to the API server.
    pub is_about_a_request: bool,
    /// Something did not answer, or had not started.
    pub could_not_connect: bool,
    #[serde(skip)]
    pub text: String,
}

impl Reading {
    pub fn class(&self) -> Class {
        self.deciding.as_ref().map_or(Class::Unknown, |error| error.fact.class)
    }

    /// The deciding error first.
    pub fn errors(&self) -> impl Iterator<Item = &LoggedError> {
        self.deciding.iter().chain(&self.others)
    }

    pub fn ends_in_error(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.is_error)
    }

    /// The same facts, with the words that `text` has at their lines.
    fn quoting(mut self, source: TextSource, text: &str) -> Self {
        let excerpt = excerpt::read(text.as_bytes()).expect("reading from memory cannot fail");
        let statements = statement::statements(&excerpt.failure);
        let at = |line| match source {
            TextSource::Status { .. } | TextSource::Refusal { .. } => text.to_owned(),
            _ => statements.iter().rfind(|one| one.line <= line).map(|one| one.text.clone()).unwrap_or_default(),
        };
        for error in self.deciding.iter_mut().chain(&mut self.others).chain(&mut self.of_the_machine) {
            (error.text, error.words) = (at(error.line), String::new());
        }
        if let Some(ending) = &mut self.ending {
            ending.text = at(ending.line);
        }
        self
    }
}

/// What texts said before they were masked, by the digest of the masked text. A password such as `denied` or `found`
/// takes with it the words that gave a fact.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings(BTreeMap<String, Reading>);

impl Readings {
    /// The one way in which the diagnosis of an attempt reads text.
    pub fn read(&self, source: TextSource, text: &str) -> Reading {
        match self.0.get(&digest(text)) {
            Some(before_masking) => before_masking.clone().quoting(source, text),
            None => super::read(source, text),
        }
    }

    /// Keeps the facts of `text`, if `masked` no longer gives them.
    pub fn keep(&mut self, source: TextSource, text: &str, masked: &str) {
        if text == masked {
            return;
        }
        let [before, after] = [text, masked].map(|text| super::read(source, text).quoting(source, ""));
        if before != after {
            self.0.insert(digest(masked), before);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}
