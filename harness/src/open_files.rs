//! The limit on open files. Each type that a cluster serves takes a socket, and macOS starts programs with 256.

use std::io;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};

/// The most that every release of macOS grants.
const WANTED: u64 = 10_240;
/// With fewer to spare than this, some connection has probably failed already.
const SPARE: usize = 8;

/// The limit that the harness was started with, once it has raised it.
static USERS: OnceLock<u64> = OnceLock::new();
static RAN_OUT: AtomicBool = AtomicBool::new(false);

/// As far as the hard limit allows. If that is not far enough, [`check`] will say so.
pub fn raise() {
    let Rlimit { current: Some(current), maximum } = getrlimit(Resource::Nofile) else { return };
    let raised = maximum.unwrap_or(WANTED).min(WANTED);
    if current < raised && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok() {
        USERS.get_or_init(|| current);
    }
}

/// A bash script that runs under the limit that it would have without the harness. Its lines keep their numbers.
pub fn with_users_limit(script: &str) -> String {
    USERS.get().map_or_else(|| script.into(), |limit| format!("ulimit -Sn {limit}; {script}"))
}

/// The next connection. Callers that could not be taken for want of files show in [`check`].
pub async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                RAN_OUT.fetch_or(is_exhausted(&error), Ordering::Relaxed);
                // Trying again at once would spin.
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Fails if the harness is short of files, or has turned a caller away since the last check.
pub fn check() -> Result<()> {
    let spare: io::Result<Vec<_>> = (0..SPARE).map(|_| std::fs::File::open("/dev/null")).collect();
    let ran_out = RAN_OUT.swap(false, Ordering::Relaxed) || spare.is_err_and(|error| is_exhausted(&error));
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(WANTED);
    ensure!(!ran_out, "unkind reached its limit of {limit} open files: raise the hard limit (`ulimit -Hn`)");
    Ok(())
}

fn is_exhausted(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
}
