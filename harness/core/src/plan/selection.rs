//! Narrowing suites to what was asked for.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::{PlanError, PlannedScenario, PlannedSuite, Shard};
use crate::suite::{BASELINE, Pattern, Scenario, Suite, hint, limits};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection {
    /// Empty means all.
    pub scenarios: Vec<Pattern>,
    /// A variant must match one filter of each key that its matrix has.
    pub variants: Vec<VariantFilter>,
    pub repeat: Option<u32>,
    pub shard: Option<Shard>,
}

/// `KEY=GLOB`
#[derive(Debug, Clone, PartialEq)]
pub struct VariantFilter {
    pub key: String,
    pub value: Pattern,
}

impl FromStr for VariantFilter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("write KEY=GLOB, as in 'values=ci/ha-*'")?;
        Ok(Self { key: key.to_owned(), value: value.parse().map_err(|error| format!("{error}"))? })
    }
}

impl Selection {
    /// The selected suites and scenarios, with no attempts yet.
    pub(super) fn apply(&self, mut suites: Vec<Suite>) -> Result<Vec<PlannedSuite>, PlanError> {
        if self.repeat.is_some_and(|repeat| !(1..=limits::REPEAT).contains(&repeat)) {
            return Err(PlanError::Repeat);
        }
        self.variants.iter().try_for_each(|filter| check_variant(filter, &suites))?;
        suites.retain(|suite| self.admits(suite));
        if !self.variants.iter().all(|filter| suites.iter().any(|suite| suite.variant.contains_key(&filter.key))) {
            return Err(PlanError::NoCombination);
        }
        let names = distinct(suites.iter().flat_map(|suite| &suite.scenarios).map(|scenario| &scenario.name));
        if let Some(pattern) = self.scenarios.iter().find(|pattern| !names.iter().any(|name| pattern.matches(name))) {
            return Err(PlanError::NoScenario {
                pattern: pattern.to_string(),
                hint: hint(&pattern.to_string(), &names),
            });
        }
        Ok(suites.into_iter().map(|suite| PlannedSuite { scenarios: self.scenarios_of(&suite), suite }).collect())
    }

    fn admits(&self, suite: &Suite) -> bool {
        suite.variant.iter().all(|(key, value)| {
            let mut filters = self.variants.iter().filter(|filter| filter.key == *key).peekable();
            filters.peek().is_none() || filters.any(|filter| filter.value.matches(value))
        })
    }

    fn scenarios_of(&self, suite: &Suite) -> Vec<PlannedScenario> {
        let selected =
            |scenario: &&Scenario| scenario.name == BASELINE || Pattern::admits(&self.scenarios, &[&scenario.name]);
        let planned = |scenario: &Scenario| PlannedScenario {
            scenario: Scenario { repeat: self.repeat.unwrap_or(scenario.repeat), ..scenario.clone() },
            attempts: Vec::new(),
        };
        suite.scenarios.iter().filter(selected).map(planned).collect()
    }
}

fn check_variant(VariantFilter { key, value }: &VariantFilter, suites: &[Suite]) -> Result<(), PlanError> {
    let values = distinct(suites.iter().filter_map(|suite| suite.variant.get(key)));
    if values.is_empty() {
        let keys = distinct(suites.iter().flat_map(|suite| suite.variant.keys()));
        return Err(PlanError::NoKey { key: key.clone(), hint: hint(key, &keys) });
    }
    if !values.iter().any(|known| value.matches(known)) {
        return Err(PlanError::NoVariant { filter: format!("{key}={value}"), hint: hint(&value.to_string(), &values) });
    }
    Ok(())
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    names.map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
}
