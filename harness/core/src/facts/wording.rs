//! The ways of saying one thing.

use std::ops::Deref;

use regex::bytes::{Regex, RegexBuilder};

/// Each of its alternatives must be needed by a text in `tests`, where it is left out to see what changes.
pub struct Wording(Regex);

/// Any of the patterns, ignoring case.
pub fn any_of(patterns: &[&str]) -> Wording {
    Wording(compile(&patterns.join("|")))
}

/// ASCII only, since Unicode word boundaries rule out the fast engine.
pub fn compile(pattern: &str) -> Regex {
    let mut builder = RegexBuilder::new(pattern);
    builder.unicode(false).case_insensitive(true).multi_line(true).build().expect("a test compiles every pattern")
}

impl Deref for Wording {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        #[cfg(test)]
        if let Some(shortened) = super::tests::alternatives::stand_in(&self.0) {
            return shortened;
        }
        &self.0
    }
}
