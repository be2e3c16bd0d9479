//! Running the user's commands, and ending all that they start.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;

use super::home::Home;
use crate::faults::Interruption;
use crate::processes;
use crate::program::ProcessGroup;
use unkind_core::evidence::StepEnd;
use unkind_core::faults::Signal;

/// Of a command's output, this much of the start and of the end is kept.
const HEAD: usize = 64 << 10;
const TAIL: usize = 448 << 10;
/// How long a step that timed out has between SIGTERM and SIGKILL, for its traps and for Helm to record the failure.
const GRACE: Duration = Duration::from_secs(10);
const GRACE_POLL: Duration = Duration::from_millis(50);
/// The most that a pipe can hold.
const PIPE: usize = 1 << 20;

/// Inherited variables that begin so could lead a tool to another cluster, or into another's namespace.
const OTHER_CLUSTERS: [&str; 12] = [
    "HELM_KUBE",
    "HELM_NAMESPACE",
    "KUBERNETES_MASTER",
    "KUBERNETES_SERVICE_",
    "KUBERNETES_PORT",
    "KUBE_CONFIG",
    "KUBE_CTX",
    "KUBE_HOST",
    "KUBE_TOKEN",
    "KUBE_CLIENT_",
    "KUBE_CLUSTER_CA",
    "K8S_AUTH_",
];

/// What a command leaves in the background, such as a port-forward for the next step, lives as long as this does.
pub struct Shell {
    folder: PathBuf,
    variables: BTreeMap<String, OsString>,
    mark: String,
    background: Mutex<Vec<ProcessGroup>>,
}

pub struct Ran {
    pub end: StepEnd,
    /// For one that timed out, when it did, though it was given time to stop.
    pub ended: Instant,
    pub was_interrupted: bool,
    pub output: String,
}

impl Shell {
    /// `mark` begins with the id of the claim that owns the processes.
    pub fn new(folder: PathBuf, home: &Home, variables: BTreeMap<String, String>, mark: String) -> Self {
        let variables =
            home.variables().chain(variables.into_iter().map(|(name, value)| (name, value.into()))).collect();
        Self { folder, variables, mark, background: Mutex::default() }
    }

    /// `heard` gets the output as it comes.
    pub async fn run(&self, script: &str, limit: Duration, heard: impl Fn(&[u8])) -> Result<Ran> {
        self.run_until(script, limit, oneshot::channel().1, heard).await
    }

    /// The same, for a script that a fault may stop.
    pub async fn run_until(
        &self,
        script: &str,
        limit: Duration,
        interruption: oneshot::Receiver<Interruption>,
        heard: impl Fn(&[u8]),
    ) -> Result<Ran> {
        let mark = format!("{}/{}", self.mark, crate::claim::unique());
        let (reader, writer) = std::io::pipe()?;
        let mut command = Command::new("bash");
        for (name, _) in std::env::vars_os() {
            if OTHER_CLUSTERS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                command.env_remove(name);
            }
        }
        command
            .args(["-eo", "pipefail", "-c", "--", &crate::open_files::with_users_limit(script)])
            .current_dir(&self.folder)
            .process_group(0);
        command.envs(&self.variables).env(processes::MARK, &mark);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let mut child =
            command.spawn().with_context(|| format!("could not start bash in {}", self.folder.display()))?;
        drop(command);
        let group = ProcessGroup::of(&child);

        let mut reader = pipe::Receiver::from_owned_fd(reader.into())?;
        let (mut output, mut buffer, mut open) = (KeptOutput::default(), vec![0; PIPE], true);
        let mut ending = Box::pin(end_of(&mut child, &group, &mark, limit, interruption));
        let (end, ended, was_interrupted) = loop {
            tokio::select! {
                read = reader.read(&mut buffer), if open => {
                    let bytes = &buffer[..read?];
                    open = !bytes.is_empty();
                    heard(bytes);
                    output.push(bytes);
                }
                ending = &mut ending => break ending?,
            }
        };
        drop(ending);
        // A child in the background may hold the pipe for ever, so take what is in it now, and wait for no more.
        let last = rustix::io::read(&reader, &mut buffer[..]).unwrap_or_default();
        heard(&buffer[..last]);
        output.push(&buffer[..last]);
        tokio::spawn(async move { tokio::io::copy(&mut reader, &mut tokio::io::sink()).await });

        if end == StepEnd::TimedOut || was_interrupted {
            drop(group);
            processes::kill_marked(&mark);
        } else if group.alive() {
            self.background.lock().push(group);
        } else {
            group.release();
        }
        Ok(Ran { end, ended, was_interrupted, output: output.text() })
    }
}

/// Waits for a command to end, and says whether it was interrupted. That, or running out of time, stops all it started.
async fn end_of(
    child: &mut Child,
    group: &ProcessGroup,
    mark: &str,
    limit: Duration,
    interruption: oneshot::Receiver<Interruption>,
) -> Result<(StepEnd, Instant, bool)> {
    let interruption = tokio::select! {
        biased;
        Ok(interruption) = interruption => Some(interruption),
        status = child.wait() => {
            let status = status?;
            let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
            return Ok((StepEnd::Exit(code), Instant::now(), false));
        }
        () = tokio::time::sleep(limit) => None,
    };
    let (stopped, signal) = (Instant::now(), interruption.as_ref().map(|interruption| interruption.signal));
    match signal {
        Some(Signal::Kill) => group.kill(),
        _ => group.terminate(processes::marked(mark)),
    }
    let end = match signal {
        None => StepEnd::TimedOut,
        Some(Signal::Term) => StepEnd::Exit(143),
        Some(Signal::Kill) => {
            processes::kill_marked(mark);
            StepEnd::Exit(137)
        }
    };
    drop(interruption);
    // Bash goes at once unless it has a trap, and leaves Helm still at work.
    let all_gone = async {
        child.wait().await.ok();
        while group.alive() || !processes::marked(mark).is_empty() {
            tokio::time::sleep(GRACE_POLL).await;
        }
    };
    tokio::time::timeout(GRACE, all_gone).await.ok();
    Ok((end, stopped, signal.is_some()))
}

impl Drop for Shell {
    fn drop(&mut self) {
        processes::kill_marked(&format!("{}/", self.mark));
    }
}

#[derive(Default)]
struct KeptOutput {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: usize,
}

impl KeptOutput {
    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(rest);
        let surplus = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..surplus);
        self.cut += surplus;
    }

    fn text(mut self) -> String {
        let (mut head, mut tail) = (&self.head[..], &*self.tail.make_contiguous());
        let mut gap = String::new();
        if self.cut > 0 {
            // Cut between lines, or half of a secret would be left where it cannot be recognised.
            let whole = head.len() + self.cut + tail.len();
            head = &head[..head.iter().rposition(|byte| *byte == b'\n').map_or(HEAD, |end| end + 1)];
            tail = &tail[tail[..HEAD].iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1)..];
            gap = format!("[{} bytes left out]\n", whole - head.len() - tail.len());
        }
        String::from_utf8_lossy(&[head, gap.as_bytes(), tail].concat()).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    fn shell() -> Shell {
        Shell::new(".".into(), &Home::new("/nowhere".into(), None), BTreeMap::new(), crate::claim::unique())
    }

    #[tokio::test]
    async fn a_failure_in_a_pipe_ends_the_script_and_both_streams_are_kept_in_order() {
        let ran = shell().run("echo a; echo b >&2; (exit 7) | cat; echo c", LONG, |_| {}).await.unwrap();
        assert_eq!((ran.end, ran.output.as_str()), (StepEnd::Exit(7), "a\nb\n"));
    }

    #[tokio::test]
    async fn a_script_that_reads_its_input_finds_it_empty() {
        let ran = shell().run("cat; echo done", LONG, |_| {}).await.unwrap();
        assert_eq!(ran.output, "done\n");
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_child_that_holds_the_pipe_outlives_its_step_but_not_the_shell() {
        let shell = shell();
        let mark = shell.mark.clone();
        let script = "read -r < <(setsid bash -c 'echo; exec sleep 600'); echo started";
        let ran = shell.run(script, LONG, |_| {}).await.unwrap();
        assert_eq!((ran.end, ran.output.as_str()), (StepEnd::Exit(0), "started\n"));
        let alive = async |wanted: bool| {
            // A process shows no environment while it execs, and dies a moment after its signal.
            for _ in 0..3000 {
                if processes::marked(&mark).is_empty() != wanted {
                    return wanted;
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            !wanted
        };
        assert!(alive(true).await);
        drop(shell);
        assert!(!alive(false).await);
    }

    #[tokio::test]
    async fn a_script_that_never_stops_printing_still_times_out() {
        let ran = shell().run("yes", Duration::from_millis(200), |_| {}).await.unwrap();
        assert_eq!(ran.end, StepEnd::TimedOut);
    }

    #[tokio::test]
    async fn a_script_that_times_out_is_asked_to_stop_and_its_children_get_time_too() {
        let script = r#"trap "sleep 0.2; echo cleaned up; exit" TERM; echo ready; sleep 600 & wait"#;
        let mut command = Command::new("bash");
        command.args(["-c", r#"bash -c "$1"; echo next"#, "-", script]).process_group(0).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (group, mut printed) = (ProcessGroup::of(&child), child.stdout.take().unwrap());
        printed.read_exact(&mut [0; "ready\n".len()]).await.unwrap();

        let (end, ..) =
            end_of(&mut child, &group, &crate::claim::unique(), Duration::ZERO, oneshot::channel().1).await.unwrap();
        drop(group);

        let mut rest = String::new();
        printed.read_to_string(&mut rest).await.unwrap();
        assert_eq!((end, rest.as_str()), (StepEnd::TimedOut, "cleaned up\n"));
    }

    #[tokio::test]
    async fn a_long_output_keeps_its_start_and_its_end() {
        let ran = shell().run("seq 2000000", LONG, |_| {}).await.unwrap();
        assert!(ran.output.starts_with("1\n2\n") && ran.output.ends_with("\n1999999\n2000000\n"));
        assert!(ran.output.len() <= HEAD + TAIL + 40 && ran.output.contains(" bytes left out]\n"));
    }
}
