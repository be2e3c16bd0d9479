//! Which values to try, each with the switches that it needs.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::case::{Case, Choice, Form, Origin};
use super::chart::ChartContents;
use super::condition::{BranchCondition, Demand, Test, Way, spelling};
use super::path::{PathStep, Surrounding, ValuePath, is_truthy, words};
use super::refusals::Refusals;
use super::template::{BranchId, Site, TemplateId, Usage, Use};

/// How many ways into one branch are tried.
const WAYS_PER_BRANCH: usize = 3;
/// In how many contexts of its own a value is tried. It meets the others with many switches on at once.
const CONTEXTS_PER_VALUE: usize = 3;
/// With those that are needed to get to each line that prints it.
const MAX_CONTEXTS: usize = 8;
/// Helm allows 53 characters.
const LONGEST_NAME: &str = "the-longest-name-that-helm-allows-a-release-to-have-x";

pub struct RenderPlan {
    pub chart: ChartContents,
    pub usage: Usage,
    pub release: String,
    pub namespace: String,
    pub(super) refusals: Refusals,
    /// The values that are read, and that by their keys name a namespace.
    pub(super) namespace_values: Vec<ValuePath>,
}

/// A case, and the one that it is compared with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RenderTrial {
    pub context: Case,
    pub case: Case,
    /// What `case` has beyond `context`, if that is one value.
    pub subject: Option<Choice>,
}

impl RenderTrial {
    pub fn of(context: &Case, subject: Choice) -> Self {
        Self { context: context.clone(), case: context.with(subject.clone()), subject: Some(subject) }
    }

    pub fn whole(case: Case) -> Self {
        Self { case, ..Self::default() }
    }
}

impl RenderPlan {
    pub fn new(chart: ChartContents, release: &str, namespace: &str) -> Self {
        let usage = Usage::of(&chart);
        let refusals = Refusals::of(&usage, &chart.values);
        let names_namespace = |path: &ValuePath| {
            let key = path.last_key().to_lowercase();
            ["namespace", "namespaces", "namespaceoverride"].iter().any(|end| key.ends_with(end))
                && !path.find(&chart.values).is_some_and(Value::is_boolean)
        };
        let namespace_values = usage.paths().into_iter().filter(names_namespace).collect();
        Self { chart, usage, namespace_values, release: release.into(), namespace: namespace.into(), refusals }
    }

    pub(super) fn default_of(&self, path: &ValuePath) -> &Value {
        path.find(&self.chart.values).unwrap_or(&Value::Null)
    }

    /// A subchart's values are its own to test. Here only its switches count, and what the parent sets or reads.
    fn is_ours(&self, path: &ValuePath) -> bool {
        let is_read_by_parent = || self.usage.at(path).iter().any(|read| self.is_own_template(read.template));
        self.chart.owner(path).is_none()
            || path.find(&self.chart.declared).is_some()
            || path.last_key() == "enabled"
            || is_read_by_parent()
    }

    pub(super) fn is_own_template(&self, id: TemplateId) -> bool {
        self.chart.templates[id].scope.0.is_empty()
    }

    /// The values to try.
    pub fn paths(&self) -> BTreeSet<ValuePath> {
        let is_section = |path: &ValuePath| {
            let is_taken = |how: &Use| matches!(how, Use::Dumped | Use::Ranged { .. });
            self.default_of(path).as_object().is_some_and(|map| !map.is_empty())
                && !self.usage.at(path).iter().any(|read| is_taken(&read.how))
        };
        let read = self.usage.paths().into_iter().filter(|path| {
            let is_plain_entry = path.0.last() == Some(&PathStep::Each);
            path.surrounding().is_none() && !is_plain_entry && !is_section(path) && !self.chart.is_scope(path)
        });
        let declared = self.chart.declared_leaves().into_iter().filter(|path| !self.usage.touching(path).is_empty());
        read.chain(declared).filter(|path| self.is_ours(path)).collect()
    }

    /// The cases that lead into each branch of the templates, and turn each subchart on or off.
    pub fn branches(&self) -> Vec<RenderTrial> {
        let ways = self.usage.ways.iter().enumerate().filter(|(id, _)| !self.usage.refusals.contains(id));
        let ways = ways.flat_map(|(_, ways)| ways.iter().take(WAYS_PER_BRANCH));
        let mut seen = HashSet::new();
        let is_new = |way: &&Way| {
            let unmet: Vec<_> = way.iter().filter(|demand| !demand.is_met).collect();
            let is_switch = |demand: &&Demand| !self.choice_for(demand).is_some_and(|choice| choice.is_guess());
            // A value that only has to be there is tried as a value, in its likeliest shapes.
            unmet.last().is_some_and(is_switch) && seen.insert(format!("{unmet:?}"))
        };
        let entered = ways.filter(is_new).filter_map(|way| self.case_for(way, None));
        let subcharts = self.chart.subcharts.iter().filter_map(|subchart| subchart.switches.first());
        let toggled =
            subcharts.map(|path| Case::from_iter([Choice::new(path, *self.default_of(path) == false, Origin::Chart)]));
        let mut cases: Vec<_> = entered.chain(toggled).collect();
        cases.retain(|case| case.choices().iter().all(|choice| self.is_ours(&choice.path)));
        cases.sort_by_key(|case| case.choices().len());
        cases.into_iter().map(RenderTrial::whole).collect()
    }

    /// Each value, in each of its first few contexts.
    pub fn values(&self) -> Vec<RenderTrial> {
        let trials_of = |path: ValuePath| {
            let choices = self.choices(&path);
            let contexts = self.contexts(&path).into_iter().enumerate();
            let trials = contexts.flat_map(|(nth, context)| {
                let choices = choices.iter().take(if nth == 0 { usize::MAX } else { 1 });
                choices.map(move |choice| RenderTrial::of(&context, choice.clone()))
            });
            trials
                .filter_map(|trial| Some(RenderTrial { case: self.unrefused(trial.case)?, ..trial }))
                .collect::<Vec<_>>()
        };
        self.paths().into_iter().flat_map(trials_of).collect()
    }

    /// The values that are read in more contexts than they were tried in, in each of these wide ones.
    pub fn widely_read(&self, wide: &[Case]) -> Vec<RenderTrial> {
        let paths =
            self.paths().into_iter().filter(|path| !path.has_each() && self.ways_to(path).len() > CONTEXTS_PER_VALUE);
        let choices = paths.filter_map(|path| self.choices(&path).into_iter().next()).filter(Choice::is_guess);
        choices.flat_map(|choice| wide.iter().map(move |context| RenderTrial::of(context, choice.clone()))).collect()
    }

    /// The same cases under other names and versions.
    pub fn surroundings(&self, wide: &[Case]) -> Vec<RenderTrial> {
        let version = spelling(&self.chart.metadata["version"]);
        let version = version.split('+').next().unwrap_or_default();
        let mut choices = vec![
            Choice::around(Surrounding::Namespace, "unkind-elsewhere"),
            Choice::around(Surrounding::ReleaseName, LONGEST_NAME),
            Choice::around(Surrounding::ChartVersion, format!("{version}+0123456789ab")),
        ];
        let app_version = self.chart.metadata["appVersion"].as_str();
        let app_version = app_version.filter(|version| version.ends_with(|last: char| last.is_ascii_digit()));
        choices.extend(app_version.map(|version| Choice::around(Surrounding::AppVersion, format!("{version}1"))));
        let contexts = [Case::default()].into_iter().chain(wide.iter().cloned());
        contexts
            .flat_map(|context| choices.iter().map(move |choice| RenderTrial::of(&context, choice.clone())))
            .collect()
    }

    /// The cases in which the value is tried: the first few ways to it, and those that lead to another line.
    pub(super) fn contexts(&self, path: &ValuePath) -> Vec<Case> {
        let (mut contexts, mut reached) = (Vec::<Case>::new(), BTreeSet::new());
        for (way, sites) in self.ways_to(path) {
            let most = if sites.is_subset(&reached) { CONTEXTS_PER_VALUE } else { MAX_CONTEXTS };
            if contexts.len() < most
                && let Some(context) = self.case_for(way, Some(path))
            {
                contexts.extend(Some(context).filter(|context| !contexts.contains(context)));
                reached.extend(sites);
            }
        }
        contexts
    }

    /// The ways in which the value is read, each with where. Those that print it and need the least come first.
    fn ways_to(&self, path: &ValuePath) -> Vec<(&Way, BTreeSet<Site>)> {
        let is_direct = !self.usage.at(path).is_empty();
        let mut reads = if is_direct { self.usage.at(path).iter().collect() } else { self.usage.touching(path) };
        reads.retain(|read| !self.chart.templates[read.template].name.ends_with("NOTES.txt"));
        let is_printed = reads.iter().any(|read| read.how.takes_all());
        reads.retain(|read| read.how.takes_all() || !is_printed);
        let is_own = |demand: &Demand| demand.path.starts_with(path);
        let cost = |way: &&Way| way.iter().filter(|demand| !demand.is_met && !is_own(demand)).count();
        let mut ways: Vec<(&Way, Site)> = reads
            .iter()
            .filter_map(|read| Some((self.usage.ways[read.branch].iter().min_by_key(cost)?, read.site)))
            .collect();
        ways.sort_by_key(|(way, _)| cost(way));
        let (mut places, mut distinct) = (HashMap::new(), Vec::new());
        for (way, site) in ways {
            let unmet: Vec<_> =
                way.iter().filter(|one| !one.is_met && !is_own(one)).map(|one| (&one.path, &one.test)).collect();
            let place = *places.entry(unmet).or_insert(distinct.len());
            distinct.extend((place == distinct.len()).then(|| (way, BTreeSet::new())));
            distinct[place].1.insert(site);
        }
        distinct
    }

    /// What to set the value to, the most telling first.
    pub(super) fn choices(&self, path: &ValuePath) -> Vec<Choice> {
        let default = self.default_of(path);
        let literals = self.literals(path).into_iter().filter(|literal| spelling(literal) != spelling(default));
        let literals: Vec<_> = literals.map(|literal| self.literal(path, literal)).collect();
        let number = |value: f64, origin| Choice::new(path, whole(value), origin);
        let mut choices = match default {
            Value::Bool(is_on) => return vec![Choice::new(path, !is_on, Origin::Chart)],
            Value::Number(old) => {
                let new = old.as_f64().unwrap_or_default() + if *default == 1 { 2.0 } else { 1.0 };
                let is_size =
                    words(path.last_key()).iter().any(|word| ["size", "bytes", "id"].contains(&word.as_str()));
                let large = is_size.then(|| number(10_485_760.0, Origin::MadeUp(Form::Number)));
                [Some(number(new, Origin::Number)), large].into_iter().flatten().collect()
            }
            Value::String(text) if text.parse::<i64>().is_ok() => {
                vec![Choice::new(path, format!("{text}1"), Origin::MadeUp(Form::Number))]
            }
            Value::String(text) if text.contains('\n') => Vec::new(),
            _ if !literals.is_empty() && !default.is_null() => Vec::new(),
            Value::Array(items) if items.first().is_some_and(Value::is_object) => {
                vec![Choice::new(path, [items.as_slice(), &items[..1]].concat(), Origin::MadeUp(Form::ListOfMaps))]
            }
            _ => vec![self.guess(path)],
        };
        choices.extend(literals);
        // Kubernetes' own words for a Service, which charts pass on without naming them.
        if *default == "ClusterIP" || *default == "LoadBalancer" {
            let others = ["NodePort", "LoadBalancer", "ClusterIP"].into_iter().filter(|other| default != other);
            choices.extend(others.map(|other| Choice::new(path, other, Origin::Chart)));
        }
        let example = self.example(path).filter(|_| !is_truthy(default));
        choices.extend(example.map(|example| Choice::new(path, example.clone(), Origin::Example)));
        choices
    }

    fn literal(&self, path: &ValuePath, literal: Value) -> Choice {
        match (self.default_of(path), &literal) {
            (Value::Bool(_), _) => Choice::new(path, spelling(&literal).eq_ignore_ascii_case("true"), Origin::Chart),
            (Value::Number(_), Value::Number(_)) => Choice::new(path, literal, Origin::Number),
            // A part of the text that is looked for is no whole value.
            _ if self.is_passed_to(path, &[""]) && !spelling(&literal).starts_with(char::is_uppercase) => {
                Choice::new(path, literal, Origin::Blank)
            }
            (Value::String(_), Value::String(_)) => Choice::new(path, literal, Origin::Chart),
            (Value::Null, _) if path.find(&self.chart.values).is_some() => Choice::new(path, literal, Origin::Chart),
            _ => Choice::new(path, literal, Origin::MadeUp(Form::Word)),
        }
    }

    fn choice_for(&self, demand: &Demand) -> Option<Choice> {
        let (path, default) = (&demand.path, self.default_of(&demand.path));
        Some(match (&demand.test, demand.must_hold, default) {
            (_, true, _) if path.surrounding().is_some() => Choice::new(path, true, Origin::Chart),
            (Test::Truthy | Test::Equals(_), _, Value::Bool(is_on)) => Choice::new(path, !is_on, Origin::Chart),
            (Test::Equals(literal), true, _) => self.literal(path, literal.clone()),
            (Test::Above(bound), must_hold, _) => Choice::new(path, bound + i64::from(must_hold), Origin::Number),
            (Test::Truthy, must_hold, Value::Number(_)) => Choice::new(path, 2 * i64::from(must_hold), Origin::Number),
            (Test::Truthy | Test::Present, true, _) => match self.literals(path).into_iter().next() {
                Some(literal) => self.literal(path, literal),
                None => self.guess(path),
            },
            (Test::Equals(_), false, _) => self.choices(path).into_iter().next().unwrap_or_else(|| self.guess(path)),
            (Test::Truthy, false, Value::String(_)) => Choice::new(path, "", Origin::Blank),
            (Test::Truthy, false, Value::Array(_)) => Choice::new(path, json!([]), Origin::Blank),
            _ if self.usage.node(path).is_some_and(|node| !node.below.is_empty()) => return None,
            _ => Choice::new(path, Value::Null, Origin::Blank),
        })
    }

    /// What meets the demands, and makes room for `subject`, which is left to be set.
    fn case_for(&self, way: &Way, subject: Option<&ValuePath>) -> Option<Case> {
        let unmet = way.iter().filter(|demand| !demand.is_met);
        let unmet: Vec<_> = unmet.filter(|demand| !subject.is_some_and(|path| demand.path.starts_with(path))).collect();
        let paths: Vec<&ValuePath> = unmet.iter().map(|demand| &demand.path).chain(subject).collect();
        let mut case = Case::default();
        for demand in &unmet {
            let is_above = |path: &&ValuePath| **path != demand.path && path.starts_with(&demand.path);
            if !(demand.must_hold && paths.iter().any(is_above)) {
                case = case.with(self.choice_for(demand)?);
            }
        }
        for path in paths {
            for length in (0..path.0.len()).filter(|length| path.0[*length] == PathStep::Each) {
                let collection = path.prefix(length);
                if !is_truthy(self.default_of(&collection)) {
                    case = case.with(self.guess(&collection));
                }
            }
            let switches = self.chart.subcharts.iter().filter(|subchart| path.starts_with(&subchart.scope));
            let switches = switches.filter_map(|subchart| subchart.switches.first());
            for switch in switches.filter(|switch| *self.default_of(switch) == false && Some(*switch) != subject) {
                case = case.with(Choice::new(switch, true, Origin::Chart));
            }
        }
        self.unrefused(case)
    }

    /// With what the chart would `fail` without. None if nothing helps.
    pub(super) fn unrefused(&self, mut case: Case) -> Option<Case> {
        for _ in 0..6 {
            let Some(refusal) = self.refusal_of(&case) else { return Some(case) };
            let is_free = |demand: &&Demand| !case.choices().iter().any(|choice| choice.path == demand.path);
            let ways = self.usage.branches[refusal].condition.ways(false, &self.chart.values);
            let mut mended = ways.iter().filter_map(|way| {
                let mut open = way.iter().filter(|demand| !demand.is_met).filter(is_free);
                open.try_fold(case.clone(), |case, demand| Some(case.with(self.choice_for(demand)?)))
            });
            case = mended.find(|mended| self.refusal_of(mended) != Some(refusal))?;
        }
        None
    }

    pub(super) fn refusal_of(&self, case: &Case) -> Option<BranchId> {
        self.refusals.reached(&self.usage, &self.chart.values, case, case.choices())
    }

    /// The templates whose output may differ between the two cases, in the order in which Helm renders them.
    pub fn affected(&self, before: &Case, after: &Case) -> BTreeSet<TemplateId> {
        let only_in = |one: &Case, other: &Case| one.only(|choice| !other.has(choice));
        let mut affected = BTreeSet::new();
        for choice in only_in(before, after).choices().iter().chain(only_in(after, before).choices()) {
            let is_everywhere =
                matches!(choice.path.surrounding(), Some(around) if !matches!(around, Surrounding::Api(_)));
            if is_everywhere || self.usage.is_partial || self.chart.is_subchart_switch(&choice.path) {
                return self.rendered();
            }
            affected.extend(self.usage.templates_of(&choice.path));
            if choice.path.has_each() {
                affected.extend(self.usage.templates_of(&choice.path.before_each()));
            }
        }
        let is_reached = |branch: BranchId| self.may_reach(branch, before) || self.may_reach(branch, after);
        let read_all =
            self.usage.at(&ValuePath::default()).iter().filter(|read| before != after && is_reached(read.branch));
        affected.extend(read_all.map(|read| read.template));
        for path in &self.usage.shared {
            let changing = self.usage.mutated[path].iter().filter(|(_, branch)| is_reached(*branch));
            let mut entangled: BTreeSet<_> = changing.map(|(template, _)| *template).collect();
            if !entangled.is_empty() {
                entangled.extend(self.usage.templates_of(path));
            }
            if !entangled.is_disjoint(&affected) {
                affected.extend(entangled);
            }
        }
        affected
    }

    /// False only if a value that it asks for by name is empty, which is the one thing that is surely followed right.
    fn may_reach(&self, branch: BranchId, case: &Case) -> bool {
        !self.usage.outwards(branch).any(|id| match &self.usage.branches[id].condition {
            BranchCondition::Is(path, Test::Truthy) if !path.has_each() => {
                !case.value_at(path, &self.chart.values).is_some_and(is_truthy)
            }
            _ => false,
        })
    }

    pub fn rendered(&self) -> BTreeSet<TemplateId> {
        (0..self.chart.templates.len()).filter(|id| self.chart.templates[*id].is_rendered()).collect()
    }

    pub fn release_in<'a>(&'a self, case: &'a Case) -> &'a str {
        case.surrounding(&Surrounding::ReleaseName).unwrap_or(&self.release)
    }

    pub fn namespace_in<'a>(&'a self, case: &'a Case) -> &'a str {
        case.surrounding(&Surrounding::Namespace).unwrap_or(&self.namespace)
    }
}

fn whole(number: f64) -> Value {
    if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
}
