//! A template that has Helm render many cases in one call, and the reading of what it gives back.
//!
//! It is added to a copy of the chart, deeper than any other so that it runs first. For each case it changes
//! `.Values` in place, includes the templates, and undoes the change. It ends with `fail`, whose message carries the
//! texts: Helm then neither renders the chart once more nor parses what may not be YAML.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::RenderPlan;
use super::case::{Assignment, Case, Choice};
use super::path::{PathStep, ValuePath, merge};
use super::template::TemplateId;

const FILE: &str = "unkind-driver.yaml";
const DONE: &str = "unkind-rendered:";
const REFUSED: &str = "unkind-refused:";
const HELPERS: &str = r#"{{- define "unkind.put" }}
  {{- $node := .root.Values }}{{ $undo := .undo }}
  {{- range $step := .parents }}
    {{- if not (kindIs "map" (index $node $step)) }}
      {{- $_ := set $undo "log" (prepend $undo.log (list $node $step (hasKey $node $step) (index $node $step))) }}
      {{- $_ := set $node $step dict }}
    {{- end }}
    {{- $node = index $node $step }}
  {{- end }}
  {{- $_ := set $undo "log" (prepend $undo.log (list $node .key (hasKey $node .key) (index $node .key))) }}
  {{- if .integer }}{{ $_ := set $node .key (int64 .value) }}
  {{- else if hasKey . "value" }}{{ $_ := set $node .key .value }}
  {{- else if not .copy }}{{ $_ := unset $node .key }}
  {{- else if index $node .key }}{{ $_ := set $node .key (deepCopy (index $node .key)) }}{{ end }}
{{- end }}
{{- define "unkind.case" }}
  {{- $root := index . 0 }}{{ $texts := index . 1 }}{{ $job := fromJson (index . 2) }}{{ $undo := dict "log" list }}
  {{- $values := $root.Values }}
  {{- range $job.changes }}{{ include "unkind.put" (set (set . "root" $root) "undo" $undo) }}{{ end }}
  {{- range $job.templates }}
    {{- $context := $root }}
    {{- range .scope }}{{ if $context }}{{ $context = index $context.Subcharts . }}{{ end }}{{ end }}
    {{- if $context }}
      {{- $_ := set $context "Template" (dict "Name" .name "BasePath" .base) }}
      {{- $_ := set $texts .id (include .name $context) }}
    {{- end }}
  {{- end }}
  {{- $_ := set $root "Values" $values }}
  {{- range $undo.log }}
    {{- if index . 2 }}{{ $_ := set (index . 0) (index . 1) (index . 3) }}
    {{- else }}{{ $_ := unset (index . 0) (index . 1) }}{{ end }}
  {{- end }}
{{- end }}
{{- $texts := dict }}
"#;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RenderJob {
    pub case: Case,
    pub templates: BTreeSet<TemplateId>,
}

#[derive(Debug, PartialEq)]
pub enum DriverAnswer {
    /// For each job, the text of each of its templates. None if the chart refuses its values.
    Rendered(Vec<Option<Vec<(TemplateId, String)>>>),
    /// Helm stopped at this job, if it is known at which.
    Failed(Option<usize>),
}

impl RenderPlan {
    /// For the templates whose output may differ between the two cases.
    pub fn job(&self, before: &Case, case: &Case) -> RenderJob {
        self.job_for(case, self.affected(before, case))
    }

    /// A crowd of values is left without those that the templates do not read, since each takes Helm time to set.
    pub fn job_for(&self, case: &Case, templates: BTreeSet<TemplateId>) -> RenderJob {
        let reads_all = self.usage.at(&ValuePath::default()).iter().any(|read| templates.contains(&read.template));
        let is_whole = case.choices().len() < 10 || self.usage.is_partial || reads_all;
        let is_read = |choice: &Choice| !self.usage.templates_of(&choice.path.before_each()).is_disjoint(&templates);
        RenderJob { case: case.only(|choice| is_whole || self.is_outer(choice) || is_read(choice)), templates }
    }

    fn is_outer(&self, choice: &Choice) -> bool {
        choice.path.surrounding().is_some() || self.chart.is_subchart_switch(&choice.path)
    }

    /// The part of a case that Helm must know before it renders. Jobs share a call only if they agree in it.
    pub fn outer_part(&self, case: &Case) -> Case {
        case.only(|choice| self.is_outer(choice))
    }

    /// Whether no other template can need this one, so that a call which does not render it can do without it.
    pub fn stands_alone(&self, id: TemplateId) -> bool {
        let source = &self.chart.templates[id].source;
        let is_included = self.usage.is_partial || self.usage.has_unknown_includes || self.usage.included.contains(&id);
        self.is_own_template(id) && !is_included && !source.contains("define \"")
    }

    pub fn driver_path(&self) -> String {
        let depth = self.chart.templates.iter().map(|template| template.name.matches('/').count()).max();
        format!("templates/{}{FILE}", "z/".repeat(depth.unwrap_or_default()))
    }

    /// Each job has a line of its own, so that an error tells which one failed.
    pub fn driver(&self, jobs: &[&RenderJob]) -> String {
        let mut text = HELPERS.to_owned();
        for (index, job) in jobs.iter().enumerate() {
            let templates = job.templates.iter().map(|id| {
                let template = &self.chart.templates[*id];
                let scope: Vec<_> = template.scope.keys().collect();
                json!({"id": format!("{index} {id}"), "name": template.name, "base": template.base_path, "scope": scope})
            });
            let job = json!({"changes": self.changes(job), "templates": templates.collect::<Vec<_>>()});
            // Between backquotes Go reads no escapes, and JSON can do without the backquote itself.
            let job = job.to_string().replace('`', r"\u0060");
            let _ = writeln!(text, r#"{{{{- include "unkind.case" (list $ $texts `{job}`) }}}}"#);
        }
        text + &format!(r#"{{{{- fail (print "{DONE}" (toRawJson $texts)) }}}}"#)
    }

    fn changes(&self, job: &RenderJob) -> Vec<Value> {
        let place =
            |path: &ValuePath| json!({"parents": path.parent().keys().collect::<Vec<_>>(), "key": path.last_key()});
        let mut changes = Vec::new();
        // What a template may change in place is first replaced by a copy.
        let mutated =
            self.usage.mutated.iter().filter(|(_, places)| places.iter().any(|(id, _)| job.templates.contains(id)));
        for (path, _) in mutated.filter(|(path, _)| path.surrounding().is_none()) {
            let is_whole = path.0.is_empty() || self.chart.is_scope(path);
            let keys = self.default_of(path).as_object().into_iter().flat_map(|map| map.keys());
            let paths = if is_whole { keys.map(|key| path.key(key)).collect() } else { vec![path.clone()] };
            let paths =
                paths.iter().filter(|path| !self.chart.is_scope(path) && self.default_of(&path.parent()).is_object());
            changes.extend(paths.map(place).map(|mut change| {
                change["copy"] = json!(true);
                change
            }));
        }
        for Assignment { path, value, is_integer } in job.case.assignments(&self.chart.values) {
            let mut merged = self.default_of(&path).clone();
            merge(&mut merged, &value);
            let is_global = path.0.first() == Some(&PathStep::Key("global".into()));
            let scopes = self.chart.subcharts.iter().filter(|_| is_global).map(|subchart| &subchart.scope);
            for path in scopes.map(|scope| ValuePath([scope.0.as_slice(), &path.0].concat())).chain([path.clone()]) {
                let mut change = place(&path);
                change["integer"] = json!(is_integer);
                if !merged.is_null() {
                    change["value"] = merged.clone();
                }
                changes.push(change);
            }
        }
        changes
    }
}

/// A template as the driver's copy of the chart has it. Its lines keep their numbers.
pub fn for_copy(source: &[u8]) -> String {
    without_schemas(&without_fail(&String::from_utf8_lossy(source)))
}

/// A CRD's schema may be a megabyte that no value changes, and would be printed again with each label.
fn without_schemas(source: &str) -> String {
    static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^( +)openAPIV3Schema:$").unwrap());
    let (mut text, mut rest) = (String::new(), source);
    while let Some(start) = START.captures(rest) {
        let (head, tail) = rest.split_at(start.get_match().end());
        let outside = Regex::new(&format!(r"\n {{0,{}}}\S", start[1].len())).ok().and_then(|line| line.find(tail));
        let (schema, after) = tail.split_at(outside.map_or(tail.len(), |line| line.start()));
        text += head;
        if schema.contains("{{") || after.trim_start().starts_with(['{', '#']) {
            text += schema;
        } else {
            let lines = "\n".repeat(memchr::memchr_iter(b'\n', schema.as_bytes()).count());
            let _ = write!(text, " {{type: object, x-kubernetes-preserve-unknown-fields: true}}{{{{/*{lines}*/}}}}");
        }
        rest = after;
    }
    text + rest
}

/// With `fail` printing a mark. It would end the call, and lose the other jobs.
///
/// If a caller throws the mark away the values seem to be accepted, until plain Helm is asked to confirm a finding.
fn without_fail(source: &str) -> String {
    static FAIL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\{\{-?\s*)fail(\s)|(\|\s*)fail(\s*-?\}\})").unwrap());
    FAIL.replace_all(source, format!(r#"${{1}}${{3}}print "{REFUSED}"${{2}}${{4}}"#)).into_owned()
}

/// Reads what Helm wrote to its standard error.
pub fn answer(errors: &str, jobs: &[&RenderJob]) -> DriverAnswer {
    let texts = errors.split_once(DONE).and_then(|(_, rest)| {
        serde_json::Deserializer::from_str(rest).into_iter::<HashMap<String, String>>().next()?.ok()
    });
    let Some(mut texts) = texts else {
        let line =
            errors.split_once(&format!("{FILE}:")).and_then(|(_, rest)| rest.split(':').next()?.parse::<usize>().ok());
        let job = line.and_then(|line| line.checked_sub(HELPERS.lines().count() + 1));
        return DriverAnswer::Failed(job.filter(|job| *job < jobs.len()));
    };
    let rendered = jobs.iter().enumerate().map(|(index, job)| {
        let text = |id: &TemplateId| {
            (*id, texts.remove(&format!("{index} {id}")).unwrap_or_default().replace("<no value>", ""))
        };
        let texts: Vec<_> = job.templates.iter().map(text).collect();
        texts.iter().all(|(_, text)| !text.contains(REFUSED)).then_some(texts)
    });
    DriverAnswer::Rendered(rendered.collect())
}
