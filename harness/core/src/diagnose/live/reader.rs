//! All free text in the evidence becomes facts here, and nowhere else.

use std::cell::RefCell;

use crate::evidence::{ApiRequest, Evidence, Mask};
use crate::facts::{LoggedError, Reading, Readings, TextSource};

pub struct TextReader<'a> {
    stored: &'a Readings,
    /// The mask that the evidence is about to get, and the facts that it would destroy.
    masking: Option<(&'a Mask, RefCell<Readings>)>,
}

impl<'a> TextReader<'a> {
    pub fn of(evidence: &'a Evidence) -> Self {
        Self { stored: &evidence.readings, masking: None }
    }

    pub fn before_masking(evidence: &'a Evidence, mask: &'a Mask) -> Self {
        Self { masking: Some((mask, RefCell::default())), ..Self::of(evidence) }
    }

    pub fn into_kept(self) -> Readings {
        self.masking.map(|(_, kept)| kept.into_inner()).unwrap_or_default()
    }

    pub fn read(&self, source: TextSource, text: &str) -> Reading {
        if let Some((mask, kept)) = &self.masking {
            kept.borrow_mut().keep(source, text, &mask.text(text));
        }
        self.stored.read(source, text)
    }

    /// Of an event, a condition or a container's state.
    pub fn message(&self, reason: &str, message: &str) -> Option<LoggedError> {
        self.read(TextSource::Status { reason }, message).deciding
    }

    pub fn refusal(&self, request: &ApiRequest) -> Option<LoggedError> {
        self.read(TextSource::Refusal { code: request.status? }, &request.refusal.as_ref()?.message).deciding
    }
}
