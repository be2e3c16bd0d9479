//! Matching patterns against many statements at once.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::wording::compile;

/// A statement in the form that patterns see.
pub fn plain(text: &str) -> String {
    static QUOTES: LazyLock<Regex> = LazyLock::new(|| compile(r#"["\\]+"#));
    static SPACE: LazyLock<Regex> = LazyLock::new(|| compile(r"\s{2,}|[\t\r\n]"));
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
            if !statement.is_empty() {
                page.text.push_str(&plain(statement));
            }
            page.spans.push(start..page.text.len());
            page.text.push('\n');
        }
        page
    }

    pub fn statements(&self) -> usize {
        self.spans.len()
    }

    pub fn has(&self, pattern: &Regex) -> bool {
        pattern.is_match(self.text.as_bytes())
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
}
