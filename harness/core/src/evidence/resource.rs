//! The names of a type of object.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResourceType {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub short_names: Vec<String>,
}

impl ResourceType {
    /// Whether kubectl would take `name` for this: `ledgers`, `Ledger`, `ledgers.example.test`, `ledgers.v1.example.test`.
    pub fn is_called(&self, name: &str) -> bool {
        let (name, qualifier) = name.split_once('.').unwrap_or((name, ""));
        let Self { group, version, kind, plural, short_names } = self;
        let mut names = [kind, plural].into_iter().chain(short_names);
        names.any(|known| known.eq_ignore_ascii_case(name))
            && ["", group, &format!("{version}.{group}")].iter().any(|known| known.eq_ignore_ascii_case(qualifier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_answers_to_the_names_that_kubectl_takes() {
        let [group, version, kind, plural] = ["example.test", "v1", "Ledger", "ledgers"].map(String::from);
        let ledgers = ResourceType { group, version, kind, plural, short_names: vec!["lg".into()] };
        for name in ["ledgers", "Ledger", "lg", "ledger.example.test", "ledgers.v1.example.test"] {
            assert!(ledgers.is_called(name), "{name}");
        }
        for name in ["ledgers.other.test", "ledge", "ledgers.v2.example.test"] {
            assert!(!ledgers.is_called(name), "{name}");
        }
    }
}
