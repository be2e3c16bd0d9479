//! The conditions in a status, as loosely as operators write them.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

/// The conditions that sum up a status.
pub const READY: [&str; 2] = ["Ready", "Available"];

#[derive(Clone, Copy)]
pub struct StatusCondition<'a>(&'a Value);

impl<'a> StatusCondition<'a> {
    /// One of each type. Some operators keep a history in the list, and then the latest counts.
    pub fn all(status: &'a Value) -> Vec<Self> {
        let mut latest = BTreeMap::<&str, Self>::new();
        for condition in status["conditions"].as_array().into_iter().flatten().map(Self) {
            if latest.get(condition.name()).is_none_or(|other| other.changed_at() <= condition.changed_at()) {
                latest.insert(condition.name(), condition);
            }
        }
        latest.into_values().collect()
    }

    /// Those of the status, and of its parts: a route's parents, a gateway's listeners.
    pub fn at_any_depth(status: &'a Value) -> Vec<Self> {
        std::iter::once(status).chain(parts(status)).flat_map(Self::all).collect()
    }

    pub fn find(status: &'a Value, name: &str) -> Option<Self> {
        Self::all(status).into_iter().find(|condition| condition.name() == name)
    }

    pub fn name(self) -> &'a str {
        self.text("type")
    }

    pub fn reason(self) -> &'a str {
        self.text("reason")
    }

    pub fn changed_at(self) -> &'a str {
        self.text("lastTransitionTime")
    }

    pub fn text(self, field: &str) -> &'a str {
        self.0[field].as_str().unwrap_or_default()
    }

    pub fn is_true(self) -> bool {
        self.0["status"] == true || self.text("status").eq_ignore_ascii_case("true")
    }

    pub fn is_false(self) -> bool {
        self.0["status"] == false || self.text("status").eq_ignore_ascii_case("false")
    }

    pub fn generation(self) -> Option<i64> {
        observed_generation(self.0)
    }

    /// `BackoffLimitExceeded: Job has reached the specified backoff limit`
    pub fn explanation(self) -> String {
        explanation(self.0)
    }
}

/// `Ready=False (Why: in more words)`
impl fmt::Display for StatusCondition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match (self.is_true(), self.is_false()) {
            (true, _) => "True",
            (_, true) => "False",
            _ => "Unknown",
        };
        match self.explanation().as_str() {
            "" => write!(f, "{}={status}", self.name()),
            why => write!(f, "{}={status} ({why})", self.name()),
        }
    }
}

/// The objects in a status, and those in them, less its conditions.
pub fn parts(status: &Value) -> Vec<&Value> {
    fn within(value: &Value) -> impl Iterator<Item = &Value> {
        let fields = value.as_object().into_iter().flatten().filter(|(name, _)| *name != "conditions");
        let items = fields.flat_map(|(_, field)| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice));
        items.filter(|item| item.is_object())
    }
    within(status).chain(within(status).flat_map(within)).collect()
}

/// Zero and -1 are what a field holds that nobody has set.
pub fn observed_generation(status: &Value) -> Option<i64> {
    status["observedGeneration"].as_i64().filter(|generation| *generation > 0)
}

/// The `reason` and the `message` of a status or a condition.
pub fn explanation(status: &Value) -> String {
    let parts = ["reason", "message"].into_iter().filter_map(|field| status[field].as_str());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
