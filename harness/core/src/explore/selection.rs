//! `--probe`, `--skip` and `--shard`.

use super::target::Target;
use crate::plan::Shard;
use crate::suite::{Pattern, hint};

#[derive(Debug, Clone, Default)]
pub struct ProbeSelection {
    /// Empty means all.
    pub probes: Vec<Pattern>,
    pub skips: Vec<Pattern>,
    pub shard: Option<Shard>,
}

impl ProbeSelection {
    /// Less what the target's own settings skip.
    pub fn of(&self, target: &Target) -> Self {
        Self { skips: [self.skips.as_slice(), &target.skips].concat(), ..self.clone() }
    }

    /// Whether a probe that goes by any of these names is wanted.
    pub fn admits(&self, names: &[&str]) -> bool {
        Pattern::admits(&self.probes, names) && !names.iter().any(|name| self.skips(name))
    }

    pub fn skips(&self, name: &str) -> bool {
        self.skips.iter().any(|skip| skip.matches(name))
    }

    /// Whether any probe of a kind, such as `with-KEY`, could be.
    pub fn may_admit(&self, kind: &str) -> bool {
        let is_asked = self.probes.is_empty() || self.probes.iter().any(|pattern| may_match(pattern, kind));
        is_asked && !self.skips(kind)
    }

    /// The plan is dealt out by lots, which are the same on every machine.
    pub fn has_lot(&self, lot: usize) -> bool {
        self.shard.is_none_or(|shard| lot % shard.count as usize + 1 == shard.index as usize)
    }

    /// Refuses a pattern that can match no probe of these kinds, and a selection that leaves none.
    pub fn check(&self, kinds: &[&str]) -> Result<(), String> {
        for (flag, patterns) in [("--probe", &self.probes), ("--skip", &self.skips)] {
            if let Some(pattern) = patterns.iter().find(|pattern| !kinds.iter().any(|kind| may_match(pattern, kind))) {
                return Err(format!("{flag} {pattern} matches no probe; {}", hint(&pattern.to_string(), kinds)));
            }
        }
        if kinds.iter().any(|kind| self.may_admit(kind)) { Ok(()) } else { Err("--skip leaves no probe to try".into()) }
    }
}

fn may_match(pattern: &Pattern, kind: &str) -> bool {
    let Some(fixed) = kind.find(char::is_uppercase).map(|end| &kind[..end]) else { return pattern.matches(kind) };
    let text = pattern.to_string();
    let literal = text.find(['*', '?', '[', '{']).map(|end| &text[..end]);
    text.starts_with(fixed) || literal.is_some_and(|literal| fixed.starts_with(literal))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_matched_against_the_kinds_before_their_probes_are_known() {
        let kinds = ["drain", "with-KEY", "upgrade-with-KEY", "upgrade"];
        for (probe, skip, expected) in [
            ("with-auth.*", "drain", "with-KEY"),
            ("up*", "upgrade", "upgrade-with-KEY"),
            ("upgrade", "drain", "upgrade"),
            ("*", "*with-*", "drain upgrade"),
            ("w*", "with-a", "with-KEY"),
        ] {
            let [probes, skips] = [probe, skip].map(|text| vec![text.parse().unwrap()]);
            let selection = ProbeSelection { probes, skips, shard: None };
            assert_eq!(selection.check(&kinds), Ok(()));
            assert_eq!(
                kinds.into_iter().filter(|kind| selection.may_admit(kind)).collect::<Vec<_>>().join(" "),
                expected
            );
        }
        let mistyped = ProbeSelection { probes: vec!["drian".parse().unwrap()], ..ProbeSelection::default() };
        assert!(mistyped.check(&kinds).unwrap_err().contains("drain"));
    }
}
