//! From statements to facts.

use std::sync::LazyLock;

use super::classify::{Circumstances, classify, is_wrapper};
use super::fact::{ErrorFact, FailedOperation, Peer, RootError, Support};
use super::page::Page;
use super::rank::{self, Rank};
use super::reasons::{REASONS, ROWS, Reason};
use super::wording::{Wording, any_of};
use super::{TextSource, errors, operations};
use crate::class::Class;

/// A `Caused by` may follow its exception after this many lines of stack.
const LONGEST_TRACE: usize = 80;
/// An error may follow its command after this many lines of output.
const LONGEST_OUTPUT: usize = 12;

/// A fact, and the words that gave it.
#[derive(Debug, Clone)]
pub struct ParsedFact {
    pub fact: ErrorFact,
    pub words: String,
}

/// What one statement holds.
#[derive(Clone, Default)]
struct StatementParts {
    operation: Option<(FailedOperation, String)>,
    peer: Option<Peer>,
    roots: Vec<(RootError, String)>,
}

struct Patterns {
    operations: Vec<(FailedOperation, Wording)>,
    commands: Vec<(FailedOperation, Wording)>,
    peers: Vec<(Peer, Wording)>,
    roots: Vec<(RootError, Wording)>,
    exceptions: Vec<(RootError, Wording)>,
    reasons: Vec<(Reason, Wording)>,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    fn compile<T: Copy>(table: &[(T, &[&str])]) -> Vec<(T, Wording)> {
        table.iter().map(|(meaning, patterns)| (*meaning, any_of(patterns))).collect()
    }
    let as_words = |names: &[&str]| any_of(&[&format!(r"(?-i:\b({})\b)", names.join("|"))]);
    Patterns {
        operations: compile(operations::OPERATIONS),
        commands: compile(operations::COMMANDS),
        peers: compile(operations::PEERS),
        roots: compile(
            &[errors::OF_SOURCES, errors::OF_KUBERNETES, ROWS, errors::OF_ANY_PROGRAM, errors::LOOSE].concat(),
        ),
        exceptions: compile(errors::EXCEPTIONS),
        reasons: REASONS.iter().map(|(reason, names)| (*reason, as_words(names))).collect(),
    }
});

/// The facts of each statement, less those that another of its facts explains.
pub fn parse(page: &Page, source: TextSource, around: &[Circumstances]) -> Vec<Vec<ParsedFact>> {
    let mut all = parts(page);
    for parts in &mut all {
        parts.add_fields(source);
    }
    let facts = |((mut parts, command), around): ((StatementParts, Option<FailedOperation>), Circumstances)| {
        let is_absent = parts.roots.iter().any(|(root, _)| *root == RootError::ObjectNotFound);
        // Whatever its kind, an absent object is no trouble to a deletion, and to a wait it is only early.
        match command {
            Some(FailedOperation::WaitForDeletion) if is_absent => parts.roots.clear(),
            Some(FailedOperation::WaitForObject) if is_absent => {
                parts.roots.retain(|(root, _)| *root == RootError::ObjectNotFound)
            }
            _ => {}
        }
        let around = Circumstances {
            is_helms_own: matches!(command, Some(FailedOperation::Release | FailedOperation::FetchChart)),
            ..around
        };
        let command = command.filter(|operation| *operation != FailedOperation::Release);
        let own = parts.facts(around);
        let tells_nothing = own.iter().all(|one| one.fact.class == Class::RolloutStalled) && parts.peer.is_none();
        let by_command = command.filter(|_| tells_nothing).map(|operation| {
            // With no reason recognised, a stray `EOF` or `not found` in the message must not count as one.
            let has_use = matches!(operation, FailedOperation::WaitForDeletion | FailedOperation::FetchChart);
            let roots = parts.roots.into_iter().filter(|_| has_use).collect();
            StatementParts { operation: Some((operation, String::new())), peer: None, roots }.facts(around)
        });
        by_command.filter(|facts| !facts.is_empty()).unwrap_or(own)
    };
    all.into_iter().zip(commands(page)).zip(around.iter().copied()).map(facts).collect()
}

/// For each error that closely follows a command, the operation of that command.
fn commands(page: &Page) -> Vec<Option<FailedOperation>> {
    static LINES: LazyLock<[Wording; 2]> = LazyLock::new(|| [operations::PROMPT, operations::ERROR].map(any_of));
    let [prompts, errors] = LINES.each_ref().map(|pattern| page.marks(pattern));
    let mut named = vec![None; page.statements()];
    for (operation, pattern) in &PATTERNS.commands {
        page.find(pattern).into_iter().for_each(|(index, _)| named[index] = Some(*operation));
    }
    let command_before = |index: usize| {
        let mut before = (index.saturating_sub(LONGEST_OUTPUT)..index).rev();
        named[before.find(|&at| prompts[at] || (named[at].is_some() && at + 1 == index))?]
    };
    (0..page.statements()).map(|index| errors[index].then(|| command_before(index))?).collect()
}

fn parts(page: &Page) -> Vec<StatementParts> {
    static CONTINUATION: LazyLock<Wording> = LazyLock::new(|| any_of(operations::CONTINUATION));
    let mut all = vec![StatementParts::default(); page.statements()];
    for (operation, pattern) in &PATTERNS.operations {
        for (index, words) in page.find(pattern) {
            all[index].operation.get_or_insert((*operation, words));
        }
    }
    for (peer, pattern) in &PATTERNS.peers {
        for (index, _) in page.find(pattern) {
            all[index].peer.get_or_insert(*peer);
        }
    }
    for (root, pattern) in &PATTERNS.roots {
        for (index, words) in page.find(pattern) {
            all[index].roots.push((*root, words));
        }
    }
    for (reason, pattern) in &PATTERNS.reasons {
        for (index, name) in page.find(pattern) {
            all[index].add_reason(*reason, name);
        }
    }
    for (excepted, pattern) in &PATTERNS.exceptions {
        for (index, _) in page.find(pattern) {
            all[index].roots.retain(|(root, _)| root != excepted);
        }
    }
    // Java, Python and Node name the client in one line and the error in a later one.
    let mut client = None;
    for (index, continues) in page.marks(&CONTINUATION).into_iter().enumerate() {
        match (all[index].peer, client) {
            (Some(Peer::ApiServer), _) => client = Some(index),
            (None | Some(Peer::Loopback | Peer::Internet | Peer::LikelyService), Some(at))
                if continues && index - at < LONGEST_TRACE =>
            {
                all[index].peer = Some(Peer::ApiServer);
            }
            _ => {}
        }
    }
    all
}

impl StatementParts {
    fn add_reason(&mut self, reason: Reason, name: String) {
        match reason {
            Reason::Is(root) => self.roots.push((root, name)),
            Reason::Failed(operation) => {
                // The message is more exact: a sandbox may fail for want of its image.
                if self.operation.as_ref().is_none_or(|(worded, _)| *worded >= FailedOperation::Render) {
                    self.operation = Some((operation, name));
                }
            }
        }
    }

    /// What a live run knows from fields, and need not read.
    fn add_fields(&mut self, source: TextSource) {
        match source {
            TextSource::Status { reason: name } => {
                if let Some((reason, _)) = REASONS.iter().find(|(_, names)| names.contains(&name)) {
                    self.add_reason(*reason, name.into());
                }
            }
            TextSource::Refusal { code } => {
                self.peer = self.peer.filter(|peer| *peer == Peer::AggregatedApi).or(Some(Peer::ApiServer));
                self.roots.extend(root_of_status(code).map(|root| (root, String::new())));
            }
            _ => {}
        }
    }

    fn facts(&self, around: Circumstances) -> Vec<ParsedFact> {
        let (operation, peer) = (self.operation.as_ref().map(|(operation, _)| *operation), self.peer);
        let around = Circumstances { operation, peer, ..around };
        let has = |wanted| self.roots.iter().any(|(root, _)| *root == wanted);
        // A wait ends with a deadline, and a failed lookup with an error of the resolver's connection.
        let is_echo = |root: &RootError| match root {
            RootError::TimedOut => {
                [RootError::WaitRanOut, RootError::NoSuchHost, RootError::EtcdFailed, RootError::ChartRefuses]
                    .into_iter()
                    .any(has)
            }
            RootError::Refused => has(RootError::NoSuchHost) || has(RootError::BadCertificate),
            RootError::ExecFormat => has(RootError::ForeignTool),
            RootError::ServerError => has(RootError::NoEndpoints),
            RootError::Unspecified => operation == Some(FailedOperation::Render) && UNREACHED.into_iter().any(has),
            _ => false,
        };
        let unspecified = self.operation.clone().map(|(_, words)| (RootError::Unspecified, words));
        let roots = self.roots.iter().cloned().chain(unspecified).filter(|(root, _)| !is_echo(root));
        let mut found: Vec<ParsedFact> = roots
            .filter_map(|(root, words)| {
                let (class, support) = classify(root, around)?;
                // A pull's operation names the image, which a summary must keep.
                let of_pull = self.operation.as_ref().filter(|(operation, _)| *operation == FailedOperation::PullImage);
                let words = of_pull.map_or(words, |(_, words)| words.clone());
                Some(ParsedFact { fact: ErrorFact { operation, peer, root, class, support }, words })
            })
            .collect();
        let wraps = |one: &ParsedFact| is_wrapper(one.fact.root, one.fact.class);
        if found.iter().any(|one| !wraps(one) && one.fact.class.is_cause() && one.fact.support != Support::Hint) {
            // Loose wording about a wait is then only that of the cause: `Kind=Deployment: request timed out`.
            found.retain(|one| !wraps(one) && one.fact.root != RootError::SaysNotReady);
        }
        // `pods "x" is forbidden: ...` with no user in it comes from admission, though it is a 403 too.
        if has(RootError::OtherwiseForbidden) {
            found.retain(|one| one.fact.root != RootError::Forbidden || !wraps(one));
        }
        found.sort_by_key(|one| one.fact.support);
        let mut standing: Vec<ParsedFact> = Vec::new();
        for one in rank::unexplained(&found) {
            if standing.iter().all(|other| other.fact.class != one.fact.class) {
                standing.push(one.clone());
            }
        }
        standing
    }
}

const UNREACHED: [RootError; 4] =
    [RootError::Refused, RootError::TimedOut, RootError::NoSuchHost, RootError::Unauthorized];

fn root_of_status(code: u16) -> Option<RootError> {
    Some(match code {
        401 => RootError::Unauthorized,
        403 => RootError::Forbidden,
        413 => RootError::TooLarge,
        422 => RootError::Unprocessable,
        429 => RootError::TooManyRequests,
        500.. => RootError::ServerError,
        _ => return None,
    })
}

impl rank::Ranked for ParsedFact {
    fn rank(&self) -> Rank {
        self.fact.rank()
    }
}
