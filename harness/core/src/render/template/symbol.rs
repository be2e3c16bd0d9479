//! What an expression stands for, in terms of the chart's values.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use crate::render::condition::{BranchCondition, Test};
use crate::render::path::{PathStep, ValuePath, is_truthy};

#[derive(Debug, Clone)]
pub enum Symbol {
    /// Nothing that can be followed. Whatever went into it has been noted as read.
    Unknown,
    Literal(Value),
    Value(ValuePath),
    /// The top context of the chart whose values are at this path.
    Root(ValuePath),
    /// `.Release`, `.Capabilities.APIVersions` and their like, by name.
    Builtin(String),
    /// Shared, since `set` changes it for all who hold it.
    Dict(Rc<RefCell<BTreeMap<String, Symbol>>>),
    List(Rc<[Symbol]>),
    Test(BranchCondition),
    /// Each of these when its condition holds.
    Choice(Rc<[(BranchCondition, Symbol)]>),
}

impl Symbol {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn choice(options: impl IntoIterator<Item = (BranchCondition, Self)>) -> Self {
        let flat = options.into_iter().flat_map(|(outer, symbol)| {
            symbol
                .options()
                .into_iter()
                .map(move |(inner, symbol)| (BranchCondition::all([outer.clone(), inner]), symbol))
        });
        Self::Choice(flat.filter(|(when, _)| !matches!(when, BranchCondition::Fixed(false))).collect())
    }

    /// None of them is a `Choice`.
    pub fn options(&self) -> Vec<(BranchCondition, Self)> {
        match self {
            Self::Choice(options) => options.to_vec(),
            other => vec![(BranchCondition::Fixed(true), other.clone())],
        }
    }

    pub fn map(&self, change: impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::Choice(options) => Self::choice(options.iter().map(|(when, symbol)| (when.clone(), change(symbol)))),
            other => change(other),
        }
    }

    /// The values that it may be.
    pub fn paths(&self) -> Vec<ValuePath> {
        match self {
            Self::Value(path) => vec![path.clone()],
            Self::Choice(options) => options.iter().flat_map(|(_, symbol)| symbol.paths()).collect(),
            _ => Vec::new(),
        }
    }

    /// A dict less a `Values` that is the chart's own, which a context has already.
    pub fn without_all_values(&self) -> Self {
        let Self::Dict(entries) = self else { return self.clone() };
        let mut entries = entries.borrow().clone();
        entries.retain(|key, entry| key != "Values" || entry.paths() != [ValuePath::default()]);
        Self::Dict(Rc::new(entries.into()))
    }

    /// Any one of its entries.
    pub fn entry(&self) -> Self {
        let any =
            |symbols: Vec<Self>| Self::choice(symbols.into_iter().map(|symbol| (BranchCondition::Unknown, symbol)));
        self.map(|symbol| match symbol {
            Self::Value(path) => Self::Value(path.join(PathStep::Each)),
            Self::Root(scope) => Self::Value(scope.clone()),
            Self::List(items) => any(items.to_vec()),
            Self::Dict(entries) => any(entries.borrow().values().cloned().collect()),
            _ => Self::Unknown,
        })
    }

    pub fn passes(&self, test: &Test) -> BranchCondition {
        match (self, test) {
            (Self::Literal(value), Test::Truthy) => BranchCondition::Fixed(is_truthy(value)),
            (Self::Literal(value), _) => BranchCondition::Fixed(test.holds(Some(value))),
            (Self::Value(path), _) => BranchCondition::Is(path.clone(), test.clone()),
            (Self::Root(_), Test::Truthy) => BranchCondition::Fixed(true),
            (Self::List(items), Test::Truthy) => BranchCondition::Fixed(!items.is_empty()),
            (Self::Test(condition), Test::Truthy) => condition.clone(),
            (Self::Test(condition), Test::Equals(_)) if test.holds(Some(&Value::Bool(true))) => condition.clone(),
            (Self::Test(condition), Test::Equals(_)) if test.holds(Some(&Value::Bool(false))) => {
                condition.clone().negated()
            }
            (Self::Choice(options), _) => BranchCondition::any(
                options.iter().map(|(when, symbol)| BranchCondition::all([when.clone(), symbol.passes(test)])),
            ),
            _ => BranchCondition::Unknown,
        }
    }

    pub fn truth(&self) -> BranchCondition {
        self.passes(&Test::Truthy)
    }
}
