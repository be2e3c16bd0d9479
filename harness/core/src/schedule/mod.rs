//! In what order a run's attempts start, which of them may run side by side, and what they learn from each other.

mod baselines;
mod pace;
mod queue;
mod sharing;

pub use baselines::Baselines;
pub use pace::{Pace, WorkLeft};
pub use queue::{Queue, QueuedAttempt};
