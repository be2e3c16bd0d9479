//! A fault's `nodes`.

use crate::format::{Field, Pattern, quoted};

/// Those of `all` that the key names, or `None` when it is left out.
pub fn resolve(field: Field<'_>, all: &[String]) -> Option<Vec<String>> {
    if field.is_empty_list() {
        field.flag("the list is empty; name a node, or leave the key out");
    }
    let mut patterns = Vec::new();
    for item in field.items() {
        let typed = item.read::<Pattern>().to_string();
        let pattern = match typed.to_lowercase().as_str() {
            "all" => "*".parse::<Pattern>(),
            "workers" => "worker*".parse(),
            name => name.parse(),
        };
        match pattern {
            Ok(pattern) if all.iter().any(|node| pattern.matches(node)) => patterns.push(pattern),
            _ => item.flag(format_args!("{} matches no node; the kind config has {}", quoted(&typed), all.join(", "))),
        }
    }
    field.is_sound().then(|| all.iter().filter(|node| Pattern::admits(&patterns, &[node])).cloned().collect())
}
