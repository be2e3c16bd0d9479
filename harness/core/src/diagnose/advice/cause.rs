//! An error, and the phrases that advice makes of its names.

use crate::facts::{ErrorFact, Name};

#[derive(Clone, Copy)]
pub struct Cause<'a> {
    pub fact: ErrorFact,
    pub message: &'a str,
}

impl<'a> Cause<'a> {
    pub fn name(self, name: Name) -> Option<&'a str> {
        name.within(self.message)
    }

    /// `the image web:1`, or `the image`.
    pub fn the(self, noun: &str, name: Name) -> String {
        self.name(name).map_or_else(|| format!("the {noun}"), |name| format!("the {noun} {name}"))
    }

    /// The kind, without its group, and the name. In a command, the kind may be in any case and either number.
    pub fn object(self) -> Option<(&'a str, &'a str)> {
        let [kind, name] = Name::Object.parts(self.message)?;
        Some((kind.split('.').next()?, name))
    }

    /// `Job/seed`, which kubectl takes too.
    pub fn the_object(self) -> String {
        self.object().map_or_else(|| "the object".into(), |(kind, name)| format!("{kind}/{name}"))
    }

    /// For a command: ` -n shop`, or nothing.
    pub fn namespace_flag(self) -> String {
        self.name(Name::Namespace).map(|namespace| format!(" -n {namespace}")).unwrap_or_default()
    }

    /// Words that the tools spell in one way.
    pub fn mentions(self, words: &str) -> bool {
        self.message.contains(words)
    }
}
