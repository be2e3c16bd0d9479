//! Shells on a node that stay open between scripts. A `docker exec` costs more than most of the scripts do.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use unkind_core::span;

use crate::engine::Engine;
use crate::program::Program;

const SHELL: &str = include_str!("scripts/shell.sh");
const PATIENCE: Duration = Duration::from_secs(60);
/// A reset runs this many scripts at once.
const MOST_IDLE: usize = 3;

#[derive(Debug, Clone)]
pub struct NodeShells {
    engine: Engine,
    node: String,
    idle: Arc<Mutex<Vec<OpenShell>>>,
}

/// It is killed when it is dropped, so a script that was given up cannot answer for the next.
#[derive(Debug)]
struct OpenShell {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

#[derive(Debug, PartialEq)]
struct ScriptEnd {
    output: String,
    code: String,
    errors: String,
}

impl NodeShells {
    pub fn new(engine: Engine, node: String) -> Self {
        Self { engine, node, idle: Arc::default() }
    }

    /// The script and its arguments are on no command line, where any local user could read a secret in them.
    pub async fn run(&self, script: &str, args: &[&str]) -> Result<String> {
        let node = &self.node;
        tracing::debug!(node, script = script.lines().find(|line| !line.starts_with("#!")), "running");
        let start = || OpenShell::start(self.engine.docker().args(["exec", "--interactive", node, "bash"]));
        let shell = self.take_idle().map_or_else(start, Ok)?;
        let (shell, ScriptEnd { output, code, errors }) = tokio::time::timeout(PATIENCE, shell.run(script, args))
            .await
            .with_context(|| format!("a script on node {node} did not end within {}", span::show(PATIENCE)))?
            .with_context(|| format!("could not run a script on node {node}"))?;
        let mut idle = self.idle.lock();
        if idle.len() < MOST_IDLE {
            idle.push(shell);
        }
        ensure!(code == "0", "a script on node {node} failed with exit code {code}: {}", errors.trim());
        Ok(output)
    }

    fn take_idle(&self) -> Option<OpenShell> {
        let mut idle = self.idle.lock();
        idle.retain_mut(|shell| matches!(shell.process.try_wait(), Ok(None)));
        idle.pop()
    }
}

impl OpenShell {
    fn start(bash: Program) -> Result<Self> {
        let mut command = bash.args(["-c", SHELL]).into_command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().context("could not start `docker exec`")?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).context("the shell has no pipes")?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    /// Gives the shell back, unless it has ended.
    async fn run(mut self, script: &str, args: &[&str]) -> Result<(Self, ScriptEnd)> {
        let request = format!("set -- {}\n{script}\0", shlex::try_join(args.iter().copied())?);
        // A shell that no longer reads says why as it ends.
        self.input.write_all(request.as_bytes()).await.ok();
        if let (Some(output), Some(code), Some(errors)) = (self.part().await?, self.part().await?, self.part().await?) {
            return Ok((self, ScriptEnd { output, code, errors }));
        }
        drop(self.input);
        let ended = self.process.wait_with_output().await?;
        bail!("its shell ended ({}): {}", ended.status, String::from_utf8_lossy(&ended.stderr).trim())
    }

    /// `None` once the shell has ended.
    async fn part(&mut self) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        self.output.read_until(0, &mut bytes).await?;
        Ok(bytes.strip_suffix(&[0]).map(|part| String::from_utf8_lossy(part).into_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell() -> OpenShell {
        OpenShell::start(Program::new("bash")).unwrap()
    }

    fn end(output: &str, code: &str, errors: &str) -> ScriptEnd {
        ScriptEnd { output: output.into(), code: code.into(), errors: errors.into() }
    }

    #[tokio::test]
    async fn each_script_starts_afresh_and_stops_at_its_first_error() {
        let mut shell = shell();
        for (script, args, expected) in [
            (
                r#"left=over; cd /; printf '%s\n' "$@""#,
                &["a b", "$(exit 9)\n'"][..],
                end("a b\n$(exit 9)\n'\n", "0", ""),
            ),
            (r#"echo "${left:-none} $#"; cat"#, &[], end("none 0\n", "0", "")),
            ("echo a; echo b >&2; (exit 7) | cat; echo c", &[], end("a\n", "7", "b")),
            (r"printf 'a\0b'; exit 3", &[], end("ab", "3", "")),
            ("echo last", &[], end("last\n", "0", "")),
        ] {
            let ended;
            (shell, ended) = shell.run(script, args).await.unwrap();
            assert_eq!(ended, expected, "{script}");
        }
    }

    #[tokio::test]
    async fn a_script_counts_its_seconds_from_its_own_start() {
        let old_shell = OpenShell::start(Program::new("bash").env("SECONDS", "9000")).unwrap();
        let (_, ended) = old_shell.run("((SECONDS < 9000))", &[]).await.unwrap();
        assert_eq!(ended.code, "0");
    }

    #[tokio::test]
    async fn a_shell_that_cannot_start_says_why() {
        let shell = OpenShell::start(Program::new("sh").args(["-c", "echo no such node >&2; exit 1"])).unwrap();
        let error = shell.run("true", &[]).await.unwrap_err();
        assert_eq!(error.to_string(), "its shell ended (exit status: 1): no such node");
    }
}
