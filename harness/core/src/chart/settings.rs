//! `unkind-explore.yaml`: the flags of `explore` that one chart needs, kept in its folder.

use std::path::{Path, PathBuf};

use super::values::Setting;
use crate::format::{self, Field, Invalid, Pattern};
use crate::platform::Platform;

pub const SETTINGS_FILE: &str = "unkind-explore.yaml";

/// Each is the flag of the same name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChartSettings {
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    pub namespace: Option<String>,
    pub setup: Vec<PathBuf>,
    pub samples: Vec<PathBuf>,
    pub platforms: Vec<Platform>,
    pub skip: Vec<Pattern>,
}

impl ChartSettings {
    /// Paths start at the file's folder. `exists` says whether one is there, and `check_skip` whether a glob fits a probe.
    pub fn parse(
        text: &str,
        file: &Path,
        exists: &dyn Fn(&Path) -> bool,
        check_skip: &dyn Fn(&Pattern) -> Result<(), String>,
    ) -> Result<Self, Invalid> {
        let path = |text: &str| {
            let path = file.with_file_name("").join(text);
            if exists(&path) { Ok(path) } else { Err(format!("there is nothing at {}", path.display())) }
        };
        let skip = |text: &str| {
            let pattern = text.parse::<Pattern>().map_err(|error| error.to_string())?;
            check_skip(&pattern).map(|()| pattern)
        };
        format::read_versioned(text, file, |top| {
            top.allow(&["version", "values", "set", "namespace", "setup", "sample", "platform", "skip"]);
            Self {
                values: each(top.get("values"), path),
                set: each(top.get("set"), |text| Setting::parse(text).map(|_| text.to_owned())),
                namespace: top.has("namespace").then(|| top.get("namespace").text()).flatten(),
                setup: each(top.get("setup"), path),
                samples: each(top.get("sample"), path),
                platforms: each(top.get("platform"), str::parse),
                skip: each(top.get("skip"), skip),
            }
        })
    }
}

/// Reports each item that does not parse at its own line.
fn each<T>(list: Field<'_>, parse: impl Fn(&str) -> Result<T, String>) -> Vec<T> {
    let parsed = |item: Field<'_>| parse(&item.text()?).map_err(|why| item.flag(why)).ok();
    list.items().into_iter().filter_map(parsed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<ChartSettings, Invalid> {
        let check_skip = |pattern: &Pattern| if pattern.matches("drain") { Ok(()) } else { Err("no probe".into()) };
        ChartSettings::parse(text, "web/s.yaml".as_ref(), &|path| !path.ends_with("gone"), &check_skip)
    }

    #[test]
    fn one_value_stands_for_a_list_and_paths_start_at_the_chart() {
        let settings =
            parse("\u{feff}version: 1\r\nvalues: ci/a.yaml\r\nset: [a=1.10]\r\nskip: dr*\r\nsetup:\r\n").unwrap();
        assert_eq!((settings.values, settings.set), (vec!["web/ci/a.yaml".into()], vec!["a=1.10".to_owned()]));
        assert_eq!((settings.skip.len(), settings.setup.len()), (1, 0));
    }

    #[test]
    fn every_mistake_is_reported_with_its_line() {
        let invalid =
            parse("version: 1\nvaleus: a\nsetup:\n  - crds\n  - gone\nskip: drian\nset: a\nplatform: /\n").unwrap_err();
        let lines: Vec<_> = invalid.errors.iter().filter_map(|problem| problem.line).collect();
        assert_eq!(lines, [2, 5, 6, 7, 8], "{invalid}");
        assert!(parse("version: 2\n").unwrap_err().to_string().contains("upgrade unkind"));
    }
}
