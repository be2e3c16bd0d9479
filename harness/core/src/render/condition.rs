//! What a template's `if` asks of the values, and the ways to make it hold.

use std::sync::Arc;

use serde_json::Value;

use super::path::{ValuePath, is_truthy};

/// How many ways are kept for one condition.
const MAX_WAYS: usize = 6;
/// A larger condition is taken as unknown, so that helpers which call helpers cannot make it explode.
const MAX_TERMS: usize = 60;

#[derive(Debug, Clone, PartialEq)]
pub enum BranchCondition {
    Fixed(bool),
    Unknown,
    Is(ValuePath, Test),
    Not(Arc<BranchCondition>),
    /// All of these, and the number of terms in them.
    All(Arc<[BranchCondition]>, usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Test {
    Truthy,
    Present,
    Equals(Value),
    Above(i64),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Demand {
    pub path: ValuePath,
    pub test: Test,
    pub must_hold: bool,
    /// Whether the base values meet it already.
    pub is_met: bool,
}

/// Demands that together make a condition hold.
pub type Way = Vec<Demand>;

impl Test {
    pub fn holds(&self, value: Option<&Value>) -> bool {
        let Some(value) = value.filter(|value| !value.is_null()) else { return false };
        match self {
            Self::Truthy => is_truthy(value),
            Self::Present => true,
            Self::Equals(other) => spelling(value).eq_ignore_ascii_case(&spelling(other)),
            Self::Above(bound) => spelling(value).parse().is_ok_and(|number: f64| number > *bound as f64),
        }
    }
}

/// Templates compare through `toString` and `lower` so often that `true` and `"True"` are taken as one.
pub(super) fn spelling(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl BranchCondition {
    pub fn negated(self) -> Self {
        match self {
            Self::Fixed(holds) => Self::Fixed(!holds),
            Self::Unknown => Self::Unknown,
            Self::Not(inner) => (*inner).clone(),
            other => Self::Not(Arc::new(other)),
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| !matches!(part, Self::Fixed(true))).collect();
        parts.dedup();
        let terms = parts.iter().map(Self::terms).sum();
        match parts.as_slice() {
            _ if parts.iter().any(|part| matches!(part, Self::Fixed(false))) => Self::Fixed(false),
            [] => Self::Fixed(true),
            [only] => only.clone(),
            _ if terms > MAX_TERMS => Self::Unknown,
            _ => Self::All(parts.into(), terms),
        }
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::all(parts.into_iter().map(Self::negated)).negated()
    }

    /// The values that it asks about.
    pub fn paths(&self) -> Vec<&ValuePath> {
        match self {
            Self::Fixed(_) | Self::Unknown => Vec::new(),
            Self::Is(path, _) => vec![path],
            Self::Not(inner) => inner.paths(),
            Self::All(parts, _) => parts.iter().flat_map(Self::paths).collect(),
        }
    }

    fn terms(&self) -> usize {
        match self {
            Self::Not(inner) => inner.terms(),
            Self::All(_, terms) => *terms,
            _ => 1,
        }
    }

    /// None if it cannot be told.
    pub fn holds<'a>(&self, value_at: &impl Fn(&ValuePath) -> Option<&'a Value>) -> Option<bool> {
        match self {
            Self::Fixed(holds) => Some(*holds),
            Self::Unknown => None,
            Self::Is(path, test) => Some(test.holds(value_at(path))),
            Self::Not(inner) => inner.holds(value_at).map(|holds| !holds),
            Self::All(parts, _) => all_hold(parts.iter().map(|part| part.holds(value_at))),
        }
    }

    /// The ways to make it `wanted`, the one with the fewest changes to `base` first.
    pub fn ways(&self, wanted: bool, base: &Value) -> Vec<Way> {
        match self {
            Self::Fixed(holds) if *holds != wanted => Vec::new(),
            Self::Fixed(_) | Self::Unknown => vec![Vec::new()],
            Self::Is(path, test) => {
                let is_met = test.holds(path.find(base)) == wanted;
                vec![vec![Demand { path: path.clone(), test: test.clone(), must_hold: wanted, is_met }]]
            }
            Self::Not(inner) => inner.ways(!wanted, base),
            Self::All(parts, _) if wanted => {
                parts.iter().fold(vec![Vec::new()], |ways, part| both(&ways, &part.ways(true, base)))
            }
            Self::All(parts, _) => shortest(parts.iter().flat_map(|part| part.ways(false, base)).collect()),
        }
    }
}

/// False if any is, and otherwise unknown if any is.
pub fn all_hold(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return answer,
            None => so_far = None,
            Some(true) => {}
        }
    }
    so_far
}

/// The ways that satisfy one of `first` and one of `second`.
pub fn both(first: &[Way], second: &[Way]) -> Vec<Way> {
    let pairs = first.iter().flat_map(|left| second.iter().map(move |right| (left, right)));
    let joined = pairs
        .filter(|(left, right)| !left.iter().any(|one| right.iter().any(|other| one.contradicts(other))))
        .map(|(left, right)| left.iter().chain(right.iter().filter(|new| !left.contains(new))).cloned().collect());
    shortest(joined.collect())
}

fn shortest(mut ways: Vec<Way>) -> Vec<Way> {
    ways.sort_by_key(|way| way.iter().filter(|demand| !demand.is_met).count());
    ways.dedup();
    ways.truncate(MAX_WAYS);
    ways
}

impl Demand {
    fn contradicts(&self, other: &Self) -> bool {
        let rules_out = |one: &Self, other: &Self| match &one.test {
            Test::Equals(value) if one.must_hold => other.test.holds(Some(value)) != other.must_hold,
            test => *test == other.test && one.must_hold != other.must_hold,
        };
        self.path == other.path && (rules_out(self, other) || rules_out(other, self))
    }
}
