//! An error at its place in a log, and which other errors there it explains.

use super::fact::{ErrorFact, FailedOperation, RootError, Support};
use super::rank::{Rank, Ranked};
use crate::class::Class;

/// How many statements before the ending one that its program took lightly can still be its cause.
pub const ADJACENT: usize = 6;

/// A fact, and its place among the statements.
#[derive(Clone)]
pub struct Placed {
    pub fact: ErrorFact,
    pub words: String,
    pub index: usize,
    pub fatal: bool,
}

impl Placed {
    pub fn is_firm_cause(&self) -> bool {
        self.fact.class.is_cause() && self.fact.support != Support::Hint
    }

    /// A cause that is only hinted at. A symptom that loose wording gives is still worth naming.
    pub fn is_loose(&self) -> bool {
        self.fact.class.is_cause() && self.rank().support == Support::Hint
    }

    /// Where the usual order misleads: what is only seen beside the failure, or a pod's reason for its end.
    fn says_more_than(&self, other: &Self) -> bool {
        let class = self.fact.class;
        match (other.fact.root, other.fact.class) {
            (RootError::ListedPending, own) => class != own && (self.is_firm_cause() || class == Class::CrashLoop),
            (RootError::ListedTerminating, _) => class == Class::RolloutStalled,
            (RootError::Modified, _) => !other.fatal && self.fatal && class == Class::RolloutStalled,
            (RootError::Unspecified, Class::LoadBalancerPending) => {
                other.is_loose() && self.fatal && self.fact.operation == Some(FailedOperation::Release)
            }
            (_, Class::CrashLoop) => class == Class::SecurityContext,
            (_, Class::FailedPodsLeft) => [Class::SecurityContext, Class::ServiceUnreachable].contains(&class),
            _ => false,
        }
    }
}

impl Ranked for Placed {
    fn rank(&self) -> Rank {
        // Controllers log a conflict and try again all the time, so one counts only when it ended something.
        let is_routine = self.fact.root == RootError::Modified && !self.fatal;
        Rank { support: if is_routine { Support::Hint } else { self.fact.support }, ..self.fact.rank() }
    }

    fn explains(&self, other: &Self) -> bool {
        // A program's last words are not overruled by a warning from well before them.
        let is_shielded = other.fatal && other.is_firm_cause() && !self.fatal && self.index + ADJACENT < other.index;
        // What a live run sees in a pod's fields: who killed it, and whether it may only have been slow.
        let kills = self.fact.operation == Some(FailedOperation::ProbeLiveness) && other.fact.class == Class::CrashLoop;
        let too_slow = self.fact.root == RootError::ProgressDeadline
            && other.fact.operation == Some(FailedOperation::ProbeReadiness);
        (self.rank().outranks(other.rank()) && !is_shielded) || kills || too_slow || self.says_more_than(other)
    }
}
