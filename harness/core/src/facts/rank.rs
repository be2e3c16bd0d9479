//! Which of several classes that fit a failure is its cause. Messages, logs and live runs are all ranked here.

use super::fact::{ErrorFact, Support};
use crate::class::{Class, Depth};

#[derive(Debug, Clone, Copy)]
pub struct Rank {
    pub class: Class,
    pub support: Support,
    /// More time might have cured it.
    pub only_slow: bool,
}

pub trait Ranked {
    fn rank(&self) -> Rank;

    /// Whether `other` is only another view of this.
    fn explains(&self, other: &Self) -> bool {
        self.rank().outranks(other.rank())
    }
}

impl Rank {
    /// What is less firm, or only slow, explains nothing that is spelled out.
    pub fn outranks(self, other: Rank) -> bool {
        let as_firm = self.support <= other.support && !(self.only_slow && other.support == Support::Stated);
        self.class.outranks(other.class) && as_firm
    }

    /// Lower is deeper: a cause before a symptom, the broken before the slow, the firm before the loose.
    pub fn order(self) -> impl Ord {
        let depth = match self.class.depth() {
            Depth::Cause | Depth::Effect if self.support == Support::Hint => Depth::Hint,
            depth => depth,
        };
        (depth, self.only_slow, self.support)
    }
}

impl ErrorFact {
    pub fn rank(&self) -> Rank {
        Rank { class: self.class, support: self.support, only_slow: false }
    }
}

/// Those that no other explains.
pub fn unexplained<T: Ranked>(all: &[T]) -> impl Iterator<Item = &T> {
    all.iter().filter(|one| !all.iter().any(|other| other.explains(one)))
}

/// The one that explains the failure. Among equals, the one with the lowest `distance` from what failed.
pub fn deepest<T: Ranked, D: Ord>(all: &[T], distance: impl Fn(&T) -> D) -> Option<&T> {
    unexplained(all).min_by_key(|one| (one.rank().order(), distance(one)))
}
