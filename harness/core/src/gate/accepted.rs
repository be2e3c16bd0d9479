//! `unkind-accepted.yaml`: the findings that a chart's maintainers know of and put up with.

use std::path::Path;

use serde::Deserialize;

use crate::format::{self, Invalid};
use crate::suite::yaml_text;

pub const ACCEPTED_FILE: &str = "unkind-accepted.yaml";

const HEAD: &str = "\
# These findings do not fail `unkind explore`. Give each a reason, and remove it once it is mended.
version: 1
findings:
";

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Accepted {
    pub fingerprint: String,
    /// The one that showed it.
    #[serde(default)]
    pub probe: String,
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Default, Deserialize)]
pub struct AcceptedFile {
    #[serde(default)]
    pub findings: Vec<Accepted>,
}

impl AcceptedFile {
    pub fn parse(text: &str, file: &Path) -> Result<Self, Invalid> {
        format::read_versioned(text, file, |top| top.read_among(None, &["version"]))
    }

    /// The file's text with these findings added. The user's comments, order and line ends stay.
    pub fn with_added(text: Option<&str>, file: &Path, new: &[Accepted]) -> Result<String, String> {
        let text = text.unwrap_or(HEAD);
        let known = Self::parse(text, file).map_err(|invalid| invalid.to_string())?.findings;
        let mut wanted = known.clone();
        for entry in new {
            if wanted.iter().all(|other| other.fingerprint != entry.fingerprint) {
                wanted.push(Accepted { summary: entry.summary.replace(char::is_control, " "), ..entry.clone() });
            }
        }
        let first_item = text.lines().find(|line| line.trim_start().starts_with("- "));
        let indent = first_item.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
        let items: String = wanted[known.len()..].iter().map(|entry| entry.item(indent)).collect();
        let added = format!("{}{items}", if text.ends_with('\n') { "" } else { "\n" });
        let added = if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
        let whole = text.replace("findings: []", "findings:") + &added;
        match Self::parse(&whole, file) {
            Ok(read) if read.findings == wanted => Ok(whole),
            _ => Err(format!("{} must end in `findings:` and its list, so that more can be added", file.display())),
        }
    }
}

impl Accepted {
    fn item(&self, indent: &str) -> String {
        let [probe, summary] = [&self.probe, &self.summary].map(|text| yaml_text(text));
        let rest = format!("{indent}  probe: {probe}\n{indent}  summary: {summary}\n{indent}  reason:\n");
        format!("{indent}- fingerprint: \"{}\"\n{rest}", self.fingerprint)
    }
}
