//! Which platforms a pod's selector and affinity let it land on.

use serde_json::Value;

use crate::platform::Platform;

/// Only the rules on a node's system and architecture. Any others are taken to hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// All must hold.
    selector: Vec<Rule>,
    /// Of these terms one must hold, if there are any.
    affinity: Vec<Vec<Rule>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Rule {
    is_of_system: bool,
    /// The label must have one of `values`, or else none of them.
    is_in: bool,
    values: Vec<String>,
}

impl Rule {
    fn new(key: &str, is_in: bool, values: Vec<String>) -> Option<Self> {
        match key.strip_prefix("beta.").unwrap_or(key) {
            "kubernetes.io/arch" => Some(Self { is_of_system: false, is_in, values }),
            "kubernetes.io/os" => Some(Self { is_of_system: true, is_in, values }),
            _ => None,
        }
    }

    fn of_expression(expression: &Value) -> Option<Self> {
        let values = items(&expression["values"]).filter_map(Value::as_str).map(String::from).collect();
        let is_in = match expression["operator"].as_str()? {
            "In" => true,
            "NotIn" => false,
            _ => return None,
        };
        Self::new(expression["key"].as_str()?, is_in, values)
    }

    fn holds(&self, platform: &Platform) -> bool {
        self.values.contains(if self.is_of_system { &platform.os } else { &platform.arch }) == self.is_in
    }
}

impl Placement {
    /// `spec` is a pod's, or a part of a custom resource with the same fields.
    pub fn of(spec: &Value) -> Self {
        let labels = spec["nodeSelector"].as_object().into_iter().flatten();
        let labels = labels.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
        let system = spec["os"]["name"].as_str().map(|name| ("kubernetes.io/os", name));
        let selector = labels.chain(system).filter_map(|(key, value)| Rule::new(key, true, vec![value.into()]));

        let required = &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let rules = |term: &Value| items(&term["matchExpressions"]).filter_map(Rule::of_expression).collect();
        let mut affinity: Vec<Vec<Rule>> = items(&required["nodeSelectorTerms"]).map(rules).collect();
        if affinity.iter().any(Vec::is_empty) {
            affinity.clear();
        }
        Self { selector: selector.collect(), affinity }
    }

    pub fn is_free(&self) -> bool {
        *self == Self::default()
    }

    pub fn admits(&self, platform: &Platform) -> bool {
        self.holds(|rule| rule.holds(platform))
    }

    /// Whether it could land on this platform's system, whatever the architecture.
    pub fn admits_system(&self, platform: &Platform) -> bool {
        self.holds(|rule| !rule.is_of_system || rule.holds(platform))
    }

    pub fn names_architecture(&self) -> bool {
        self.selector.iter().chain(self.affinity.iter().flatten()).any(|rule| !rule.is_of_system)
    }

    fn holds(&self, holds: impl Fn(&Rule) -> bool) -> bool {
        self.selector.iter().all(&holds)
            && (self.affinity.is_empty() || self.affinity.iter().any(|term| term.iter().all(&holds)))
    }

    /// "its nodeSelector asks for amd64". `None` if it admits the platform.
    pub fn refusal(&self, platform: &Platform) -> Option<String> {
        let in_selector = self.selector.iter().map(|rule| ("nodeSelector", rule));
        let in_affinity = self.affinity.iter().flatten().map(|rule| ("node affinity", rule));
        let (field, rule) = in_selector.chain(in_affinity).find(|(_, rule)| !rule.holds(platform))?;
        let verb = if rule.is_in { "asks for" } else { "rules out" };
        (!self.admits(platform)).then(|| format!("its {field} {verb} {}", rule.values.join(" or ")))
    }
}

pub fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map(Vec::as_slice).unwrap_or_default().iter()
}
