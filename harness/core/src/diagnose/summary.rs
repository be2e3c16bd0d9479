//! The one sentence that tells of an error: who, what went wrong, and the message.

use super::display::quote;
use crate::class::Class;
use crate::facts::RootError::*;
use crate::facts::{ErrorFact, FailedOperation, Name, Peer, plain};

/// How much of a message a summary quotes, unless its object and its reason take more.
const QUOTED: usize = 200;
/// How much of one link of an error chain.
const LINK: usize = 300;
/// Go prints whole structs between braces. Longer than this, they hide what follows them.
const STRUCT: usize = 60;

/// Stands in for the object when a log names none.
pub fn subject(fact: ErrorFact) -> &'static str {
    match fact.class {
        Class::ConfigMissing
            if fact.root == ContainerConfig || fact.operation == Some(FailedOperation::ProvideVolume) =>
        {
            "A pod"
        }
        Class::ConfigMissing if fact.peer == Some(Peer::ApiServer) => "A request",
        class => class.entry().subject,
    }
}

/// Reads on from the subject.
pub fn predicate(fact: ErrorFact) -> &'static str {
    match fact.root {
        PageSize => "is not built for the node's page size",
        AddressSize => "is not built for the node's size of addresses",
        Instruction => "needs instructions that the node's CPU lacks",
        HookLeft => "found the object of an earlier hook in the way",
        OwnedByAnother | ClaimedByTwoApps | AlreadyExists => "found an object in the way that is not its own",
        SourceNotReady | NoSuchRevision | NoSuchPath | UnknownHostKey => "could not fetch its source",
        _ if fact.class == Class::ChartUnavailable && fact.operation == Some(FailedOperation::FetchSource) => {
            "could not fetch its source"
        }
        _ => fact.class.entry().summary,
    }
}

/// `clause`, then what was said, as one sentence.
pub fn sentence(clause: &str, said: &str) -> String {
    sentence_keeping(clause, said, "")
}

/// The same, where `words` are those that gave the class.
pub fn sentence_keeping(clause: &str, said: &str, words: &str) -> String {
    match gist(said, words).trim_end_matches(['.', ',', ':', ' ']) {
        "" => format!("{clause}."),
        said => format!("{clause}: {said}."),
    }
}

/// A long error chain loses its outer links first. It keeps those with its object, the `words` and the last reason.
fn gist(said: &str, words: &str) -> String {
    let said = quote(said, usize::MAX);
    if said.len() <= QUOTED {
        return said;
    }
    let said = without_structs(&said);
    let links: Vec<&str> = said.split(": ").collect();
    let object = Name::Object.parts(&said).map(|[_, name]| name);
    let names = [object, Name::Field.within(&said), Name::Image.within(&said)];
    let first_with = |test: &dyn Fn(&str) -> bool| links.iter().position(|link| test(link));
    let mut needed = vec![Some(links.len() - 1)];
    needed.extend(names.into_iter().flatten().map(|name| first_with(&|link| link.contains(name))));
    needed.push(first_with(&|link| link.contains('"')).filter(|_| names.iter().all(Option::is_none)));
    let ends_of_words = [words.split(": ").next(), words.rsplit(": ").next()].into_iter().flatten();
    let ends_of_words = ends_of_words.map(|part| part.trim_end_matches([':', ' '])).filter(|part| !part.is_empty());
    needed.extend(ends_of_words.map(|part| first_with(&|link| plain(link).contains(part))));

    let (mut length, mut kept) = (said.len(), Vec::<String>::new());
    for (index, link) in links.iter().enumerate() {
        let room = if kept.is_empty() { QUOTED } else { 2 * QUOTED };
        if length <= room || needed.contains(&Some(index)) {
            kept.push(quote(link, LINK));
        } else {
            length -= link.len() + ": ".len();
            if kept.last().is_some_and(|last| last != "...") {
                kept.push("...".into());
            }
        }
    }
    kept.join(": ")
}

/// A JSON body stays, as it holds a message.
fn without_structs(said: &str) -> String {
    let (mut kept, mut depth, mut opened_at) = (String::new(), 0_usize, 0);
    for letter in said.chars() {
        if letter == '{' && depth == 0 {
            opened_at = kept.len();
        }
        kept.push(letter);
        match letter {
            '{' => depth += 1,
            '}' if depth > 0 => {
                depth -= 1;
                if depth == 0
                    && kept.len() - opened_at > STRUCT
                    && !kept[opened_at..].to_lowercase().contains("message")
                {
                    kept.replace_range(opened_at.., "{...}");
                }
            }
            _ => {}
        }
    }
    kept
}
