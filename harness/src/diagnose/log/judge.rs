//! Which of the things that a log says is what ended it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::statement::{STEP_BEGINS, Statement};
use crate::diagnose::Class;
use crate::diagnose::rules::wording::{Hit, Page, any_of};

/// How many statements before the ending can still be its cause.
const NEAR: usize = 60;
/// The same, for a statement that its program took lightly.
const ADJACENT: usize = 6;

/// A program giving up.
const FATAL: &[&str] = &[
    r"^(\S+ ){0,3}\W*(error|fatal|fata|panic|failed|fail|failure|critical|err!)([:!\]\[]| \S)|^[EF]\d{4} |level[=:] ?(error|fatal)",
    r"^##\[error\]|^\S*(exception|error)\b|(install|installation|upgrade) failed|giving up|gave up|^timed out|^timeout\b|^unable to ",
];
/// Passing on someone else's failure, and adding nothing.
const RELAYED: &[&str] = &[
    r"process completed with exit code|^make\S* \*\*\*|^(error: )?(exit (status|code)|command terminated with)|^error: job failed: (exit|command)",
    r"^(--- )?FAIL\b:?( \S+)?( \(?[\d.]+s\)?)?$|^error: failed (installing|linting and installing|processing) charts|the process \S+ failed with exit code",
    r"script returned exit code|^(finished: )?failure$|^error: plugin \S+ exited",
];
/// Trouble that its program means to get past.
const LIGHT: &[&str] = &[
    r"\bretrying\b|will (retry|try again)|ignor(ed|ing)|non-fatal|continuing|^W\d{4} |level[=:] ?warn|^\W*warn(ing)?[:\]]|^\W*warn ",
];
/// Proof that all before it went well enough.
const MILESTONE: &[&str] = &[
    r"successfully rolled out|^status: deployed|has been upgraded\. happy helming|condition met$|^set kubectl context to",
    r"control-plane has initialized successfully|(install|installation|upgrade|deployment) (succeeded|completed?( successfully)?\W*$)",
    r"all (\d+ )?(pods|tests|checks) (are )?(ready|running|passed)|succeeded (after|on) (\d+ )?(retr|attempt)",
];
/// Text that only quotes an error: a traced command, or the source line of a script.
const QUOTED: &[&str] = &[r"^\++ |^\$ |^# "];
/// A row of `kubectl get pods` for a pod that is well.
const HEALTHY_ROW: &[&str] = &[r"\b(1/1|2/2|3/3|4/4) Running \d"];

/// A class, and the statement that speaks of it.
#[derive(Debug, Clone)]
pub struct Said {
    pub hit: Hit,
    pub statement: Statement,
    /// The program gave up with these words.
    pub fatal: bool,
    /// How many statements follow it, other than errors.
    pub trailing: usize,
    index: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Judgement {
    /// What decides the class. Of class `unknown` when the log gives a reason of its own.
    pub deciding: Option<Said>,
    /// The last words of the program that failed, or else the last statement.
    pub ending: Option<Statement>,
    /// Whether `ending` reads as an error.
    pub ends_in_error: bool,
    /// The latest statement for each other class that fits.
    pub others: Vec<Said>,
}

impl Judgement {
    pub fn class(&self) -> Class {
        self.deciding.as_ref().map_or(Class::Unknown, |said| said.hit.class)
    }
}

struct Marks {
    fatal: Vec<bool>,
    light: Vec<bool>,
    milestone: Vec<bool>,
    relayed: Vec<bool>,
}

/// `aftermath` is what was printed once the failure was known, such as the state of the cluster.
pub fn judge(failure: &[Statement], aftermath: &[Statement]) -> Judgement {
    let all = [failure, aftermath].concat();
    let (mut said, marks) = read(&all);
    let last_error = (0..failure.len()).rfind(|&index| marks.fatal[index]);
    let recovered = |index: usize| {
        let retried = (index..failure.len().min(index + 3)).any(|near| marks.light[near]);
        retried && marks.milestone[index..failure.len()].contains(&true)
    };
    let ending = last_error.filter(|&index| !recovered(index));
    let start = window_start(failure, &said, &marks, ending);
    let end = ending.unwrap_or(failure.len());
    said.retain(|one| match one.index {
        index if index < start => false,
        // Once the job has failed, only the state of objects is news: tools fail for want of a cluster.
        index if index >= failure.len() => {
            !marks.fatal[index] && !marks.light[index] && shows_in_objects(one.hit.class)
        }
        index => !marks.light[index] || failure.len() <= NEAR || index + ADJACENT >= end,
    });
    let deciding = decide(&said, ending, failure.len()).map(|one| {
        let trailing =
            (one.index + 1..failure.len()).filter(|&index| !marks.fatal[index] && !marks.relayed[index]).count();
        Said { trailing, ..one.clone() }
    });
    let mut others: Vec<Said> = Vec::new();
    for one in said.into_iter().rev() {
        let known = |other: &Said| other.hit.class == one.hit.class;
        if one.hit.class != Class::Unknown && !deciding.iter().chain(&others).any(known) {
            others.push(one);
        }
    }
    let last_words = ending.or_else(|| (0..failure.len()).rfind(|&index| !marks.relayed[index]));
    Judgement { deciding, ending: last_words.map(|index| all[index].clone()), ends_in_error: ending.is_some(), others }
}

fn shows_in_objects(class: Class) -> bool {
    !matches!(class, Class::ApiServerUnavailable | Class::DnsFailure | Class::CrdMissing | Class::Unknown)
}

/// Everything that the statements say, less what a later one shows to have cleared.
fn read(all: &[Statement]) -> (Vec<Said>, Marks) {
    static PATTERNS: LazyLock<[Regex; 6]> =
        LazyLock::new(|| [FATAL, RELAYED, LIGHT, MILESTONE, QUOTED, HEALTHY_ROW].map(any_of));
    let page = Page::new(all.iter().map(|statement| statement.text.as_str()));
    let [fatal, relayed, light, milestone, quoted, healthy] = PATTERNS.each_ref().map(|pattern| page.marks(pattern));
    let fatal: Vec<bool> = (0..all.len()).map(|i| fatal[i] && !relayed[i] && !quoted[i]).collect();
    let glued = Page::new(all.iter().map(|statement| statement.glued.as_deref().unwrap_or_default())).read();
    let mut said: Vec<(Said, Topic)> = Vec::new();
    let mut described = None;
    for (index, (mut reading, glued)) in page.read().into_iter().zip(glued).enumerate() {
        let statement = &all[index];
        if let Some(name) = statement.text.strip_prefix("Name:") {
            described = name.split_whitespace().next();
        }
        reading.hits.extend(glued.hits);
        if quoted[index] || (reading.hits.is_empty() && reading.clears.is_empty() && !healthy[index]) {
            continue;
        }
        let topic = Topic::of(&statement.text, described);
        if healthy[index] && topic.pod.is_some() {
            said.retain(|(_, earlier)| earlier.pod != topic.pod);
        } else if !reading.clears.is_empty() {
            said.retain(|(one, earlier)| {
                one.fatal || !reading.clears.contains(&one.hit.class) || !topic.covers(earlier)
            });
        }
        for hit in &reading.hits {
            if !reading.hits.iter().any(|other| other.explains(hit)) {
                let one =
                    Said { hit: hit.clone(), statement: statement.clone(), fatal: fatal[index], trailing: 0, index };
                said.push((one, topic.clone()));
            }
        }
        // Clearing looks through all that was said, which must not grow with the log.
        if said.len() > 1000 {
            said.drain(..200);
        }
    }
    (said.into_iter().map(|(one, _)| one).collect(), Marks { fatal, light, milestone, relayed })
}

/// The pod and the image that a statement is about, where it names them.
#[derive(Clone)]
struct Topic {
    pod: Option<String>,
    image: Option<String>,
}

impl Topic {
    fn of(text: &str, described: Option<&str>) -> Self {
        static NAMES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [&[r"\bpod/([\w.-]+)", r"([\w.-]+) +\d+/\d+ +[a-z:]+ +\d"][..], &[r#"image "([^" ]+)""#]].map(any_of)
        });
        let [pod, image] = NAMES.each_ref().map(|pattern| {
            let name = pattern.captures(text.as_bytes())?.iter().skip(1).flatten().next()?;
            Some(String::from_utf8_lossy(name.as_bytes()).into_owned())
        });
        Self { pod: pod.or(described.map(Into::into)), image }
    }

    fn covers(&self, earlier: &Topic) -> bool {
        self.pod == earlier.pod && (self.image.is_none() || earlier.image.is_none() || self.image == earlier.image)
    }
}

/// The first statement that can bear on the ending.
fn window_start(failure: &[Statement], said: &[Said], marks: &Marks, ending: Option<usize>) -> usize {
    let last_said = said.iter().map(|one| one.index).rfind(|&index| index < failure.len());
    let end = ending.unwrap_or(failure.len());
    let boundary = (0..end).rfind(|&index| marks.milestone[index] || failure[index].text == STEP_BEGINS);
    let boundary = boundary.map_or(0, |index| index + 1);
    // What follows a wait that ran out is usually a dump of the cluster, with errors of its own.
    let gave_up = said.iter().rfind(|one| one.fatal && one.hit.class == Class::RolloutStalled && one.index <= end);
    let anchor = gave_up.map(|one| one.index).filter(|&index| index >= boundary).or(ending).or(last_said);
    anchor.unwrap_or(0).saturating_sub(NEAR).max(boundary)
}

fn decide(said: &[Said], ending: Option<usize>, aftermath_from: usize) -> Option<&Said> {
    let in_a_class = |index: usize| said.iter().any(|one| one.index == index && one.hit.is_sure_cause());
    let own = said.iter().rfind(|one| one.hit.class == Class::Unknown && !in_a_class(one.index));
    let candidates: Vec<&Said> = said
        .iter()
        .filter(|one| one.hit.class != Class::Unknown)
        .filter(|one| match own {
            None => true,
            Some(own) if one.index >= aftermath_from => own.index < ending.unwrap_or(0),
            // After a template or compile error, only another failure counts; an assertion is often followed by its reason.
            Some(own) if one.index > own.index => {
                !own.hit.sure || one.fatal || own.index < ending.unwrap_or(0) || !own.fatal
            }
            Some(own) if one.index == own.index => !own.hit.sure,
            Some(own) => !own.hit.sure && one.fatal && one.index + ADJACENT >= own.index,
        })
        .collect();
    let standing = |one: &&Said| !candidates.iter().any(|other| other.hit.explains(&one.hit) && !shields(one, other));
    let best = candidates.iter().copied().filter(standing).min_by_key(|one| {
        (one.hit.depth(), Some(one.index) != ending, one.index >= aftermath_from, std::cmp::Reverse(one.index))
    });
    best.map(|best| weigh_probes(best, &candidates)).or(own)
}

/// A program's last words are not overruled by a warning from well before them.
fn shields(one: &Said, other: &Said) -> bool {
    one.fatal && one.hit.is_sure_cause() && !other.fatal && other.index + ADJACENT < one.index
}

/// The two exceptions to the order of the symptoms.
fn weigh_probes<'a>(best: &'a Said, all: &[&'a Said]) -> &'a Said {
    let kills = |one: &&Said| {
        let words = one.hit.words.to_lowercase();
        one.hit.class == Class::ProbeFailing
            && (one.hit.sure || words.contains("liveness") || words.contains("startup"))
    };
    let killer = all.iter().copied().rfind(kills);
    let missed_deadline = all.iter().copied().rfind(|one| one.hit.class == Class::RolloutStalled && one.hit.sure);
    match best.hit.class {
        Class::CrashLoop => killer.unwrap_or(best),
        Class::ProbeFailing => killer.or(missed_deadline).unwrap_or(best),
        _ => best,
    }
}
