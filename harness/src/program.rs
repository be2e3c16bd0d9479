//! Calling `docker` and `kind`: every wait has a bound, and a failure prints a line that can be pasted.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use unkind_core::span;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Program {
    command: Command,
    input: Vec<u8>,
    timeout: Duration,
    spare_children: bool,
}

impl Program {
    pub fn new(name: &str) -> Self {
        let mut command = Command::new(name);
        // Its own group, so that Ctrl-C reaches the harness alone, and so that its children can be ended with it.
        command.process_group(0).kill_on_drop(true).stdin(Stdio::null());
        Self { command, input: Vec::new(), timeout: DEFAULT_TIMEOUT, spare_children: false }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// When it is given up, only the program itself is killed: its children are the caller's to end.
    pub fn spare_children(mut self) -> Self {
        self.spare_children = true;
        self
    }

    /// For callers that stream its input or output, and bound the wait themselves.
    pub fn into_command(self) -> Command {
        self.command
    }

    /// Runs it to a successful end, and gives its standard output.
    pub async fn output(mut self) -> Result<String> {
        let line = self.line();
        tracing::debug!(line = &*unkind_core::evidence::without_url_passwords(&line), "running");
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().with_context(|| format!("could not start `{line}`"))?;
        let group = if self.spare_children { ProcessGroup(None) } else { ProcessGroup::of(&child) };
        let mut stdin = child.stdin.take().context("no pipe to standard input")?;
        // A program that does not read its input says why by its exit code.
        let feed = async move { stdin.write_all(&self.input).await };
        let (_, output) = tokio::time::timeout(self.timeout, async { tokio::join!(feed, child.wait_with_output()) })
            .await
            .map_err(|_| anyhow!("`{line}` did not end within {}", span::show(self.timeout)))?;
        group.release();
        let output = output.with_context(|| format!("could not read the output of `{line}`"))?;
        if !output.status.success() {
            bail!("`{line}` failed ({}): {}", output.status, String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn line(&self) -> String {
        let command = self.command.as_std();
        let words = std::iter::once(command.get_program()).chain(command.get_args()).map(OsStr::to_string_lossy);
        let quoted = words.map(|word| shlex::try_quote(&word).map(String::from).unwrap_or_default());
        quoted.collect::<Vec<_>>().join(" ")
    }
}

/// A process group, killed when this is dropped.
pub struct ProcessGroup(Option<Pid>);

impl ProcessGroup {
    /// The group that `child` leads.
    pub fn of(child: &Child) -> Self {
        Self(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)))
    }

    /// Whether any process is still in it.
    pub fn alive(&self) -> bool {
        self.0.is_some_and(|leader| rustix::process::test_kill_process_group(leader).is_ok())
    }

    /// Sends SIGTERM to it, and to those of `others` that have left it. None gets two: a second often means "now".
    pub fn terminate(&self, others: Vec<Pid>) {
        for other in others.into_iter().filter(|other| rustix::process::getpgid(Some(*other)).ok() != self.0) {
            let _ = rustix::process::kill_process(other, Signal::TERM);
        }
        if let Some(leader) = self.0 {
            let _ = kill_process_group(leader, Signal::TERM);
        }
    }

    pub fn kill(&self) {
        if let Some(leader) = self.0 {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    /// Gives it up without a signal: once a group is empty, its number may become someone else's.
    pub fn release(mut self) {
        self.0 = None;
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Whether an error from [`Program::output`] means that the program is not installed.
pub fn is_missing(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_failure_gives_a_line_to_paste_and_the_programs_own_words() {
        let error = Program::new("sh").args(["-c", "cat >&2; exit 4"]).input("no room").output().await.unwrap_err();
        assert_eq!(error.to_string(), "`sh -c 'cat >&2; exit 4'` failed (exit status: 4): no room");
    }

    #[tokio::test]
    async fn a_program_that_hangs_is_an_error() {
        let error = Program::new("sleep").arg("600").timeout(Duration::from_millis(100)).output().await.unwrap_err();
        assert_eq!(error.to_string(), "`sleep 600` did not end within 0.1s");
    }

    #[tokio::test]
    async fn a_missing_program_is_told_from_a_failing_one() {
        assert!(is_missing(&Program::new("no-such-program").output().await.unwrap_err()));
        assert!(!is_missing(&Program::new("false").output().await.unwrap_err()));
    }
}
