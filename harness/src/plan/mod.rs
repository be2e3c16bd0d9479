//! Which attempts a run makes, and in what order.

use serde::{Deserialize, Serialize};

/// One of `count` parts of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}
