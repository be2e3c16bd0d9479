//! From text to typed facts: what failed, at which peer, and with which root error.
//!
//! ```text
//! excerpt     the parts of a log that can hold its ending
//! statement   its messages, out of colour, timestamps, JSON lines and folds
//! parse       each message's operation, peer and root errors, by the tables in operations, errors and reasons
//! setting     where the text comes from, and what it speaks of
//! classify    the class that those three mean
//! survived    the errors that their programs went on from
//! passing     the warnings of a pod's start that were not the trouble
//! placed      which error of a log explains which
//! ending      which of a log's errors ended it, by their tone and their rank
//! names       the objects, fields and values that a message names
//! ```

mod classify;
mod ending;
mod errors;
mod excerpt;
mod fact;
mod names;
mod operations;
mod page;
mod parse;
mod passing;
mod placed;
pub mod rank;
mod reading;
mod reasons;
mod setting;
mod statement;
mod survived;
#[cfg(test)]
mod tests;
mod tone;
mod wording;

use std::io::{self, Read};

pub use fact::{ErrorFact, FailedOperation, Peer, RootError, Support};
pub use names::Name;
pub use page::plain;
pub use reading::{LastLine, LoggedError, Reading, Readings};
pub use wording::{Wording, any_of};

/// Where a text comes from, with what is known of it from fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextSource<'a> {
    /// Anywhere.
    Log,
    /// The output of a step or of `healthy.run`.
    Step { command: &'a str },
    /// A container's log.
    Container { read_only_root: bool },
    /// What kind printed, or a node's log.
    Node,
    /// The message of an event, a condition or a container's state.
    Status { reason: &'a str },
    /// The message of the API server's `Status`.
    Refusal { code: u16 },
}

pub fn read(source: TextSource, text: &str) -> Reading {
    match source {
        TextSource::Status { .. } | TextSource::Refusal { .. } => ending::of_message(source, text),
        _ => read_stream(source, text.as_bytes()).expect("reading from memory cannot fail"),
    }
}

/// Reads a log of any size in bounded memory.
pub fn read_stream(source: TextSource, input: impl Read) -> io::Result<Reading> {
    let excerpt = excerpt::read(input)?;
    let (failure, aftermath) = (statement::statements(&excerpt.failure), statement::statements(&excerpt.aftermath));
    Ok(Reading { step_failed: excerpt.step_failed, ..ending::of_log(source, &failure, &aftermath) })
}
