//! A diagnosis as people read it.

use std::fmt;

use super::{Diagnosis, Fact};

/// The body of a failure report, indented by two spaces, with no final newline and without the advice.
impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {}", self.summary)?;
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
    let (head, tail) = (&chars[..limit / 2], &chars[chars.len() - limit / 2..]);
    format!("{} ... {}", String::from_iter(head).trim_end(), String::from_iter(tail).trim_start())
}

/// `clause`, then what was said, as one sentence.
pub fn sentence(clause: &str, said: &str) -> String {
    match quote(said, 200).trim_end_matches(['.', ':', ' ']) {
        "" => format!("{clause}."),
        said => format!("{clause}: {said}."),
    }
}
