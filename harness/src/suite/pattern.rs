//! A glob over names.

use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobMatcher};

/// `*` matches any text, slashes too.
#[derive(Debug, Clone)]
pub struct Pattern(GlobMatcher);

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }

    /// Whether a filter lets through a thing that goes by any of `names`. An empty filter lets all through.
    pub fn admits(filter: &[Self], names: &[impl AsRef<str>]) -> bool {
        filter.is_empty() || filter.iter().any(|pattern| names.iter().any(|name| pattern.matches(name.as_ref())))
    }
}

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(Glob::new(text)?.compile_matcher()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.glob().glob())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.glob() == other.0.glob()
    }
}
