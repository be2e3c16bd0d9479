//! A symptom that is the chart's: where it is, and what to tell the maintainer.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::blame::is_unusual;
use super::case::{Case, Choice};
use super::path::{Surrounding, split};
use super::rendering::NULL;
use super::symptom::{RenderCheck, Symptom, SymptomId};
use super::template::{Site, Use};
use super::{RenderPlan, RenderTrial};
use crate::class::Class;
use crate::results::Impact;

#[derive(Debug, Clone)]
pub struct SuspectTrial {
    pub trial: RenderTrial,
    pub symptom: Symptom,
    pub is_doubtful: bool,
}

#[derive(Debug, Clone)]
pub struct RenderFlaw {
    /// What follows `render-` in its name.
    pub key: String,
    pub class: Class,
    pub impact: Impact,
    pub summary: String,
    pub advice: &'static str,
    /// With the fewest values that show it.
    pub trial: RenderTrial,
    /// The same as Helm's arguments.
    pub flags: Vec<String>,
    pub symptom: Symptom,
    /// Within the chart.
    pub template: String,
    pub line: Option<u32>,
    /// Those with the same mistake.
    pub further_templates: BTreeSet<String>,
    /// The same when lines move, and when the chart's version changes.
    pub identity: String,
    culprit: Option<Choice>,
}

/// What a saved suite holds of a flaw. Later releases must read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedFlaw {
    pub version: u32,
    pub symptom: SymptomId,
    pub trial: RenderTrial,
}

impl RenderCheck {
    fn class(self) -> Class {
        match self {
            Self::Dangling | Self::Namespace => Class::DanglingReference,
            Self::Immutable => Class::ImmutableField,
            Self::Unstable => Class::NotIdempotent,
            Self::Unread | Self::Lost => Class::ValueIgnored,
            _ => Class::InvalidManifest,
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Render => "mend the expression. Inside `with` and `range`, the chart's values are `$.Values`.",
            Self::Yaml => "check the indent and the `{{-` there. Print a map or a list with `toYaml . | nindent N`.",
            Self::Lint => "mend what `helm lint` names. A `-}}` after `---` eats the line break that must follow it.",
            Self::Garbled => "print a map or a list with `toYaml`, and a number with `int64` or `%v`.",
            Self::Spilled => "indent every entry below its key, with `toYaml . | nindent N` on a line of its own.",
            Self::UnknownField => "move the field to where `kubectl explain` has it, or correct its name.",
            Self::WrongType => "print the value as the type that the field has: `quote` for text, `toYaml` for a map.",
            Self::DuplicateKey => "print the key once. Helm keeps only the last, and Flux refuses the object.",
            Self::DuplicateObject => "give each object its own name, and shorten a name before its suffix is added.",
            Self::Rejected => "render what the API server accepts, or refuse these values with `fail`.",
            Self::Namespace => "take every object's namespace from one helper.",
            Self::ClusterScoped => "leave the namespace out. The API server drops it.",
            Self::Dangling => "build both ends from one helper, and render them under the same condition.",
            Self::Immutable => "keep versions and users' labels out of selectors and volumeClaimTemplates.",
            Self::Unstable => "let users give the value, or the name of a Secret that holds it.",
            Self::Unread => "use the value in a template, or take it out of values.yaml.",
            Self::Lost => {
                "`default`, `with` and `if` take 0 and false for missing; check what the value is printed under."
            }
        }
    }
}

impl RenderFlaw {
    pub fn saved(&self) -> SavedFlaw {
        SavedFlaw { version: 1, symptom: self.symptom.id.clone(), trial: self.trial.clone() }
    }

    /// Whether the suspect is this flaw again, as far as can be told without rendering it.
    pub fn explains(&self, suspect: &SuspectTrial) -> bool {
        let (own, other) = (&self.symptom.id, &suspect.symptom.id);
        let is_reached = suspect.trial.case.contains(&self.trial.case);
        let has_culprit = self
            .culprit
            .as_ref()
            .is_some_and(|culprit| suspect.trial.case.choices().iter().any(|choice| choice.path == culprit.path));
        let moves_all = own.check == RenderCheck::Namespace
            || self
                .culprit
                .as_ref()
                .is_some_and(|culprit| culprit.path.surrounding().is_some() && culprit.value.is_string());
        let is_same_field =
            own.detail.split_once(' ').map(|(_, field)| field).is_some_and(|field| other.detail.ends_with(field));
        if own == other {
            // YAML can break in two ways in one template, which only the values tell apart.
            let lack_a_value = [&self.symptom, &suspect.symptom].iter().all(|symptom| symptom.excerpt.trim() == NULL);
            return !own.detail.is_empty() || is_reached || has_culprit || lack_a_value;
        }
        if own.check == RenderCheck::Unread || other.check == RenderCheck::Unread {
            return false;
        }
        if self.is_same_habit(suspect) {
            return true;
        }
        let hides_others =
            own.template == other.template && !matches!(own.check, RenderCheck::Lint | RenderCheck::ClusterScoped);
        let is_same_check = own.check == other.check;
        (moves_all && has_culprit)
            || (is_same_check && matches!(own.check, RenderCheck::Unstable | RenderCheck::ClusterScoped))
            || (is_same_check && is_same_field && (is_reached || has_culprit))
            || (has_culprit && is_reached && (hides_others || is_same_check))
    }

    /// Whether a number breaks the same expression or field in another template, as it does wherever that was pasted.
    fn is_same_habit(&self, suspect: &SuspectTrial) -> bool {
        let (own, other) = (&self.symptom.id, &suspect.symptom.id);
        let are_unusual = [&self.trial, &suspect.trial].iter().all(|trial| trial.case.choices().iter().any(is_unusual));
        are_unusual && !own.detail.is_empty() && (own.check, &own.detail) == (other.check, &other.detail)
    }

    /// Notes a suspect that this flaw explains, if that is in a further template which needs the same mending.
    pub fn add_further(&mut self, suspect: &SuspectTrial) {
        let (own, other) = (&self.symptom.id, &suspect.symptom.id);
        let is_of_namespace =
            own.check == other.check && matches!(own.check, RenderCheck::Namespace | RenderCheck::ClusterScoped);
        let is_alike =
            (is_of_namespace && self.symptom.excerpt == suspect.symptom.excerpt) || self.is_same_habit(suspect);
        self.further_templates.extend((is_alike && own.template != other.template).then(|| other.template.clone()));
    }

    pub fn has_cause_of(&self, other: &Self) -> bool {
        self.identity == other.identity
            || (self.line.is_some()
                && (&self.template, self.line, self.class) == (&other.template, other.line, other.class))
    }
}

impl RenderPlan {
    pub fn flaw(&self, suspect: SuspectTrial, is_certain: bool) -> RenderFlaw {
        let SuspectTrial { trial, symptom, .. } = suspect;
        let culprit = self.culprit(&trial, &symptom).cloned();
        let place = symptom.place.clone().or_else(|| {
            let site = self.site(&symptom, culprit.as_ref())?;
            Some((self.chart.templates[site.file].path().into(), site.line))
        });
        let id = &symptom.id;
        let stem = id.template.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let key = match &culprit {
            _ if id.check == RenderCheck::Unread => id.detail.clone(),
            Some(culprit) => culprit.path.to_string(),
            None => format!("{stem}-{}", id.check),
        };
        let cause = if id.detail.is_empty() { &key } else { &id.detail };
        RenderFlaw {
            identity: format!("{} {} {cause}", id.check, id.template),
            key: key.replace("[]", "").replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "-"),
            class: id.check.class(),
            impact: if is_certain { Impact::Install } else { Impact::Minor },
            summary: symptom.message.clone(),
            advice: id.check.advice(),
            template: place.as_ref().map_or(&id.template, |(file, _)| file).clone(),
            line: place.map(|(_, line)| line),
            further_templates: BTreeSet::new(),
            flags: trial.case.flags(&self.chart.values),
            trial,
            symptom,
            culprit,
        }
    }

    /// Of the values that are needed, the one that is read last, and so deepest within the others' conditions.
    fn culprit<'a>(&self, trial: &'a RenderTrial, symptom: &Symptom) -> Option<&'a Choice> {
        let choices = trial.case.choices();
        let around = choices.iter().find(|choice| choice.path.surrounding().is_some() && choice.value.is_string());
        let extra = choices.iter().find(|choice| choice.path.to_string() == symptom.id.detail);
        let subject = choices.iter().find(|choice| Some(*choice) == trial.subject.as_ref());
        let first_line = |choice: &Choice| self.sites(choice, &symptom.id.template).first().map(|site| site.line);
        around
            .or(extra)
            .or(subject)
            .or_else(|| choices.iter().max_by_key(|choice| (choice.is_guess(), first_line(choice))))
    }

    /// Where the template reads the value: where it prints it, if it does, and in the template itself first.
    fn sites(&self, choice: &Choice, template: &str) -> Vec<Site> {
        let mut reads = self.usage.touching(&choice.path);
        reads.retain(|read| self.chart.templates[read.template].path() == template);
        reads.sort_by_key(|read| {
            (!matches!(read.how, Use::Printed | Use::Dumped), read.site.file != read.template, read.site.line)
        });
        reads.iter().map(|read| read.site).collect()
    }

    fn site(&self, symptom: &Symptom, culprit: Option<&Choice>) -> Option<Site> {
        static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^[\s-]*"?([\w./-]+)"?:"#).unwrap());
        let read = culprit.and_then(|culprit| self.sites(culprit, &symptom.id.template).first().copied());
        if matches!(symptom.id.check, RenderCheck::Spilled | RenderCheck::Lost)
            || (symptom.id.check == RenderCheck::Yaml && culprit.is_some_and(Choice::is_guess))
        {
            return read;
        }
        let (parent, last) = split(&symptom.field);
        let field = if last.parse::<usize>().is_ok() { split(parent).1 } else { last }.replace("~1", "/");
        let key = KEY.captures(&symptom.excerpt).map_or(field, |key| key[1].into());
        let own = self.chart.template(&symptom.id.template)?;
        let lines_in = |file: usize| {
            let lines = self.chart.templates[file].source.lines().zip(1..);
            let lines = lines.filter(|(text, _)| KEY.captures(text).is_some_and(|found| found[1] == key));
            lines.map(|(_, line)| Site { file, line }).collect::<Vec<_>>()
        };
        let near = read.and_then(|read| {
            lines_in(read.file)
                .into_iter()
                .min_by_key(|site| site.line.abs_diff(read.line + 1))
                .filter(|site| site.line.abs_diff(read.line) < 4)
        });
        let only = match lines_in(own).as_slice() {
            [only] => Some(*only),
            [_, last] if symptom.id.check == RenderCheck::DuplicateKey => Some(*last),
            _ => None,
        };
        // The key above it, and less indented, is that of the field's parent.
        let is_under_its_parent = |site: &&Site| {
            let lines: Vec<_> = self.chart.templates[own].source.lines().take(site.line as usize).collect();
            let mut keys = lines.into_iter().rev().filter_map(|text| KEY.captures(text)?.get(1));
            let indent = keys.next().map_or(0, |own_key| own_key.start());
            keys.find(|above| above.start() < indent).is_some_and(|above| above.as_str() == split(parent).1)
        };
        let under_parent = match lines_in(own).iter().filter(is_under_its_parent).collect::<Vec<_>>()[..] {
            [only] if symptom.id.check == RenderCheck::UnknownField => Some(*only),
            _ => None,
        };
        let head = symptom.object.as_ref().and_then(|object| {
            let mut lines = self.chart.templates[own].source.lines().zip(1..);
            let (_, line) =
                lines.find(|(text, _)| text.strip_prefix("kind: ").is_some_and(|kind| kind.trim() == object.kind()))?;
            Some(Site { file: own, line })
        });
        under_parent.or(near).or(only).or(read).or(head)
    }

    /// The words of the `helm template` that renders a case. `values` are the user's own flags.
    pub fn template_words(&self, case: &Case, chart: &str, values: &[String]) -> Vec<String> {
        let head = ["template", self.release_in(case), chart, "--namespace", self.namespace_in(case)].map(String::from);
        [&head, values, &case.flags(&self.chart.values)].concat()
    }

    /// Chart.yaml, with the versions of the case.
    pub fn metadata_in(&self, case: &Case) -> Option<String> {
        let mut metadata = self.chart.metadata.clone();
        for (key, surrounding) in [("version", Surrounding::ChartVersion), ("appVersion", Surrounding::AppVersion)] {
            case.surrounding(&surrounding).into_iter().for_each(|version| metadata[key] = version.into());
        }
        (metadata != self.chart.metadata).then(|| metadata.to_string())
    }
}
