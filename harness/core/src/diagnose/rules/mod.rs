//! The shape of a rule, and how rules rank. The rules themselves are in [`table`].

mod table;
#[cfg(test)]
mod tests;
pub mod wording;

use super::Class;
use super::live::{Scene, Seen, Sign};
use crate::evidence::Object;

pub use table::RULES;

/// All that is known about one class.
///
/// Patterns are regular expressions that ignore case. They see one statement at a time, unfolded and
/// unescaped, with its double quotes removed and each run of white space made one space.
pub struct Rule {
    pub class: Class,
    /// For the manual.
    pub meaning: &'static str,
    /// A symptom is the class only when no cause shows. Among symptoms, the earlier in the table wins.
    pub symptom: bool,
    /// The classes that this one explains, when both fit.
    pub outranks: &'static [Class],
    /// What to look for in an object, where no message spells it out.
    pub status: Option<fn(&Scene, &Seen) -> Option<Sign>>,
    /// Patterns that decide, in a status message, an event, a step's output or a log.
    pub says: &'static [&'static str],
    /// Patterns that count only when no cause is spelled out, such as a bare status or event reason.
    pub hints: &'static [&'static str],
    /// Patterns that make a statement no sign of this class, whatever else it says.
    pub unless: &'static [&'static str],
    /// Patterns that, later in a log and about the same object, show that the trouble passed.
    pub cleared_by: &'static [&'static str],
    /// Whether this pod's own log can show that the pod suffers from it.
    pub in_log_of: fn(&Object) -> bool,
    /// Whether it happens to whoever makes a request, so that a step can be the subject of `summary`.
    pub befalls_callers: bool,
    /// Stands in for the object when a log names none.
    pub subject: &'static str,
    /// Reads on from the object's name.
    pub summary: &'static str,
    pub advice: &'static str,
    /// Advice that replaces the general one when its pattern is in the evidence. The first wins.
    pub advice_when: &'static [(&'static str, &'static str)],
}

impl Class {
    pub fn rule(self) -> &'static Rule {
        &RULES[self.position()]
    }

    fn position(self) -> usize {
        RULES.iter().position(|rule| rule.class == self).expect("every class has a rule")
    }

    pub fn is_cause(self) -> bool {
        !self.rule().symptom
    }

    pub fn outranks(self, other: Class) -> bool {
        self.rule().outranks.contains(&other)
    }

    /// 0 for every cause, then the symptoms from the deepest, then `unknown`.
    pub fn shallowness(self) -> usize {
        if self.is_cause() { 0 } else { self.position() }
    }
}

/// The classes that the chosen one explains, from the deepest.
pub fn symptoms(chosen: Class, seen: impl IntoIterator<Item = Class>) -> Vec<Class> {
    let seen: Vec<Class> = seen.into_iter().collect();
    let fits = |class: &Class| seen.contains(class) && ![chosen, Class::Unknown].contains(class);
    RULES.iter().map(|rule| rule.class).filter(fits).collect()
}
