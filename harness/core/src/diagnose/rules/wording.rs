//! Matching the table's patterns against text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::RULES;
use crate::diagnose::Class;

/// One class that a statement speaks of.
#[derive(Debug, Clone)]
pub struct Hit {
    pub class: Class,
    /// From `says`, as opposed to `hints`.
    pub sure: bool,
    /// The words that matched.
    pub words: String,
}

/// What the table makes of one statement.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub hits: Vec<Hit>,
    pub clears: Vec<Class>,
}

/// Any of the patterns, ignoring case. ASCII only, since Unicode word boundaries rule out the fast engine.
pub fn any_of(patterns: &[&str]) -> Regex {
    let source = if patterns.is_empty() { r"\b\B".into() } else { patterns.join("|") };
    RegexBuilder::new(&source)
        .unicode(false)
        .case_insensitive(true)
        .multi_line(true)
        .build()
        .expect("a test compiles every pattern")
}

/// A statement in the form that patterns see.
pub fn plain(text: &str) -> String {
    static QUOTES: LazyLock<Regex> = LazyLock::new(|| any_of(&[r#"["\\]+"#]));
    static SPACE: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"\s{2,}|[\t\r\n]"]));
    let unquoted = QUOTES.replace_all(text.as_bytes(), b"");
    String::from_utf8_lossy(&SPACE.replace_all(&unquoted, b" ")).trim().to_owned()
}

/// Many statements as one text, so that each expression makes one pass over them all.
pub struct Page {
    text: String,
    spans: Vec<Range<usize>>,
}

impl Page {
    pub fn new<'a>(statements: impl IntoIterator<Item = &'a str>) -> Self {
        let mut page = Self { text: String::new(), spans: Vec::new() };
        for statement in statements {
            let start = page.text.len();
            page.text.push_str(&plain(statement));
            page.spans.push(start..page.text.len());
            page.text.push('\n');
        }
        page
    }

    pub fn statements(&self) -> usize {
        self.spans.len()
    }

    /// The index of each statement that matches, with its first match.
    pub fn find(&self, pattern: &Regex) -> Vec<(usize, String)> {
        let (mut found, mut from) = (Vec::new(), 0);
        while from < self.text.len()
            && let Some(hit) = pattern.find_at(self.text.as_bytes(), from)
        {
            let index = self.spans.partition_point(|span| span.end < hit.start());
            let Some(span) = self.spans.get(index) else { break };
            found.push((index, String::from_utf8_lossy(hit.as_bytes()).into_owned()));
            from = span.end + 1;
        }
        found
    }

    /// For each statement, whether it matches.
    pub fn marks(&self, pattern: &Regex) -> Vec<bool> {
        let mut marks = vec![false; self.spans.len()];
        for (index, _) in self.find(pattern) {
            marks[index] = true;
        }
        marks
    }

    pub fn read(&self) -> Vec<Reading> {
        static COMPILED: LazyLock<Vec<[Regex; 4]>> = LazyLock::new(|| {
            RULES.iter().map(|rule| [rule.says, rule.hints, rule.unless, rule.cleared_by].map(any_of)).collect()
        });
        let mut readings = vec![Reading::default(); self.spans.len()];
        for (rule, [says, hints, unless, cleared_by]) in RULES.iter().zip(COMPILED.iter()) {
            let (sure, hinted) = (self.find(says), self.find(hints));
            if sure.is_empty() && hinted.is_empty() {
                continue;
            }
            let mut done = self.marks(unless);
            for (found, sure) in [(sure, true), (hinted, false)] {
                for (index, words) in found {
                    if !std::mem::replace(&mut done[index], true) {
                        readings[index].hits.push(Hit { class: rule.class, sure, words });
                    }
                }
            }
            for (index, _) in self.find(cleared_by) {
                readings[index].clears.push(rule.class);
            }
        }
        readings
    }
}

impl Hit {
    pub fn is_sure_cause(&self) -> bool {
        self.sure && self.class.is_cause()
    }

    /// Whether `other` is only another view of this. A hint explains no certainty of the same tier.
    pub fn explains(&self, other: &Hit) -> bool {
        self.class.outranks(other.class) && (self.sure || !other.sure)
    }

    /// Lower is deeper.
    pub fn depth(&self) -> (usize, bool) {
        (self.class.shallowness(), !self.sure)
    }
}

/// The deepest class that one message speaks of.
pub fn classify(message: &str) -> Option<Hit> {
    let hits = Page::new([message]).read().remove(0).hits;
    let standing = hits.iter().filter(|hit| !hits.iter().any(|other| other.explains(hit)));
    standing.filter(|hit| hit.class != Class::Unknown).min_by_key(|hit| hit.depth()).cloned()
}

/// The advice that fits the evidence best.
pub fn advice(class: Class, evidence: &str) -> String {
    let (rule, evidence) = (class.rule(), plain(evidence));
    let particular = rule.advice_when.iter().find(|(pattern, _)| any_of(&[pattern]).is_match(evidence.as_bytes()));
    particular.map_or(rule.advice, |(_, advice)| advice).to_owned()
}
