//! The diagnosis of a log: keep what can hold its ending, recover its statements, and judge them.

mod excerpt;
mod judge;
mod statement;
#[cfg(test)]
mod tests;
mod tone;

use std::io::{self, Read};

pub use judge::{Judgement, Said};
use statement::{Statement, statements};

use super::display::{quote, sentence};
use super::fingerprint::fingerprint;
use super::rules::{self, wording};
use super::{Class, Diagnosis, Fact};

/// Diagnoses a log of any size in bounded memory.
pub fn diagnose_log(input: impl Read) -> io::Result<Diagnosis> {
    let judgement = read(input)?;
    let class = judgement.class();
    let rule = class.rule();
    let others = if class == Class::Unknown { &[][..] } else { &judgement.others };
    let mut quoted: Vec<(u64, String)> = judgement.deciding.iter().chain(others.iter().take(4)).map(cite).collect();
    if let Some(ending) = judgement.ending.as_ref().filter(|_| judgement.ends_in_error || quoted.is_empty())
        && quoted.iter().all(|(line, _)| *line != ending.line)
    {
        quoted.push((ending.line, quote(&ending.text, 400)));
    }
    let deciding = quoted.first().map(|(_, text)| text.clone()).unwrap_or_default();
    let summary = match (class, judgement.deciding.is_some() || judgement.ends_in_error) {
        (Class::Unknown, false) => "The log ends with no failure that can be recognised.".to_owned(),
        _ => sentence(&format!("{} {}", rule.subject, rule.summary), &deciding),
    };
    let all_text: Vec<&str> = quoted.iter().map(|(_, text)| text.as_str()).collect();
    let advice = wording::advice(class, &all_text.join("\n"));
    quoted.sort();
    quoted.dedup();
    Ok(Diagnosis {
        class,
        summary,
        evidence: quoted.into_iter().map(|(line, text)| Fact { at: None, line: Some(line), text }).collect(),
        advice,
        object: None,
        deadline: None,
        symptoms: rules::symptoms(class, others.iter().map(|said| said.hit.class)),
        independent: Vec::new(),
        fingerprint: fingerprint(class, &deciding, &[]),
    })
}

/// Judges a step's output or a container's log.
pub fn judge_text(text: &str) -> Judgement {
    read(text.as_bytes()).expect("reading from memory cannot fail")
}

fn read(input: impl Read) -> io::Result<Judgement> {
    let excerpt = excerpt::read(input)?;
    Ok(judge::judge(&statements(&excerpt.failure), &statements(&excerpt.aftermath)))
}

/// The statement, or of a very long one the part around the words that matched.
fn cite(said: &Said) -> (u64, String) {
    let Statement { line, text, .. } = &said.statement;
    if text.len() <= 600 {
        return (*line, quote(text, 600));
    }
    let text = wording::plain(text);
    let start = text.find(&said.hit.words).unwrap_or(0);
    let around = text.floor_char_boundary(start.saturating_sub(150))
        ..text.floor_char_boundary(start + said.hit.words.len() + 200);
    (*line, quote(&text[around], 600))
}
