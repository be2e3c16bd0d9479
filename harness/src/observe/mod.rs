//! Watching a cluster: a live copy of all its objects, and the logs of its containers.

mod logs;
mod resource;
mod store;
mod watch;

use std::time::{Duration, Instant};

pub use logs::Logs;
pub use resource::Resource;
pub use store::{ObjectChange, ObjectChanges, Store};
pub use watch::Observer;

/// Turns instants into the seconds since an attempt began.
#[derive(Debug, Clone, Copy)]
pub struct Clock(pub Instant);

impl Clock {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// To the millisecond.
    pub fn at(self, instant: Instant) -> f64 {
        instant.saturating_duration_since(self.0).as_millis() as f64 / 1000.0
    }

    /// The first instant of which [`Clock::at`] gives `seconds` or more.
    pub fn instant(self, seconds: f64) -> Instant {
        self.0 + Duration::from_millis((seconds * 1000.0) as u64 + 1)
    }

    pub fn now(self) -> f64 {
        self.at(Instant::now())
    }
}
