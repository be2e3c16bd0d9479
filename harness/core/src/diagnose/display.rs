//! A diagnosis as people read it.

use std::fmt;

use super::{Diagnosis, Fact};

const MOST_CHANGES: usize = 8;

/// The body of a failure report, indented by two spaces, with no final newline and without the advice.
impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {}", self.summary)?;
        if self.is_hint() {
            f.write_str("\n  This is only a hint: loose wording points to it, and no known message does.")?;
        }
        if let Some(deadline) = &self.deadline {
            write!(f, "\n  {}", deadline.sentence)?;
        }
        let width = self.evidence.iter().map(|fact| place(fact).len()).max().unwrap_or(0);
        for fact in &self.evidence {
            let gap = if width == 0 { "" } else { "  " };
            write!(f, "\n    {:width$}{gap}{}", place(fact), fact.text)?;
        }
        if !self.symptoms.is_empty() {
            let names: Vec<&str> = self.symptoms.iter().map(Into::into).collect();
            write!(f, "\n  Symptoms: {}", names.join(", "))?;
        }
        if !self.changed.is_empty() {
            let shown =
                self.changed.iter().take(MOST_CHANGES).map(|change| format!("{} {}", change.change, change.object));
            write!(
                f,
                "\n  Changed:  before it failed, the step {}",
                quote(&shown.collect::<Vec<_>>().join(", "), 800)
            )?;
            if self.changed.len() > MOST_CHANGES {
                write!(f, ", and {} more", self.changed.len() - MOST_CHANGES)?;
            }
        }
        for other in &self.independent {
            write!(f, "\n  Also:     {}: {}", other.class, other.summary)?;
        }
        Ok(())
    }
}

fn place(fact: &Fact) -> String {
    match (fact.at, fact.line) {
        (Some(at), _) => format!("+{at:.1}s"),
        (_, Some(line)) => format!("line {line}"),
        _ => String::new(),
    }
}

/// One line of someone else's text, short enough to quote. A long one keeps its start and its end,
/// since wrapped errors name the operation first and the reason last.
pub fn quote(text: &str, limit: usize) -> String {
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    // A GitHub runner obeys `##[command]` anywhere in a line.
    let chars: Vec<char> = words.join(" ").replace("##[", "[").chars().collect();
    if chars.len() <= limit {
        return chars.into_iter().collect();
    }
    let (head, tail) = (String::from_iter(&chars[..limit / 2]), String::from_iter(&chars[chars.len() - limit / 2..]));
    let head = head.rsplit_once(' ').map_or(head.as_str(), |(whole_words, _)| whole_words);
    let tail = tail.split_once(' ').map_or(tail.as_str(), |(_, whole_words)| whole_words);
    format!("{head} ... {tail}")
}
