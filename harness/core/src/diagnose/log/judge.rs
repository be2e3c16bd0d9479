//! Which of the things that a log says is what ended it.

use std::cmp::{Ordering, Reverse};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::statement::{STEP_BEGINS, Statement};
use super::tone::{Tone, tones};
use crate::diagnose::Class;
use crate::diagnose::rules::wording::{Hit, Page, any_of, plain};

/// How many statements before the ending can still be its cause.
const NEAR: usize = 60;
/// The same, for a statement that its program took lightly.
const ADJACENT: usize = 6;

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

/// `aftermath` is what was printed once the failure was known, such as the state of the cluster.
pub fn judge(failure: &[Statement], aftermath: &[Statement]) -> Judgement {
    let all = [failure, aftermath].concat();
    let page = Page::new(all.iter().map(|statement| statement.text.as_str()));
    let mut tones = tones(&page, failure.len());
    let mut said = read(&all, &page, &tones);
    for index in background(&said, &tones[..failure.len()]) {
        tones[index] = Tone::Quoted;
    }
    said.retain(|one| tones[one.index] != Tone::Quoted);
    let has = |tone, from: usize, to: usize| tones[from..to.min(failure.len())].contains(&tone);
    let recovered = |index: usize| has(Tone::Light, index, index + 3) && has(Tone::Milestone, index, failure.len());
    let ending = (0..failure.len()).rfind(|&index| tones[index] == Tone::Fatal).filter(|&index| !recovered(index));
    let start = window_start(failure, &said, &tones, ending);
    let end = ending.unwrap_or(failure.len());
    let ending_speaks = said.iter().any(|one| one.index == end);
    said.retain(|one| match tones[one.index] {
        _ if one.index < start => false,
        // Once the job has failed, only the state of objects is news: tools fail for want of a cluster.
        tone if one.index >= failure.len() => tone == Tone::Plain && shows_in_objects(one.hit.class),
        Tone::Light => failure.len() <= NEAR || (one.index + ADJACENT >= end && !ending_speaks),
        _ => true,
    });
    let deciding = decide(&said, ending, failure.len()).map(|one| {
        let after = tones[..failure.len()].iter().skip(one.index + 1);
        Said { trailing: after.filter(|tone| ![Tone::Fatal, Tone::Relayed].contains(tone)).count(), ..one.clone() }
    });
    let mut others: Vec<Said> = Vec::new();
    for one in said.into_iter().rev() {
        let known = |other: &Said| other.hit.class == one.hit.class;
        if one.hit.class != Class::Unknown && !deciding.iter().chain(&others).any(known) {
            others.push(one);
        }
    }
    let last_words = ending.or_else(|| (0..failure.len()).rfind(|&index| tones[index] != Tone::Relayed));
    Judgement { deciding, ending: last_words.map(|index| all[index].clone()), ends_in_error: ending.is_some(), others }
}

/// The statements that a noisy log has been making all along, and then went on from. One complaint, repeated,
/// may be the wait that failed; several unrelated ones are just how this log is.
fn background(said: &[Said], tones: &[Tone]) -> Vec<usize> {
    let mut repeats: HashMap<(Class, String), Vec<usize>> = HashMap::new();
    for one in said.iter().filter(|one| one.index < tones.len()) {
        let words = one.statement.text.replace(|c: char| c.is_ascii_digit(), "");
        repeats.entry((one.hit.class, words)).or_default().push(one.index);
    }
    repeats.retain(|_, indexes| indexes.len() > 3 && indexes[0] + NEAR < tones.len());
    let causes: HashSet<Class> = repeats.keys().map(|(class, _)| *class).filter(|class| class.is_cause()).collect();
    let unrelated = |a: &Class| causes.iter().any(|b| a != b && !a.outranks(*b) && !b.outranks(*a));
    let chronic: Vec<usize> = repeats.into_values().flatten().collect();
    let went_on = tones.iter().rposition(|tone| *tone != Tone::Relayed).is_some_and(|last| !chronic.contains(&last));
    if went_on && causes.iter().any(unrelated) { chronic } else { Vec::new() }
}

fn shows_in_objects(class: Class) -> bool {
    !matches!(class, Class::ApiServerUnavailable | Class::DnsFailure | Class::CrdMissing | Class::Unknown)
}

/// Everything that the statements say, less what a later one shows to have cleared.
fn read(all: &[Statement], page: &Page, tones: &[Tone]) -> Vec<Said> {
    static HEALTHY_ROW: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"\b(1/1|2/2|3/3|4/4) Running \d"]));
    let healthy = page.marks(&HEALTHY_ROW);
    let glued = Page::new(all.iter().map(|statement| statement.glued.as_deref().unwrap_or_default())).read();
    let mut said: Vec<(Said, Topic)> = Vec::new();
    let mut described = None;
    for (index, (mut reading, glued)) in page.read().into_iter().zip(glued).enumerate() {
        let statement = &all[index];
        if let Some(name) = statement.text.strip_prefix("Name:") {
            described = name.split_whitespace().next();
        }
        reading.hits.extend(glued.hits);
        if tones[index] == Tone::Quoted || (reading.hits.is_empty() && reading.clears.is_empty() && !healthy[index]) {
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
                let one = Said {
                    hit: hit.clone(),
                    statement: statement.clone(),
                    fatal: tones[index] == Tone::Fatal,
                    trailing: 0,
                    index,
                };
                said.push((one, topic.clone()));
            }
        }
        // Clearing looks through all that was said, which must not grow with the log.
        if said.len() > 600 {
            said.drain(..200);
        }
    }
    said.into_iter().map(|(one, _)| one).collect()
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
fn window_start(failure: &[Statement], said: &[Said], tones: &[Tone], ending: Option<usize>) -> usize {
    let last_said = said.iter().map(|one| one.index).rfind(|&index| index < failure.len());
    let end = ending.unwrap_or(failure.len());
    let boundary = (0..end).rfind(|&index| tones[index] == Tone::Milestone || failure[index].text == STEP_BEGINS);
    let boundary = boundary.map_or(0, |index| index + 1);
    // What follows a wait that ran out is usually a dump of the cluster, with errors of its own.
    let gave_up = said.iter().rfind(|one| one.fatal && one.hit.class == Class::RolloutStalled && one.index <= end);
    let anchor = gave_up.map(|one| one.index).filter(|&index| index >= boundary).or(ending).or(last_said);
    anchor.unwrap_or(0).saturating_sub(NEAR).max(boundary)
}

fn decide(said: &[Said], ending: Option<usize>, aftermath_from: usize) -> Option<&Said> {
    // `expected no error, got: ... is forbidden` gives its cause; `expected OOMKilled, got Completed` does not.
    let gives_a_cause =
        |own: &Said| said.iter().any(|one| one.index == own.index && one.hit.is_sure_cause() && !is_hoped_for(one));
    let own = said.iter().rfind(|one| one.hit.class == Class::Unknown && !gives_a_cause(one));
    let in_spite_of = |one: &Said, own: &Said| {
        let was_the_ending = own.index >= ending.unwrap_or(0);
        // The log of a crashing container may well end in an error of its own.
        let is_crash = one.hit.sure && [Class::CrashLoop, Class::FailedPodsLeft].contains(&one.hit.class);
        match one.index.cmp(&own.index) {
            _ if one.index >= aftermath_from => !was_the_ending,
            Ordering::Equal => false,
            // An assertion is often followed by its reason; a compile error only by the source.
            Ordering::Greater => is_crash || !own.hit.sure || one.fatal || !was_the_ending,
            Ordering::Less if is_crash => {
                one.index + NEAR / 2 >= own.index && ending.is_none_or(|end| end <= own.index + ADJACENT)
            }
            Ordering::Less => !own.hit.sure && one.fatal && one.index + ADJACENT >= own.index,
        }
    };
    let counts = |one: &&Said| one.hit.class != Class::Unknown && own.is_none_or(|own| in_spite_of(one, own));
    let candidates: Vec<&Said> = said.iter().filter(counts).collect();
    let standing = |one: &&Said| !candidates.iter().any(|other| other.hit.explains(&one.hit) && !shields(one, other));
    let best = candidates.iter().copied().filter(standing).min_by_key(|one| {
        (one.hit.depth(), Some(one.index) != ending, one.index >= aftermath_from, Reverse(one.index))
    });
    best.map(|best| weigh_probes(best, &candidates)).or(own)
}

fn is_hoped_for(said: &Said) -> bool {
    static HOPE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[r"\b(expected|want(ed)?|to (equal|be|contain|match))\b[^,;]{0,30}$|assert \S*$|== \S*$"])
    });
    let text = plain(&said.statement.text);
    text.find(&said.hit.words).is_some_and(|at| HOPE.is_match(&text.as_bytes()[..at]))
}

/// A program's last words are not overruled by a warning from well before them.
fn shields(one: &Said, other: &Said) -> bool {
    one.fatal && one.hit.is_sure_cause() && !other.fatal && other.index + ADJACENT < one.index
}

/// The two exceptions to the order of the symptoms.
fn weigh_probes<'a>(best: &'a Said, all: &[&'a Said]) -> &'a Said {
    let kills = |one: &&Said| {
        let words = one.statement.text.to_lowercase();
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
