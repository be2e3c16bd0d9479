//! The one owner of signals.

use anyhow::Result;
use futures::FutureExt;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::cli::Exit;

/// While this exists, no signal ends the process, so a second Ctrl-C cannot cut the cleaning short.
pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hang_up: Signal,
}

impl Signals {
    pub fn listen() -> Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hang_up: signal(SignalKind::hangup())?,
        })
    }

    /// Runs `work` to its end, or drops it at a signal and gives the exit code for that.
    pub async fn race<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Exit> {
        tokio::select! {
            biased;
            _ = self.interrupt.recv() => Err(Exit::Interrupted),
            _ = self.terminate.recv() => Err(Exit::Terminated),
            _ = self.hang_up.recv() => Err(Exit::Terminated),
            done = work => Ok(done),
        }
    }

    /// A signal that came while nothing was being raced.
    pub fn received(&mut self) -> Option<Exit> {
        self.race(async {}).now_or_never()?.err()
    }
}
