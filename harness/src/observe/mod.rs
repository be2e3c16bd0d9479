//! Watching a cluster: a live copy of all its objects, and a record of one attempt.

mod logs;
mod recorder;
mod resource;
mod store;
mod watch;

use std::time::Instant;

pub use logs::Logs;
pub use recorder::Recorder;
pub use resource::Resource;
pub use store::{Change, Changes, Store};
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

    pub fn now(self) -> f64 {
        self.at(Instant::now())
    }
}
