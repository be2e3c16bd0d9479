//! The one owner of signals.

use std::time::Duration;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use crate::processes;
use unkind_core::results::Exit;

/// Counted from the first signal: when cleaning is given up, and when the process ends whatever it is doing.
const CLEANING: Duration = Duration::from_secs(13);
const LAST_MOMENT: Duration = Duration::from_secs(14);

/// Once this has been made, no signal ends the process, so a second Ctrl-C cannot cut the cleaning short.
#[derive(Clone)]
pub struct Signals(watch::Receiver<Option<(Exit, Instant)>>);

impl Signals {
    pub fn listen() -> Result<Self> {
        let (first, receiver) = watch::channel(None);
        let hang_up = (!ignores_hang_ups()).then_some((SignalKind::hangup(), Exit::Terminated));
        let kinds = [(SignalKind::interrupt(), Exit::Interrupted), (SignalKind::terminate(), Exit::Terminated)];
        for (kind, exit) in kinds.into_iter().chain(hang_up) {
            let (mut signal, first) = (signal(kind)?, first.clone());
            tokio::spawn(async move {
                if signal.recv().await.is_some() {
                    first.send_modify(|first| *first = first.or(Some((exit, Instant::now()))));
                }
            });
        }
        Ok(Self(receiver))
    }

    async fn first(&self) -> (Exit, Instant) {
        let first = self.0.clone().wait_for(Option::is_some).await.ok().and_then(|first| *first);
        match first {
            Some(first) => first,
            None => std::future::pending().await,
        }
    }

    /// Runs `work` to its end, or drops it at a signal and gives the exit code for that.
    pub async fn race<T>(&self, work: impl Future<Output = T>) -> Result<T, Exit> {
        tokio::select! {
            biased;
            (exit, _) = self.first() => Err(exit),
            done = work => Ok(done),
        }
    }

    /// The exit code for the first signal, if one has come.
    pub fn received(&self) -> Option<Exit> {
        self.0.borrow().map(|(exit, _)| exit)
    }

    /// Ends when a signal has come, and the time for cleaning is used up.
    pub async fn out_of_time(&self) {
        sleep_until(self.first().await.1 + CLEANING).await;
    }

    /// Makes a signal end the process, and those marked with `mark`, even if the main thread is blocked, as it is
    /// by a pipe that nobody reads. The rest is then left to `unkind gc`.
    pub fn enforce(&self, mark: &str) {
        let (signals, mark) = (self.clone(), mark.to_owned());
        tokio::spawn(async move {
            let (exit, at) = signals.first().await;
            sleep_until(at + LAST_MOMENT).await;
            processes::kill_marked(&mark);
            std::process::exit(exit as i32);
        });
    }
}

/// As under `nohup`, which listening for SIGHUP would undo.
fn ignores_hang_ups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 == 1)
}
