//! Something that is wrong with what a case rendered, before it is known whose mistake it is.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::case::MARKER;
use crate::evidence::Object;
use crate::references::Dangling;

/// What hides others comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RenderCheck {
    Render,
    Yaml,
    Lint,
    /// Go's own way to print a map, a list, or a wrong argument.
    Garbled,
    /// Entries that are indented too little.
    Spilled,
    UnknownField,
    WrongType,
    DuplicateKey,
    DuplicateObject,
    Rejected,
    Namespace,
    ClusterScoped,
    Dangling,
    Immutable,
    Unstable,
    /// No template reads the value.
    Unread,
    /// It is read, and still does not arrive.
    Lost,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Symptom {
    pub id: SymptomId,
    /// A sentence without its full stop.
    pub message: String,
    pub object: Option<Object>,
    /// A JSON pointer into `object`.
    pub field: String,
    /// The file and line, if Helm names them.
    pub place: Option<(String, u32)>,
    /// The rendered line that shows it. `tpl` for an error within that function, and `zero` for a lost zero.
    pub excerpt: String,
    pub dangling: Option<Box<Dangling>>,
}

/// The same for the same symptom under other values, and when lines move.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SymptomId {
    pub check: RenderCheck,
    pub template: String,
    pub detail: String,
}

impl RenderCheck {
    /// Whether the text is not the objects that were meant.
    pub fn is_structural(self) -> bool {
        matches!(self, Self::Render | Self::Yaml | Self::Garbled | Self::Spilled | Self::WrongType)
    }

    /// Whether it shows only beside a second rendering.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Immutable | Self::Unstable | Self::Unread | Self::Lost)
    }

    /// Whether the one template is enough to show it.
    pub fn is_local(self) -> bool {
        !self.is_comparison() && !matches!(self, Self::DuplicateObject | Self::Namespace | Self::Dangling)
    }
}

impl Symptom {
    pub fn new(check: RenderCheck, template: &str, detail: &str, message: String) -> Self {
        static INDEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"/\d+\b|\[\d+\]").unwrap());
        let detail = MARKER.replace_all(&INDEX.replace_all(detail, "[]"), "*").into_owned();
        let id = SymptomId { check, template: template.into(), detail };
        Self { id, message, object: None, field: String::new(), place: None, excerpt: String::new(), dangling: None }
    }

    /// `problem` reads on from the object's name.
    pub fn at(check: RenderCheck, template: &str, object: &Object, field: &str, problem: &str) -> Self {
        let message = format!("{} {} {problem}", object.kind(), object.name());
        let symptom = Self::new(check, template, &format!("{} {field}", object.kind()), message.trim().into());
        Self { object: Some(object.clone()), field: field.into(), ..symptom }
    }

    /// What Helm's error shows. None for the chart's own refusal, by `fail`, `required`, its schema or `kubeVersion`.
    pub fn of_failure(errors: &str) -> Option<Self> {
        static YAML: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"YAML parse error on [^/]*/(\S+): (.*)").unwrap());
        static PLACE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"[^\s/("]+/((?:charts|templates)/\S+?):(\d+)"#).unwrap());
        static CAUSE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)^.* at <(.*?)>:\s*(.*)").unwrap());
        let error = errors.split_once("Error: ")?.1.split("\n\nUse --debug").next()?.trim();
        if let Some(found) = YAML.captures(error) {
            let problem = found[2].rsplit(": ").next().unwrap_or_default();
            return Some(Self::new(RenderCheck::Yaml, &found[1], "", format!("it is not valid YAML: {problem}")));
        }
        let places = PLACE.captures_iter(error).filter(|place| !place[1].contains("unkind-driver"));
        let places: Vec<_> = places.map(|place| (place[1].to_owned(), place[2].parse().unwrap_or(1))).collect();
        let (template, _) = places.first().filter(|_| !error.starts_with("execution error at"))?;
        let cause = match CAUSE.captures(error) {
            Some(cause) => format!("at <{}>: {}", &cause[1], cause[2].split_whitespace().collect::<Vec<_>>().join(" ")),
            None => error.rsplit("): ").next()?.into(),
        };
        let symptom = Self::new(RenderCheck::Render, template, &cause, format!("the template fails {cause}"));
        let is_in_text = error.contains("error calling tpl");
        let place = if is_in_text { places.first() } else { places.last() };
        Some(Self { place: place.cloned(), excerpt: if is_in_text { "tpl" } else { "" }.into(), ..symptom })
    }

    /// The errors of `helm lint`. Its warnings do not make it fail.
    pub fn of_lint(output: &str) -> Vec<Self> {
        let errors = output.lines().filter_map(|line| line.strip_prefix("[ERROR] ")?.split_once(": "));
        let symptom = |(file, problem): (&str, &str)| {
            let detail = if problem.contains("document separator") { "separator" } else { problem };
            Self::new(RenderCheck::Lint, file, detail, format!("`helm lint` fails: {problem}"))
        };
        errors.map(symptom).collect()
    }
}

/// `spec.ports[0].name`, for `/spec/ports/0/name`.
pub fn dotted(pointer: &str) -> String {
    let step = |step: &str| match step.parse::<usize>() {
        Ok(index) => format!("[{index}]"),
        Err(_) => format!(".{}", step.replace("~1", "/").replace("~0", "~")),
    };
    pointer.split('/').skip(1).map(step).collect::<String>().trim_start_matches('.').into()
}

/// The reverse, for the API server's way to name a field.
pub fn pointer(dotted: &str) -> String {
    dotted.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(|step| format!("/{step}")).collect()
}
