//! What a value does to the rendered objects, and whether it still does that beside other values.

use std::collections::HashSet;

use serde_json::Value;

use crate::evidence::{Object, ObjectRef};

/// Some charts cut a digest short, as git does.
const SHORTEST_DIGEST: usize = 7;

/// One line of one field. Its path has no places in lists, since another value may move a list's items.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct FieldLine {
    object: ObjectRef,
    path: String,
    text: String,
}

/// The objects as the user's own values render them.
pub struct UsualObjects {
    lines: HashSet<FieldLine>,
    /// The kind and the path of each field that differs from one rendering to the next.
    random: HashSet<(String, String)>,
}

/// The lines that some values add to the usual objects, or take from them.
pub struct ValueEffect(HashSet<FieldLine>);

impl UsualObjects {
    pub fn new(objects: &[Object], again: &[Object]) -> Self {
        let (lines, again) = (lines_of(objects), lines_of(again));
        let random = lines.symmetric_difference(&again).map(FieldLine::field).collect();
        Self { lines, random }
    }

    pub fn effect(&self, changed: &[Object]) -> ValueEffect {
        let changed = lines_of(changed);
        let counts = |line: &&FieldLine| !line.is_checksum() && !self.random.contains(&line.field());
        ValueEffect(self.lines.symmetric_difference(&changed).filter(counts).cloned().collect())
    }
}

impl ValueEffect {
    pub fn is_part_of(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }
}

impl FieldLine {
    fn field(&self) -> (String, String) {
        (self.object.kind.clone(), self.path.clone())
    }

    /// Charts annotate pods with a checksum of their settings, which is another for each combination of values.
    fn is_checksum(&self) -> bool {
        let is_digest = self.text.len() >= SHORTEST_DIGEST && self.text.chars().all(|digit| digit.is_ascii_hexdigit());
        self.path.contains("/annotations/") && is_digest
    }
}

fn lines_of(objects: &[Object]) -> HashSet<FieldLine> {
    let mut lines = HashSet::new();
    for object in objects {
        add_lines(&object.reference(), "", object, &mut lines);
    }
    lines
}

fn add_lines(object: &ObjectRef, path: &str, value: &Value, lines: &mut HashSet<FieldLine>) {
    let line = |text: &str| FieldLine { object: object.clone(), path: path.into(), text: text.into() };
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| add_lines(object, &format!("{path}/{key}"), field, lines));
        }
        Value::Array(items) => items.iter().for_each(|item| add_lines(object, path, item, lines)),
        Value::String(text) => lines.extend(text.lines().map(line)),
        Value::Null => {}
        number_or_switch => lines.extend([line(&number_or_switch.to_string())]),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rendered(spec: Value) -> [Object; 1] {
        [json!({"apiVersion": "v1", "kind": "Any", "metadata": {"name": "a"}, "spec": spec}).into()]
    }

    fn is_kept(usual: [Value; 2], alone: Value, together: Value) -> bool {
        let [first, again] = usual.map(rendered);
        let usual = UsualObjects::new(&first, &again);
        usual.effect(&rendered(alone)).is_part_of(&usual.effect(&rendered(together)))
    }

    #[test]
    fn an_effect_is_lost_when_another_value_takes_its_field_away_or_brings_one_back() {
        let usual = || [json!({"type": "ClusterIP", "user": 1}), json!({"type": "ClusterIP", "user": 1})];
        let balanced = json!({"type": "LoadBalancer", "user": 1});
        let headless = json!({"type": "ClusterIP", "user": 1, "clusterIP": "None"});
        assert!(!is_kept(usual(), headless, balanced.clone()));
        assert!(!is_kept(usual(), json!({"type": "ClusterIP"}), balanced));
        assert!(is_kept(usual(), json!({"type": "ClusterIP"}), json!({"type": "LoadBalancer"})));
    }

    #[test]
    fn an_effect_is_kept_at_another_place_in_a_list_or_a_file() {
        let spec = |args: &[&str]| json!({"args": args, "file": args.join("\n")});
        let usual = || [spec(&["run"]), spec(&["run"])];
        assert!(is_kept(usual(), spec(&["run", "-a"]), spec(&["-b", "run", "-a"])));
        assert!(!is_kept(usual(), spec(&["run", "-a"]), spec(&["run", "-b"])));
    }

    #[test]
    fn checksums_and_what_is_random_are_no_part_of_an_effect() {
        let spec =
            |key: u32, sum: u32| json!({"key": key, "template": {"annotations": {"sum": format!("{sum:a>64}")}}});
        assert!(is_kept([spec(1, 0), spec(2, 0)], spec(3, 1), spec(4, 2)));
        assert!(!is_kept([spec(1, 0), spec(1, 0)], spec(3, 1), spec(4, 2)));
    }

    #[test]
    fn any_other_annotation_is_part_of_an_effect() {
        let spec = |hook: &str| json!({"template": {"annotations": {"helm.sh/hook": hook}}});
        let usual = || [spec("pre-install"), spec("pre-install")];
        assert!(!is_kept(usual(), spec("pre-upgrade"), spec("post-install")));
        assert!(is_kept(usual(), spec("pre-upgrade"), spec("pre-upgrade")));
    }
}
