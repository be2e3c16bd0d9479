//! The diagnosis of a log, or of the logs of a workflow's jobs.

use std::io::{self, Read};

use super::advice::advice;
use super::display::quote;
use super::fingerprint::fingerprint;
use super::summary::{predicate, sentence, sentence_keeping, subject};
use super::{Class, Diagnosis, Fact, OtherFailure, symptoms};
use crate::facts::{self, LoggedError, Reading, Support, TextSource};

/// One job's log, read.
pub struct JobLog {
    name: String,
    reading: Reading,
}

impl JobLog {
    pub fn read(name: &str, log: impl Read) -> io::Result<Self> {
        Ok(Self { name: quote(name, 200), reading: facts::read_stream(TextSource::Log, log)? })
    }
}

/// Diagnoses a log of any size in bounded memory.
pub fn diagnose_log(input: impl Read) -> io::Result<Diagnosis> {
    Ok(of_reading(&facts::read_stream(TextSource::Log, input)?))
}

/// The diagnosis of the failed job that shows its cause best. Other jobs' other failures are `independent`.
pub fn diagnose_jobs(mut jobs: Vec<JobLog>) -> Diagnosis {
    // A job that passed may well have logged errors on its way.
    if jobs.iter().any(|job| job.reading.step_failed) {
        jobs.retain(|job| job.reading.step_failed);
    }
    jobs.sort_by_key(|job| (job.reading.class().depth(), !job.reading.ends_in_error()));
    let Some((first, rest)) = jobs.split_first() else { return of_reading(&Reading::default()) };
    let mut diagnosis = of_reading(&first.reading);
    diagnosis.evidence.insert(0, Fact { at: None, line: None, text: format!("in {}", first.name) });
    let mut told = vec![diagnosis.fingerprint.clone()];
    for job in rest {
        let Diagnosis { class, summary, fingerprint, .. } = of_reading(&job.reading);
        if class != Class::Unknown && !told.contains(&fingerprint) && told.len() <= super::MOST_INDEPENDENT {
            told.push(fingerprint);
            diagnosis.independent.push(OtherFailure { class, summary: format!("In {}: {summary}", job.name) });
        }
    }
    diagnosis
}

fn of_reading(reading: &Reading) -> Diagnosis {
    let (class, fact) = (reading.class(), reading.deciding.as_ref().map(|error| error.fact));
    let others = if class == Class::Unknown { &[][..] } else { &reading.others };
    let mut quoted: Vec<(u64, String)> = reading.deciding.iter().chain(others.iter().take(4)).map(cite).collect();
    if let Some(ending) = reading.ending.as_ref().filter(|ending| ending.is_error || quoted.is_empty())
        && quoted.iter().all(|(line, _)| *line != ending.line)
    {
        quoted.push((ending.line, quote(&ending.text, 400)));
    }
    let deciding = quoted.first().map(|(_, text)| text.clone()).unwrap_or_default();
    let unrecognised = format!("{} {}", class.entry().subject, class.entry().summary);
    let summary = match (&reading.deciding, &reading.ending) {
        (Some(LoggedError { fact, text, words, .. }), _) => {
            sentence_keeping(&format!("{} {}", subject(*fact), predicate(*fact)), text, words)
        }
        (None, Some(ending)) if ending.is_error => sentence(&unrecognised, &ending.text),
        (None, _) => "The log ends with no failure that can be recognised.".to_owned(),
    };
    let advice = reading.deciding.as_ref().map_or(class.entry().advice.into(), |error| advice(error.fact, &error.text));
    quoted.sort();
    quoted.dedup();
    let others = others.iter().filter(|error| error.fact.support != Support::Hint || !error.fact.class.is_cause());
    Diagnosis {
        evidence: quoted.into_iter().map(|(line, text)| Fact { at: None, line: Some(line), text }).collect(),
        advice,
        symptoms: symptoms(class, others.map(|error| error.fact.class)),
        fingerprint: fingerprint(class, &deciding, &[]),
        ..Diagnosis::new(class, fact.map_or(Support::Hint, |fact| fact.support), summary)
    }
}

/// The statement, or of a very long one the part around the words that gave the fact.
fn cite(error: &LoggedError) -> (u64, String) {
    if error.text.len() <= 600 {
        return (error.line, quote(&error.text, 600));
    }
    let text = facts::plain(&error.text);
    let start = text.find(&error.words).unwrap_or(0);
    let around =
        text.floor_char_boundary(start.saturating_sub(150))..text.floor_char_boundary(start + error.words.len() + 200);
    (error.line, quote(&text[around], 600))
}
