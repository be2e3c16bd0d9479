//! Which of the errors in a log is what ended it.

use std::cmp::{Ordering, Reverse};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::TextSource;
use super::fact::{ErrorFact, FailedOperation, RootError};
use super::names::Name;
use super::page::{Page, plain};
use super::parse::{ParsedFact, parse};
use super::passing::{LastWords, has_passed};
use super::placed::{ADJACENT, Placed};
use super::rank::{self, Ranked};
use super::reading::{LastLine, LoggedError, Reading};
use super::reasons::CLEARED_BY;
use super::setting::circumstances;
use super::statement::{STEP_BEGINS, Statement};
use super::survived::survived;
use super::tone::{Tone, tones};
use super::wording::{Wording, any_of};
use crate::class::{Class, Depth, ShownBy};

/// How many statements before the ending can still be its cause.
const NEAR: usize = 60;

/// One message of a status, an event or the API server.
pub fn of_message(source: TextSource, text: &str) -> Reading {
    let page = Page::new([text]);
    let mut found = parse(&page, source, &circumstances(&page, source)).remove(0);
    found.retain(|one| one.fact.class != Class::Unknown);
    let deciding = rank::deepest(&found, |_| ()).cloned().map(|ParsedFact { fact, words }| LoggedError {
        fact,
        line: 1,
        fatal: false,
        trailing: 0,
        text: text.into(),
        words,
    });
    Reading { deciding, ..Reading::default() }
}

/// `aftermath` is what was printed once the failure was known, such as the state of the cluster.
pub fn of_log(source: TextSource, failure: &[Statement], aftermath: &[Statement]) -> Reading {
    static ROLLED_BACK: LazyLock<Wording> = LazyLock::new(|| {
        any_of(&[r"atomic|rollback-on-failure|rolled back|uninstalled|hooks failed|failed (pre|post)-"])
    });
    static SOUND: LazyLock<Wording> = LazyLock::new(|| any_of(&[r"\[WARNING |(?-i:\b[IW]\d{4} )"]));
    let all = [failure, aftermath].concat();
    let page = Page::new(all.iter().map(|statement| statement.text.as_str()));
    let mut tones = tones(&page, failure.len());
    let mut errors = uncleared(source, &all, &page, &tones);
    for index in background(&errors, &all, &tones[..failure.len()]) {
        tones[index] = Tone::Quoted;
    }
    errors.retain(|one| tones[one.index] != Tone::Quoted);
    let logged = |one: &Placed| {
        let after = tones[..failure.len()].iter().skip(one.index + 1);
        let trailing = after.filter(|tone| ![Tone::Fatal, Tone::Relayed].contains(tone)).count();
        let Statement { line, text, .. } = all[one.index].clone();
        LoggedError { fact: one.fact, line, fatal: one.fatal, trailing, text, words: one.words.clone() }
    };
    // Sound nodes warn about cgroups and disks too.
    let is_grave = |one: &&Placed| {
        source == TextSource::Node && tones[one.index] != Tone::Light && !SOUND.is_match(all[one.index].text.as_bytes())
    };
    let of_the_machine = errors.iter().filter(is_grave).map(logged).collect();
    let has = |tone, from: usize, to: usize| tones[from..to.min(failure.len())].contains(&tone);
    let recovered = |index: usize| has(Tone::Light, index, index + 3) && has(Tone::Milestone, index, failure.len());
    let ending = (0..failure.len()).rfind(|&index| tones[index] == Tone::Fatal).filter(|&index| !recovered(index));
    let survived = survived(&page, ending);
    errors.retain(|one| !survived[one.index]);
    if exits_by_itself(&page, &errors) {
        errors.retain(|one| one.fact.class != Class::ProbeFailing);
    }
    let start = window_start(failure, &errors, &tones, ending);
    let end = ending.unwrap_or(failure.len());
    let ending_speaks = errors.iter().any(|one| one.index == end);
    // Loose wording can explain why a program gave up, but hardly an error of which nothing is known.
    let ends_in_its_own_words = !ending_speaks && ending.is_some_and(|at| !gave_up(&all[at]));
    let last_words = ending.map(|index| LastWords { index, are_its_own: ends_in_its_own_words });
    let seen = errors.clone();
    errors.retain(|one| match tones[one.index] {
        _ if one.index < start || has_passed(one, &seen, &all, last_words) => false,
        // Once the job has failed, only the state of objects is news: tools fail for want of a cluster.
        tone if one.index >= failure.len() => tone == Tone::Plain && shows_in_objects(one.fact.class),
        // kubectl prints this before any command's output while one API group is down, and then goes on.
        _ if one.fact.operation == Some(FailedOperation::Discover) => {
            one.index + 1 == failure.len() || one.index == end
        }
        // A drain retries for as long as the budget refuses.
        Tone::Light if one.fact.root == RootError::DisruptionBudget => true,
        _ if ends_in_its_own_words && one.index < end && one.is_loose() => false,
        Tone::Light => failure.len() <= NEAR || (one.index + ADJACENT >= end && !ending_speaks),
        _ => true,
    });
    let deciding = decide(&bearing_on(&errors, end, &tones), &all, ending, failure.len()).as_ref().map(logged);
    let mut others: Vec<LoggedError> = Vec::new();
    for one in errors.iter().rev().filter(|one| one.fact.class != Class::Unknown) {
        if deciding.iter().chain(&others).all(|known| known.fact.class != one.fact.class) {
            others.push(logged(one));
        }
    }
    let last_words = ending.or_else(|| (0..failure.len()).rfind(|&index| tones[index] != Tone::Relayed));
    let ending = last_words.map(|index| describe(&all[index], ending.is_some()));
    Reading { deciding, others, of_the_machine, ending, rolled_back: page.has(&ROLLED_BACK), step_failed: false }
}

/// Probes fail while a container is down. One that a probe kills exits with 0, 137 or 143, and an event says so.
fn exits_by_itself(page: &Page, errors: &[Placed]) -> bool {
    static SIGNS: LazyLock<[Wording; 2]> = LazyLock::new(|| {
        [r"\bexit ?code: ([1-9]\d?|12[67]|13[49]|255)\b", r"failed (liveness|startup) probe"]
            .map(|pattern| any_of(&[pattern]))
    });
    let [own_exit, killed] = &*SIGNS;
    errors.iter().any(|one| one.fact.class == Class::CrashLoop) && page.has(own_exit) && !page.has(killed)
}

/// When the last words give a cause, what was only noted before them counts if it is that cause or lies behind it.
fn bearing_on(errors: &[Placed], end: usize, tones: &[Tone]) -> Vec<Placed> {
    let causes: Vec<&Placed> = errors
        .iter()
        .filter(|one| one.index == end && one.is_firm_cause() && one.fact.class.depth() == Depth::Cause)
        .collect();
    let bears = |one: &Placed, cause: &Placed| {
        one.fact.class == cause.fact.class || (tones[one.index] != Tone::Light && one.explains(cause))
    };
    let counts = |one: &&Placed| {
        causes.is_empty() || one.fatal || one.index >= end || causes.iter().any(|cause| bears(one, cause))
    };
    errors.iter().filter(counts).cloned().collect()
}

/// Whether these last words give no reason but that time or patience ran out, or none at all.
fn gave_up(last: &Statement) -> bool {
    static NO_REASON: LazyLock<Wording> = LazyLock::new(|| {
        any_of(&[r"\b(within|after) \d|\b(retries|attempts)\b|not (become )?ready|(error|failed|failure)\W*$"])
    });
    describe(last, true).could_not_connect || NO_REASON.is_match(last.text.as_bytes())
}

fn shows_in_objects(class: Class) -> bool {
    use Class::*;
    let in_events =
        matches!(class, WebhookUnavailable | ImmutableField | RbacDenied | AdmissionDenied | ReleaseConflict);
    in_events || (class.entry().shown_by != ShownBy::Callers && class != Unknown)
}

fn describe(last: &Statement, is_error: bool) -> LastLine {
    static TOPICS: LazyLock<[Wording; 3]> = LazyLock::new(|| {
        [
            r"no such|not (found|permitted|set)|\b(cannot|can.t|could ?n.?.?t|unable|denied|refused|invalid|missing)\b",
            r"api|server|kube|cluster|http|request|connect|time.?out|\b(429|5\d\d|EOF|get|list|fetch|watch|sync|start|init)",
            concat!(
                r"connection refused|(failed to|could ?n.?t|cannot|can.t) connect|no endpoints",
                r"|pod is not running|waiting to start|timed? ?out|deadline|gave up|giving up",
            ),
        ]
        .map(|pattern| any_of(&[pattern]))
    });
    let [complains, is_about_a_request, could_not_connect] =
        TOPICS.each_ref().map(|topic| topic.is_match(last.text.as_bytes()));
    let (line, text) = (last.line, last.text.clone());
    LastLine { line, is_error, complains: complains || is_error, is_about_a_request, could_not_connect, text }
}

/// The statements that a noisy log has been making all along, and then went on from. One complaint, repeated,
/// may be the wait that failed; several unrelated ones are just how this log is.
fn background(errors: &[Placed], all: &[Statement], tones: &[Tone]) -> Vec<usize> {
    let mut repeats: HashMap<(Class, String), Vec<usize>> = HashMap::new();
    for one in errors.iter().filter(|one| one.index < tones.len()) {
        let words = all[one.index].text.replace(|c: char| c.is_ascii_digit(), "");
        repeats.entry((one.fact.class, words)).or_default().push(one.index);
    }
    repeats.retain(|_, indexes| indexes.len() > 3 && indexes[0] + NEAR < tones.len());
    let causes: HashSet<Class> = repeats.keys().map(|(class, _)| *class).filter(|class| class.is_cause()).collect();
    let unrelated = |a: &Class| causes.iter().any(|b| a != b && !a.outranks(*b) && !b.outranks(*a));
    let chronic: Vec<usize> = repeats.into_values().flatten().collect();
    let went_on = tones.iter().rposition(|tone| *tone != Tone::Relayed).is_some_and(|last| !chronic.contains(&last));
    if went_on && causes.iter().any(unrelated) { chronic } else { Vec::new() }
}

/// Every error in the statements, less what a later one shows to have cleared.
fn uncleared(source: TextSource, all: &[Statement], page: &Page, tones: &[Tone]) -> Vec<Placed> {
    static HEALTHY_ROW: LazyLock<Wording> = LazyLock::new(|| any_of(&[r"\b(1/1|2/2|3/3|4/4) Running \d"]));
    static PROGRESS: LazyLock<Vec<Wording>> =
        LazyLock::new(|| CLEARED_BY.iter().map(|(_, patterns)| any_of(patterns)).collect());
    let (healthy, around) = (page.marks(&HEALTHY_ROW), circumstances(page, source));
    let progress: Vec<Vec<bool>> = PROGRESS.iter().map(|pattern| page.marks(pattern)).collect();
    let glued = Page::new(all.iter().map(|statement| statement.glued.as_deref().unwrap_or_default()));
    let mut errors: Vec<(Placed, Topic)> = Vec::new();
    let mut described = None;
    let both_ways = parse(page, source, &around).into_iter().zip(parse(&glued, source, &around));
    for (index, (folded, glued)) in both_ways.enumerate() {
        let statement = &all[index];
        if let Some(name) = statement.text.strip_prefix("Name:") {
            described = name.split_whitespace().next();
        }
        let found = whole_words(folded, glued);
        let cleared = CLEARED_BY.iter().zip(&progress).filter(|(_, marks)| marks[index]);
        let cleared: Vec<Class> = cleared.flat_map(|((classes, _), _)| classes.iter().copied()).collect();
        if tones[index] == Tone::Quoted || (found.is_empty() && cleared.is_empty() && !healthy[index]) {
            continue;
        }
        let topic = Topic::of(&statement.text, described);
        if healthy[index] && topic.pod.is_some() {
            errors.retain(|(_, earlier)| earlier.pod != topic.pod);
        } else if !cleared.is_empty() {
            // Whatever kept a pod from being scheduled has passed once it is.
            let is_cleared = |fact: ErrorFact| {
                cleared.contains(&fact.class)
                    || (fact.operation == Some(FailedOperation::Schedule) && cleared.contains(&Class::Unschedulable))
            };
            errors.retain(|(one, earlier)| one.fatal || !is_cleared(one.fact) || !topic.covers(earlier));
        }
        let fatal = tones[index] == Tone::Fatal;
        errors.extend(
            found.into_iter().map(|ParsedFact { fact, words }| (Placed { fact, words, index, fatal }, topic.clone())),
        );
        // Clearing looks through all the errors, which must not grow with the log.
        if errors.len() > 600 {
            errors.drain(..200);
        }
    }
    errors.into_iter().map(|(one, _)| one).collect()
}

/// Lines may have been folded at a space or cut at a column. The wrong way to join them breaks words.
fn whole_words(folded: Vec<ParsedFact>, glued: Vec<ParsedFact>) -> Vec<ParsedFact> {
    let both = [folded, glued].concat();
    rank::unexplained(&both).cloned().collect()
}

/// The pod and the image that a statement is about, where it names them.
#[derive(Clone)]
struct Topic {
    pod: Option<String>,
    image: Option<String>,
}

impl Topic {
    fn of(text: &str, described: Option<&str>) -> Self {
        let (pod, image) = (Name::Pod.within(text).or(described), Name::Image.within(text));
        Self { pod: pod.map(Into::into), image: image.map(Into::into) }
    }

    fn covers(&self, earlier: &Topic) -> bool {
        self.pod == earlier.pod && (self.image.is_none() || earlier.image.is_none() || self.image == earlier.image)
    }
}

/// The first statement that can bear on the ending.
fn window_start(failure: &[Statement], errors: &[Placed], tones: &[Tone], ending: Option<usize>) -> usize {
    let last_error = errors.iter().map(|one| one.index).rfind(|&index| index < failure.len());
    let end = ending.unwrap_or(failure.len());
    let boundary = (0..end).rfind(|&index| tones[index] == Tone::Milestone || failure[index].text == STEP_BEGINS);
    let boundary = boundary.map_or(0, |index| index + 1);
    // What follows a wait that ran out is usually a dump of the cluster, with errors of its own.
    let gave_up = errors.iter().rfind(|one| one.fatal && one.fact.class == Class::RolloutStalled && one.index <= end);
    let anchor = gave_up.map(|one| one.index).filter(|&index| index >= boundary).or(ending).or(last_error);
    anchor.unwrap_or(0).saturating_sub(NEAR).max(boundary)
}

fn decide(errors: &[Placed], all: &[Statement], ending: Option<usize>, aftermath_from: usize) -> Option<Placed> {
    // `expected no error, got: ... is forbidden` gives its cause; `expected OOMKilled, got Completed` does not.
    let gives_a_cause = |own: &Placed| {
        let beside = errors.iter().filter(|one| one.index == own.index);
        beside.filter(|one| one.is_firm_cause()).any(|one| !is_hoped_for(one, &all[one.index]))
    };
    let own = errors.iter().rfind(|one| one.fact.class == Class::Unknown && !gives_a_cause(one));
    let in_spite_of = |one: &Placed, own: &Placed| {
        let (was_the_ending, is_assertion) =
            (own.index >= ending.unwrap_or(0), own.fact.root == RootError::FailedAssertion);
        // The log of a crashing container may well end in an error of its own.
        let is_crash = [Class::CrashLoop, Class::FailedPodsLeft].contains(&one.fact.class);
        match one.index.cmp(&own.index) {
            _ if one.index >= aftermath_from => !was_the_ending,
            Ordering::Equal => false,
            // An assertion is often followed by its reason; a compile error only by the source.
            Ordering::Greater => is_crash || is_assertion || one.fatal || !was_the_ending,
            Ordering::Less if is_crash => {
                one.index + NEAR / 2 >= own.index && ending.is_none_or(|end| end <= own.index + ADJACENT)
            }
            Ordering::Less => is_assertion && one.fatal && one.index + ADJACENT >= own.index,
        }
    };
    let counts = |one: &&Placed| one.fact.class != Class::Unknown && own.is_none_or(|own| in_spite_of(one, own));
    let candidates: Vec<Placed> = errors.iter().filter(counts).cloned().collect();
    let distance = |one: &Placed| (Some(one.index) != ending, one.index >= aftermath_from, Reverse(one.index));
    rank::deepest(&candidates, distance).or(own).cloned()
}

fn is_hoped_for(error: &Placed, statement: &Statement) -> bool {
    static HOPE: LazyLock<Wording> =
        LazyLock::new(|| any_of(&[r"\b(expected|want(ed)?|to (equal|be|contain|match))\b[^,;]{0,30}$|assert \S*$"]));
    let text = plain(&statement.text);
    text.find(&error.words).is_some_and(|at| HOPE.is_match(&text.as_bytes()[..at]))
}
