//! What the downtime probe saw of one Service.

use serde::{Deserialize, Serialize};

use crate::evidence::ObjectRef;

/// Only the ports that answered before the step count.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Availability {
    pub service: ObjectRef,
    pub probed: Period,
    /// Each probe that failed stands for one interval between probes, and no longer.
    pub failed: Vec<Period>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub from: f64,
    pub until: f64,
}

impl Period {
    pub fn seconds(&self) -> f64 {
        self.until - self.from
    }

    /// The parts before and after `other`.
    pub fn without(&self, other: &Self) -> impl Iterator<Item = Self> + use<> {
        let earlier = Self { until: self.until.min(other.from), ..*self };
        let later = Self { from: self.from.max(other.until), ..*self };
        [earlier, later].into_iter().filter(|part| part.seconds() > 0.0)
    }
}
