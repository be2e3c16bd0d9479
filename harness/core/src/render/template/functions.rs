//! What the functions of Go, Sprig and Helm do to symbols.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::Value;

use super::Use;
use super::symbol::Symbol;
use super::walk::Walker;
use crate::render::condition::{BranchCondition, Test, spelling};
use crate::render::path::{Surrounding, ValuePath};

const ALWAYS: BranchCondition = BranchCondition::Fixed(true);

impl Walker<'_> {
    pub(super) fn call(&mut self, function: &str, arguments: &[Symbol]) -> Symbol {
        let known = self
            .logic(function, arguments)
            .or_else(|| self.collection(function, arguments))
            .or_else(|| self.text(function, arguments));
        known.unwrap_or_else(|| {
            arguments.iter().for_each(|argument| self.note(argument, &Use::Passed(function.into())));
            Symbol::Unknown
        })
    }

    pub(super) fn method(&mut self, method: &Symbol, arguments: &[Symbol]) -> Symbol {
        let name = if let Symbol::Builtin(name) = method { name.as_str() } else { "" };
        match (name, arguments.first().and_then(Symbol::text)) {
            ("Capabilities.APIVersions.Has", Some(api)) => {
                let offered = Symbol::Value(ValuePath::around(Surrounding::Api(api.into())));
                self.note(&offered, &Use::Tested);
                Symbol::Test(offered.truth())
            }
            ("Files.Get", Some(file)) => Symbol::Builtin(format!("File {file}")),
            _ => {
                method.paths().iter().for_each(|path| drop(self.lose(&Symbol::Value(path.parent()))));
                arguments.iter().for_each(|argument| drop(self.lose(argument)));
                if !name.starts_with("Files") {
                    return Symbol::Unknown;
                }
                arguments.iter().for_each(|argument| self.note(argument, &Use::Passed("Files".into())));
                Symbol::Builtin("File ".into())
            }
        }
    }

    fn logic(&mut self, function: &str, arguments: &[Symbol]) -> Option<Symbol> {
        let test = |condition| Some(Symbol::Test(condition));
        match (function, arguments) {
            ("not" | "empty", [subject]) => test(self.tested(subject).negated()),
            ("and" | "all", [.., last]) => {
                let all =
                    BranchCondition::all(arguments.iter().map(|argument| self.tested(argument)).collect::<Vec<_>>());
                Some(if matches!(last, Symbol::Test(_)) {
                    Symbol::Test(all)
                } else {
                    Symbol::choice([(all, last.clone())])
                })
            }
            ("or" | "any" | "coalesce", [_, ..]) => Some(self.first_of(arguments)),
            ("default", [fallback, subject]) => {
                let literal = if let Symbol::Literal(value) = fallback { value.clone() } else { Value::Null };
                self.note(subject, &Use::Defaulted(literal));
                Some(self.first_of(&[subject.clone(), fallback.clone()]))
            }
            ("ternary", [yes, no, subject]) => {
                let truth = self.tested(subject);
                Some(Symbol::choice([(truth.clone(), yes.clone()), (truth.negated(), no.clone())]))
            }
            ("eq", [subject, others @ ..]) => {
                test(BranchCondition::any(others.iter().map(|other| self.equal(subject, other)).collect::<Vec<_>>()))
            }
            ("ne", [left, right]) => test(self.equal(left, right).negated()),
            ("contains" | "hasPrefix" | "hasSuffix", [part @ Symbol::Literal(_), subject]) => {
                self.lose(subject);
                test(BranchCondition::any([self.equal(subject, part), BranchCondition::Unknown]))
            }
            ("has", [subject, Symbol::List(items)]) => {
                test(BranchCondition::any(items.iter().map(|item| self.equal(subject, item)).collect::<Vec<_>>()))
            }
            ("gt" | "ge" | "lt" | "le", [subject, Symbol::Literal(Value::Number(bound))]) => {
                self.note(subject, &Use::Passed(function.into()));
                let bound = bound.as_f64()? as i64 - i64::from(matches!(function, "ge" | "lt"));
                let above = match subject {
                    // What `len` gives.
                    Symbol::Test(any) if bound == 0 => any.clone(),
                    _ => subject.passes(&Test::Above(bound)),
                };
                test(if function.starts_with('g') { above } else { above.negated() })
            }
            ("len", [subject]) => {
                self.note(subject, &Use::Kind("len".into()));
                test(subject.truth())
            }
            ("hasKey", [map, key]) => {
                let entry = self.entry_at(map, key);
                self.note(&entry, &Use::Kind(String::new()));
                test(if matches!(entry, Symbol::Value(_)) {
                    entry.passes(&Test::Present)
                } else {
                    BranchCondition::Unknown
                })
            }
            ("kindIs" | "typeIs", [kind, subject]) => {
                let kind = kind.text().unwrap_or_default();
                self.note(subject, &Use::Kind(kind.into()));
                test(if kind == "invalid" {
                    subject.passes(&Test::Present).negated()
                } else {
                    BranchCondition::Unknown
                })
            }
            ("kindOf" | "typeOf", [subject]) => {
                self.note(subject, &Use::Kind("any".into()));
                Some(Symbol::Unknown)
            }
            ("required", [_, subject]) => {
                self.note(subject, &Use::Kind("required".into()));
                let is_blank = subject.passes(&Test::Equals("".into()));
                self.refuse(BranchCondition::any([subject.passes(&Test::Present).negated(), is_blank]));
                Some(subject.clone())
            }
            ("fail", _) => {
                self.refuse(ALWAYS);
                None
            }
            _ => None,
        }
    }

    fn tested(&mut self, subject: &Symbol) -> BranchCondition {
        self.note(subject, &Use::Tested);
        subject.truth()
    }

    fn first_of(&mut self, candidates: &[Symbol]) -> Symbol {
        let mut none_before = ALWAYS;
        let mut options = Vec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let truth = self.tested(candidate);
            let is_last = index + 1 == candidates.len();
            let chosen = BranchCondition::all([none_before.clone(), if is_last { ALWAYS } else { truth.clone() }]);
            options.push((chosen, candidate.clone()));
            none_before = BranchCondition::all([none_before, truth.negated()]);
        }
        if candidates.iter().any(|candidate| matches!(candidate, Symbol::Test(_))) {
            return Symbol::Test(BranchCondition::any(candidates.iter().map(Symbol::truth)));
        }
        Symbol::choice(options)
    }

    fn equal(&mut self, left: &Symbol, right: &Symbol) -> BranchCondition {
        match (left, right) {
            (subject, Symbol::Literal(literal)) | (Symbol::Literal(literal), subject) => {
                self.note(subject, &Use::Compared(literal.clone()));
                match (literal, subject) {
                    (Value::Null, _) => subject.passes(&Test::Present).negated(),
                    (Value::String(text), _) if text.is_empty() => subject.truth().negated(),
                    (Value::Number(number), Symbol::Test(any)) if number.as_i64() == Some(0) => any.clone().negated(),
                    _ => subject.passes(&Test::Equals(literal.clone())),
                }
            }
            _ => {
                [left, right].into_iter().for_each(|side| self.note(side, &Use::Passed("eq".into())));
                BranchCondition::Unknown
            }
        }
    }

    fn entry_at(&mut self, collection: &Symbol, key: &Symbol) -> Symbol {
        match key.text() {
            Some(key) => self.field(collection, key),
            None => {
                self.lose(key);
                match (collection, key) {
                    (Symbol::List(items), Symbol::Literal(index)) => {
                        index.as_u64().and_then(|index| items.get(index as usize)).cloned().unwrap_or(Symbol::Unknown)
                    }
                    _ => collection.entry(),
                }
            }
        }
    }

    fn collection(&mut self, function: &str, arguments: &[Symbol]) -> Option<Symbol> {
        let all_of = |symbols: &[Symbol]| Symbol::choice(symbols.iter().map(|symbol| (ALWAYS, symbol.clone())));
        let plain =
            function.strip_prefix("must").map_or_else(|| function.into(), heck::ToLowerCamelCase::to_lower_camel_case);
        Some(match (plain.as_str(), arguments) {
            ("list" | "tuple", _) => Symbol::List(arguments.into()),
            ("dict", _) => {
                let dict = Symbol::Dict(Rc::new(RefCell::default()));
                arguments.chunks_exact(2).for_each(|pair| self.set(&dict, &pair[0], &pair[1], ALWAYS));
                dict
            }
            ("index" | "get", [collection, keys @ ..]) => {
                keys.iter().fold(collection.clone(), |collection, key| self.entry_at(&collection, key))
            }
            ("dig", [keys @ .., fallback, map]) => {
                let found = keys.iter().fold(map.clone(), |map, key| self.entry_at(&map, key));
                self.note(&found, &Use::Kind(String::new()));
                let is_there = found.passes(&Test::Present);
                Symbol::choice([(is_there.clone(), found), (is_there.negated(), fallback.clone())])
            }
            ("first", [Symbol::List(items)]) => items.first()?.clone(),
            ("last", [Symbol::List(items)]) => items.last()?.clone(),
            ("first" | "last", [list]) => list.entry(),
            ("set", [dict, key, value]) => {
                self.mutate(dict, key.text());
                self.set(dict, key, value, BranchCondition::Unknown);
                dict.clone()
            }
            ("unset", [dict, key]) => {
                self.mutate(dict, key.text());
                dict.clone()
            }
            ("merge" | "mergeOverwrite", [target, sources @ ..]) => {
                self.mutate(target, None);
                // Whoever else holds the target sees the sources too, which cannot be followed.
                let is_context = target.options().iter().all(|(_, option)| matches!(option, Symbol::Root(_)));
                for source in sources.iter().filter(|source| !matches!(source, Symbol::Root(_))) {
                    let seen = if is_context { source.without_all_values() } else { source.clone() };
                    self.note(&seen, &Use::Passed("merge".into()));
                }
                all_of(arguments)
            }
            ("concat", _) => all_of(arguments),
            ("append" | "prepend" | "push", [list, item]) => {
                all_of(&[list.clone(), Symbol::List([item.clone()].into())])
            }
            ("deepCopy" | "uniq" | "compact" | "sortAlpha" | "reverse" | "rest" | "initial", [same]) => {
                all_of(std::slice::from_ref(same))
            }
            ("omit" | "pick" | "without", [same, keys @ ..]) => {
                keys.iter().for_each(|key| drop(self.lose(key)));
                all_of(std::slice::from_ref(same))
            }
            _ => return None,
        })
    }

    fn set(&mut self, dict: &Symbol, key: &Symbol, value: &Symbol, when: BranchCondition) {
        let (Symbol::Dict(entries), Some(key)) = (dict, key.text()) else {
            self.lose(key);
            self.lose(value);
            return;
        };
        let old = entries.borrow().get(key).cloned();
        let new = match old {
            Some(old) => self.bounded(Symbol::choice([(when.clone(), value.clone()), (when, old)])),
            None => value.clone(),
        };
        entries.borrow_mut().insert(key.into(), new);
    }

    fn mutate(&mut self, target: &Symbol, key: Option<&str>) {
        for path in target.paths() {
            let path = key.map_or_else(|| path.clone(), |key| path.key(key)).before_each();
            self.usage.shared.extend(matches!(target, Symbol::Value(_)).then(|| path.clone()));
            self.usage.mutated.entry(path).or_default().insert((self.template, self.branch));
        }
    }

    fn text(&mut self, function: &str, arguments: &[Symbol]) -> Option<Symbol> {
        let literal = |symbol: &Symbol| if let Symbol::Literal(value) = symbol { Some(spelling(value)) } else { None };
        let literals: Option<Vec<String>> = arguments.iter().map(literal).collect();
        Some(match (function, arguments) {
            ("include", [name, context]) => match name.text() {
                Some(name) => self.include(name, context.clone()),
                None => {
                    self.usage.has_unknown_includes = true;
                    self.lose(name);
                    self.lose(context)
                }
            },
            ("tpl", [text, context]) => {
                self.note(text, &Use::Passed(function.into()));
                for (_, option) in text.options() {
                    self.templated(&option).iter().for_each(|text| self.expand(text, context));
                }
                text.clone()
            }
            ("toYaml" | "toJson" | "toPrettyJson" | "toRawJson" | "toYamlPretty" | "mustToJson", [subject]) => {
                self.note(subject, &Use::Dumped);
                subject.clone()
            }
            ("indent" | "nindent", [_, subject]) => {
                // What a helper prints is indented whatever is in it, which tells nothing of the values' shapes.
                let how = if matches!(subject, Symbol::Value(_)) { Use::Passed("indent".into()) } else { Use::Printed };
                self.note(subject, &how);
                subject.clone()
            }
            ("toString" | "quote" | "squote" | "trim" | "lower" | "upper" | "int" | "int64" | "float64", [subject])
            | ("fromYaml" | "fromJson" | "fromYamlArray", [subject])
            | ("trunc" | "trimSuffix" | "trimPrefix", [Symbol::Literal(_), subject]) => {
                self.note(subject, &Use::Passed(function.into()));
                subject.map(|option| match option {
                    Symbol::Literal(_) if function.starts_with("from") => Symbol::Unknown,
                    _ => option.clone(),
                })
            }
            ("print", _) => Symbol::Literal(literals?.concat().into()),
            ("printf", _) => {
                let (format, parts) = literals.as_ref()?.split_first()?;
                Symbol::Literal(parts.iter().fold(format.clone(), |text, part| text.replacen("%s", part, 1)).into())
            }
            _ => return None,
        })
    }

    /// The texts that `tpl` may get from the symbol, with the chart as it is.
    fn templated(&self, symbol: &Symbol) -> Vec<Value> {
        let files = |wanted: &str| {
            let files = self.chart.templated_files.iter().filter(|(name, _)| wanted.is_empty() || *name == wanted);
            files.map(|(_, text)| text.as_str().into()).collect()
        };
        match symbol {
            Symbol::Value(path) => path.before_each().find(&self.chart.values).into_iter().cloned().collect(),
            Symbol::Builtin(name) => name.strip_prefix("File ").map_or_else(Vec::new, files),
            _ => Vec::new(),
        }
    }
}
