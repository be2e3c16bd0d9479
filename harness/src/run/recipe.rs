//! What makes two suites' clusters the same.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use unkind_core::suite::Suite;

/// A larger file counts by its size and time of change.
const LARGEST_READ: u64 = 1 << 20;
const MOST_FILES: usize = 10_000;

/// A digest of the kind config, `tools` (kind's version and the node image), and `setup` with the files and
/// variables that it names. `out` is passed over, since each run changes it.
pub fn recipe(suite: &Suite, tools: &str, out: &Path) -> String {
    let cluster = &suite.cluster;
    let mut text = format!("{tools}\0{}\0{:?}\0{}\0", cluster.config.document, cluster.name, cluster.load_balancer);
    // Relative paths, in a command or a mount, mean other things in other folders.
    if !suite.setup.is_empty() || text.contains("extraMounts") {
        text += &suite.folder.to_string_lossy();
    }
    let mut setup = String::new();
    for step in &suite.setup {
        setup += &format!("\0{}", step.run);
        let named = words(&step.run).map(|word| (suite.folder.join(word), Path::new(word).is_relative()));
        for (path, _) in named.filter(|(path, relative)| *relative || path.is_file()) {
            contents(&path, out, &mut setup);
        }
    }
    for (name, value) in suite.env.iter().filter(|(name, _)| setup.contains(*name)) {
        text += &format!("\0{name}={value}");
    }
    hex::encode(Sha256::digest(text + &setup))
}

/// The words of a script that could be the paths of its inputs.
fn words(script: &str) -> impl Iterator<Item = &str> {
    static WORD: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#"(>\s*)?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'=;&|<>()]+))"#).expect("the pattern is valid")
    });
    let inputs = WORD.captures_iter(script).filter(|word| word.get(1).is_none());
    inputs.filter_map(|word| Some(word.get(2).or(word.get(3)).or(word.get(4))?.as_str()))
}

fn contents(path: &Path, out: &Path, into: &mut String) {
    let out = fs::canonicalize(out).ok();
    let wanted = |entry: &walkdir::DirEntry| {
        let hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        !entry.file_type().is_dir() || (!hidden && fs::canonicalize(entry.path()).ok() != out)
    };
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(wanted).flatten();
    for entry in entries.take(MOST_FILES) {
        let Some(file) = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file) else { continue };
        *into += &format!("\0{}\0", entry.path().display());
        if file.len() > LARGEST_READ {
            *into += &format!("{} {:?}", file.len(), file.modified().ok());
        } else {
            *into += &fs::read(entry.path()).unwrap_or_default().escape_ascii().to_string();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_follows_what_setup_reads_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let of = |env: &str| {
            let text = format!(
                "{{version: 1, name: s, env: {env}, steps: [{{name: i, run: cat chart}}], \
                 setup: [{{run: 'kubectl apply --filename=base.yaml -n $SPACE >> log'}}]}}"
            );
            let suites = crate::suite_files::parse(&text, &folder.path().join("s.yaml"), &Default::default()).unwrap();
            recipe(&suites[0], "kind", Path::new("results"))
        };
        write("base.yaml", "a");
        let first = of("{SPACE: a, TAG: a}");
        write("chart", "edited");
        write("log", "written by setup");
        assert_eq!(of("{SPACE: a, TAG: b}"), first);
        assert_ne!(of("{SPACE: b, TAG: a}"), first);
        write("base.yaml", "b");
        assert_ne!(of("{SPACE: a, TAG: a}"), first);
    }
}
