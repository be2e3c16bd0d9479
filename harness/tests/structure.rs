//! The shape that docs/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each source file's top-level module and its code, less tests and comments.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let relative = path.strip_prefix(&root).unwrap().to_str()?.strip_suffix(".rs")?;
        let text = std::fs::read_to_string(&path).unwrap();
        let code =
            text.split("#[cfg(test)]\nmod tests {").next()?.lines().filter(|line| !line.trim().starts_with("//"));
        let module = relative.split('/').next()?.to_owned();
        (!relative.split('/').any(|part| part.ends_with("tests")))
            .then(|| (module, code.collect::<Vec<_>>().join("\n")))
    };
    let sources: Vec<_> = files.filter_map(read).collect();
    assert!(sources.len() > 20);
    sources
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let (path, word) = (Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap(), Regex::new(r"\w+").unwrap());
    for folder in ["src", "core/src"] {
        let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (module, code) in sources(folder) {
            let named = path.captures_iter(&code).flat_map(|found| word.find_iter(found.get(1).unwrap().as_str()));
            let others: Vec<_> = named.map(|name| name.as_str().to_owned()).filter(|name| *name != module).collect();
            imports.entry(module).or_default().extend(others);
        }
        while let Some(leaf) =
            imports.keys().find(|module| imports[*module].iter().all(|other| !imports.contains_key(other)))
        {
            imports.remove(&leaf.clone());
        }
        assert!(imports.is_empty(), "{folder} has a circle among {imports:#?}");
    }
}

#[test]
fn the_core_reads_no_file_variable_or_clock() {
    let impure =
        Regex::new(r"std::(fs|process|thread)\b|env::var|\b(Instant|SystemTime)\b|Timestamp::now|\.canonicalize\(")
            .unwrap();
    for (module, code) in sources("core/src") {
        assert_eq!(impure.find(&code).map(|found| found.as_str()), None, "in {module}");
    }
}

#[test]
fn no_two_types_have_one_name() {
    let definition = Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    // Each command has its `Args`, and the suite's schema takes the other names from the types that read them.
    let allowed = ["Args", "Cluster", "Image", "Scenario"];
    let mut modules = BTreeMap::new();
    for (module, code) in [sources("src"), sources("core/src")].concat() {
        for name in definition.captures_iter(&code).map(|found| found[1].to_owned()) {
            let other = modules.insert(name.clone(), module.clone());
            assert!(other.is_none() || allowed.contains(&name.as_str()), "{name} is in {module} and {other:?}");
        }
    }
}
