//! Goes through every branch of every template, with symbols in place of values.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::symbol::Symbol;
use super::syntax::{self, Keyword, Operand, Pipeline, TemplateNode, Term};
use super::{Branch, BranchId, Read, Site, TemplateId, Usage, Use};
use crate::render::chart::ChartContents;
use crate::render::condition::BranchCondition;
use crate::render::path::{PathStep, Surrounding, ValuePath, entries};

/// For one template, with all that it includes. Past that, it counts as reading every value.
const MAX_STEPS: usize = 200_000;
const MAX_CALL_DEPTH: usize = 20;
/// How many options a symbol keeps, and how many items of a literal list are gone through one by one.
const MAX_OPTIONS: usize = 16;

pub fn all(chart: &ChartContents) -> Usage {
    let mut walker = Walker::new(chart);
    for (id, template) in chart.templates.iter().enumerate().filter(|(_, template)| template.is_rendered()) {
        (walker.template, walker.steps, walker.site) = (id, 0, Site { file: id, line: 1 });
        walker.include(&template.name, Symbol::Root(template.scope.clone()));
        if walker.steps > MAX_STEPS {
            (walker.steps, walker.usage.has_unknown_includes) = (0, true);
            walker.lose(&Symbol::Root(template.scope.clone()));
        }
    }
    walker.usage
}

pub(super) struct Walker<'a> {
    pub chart: &'a ChartContents,
    pub usage: Usage,
    pub template: TemplateId,
    named: HashMap<String, (TemplateId, Arc<Vec<TemplateNode>>)>,
    site: Site,
    pub branch: BranchId,
    calls: Vec<String>,
    frame: Frame,
    steps: usize,
}

/// One call of a template.
#[derive(Default)]
struct Frame {
    /// Each with the number of `conditions` that there were when it was declared.
    variables: Vec<(String, Symbol, usize)>,
    conditions: Vec<BranchCondition>,
    printed: Vec<(BranchCondition, Symbol)>,
    /// In the text of a value or file, whose lines are not those of a template.
    keeps_site: bool,
}

impl<'a> Walker<'a> {
    fn new(chart: &'a ChartContents) -> Self {
        let mut usage = Usage::default();
        usage.branches.push(Branch { parent: 0, condition: BranchCondition::Fixed(true) });
        let mut named = HashMap::new();
        for (id, template) in chart.templates.iter().enumerate() {
            let parsed = syntax::parse(&template.source);
            usage.is_partial |= parsed.is_none();
            let parsed = parsed.unwrap_or_default();
            named.insert(template.name.clone(), (id, parsed.body));
            named.extend(parsed.defines.into_iter().map(|(name, body)| (name, (id, body))));
        }
        let site = Site { file: 0, line: 1 };
        Self { chart, usage, template: 0, named, site, branch: 0, calls: Vec::new(), frame: Frame::default(), steps: 0 }
    }

    /// Notes a use of each value that `symbol` may be.
    pub fn note(&mut self, symbol: &Symbol, how: &Use) {
        self.note_within(symbol, how, 0);
    }

    fn note_within(&mut self, symbol: &Symbol, how: &Use, depth: usize) {
        // A dict can be made to hold itself.
        if depth > 6 || self.is_spent() {
            return;
        }
        let read = Read { how: how.clone(), branch: self.branch, template: self.template, site: self.site };
        let opaque = Use::Passed(String::new());
        match symbol {
            Symbol::Value(path) => {
                self.usage.note(path, read.clone());
                // A subchart's globals are its parents' too.
                if let Some(at) = path.0.iter().position(|step| matches!(step, PathStep::Key(key) if key == "global"))
                    && at > 0
                    && self.chart.is_scope(&path.prefix(at))
                {
                    self.usage.note(&ValuePath(path.0[at..].to_vec()), read);
                }
            }
            Symbol::Root(scope) if how.takes_all() => self.usage.note(scope, read),
            Symbol::Choice(options) => {
                for (when, option) in options.iter().filter(|(_, option)| !matches!(option, Symbol::Literal(_))) {
                    let is_own_test = *when == option.truth();
                    let when =
                        if is_own_test || !how.takes_all() { BranchCondition::Fixed(true) } else { when.clone() };
                    self.under(when, |walker| walker.note_within(option, how, depth));
                }
            }
            Symbol::List(items) if how.takes_all() => {
                items.iter().for_each(|item| self.note_within(item, &opaque, depth + 1));
            }
            Symbol::Dict(entries) if how.takes_all() => {
                let entries: Vec<_> = entries.borrow().values().cloned().collect();
                entries.iter().for_each(|entry| self.note_within(entry, &opaque, depth + 1));
            }
            _ => {}
        }
    }

    fn is_spent(&mut self) -> bool {
        self.steps += 1;
        self.steps > MAX_STEPS
    }

    /// Stops following it, so all of it counts as read.
    pub fn lose(&mut self, symbol: &Symbol) -> Symbol {
        self.note(symbol, &Use::Passed(String::new()));
        Symbol::Unknown
    }

    pub fn under<T>(&mut self, condition: BranchCondition, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.branch;
        if !matches!(condition, BranchCondition::Fixed(true)) {
            self.usage.branches.push(Branch { parent: outer, condition: condition.clone() });
            self.branch = self.usage.branches.len() - 1;
        }
        self.frame.conditions.push(condition);
        let result = work(self);
        self.frame.conditions.pop();
        self.branch = outer;
        result
    }

    pub fn refuse(&mut self, when: BranchCondition) {
        self.under(when, |walker| walker.usage.refusals.insert(walker.branch));
    }

    /// What the named template prints.
    pub fn include(&mut self, name: &str, context: Symbol) -> Symbol {
        let Some((file, body)) = self.named.get(name).cloned() else { return self.lose(&context) };
        if self.calls.len() > MAX_CALL_DEPTH || self.calls.iter().any(|call| call == name) {
            return self.lose(&context);
        }
        self.usage.included.extend((file != self.template).then_some(file));
        self.calls.push(name.into());
        let printed = self.run(&body, context, Some(file));
        self.calls.pop();
        printed
    }

    /// Follows text that is given to `tpl`.
    pub fn expand(&mut self, text: &Value, context: &Symbol) {
        entries(text).for_each(|entry| self.expand(entry, context));
        let Some(text) = text.as_str().filter(|text| text.contains("{{")) else { return };
        if self.calls.len() <= MAX_CALL_DEPTH
            && !self.calls.iter().any(|call| call == text)
            && let Some(parsed) = syntax::parse(text)
        {
            self.calls.push(text.into());
            self.run(&parsed.body, context.clone(), None);
            self.calls.pop();
        }
    }

    fn run(&mut self, body: &[TemplateNode], context: Symbol, file: Option<TemplateId>) -> Symbol {
        let variables = vec![("$".into(), context.clone(), 0)];
        let frame = Frame { variables, keeps_site: file.is_none(), ..Frame::default() };
        let (caller, site) = (std::mem::replace(&mut self.frame, frame), self.site);
        self.site.file = file.unwrap_or(site.file);
        self.nodes(body, &context);
        self.site = site;
        let printed = std::mem::replace(&mut self.frame, caller).printed;
        let always = printed.iter().filter(|(when, _)| matches!(when, BranchCondition::Fixed(true))).count();
        match printed.as_slice() {
            [(BranchCondition::Fixed(true), only @ Symbol::Literal(_))] => only.clone(),
            // Pieces that are printed side by side are no choice.
            _ if printed.len() > MAX_OPTIONS || (always > 0 && printed.len() > 1) => Symbol::Unknown,
            _ => Symbol::choice(printed),
        }
    }

    fn nodes(&mut self, nodes: &[TemplateNode], dot: &Symbol) {
        let variables = self.frame.variables.len();
        for node in nodes {
            match node {
                _ if self.is_spent() => break,
                TemplateNode::Text(text) => self.print(Symbol::Literal(text.as_str().into())),
                TemplateNode::Print(pipeline) => {
                    let symbol = self.pipeline(pipeline, dot);
                    if pipeline.variables.is_empty() {
                        self.note(&symbol, &Use::Printed);
                        self.print(symbol);
                    }
                }
                TemplateNode::Block { keyword, head, body, otherwise } => {
                    self.block(*keyword, head, body, otherwise, dot)
                }
            }
        }
        self.frame.variables.truncate(variables);
    }

    fn print(&mut self, symbol: Symbol) {
        if self.frame.printed.len() <= MAX_OPTIONS {
            self.frame.printed.push((BranchCondition::all(self.frame.conditions.iter().cloned()), symbol));
        }
    }

    fn block(
        &mut self,
        keyword: Keyword,
        head: &Pipeline,
        body: &[TemplateNode],
        otherwise: &[TemplateNode],
        dot: &Symbol,
    ) {
        let variables = self.frame.variables.len();
        let subject = if keyword == Keyword::Range { self.commands(head, dot) } else { self.pipeline(head, dot) };
        let how = match keyword {
            Keyword::Range => Use::Ranged { with_keys: head.variables.len() == 2 },
            _ => Use::Tested,
        };
        self.note(&subject, &how);
        let truth = subject.truth();
        self.under(truth.clone(), |walker| match keyword {
            Keyword::If => walker.nodes(body, dot),
            Keyword::With => walker.nodes(body, &subject),
            Keyword::Range => walker.range(&subject, head, body),
        });
        if !otherwise.is_empty() {
            self.under(truth.negated(), |walker| walker.nodes(otherwise, dot));
        }
        self.frame.variables.truncate(variables);
    }

    fn range(&mut self, subject: &Symbol, head: &Pipeline, body: &[TemplateNode]) {
        let rounds = match subject {
            Symbol::List(items) if items.len() <= MAX_OPTIONS => {
                items.iter().map(|item| (Symbol::Unknown, item.clone())).collect()
            }
            Symbol::Dict(entries) if (1..=MAX_OPTIONS).contains(&entries.borrow().len()) => {
                let keyed = |(key, entry): (&String, &Symbol)| (Symbol::Literal(key.as_str().into()), entry.clone());
                entries.borrow().iter().map(keyed).collect()
            }
            _ => vec![(Symbol::Unknown, subject.entry())],
        };
        for (key, entry) in rounds {
            // A key is used even where its entry is not.
            self.note(&entry, &Use::Kind(String::new()));
            for (name, symbol) in head.variables.iter().rev().zip([entry.clone(), key]) {
                self.frame.variables.push((name.clone(), symbol, self.frame.conditions.len()));
            }
            self.nodes(body, &entry);
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Symbol) -> Symbol {
        let symbol = self.commands(pipeline, dot);
        let Some(name) = pipeline.variables.first() else { return symbol };
        let known = self.frame.variables.iter().rposition(|(known, ..)| known == name);
        match known.filter(|_| !pipeline.declares) {
            None => self.frame.variables.push((name.clone(), symbol.clone(), self.frame.conditions.len())),
            Some(index) => {
                let (_, old, depth) = self.frame.variables[index].clone();
                // A loop may feed a variable to itself, and so reach any depth of the values.
                let descends = |new: &ValuePath| new.has_each() && old.paths().iter().any(|old| new.starts_with(old));
                if symbol.paths().iter().any(descends) {
                    self.lose(&symbol);
                }
                let when = BranchCondition::all(self.frame.conditions.iter().skip(depth).cloned());
                let either = Symbol::choice([(when.clone(), symbol.clone()), (when.negated(), old)]);
                self.frame.variables[index].1 = self.bounded(either);
            }
        }
        symbol
    }

    pub fn bounded(&mut self, symbol: Symbol) -> Symbol {
        match &symbol {
            Symbol::Choice(options) if options.len() > MAX_OPTIONS * 2 => self.lose(&symbol),
            _ => symbol,
        }
    }

    fn commands(&mut self, pipeline: &Pipeline, dot: &Symbol) -> Symbol {
        if !self.frame.keeps_site {
            self.site.line = pipeline.line;
        }
        let mut piped = None;
        for (first, rest) in pipeline.commands.iter().filter_map(|command| command.split_first()) {
            let mut arguments: Vec<_> = rest.iter().map(|operand| self.operand(operand, dot)).collect();
            arguments.extend(piped);
            let result = match &first.term {
                Term::Function(name) if first.fields.is_empty() => self.call(name, &arguments),
                _ if arguments.is_empty() => self.operand(first, dot),
                _ => {
                    let method = self.operand(first, dot);
                    self.method(&method, &arguments)
                }
            };
            piped = Some(self.bounded(result));
        }
        piped.unwrap_or(Symbol::Literal(Value::Null))
    }

    fn operand(&mut self, operand: &Operand, dot: &Symbol) -> Symbol {
        let start = match &operand.term {
            Term::Dot => dot.clone(),
            Term::Variable(name) => {
                let variable = self.frame.variables.iter().rfind(|(known, ..)| known == name);
                variable.map_or(Symbol::Unknown, |(_, symbol, _)| symbol.clone())
            }
            Term::Function(name) => self.call(name, &[]),
            Term::Literal(value) => Symbol::Literal(value.clone()),
            Term::Group(pipeline) => self.pipeline(pipeline, dot),
        };
        // `.Values` of something that was lost, or of the wrong scope, is most likely meant to be the chart's.
        operand.fields.iter().fold(start, |symbol, field| match (&symbol, field.as_str()) {
            (Symbol::Unknown | Symbol::Value(_), "Values") => {
                Symbol::Value(self.chart.templates[self.template].scope.clone())
            }
            _ => self.field(&symbol, field),
        })
    }

    pub fn field(&self, symbol: &Symbol, name: &str) -> Symbol {
        symbol.map(|symbol| match (symbol, name) {
            (Symbol::Root(scope), "Values") => Symbol::Value(scope.clone()),
            (Symbol::Root(_), "Release" | "Chart" | "Capabilities" | "Files" | "Template" | "Subcharts") => {
                Symbol::Builtin(name.into())
            }
            (Symbol::Value(path), "AsMap") => Symbol::Value(path.clone()),
            (Symbol::Value(path), _) => Symbol::Value(path.key(name)),
            (Symbol::Dict(entries), _) => entries.borrow().get(name).cloned().unwrap_or(Symbol::Unknown),
            (Symbol::Builtin(builtin), _) => {
                let template = &self.chart.templates[self.template];
                match (builtin.as_str(), name) {
                    ("Template", "BasePath") => Symbol::Literal(template.base_path.as_str().into()),
                    ("Subcharts", _) => Symbol::Root(template.scope.key(name)),
                    ("Release", "IsUpgrade") => Symbol::Value(ValuePath::around(Surrounding::Upgrade)),
                    _ => Symbol::Builtin(format!("{builtin}.{name}")),
                }
            }
            _ => Symbol::Unknown,
        })
    }
}
