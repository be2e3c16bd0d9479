//! Declared values that the templates never give an effect.

use serde_json::Value;

use super::case::{Case, Choice, Form, Origin, marker};
use super::checks::moves_release;
use super::flaw::SuspectTrial;
use super::path::{ValuePath, is_truthy};
use super::symptom::{RenderCheck, Symptom};
use super::template::{Read, Use};
use super::{RenderPlan, RenderTrial};

impl RenderPlan {
    /// Each is only a suspicion until Helm renders the same with and without it.
    pub fn ignored_values(&self) -> Vec<SuspectTrial> {
        // A chart of helpers alone is read by the charts that depend on it.
        if self.usage.is_partial || self.rendered().is_empty() {
            return Vec::new();
        }
        let mut suspects: Vec<SuspectTrial> = Vec::new();
        for leaf in self.chart.declared_leaves().iter().filter(|leaf| !self.may_be_used_elsewhere(leaf)) {
            let mut sections = (1..=leaf.0.len()).map(|length| leaf.prefix(length));
            let is_unread = |path: &ValuePath| {
                self.usage.touching(path).is_empty() && !self.chart.reserved.iter().any(|kept| kept.starts_with(path))
            };
            let suspect = match sections.find(is_unread) {
                Some(section) => Some(self.unread(&section, leaf)),
                None => self.always_true(leaf).or_else(|| self.only_tested(leaf)).or_else(|| self.hidden(leaf)),
            };
            let is_new = |new: &SuspectTrial| suspects.last().is_none_or(|last| last.symptom.id != new.symptom.id);
            suspects.extend(suspect.filter(is_new));
        }
        suspects.extend(self.unused_namespace_helper());
        suspects
    }

    /// A helper that offers to move the release, and that no template calls.
    fn unused_namespace_helper(&self) -> Option<SuspectTrial> {
        let helpers = self.chart.templates.iter().filter(|file| !file.is_rendered() && file.scope.0.is_empty());
        let mut lines =
            helpers.flat_map(|file| file.source.lines().zip(1..).map(move |(text, line)| (file, text, line)));
        lines.find_map(|(file, text, line)| {
            let key = text
                .split(".Values.")
                .nth(1)?
                .split(|letter: char| !letter.is_alphanumeric() && letter != '.')
                .next()?;
            let path = Some(ValuePath::dotted(key))
                .filter(|path| moves_release(path) && self.usage.touching(path).is_empty())?;
            let message = format!("{path} leaves every object behind: no template calls the helper that reads it");
            let mut suspect = self.suspect(&path, &Case::default(), self.made_up(&path, Form::Word), message);
            suspect.symptom.place = Some((file.path().into(), line));
            Some(suspect)
        })
    }

    /// By Helm, by a subchart or a parent, through an alias, or in text that is given to `tpl`.
    fn may_be_used_elsewhere(&self, path: &ValuePath) -> bool {
        let (chart, keys): (_, Vec<_>) = (&self.chart, path.keys().collect());
        let is_within = |outer: &ValuePath| path.starts_with(outer);
        let mention = format!(".{}", keys[keys.len().saturating_sub(2)..].join("."));
        matches!(keys.as_slice(), ["enabled" | "global"] | ["exports" | "tags", ..])
            || (keys[0] == "global" && !chart.reserved.is_empty())
            || chart.reserved.iter().any(is_within)
            || chart.comments.anchored.iter().chain(&chart.comments.retired).any(is_within)
            || chart.templated_files.values().chain([&chart.comments.actions]).any(|text| text.contains(&mention))
    }

    fn suspect(&self, path: &ValuePath, context: &Case, subject: Choice, message: String) -> SuspectTrial {
        let symptom = Symptom::new(RenderCheck::Unread, "values.yaml", &path.to_string(), message);
        let place = self.chart.comments.lines.get(path).map(|line| ("values.yaml".into(), *line));
        SuspectTrial {
            trial: RenderTrial::of(context, subject),
            symptom: Symptom { place, ..symptom },
            is_doubtful: false,
        }
    }

    fn unread(&self, section: &ValuePath, leaf: &ValuePath) -> SuspectTrial {
        let switches = (1..section.0.len()).map(|length| section.prefix(length).key("enabled"));
        let switches = switches.filter(|switch| switch != leaf && *self.default_of(switch) == false);
        let context = switches.map(|switch| Choice::new(&switch, true, Origin::Chart)).collect();
        let subject = match self.default_of(leaf) {
            Value::Null | Value::String(_) => self.made_up(leaf, Form::Word),
            _ => self.choices(leaf).into_iter().next().unwrap_or_else(|| self.guess(leaf)),
        };
        let message = format!("no template reads {section}");
        let suspect = self.suspect(section, &self.unrefused(context).unwrap_or_default(), subject, message);
        // Such a section is often for a chart that is installed beside this one, or above it, and so is a global.
        let top = self.default_of(&section.prefix(1));
        let is_whole_section = section.0.len() == 1 && top.as_object().is_some_and(|map| map.len() > 1);
        SuspectTrial { is_doubtful: is_whole_section || section.keys().next() == Some("global"), ..suspect }
    }

    fn at_read(&self, suspect: SuspectTrial, read: &Read) -> SuspectTrial {
        let place = Some((self.chart.templates[read.site.file].path().into(), read.site.line));
        SuspectTrial { symptom: Symptom { place, ..suspect.symptom }, ..suspect }
    }

    /// `default true` turns false into true.
    fn always_true(&self, path: &ValuePath) -> Option<SuspectTrial> {
        let reads = self.usage.touching(path);
        let defaulted: Vec<_> = reads.iter().filter(|read| read.how == Use::Defaulted(Value::Bool(true))).collect();
        let first =
            defaulted.first().filter(|_| reads.iter().all(|read| defaulted.iter().any(|one| one.site == read.site)))?;
        let context = self.contexts(path).into_iter().next()?.with(Choice::new(path, true, Origin::Chart));
        let message = format!("{path} cannot be turned off: `default true` replaces false");
        Some(self.at_read(self.suspect(path, &context, Choice::new(path, false, Origin::Chart), message), first))
    }

    fn hidden(&self, path: &ValuePath) -> Option<SuspectTrial> {
        let default = self.default_of(path);
        let is_empty = !is_truthy(default) && (default.is_array() || default.is_object());
        let [one, other] = is_empty.then(|| self.hidden_by_defaults(path))??;
        let message = format!("{path} has no effect while both {one} and {other} are on, as they are by default");
        let suspect = self.suspect(path, &Case::default(), self.guess(path), message);
        Some(SuspectTrial { is_doubtful: true, ..suspect })
    }

    /// Text, a list or a map, of which the templates only ask whether it is empty.
    fn only_tested(&self, path: &ValuePath) -> Option<SuspectTrial> {
        let (default, reads) = (self.default_of(path), self.usage.touching(path));
        let is_empty = !is_truthy(default) && (default.is_string() || default.is_array() || default.is_object());
        let first = reads.first().filter(|_| is_empty && reads.iter().all(|read| read.how == Use::Tested))?;
        self.usage.node(path).filter(|node| node.below.is_empty())?;
        let is_just_below = |read: &Read| {
            read.how.takes_all()
                && read.site.file == first.site.file
                && (1..=2).contains(&read.site.line.saturating_sub(first.site.line))
        };
        let is_mistaken = |other: &ValuePath| {
            other.last_key().to_lowercase().ends_with(&path.last_key().to_lowercase())
                && self.usage.at(other).iter().any(is_just_below)
        };
        let printed = self.usage.paths().into_iter().find(is_mistaken);
        let message = match &printed {
            Some(other) => format!("{path} is tested, but {other} is printed"),
            None => format!("what {path} holds is never used, only whether it is empty"),
        };
        let one = self.guess(path);
        let other = one.value.to_string().replace(&marker(path, 0), &marker(path, 4));
        let other = Choice { value: serde_json::from_str(&other).ok()?, ..one.clone() };
        let suspect = self.suspect(path, &self.contexts(path).into_iter().next()?.with(other), one, message);
        Some(SuspectTrial { is_doubtful: printed.is_none(), ..self.at_read(suspect, first) })
    }
}
