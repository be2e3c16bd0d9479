//! A glob over names.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use globset::{Glob, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::spelling::Name;

/// `*` matches any text, slashes too.
#[derive(Clone, JsonSchema)]
#[schemars(with = "String")]
pub struct Pattern {
    text: Arc<str>,
    // A set of one, because a lone glob panics when it is too complex to compile.
    set: Arc<GlobSet>,
}

impl Pattern {
    /// The text of the pattern that matches `name` and nothing else.
    pub fn escape(name: &str) -> String {
        globset::escape(&name.replace('\\', r"\\"))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.set.is_match(name)
    }

    /// Whether a filter lets through a thing that goes by any of `names`. An empty filter lets all through.
    pub fn admits(filter: &[Self], names: &[impl AsRef<str>]) -> bool {
        filter.is_empty() || filter.iter().any(|pattern| names.iter().any(|name| pattern.matches(name.as_ref())))
    }
}

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { text: text.into(), set: Arc::new(GlobSet::new([Glob::new(text)?])?) })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text, f)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Name::deserialize::<String, D>(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// For `deserialize_with`: globs over the names of Kubernetes objects and resources, which are in lower case.
pub fn lower_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Pattern>, D::Error> {
    let patterns = Vec::<Pattern>::deserialize(deserializer)?;
    patterns.iter().map(|pattern| pattern.text.to_lowercase().parse().map_err(de::Error::custom)).collect()
}
