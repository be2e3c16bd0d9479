//! A run that a test follows as it goes, and the proof that it left nothing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::project::{Outcome, Project, binary};

/// Only against hangs.
const PATIENCE: Duration = Duration::from_secs(600);
const AFTER_A_SIGNAL: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_for(what: &str, mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A suite whose one step starts a process in a session of its own, writes its cluster's name to `at-SCENARIO`,
/// and waits for the file `go-SCENARIO`.
pub fn waiting_suite(scenarios: &str) -> String {
    format!(
        r#"
version: 1
name: waits
images: [busybox:1.37]
steps:
  - name: wait
    run: |
      (setsid sleep 900 &)
      echo "$KIND_CLUSTER_NAME" >draft && mv draft "at-$UNKIND_SCENARIO"
      until [ -e "go-$UNKIND_SCENARIO" ]; do sleep 0.2; done
healthy: {{stable_for: 0s}}
scenarios: {scenarios}
"#
    )
}

/// `unkind run suite.yaml`
pub fn run_command(project: &Project) -> Command {
    let mut command = project.command(&binary());
    command.args(["run", "suite.yaml"]);
    command
}

pub fn state_folders(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.home().join(".local/state/unkind")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// All that the project's commands start inherits its temporary folder.
pub fn processes(project: &Project) -> Vec<String> {
    let mark = format!("TMPDIR={}\0", project.temporary().display());
    let read = |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| read(process.join("environ")).contains(&mark))
        .map(|process| read(process.join("cmdline")))
        .collect()
}

pub struct Running<'a> {
    project: &'a Project,
    child: Child,
    logs: tempfile::TempDir,
    /// How much of its standard error has been waited for.
    read: usize,
    signalled: Option<Instant>,
    /// The engine is shared, so only what bears these labels, and the volumes seen on that, is the run's.
    labels: BTreeSet<String>,
    volumes: BTreeSet<String>,
}

impl<'a> Running<'a> {
    pub fn start(project: &'a Project, command: &mut Command) -> Self {
        Self::printing_to(project, command, None)
    }

    pub fn printing_to(project: &'a Project, command: &mut Command, stdout: Option<Stdio>) -> Self {
        let logs = tempfile::tempdir().unwrap();
        let [out, err] = ["stdout", "stderr"].map(|name| File::create(logs.path().join(name)).unwrap());
        let child = command.stdout(stdout.unwrap_or(out.into())).stderr(err).spawn().unwrap();
        Self { project, child, logs, read: 0, signalled: None, labels: BTreeSet::new(), volumes: BTreeSet::new() }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Where `stdout` or `stderr` goes.
    pub fn log(&self, name: &str) -> PathBuf {
        self.logs.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.log(name)).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, happened: impl Fn(&Self) -> bool) {
        wait_for(what, || {
            let ended = self.child.try_wait().unwrap().is_some();
            let happened = happened(self);
            assert!(happened || !ended, "it ended before {what}:\n{}\n{}", self.text("stdout"), self.text("stderr"));
            happened
        });
    }

    /// Waits for progress that comes after what was last waited for.
    #[track_caller]
    pub fn until_it_says(&mut self, words: &str) {
        self.until(words, |run| run.text("stderr")[run.read..].contains(words));
        self.read += self.text("stderr")[self.read..].find(words).unwrap() + words.len();
    }

    /// Waits for the step of [`waiting_suite`], and gives the name of its cluster.
    #[track_caller]
    pub fn until_in_step(&mut self, scenario: &str) -> String {
        let file = format!("at-{scenario}");
        self.until(&file, |run| run.project.path(&file).exists());
        self.read = self.text("stderr").len();
        self.note_what_it_made();
        assert!(!self.volumes.is_empty(), "a node has a volume");
        self.project.read(&file).trim().into()
    }

    pub fn note_what_it_made(&mut self) {
        for folder in state_folders(self.project) {
            let Ok(record) = fs::read(folder.join("claim.json")) else { continue };
            let record: Value = serde_json::from_slice(&record).unwrap();
            self.labels.insert(match record["cluster"].as_str() {
                Some(name) => format!("io.x-k8s.kind.cluster={name}"),
                None => format!("io.unkind.owner={}", record["id"].as_str().unwrap()),
            });
        }
        self.volumes.extend(self.list("{{.Mounts}}"));
    }

    /// The names of those of its containers that exist.
    pub fn containers(&self) -> Vec<String> {
        self.list("{{.Names}}")
    }

    fn list(&self, format: &str) -> Vec<String> {
        let list = |label| format!("docker ps --all --no-trunc --filter label={label} --format '{format}'\n");
        let found = self.project.shell(&self.labels.iter().map(list).collect::<String>());
        found.split([',', '\n']).filter(|part| !part.is_empty() && !part.starts_with('/')).map(String::from).collect()
    }

    pub fn signal(&mut self, signal: Signal) {
        self.signalled.get_or_insert_with(Instant::now);
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn end(&mut self) -> Outcome {
        wait_for("the run to end", || {
            assert!(
                self.signalled.is_none_or(|at| at.elapsed() < AFTER_A_SIGNAL),
                "it hangs:\n{}",
                self.text("stderr")
            );
            self.child.try_wait().unwrap().is_some()
        });
        if let Some(at) = self.signalled {
            eprintln!("{}: {:.1?} from signal to exit", std::thread::current().name().unwrap(), at.elapsed());
        }
        let code = self.child.wait().unwrap().code();
        Outcome { code, stdout: self.text("stdout"), stderr: self.text("stderr"), results: self.project.results() }
    }

    #[track_caller]
    pub fn assert_no_process_left(&self) {
        // A process dies a moment after its signal.
        let began = Instant::now();
        wait_for("its processes to end", || processes(self.project).is_empty() || began.elapsed() > AFTER_A_SIGNAL);
        assert_eq!(processes(self.project), [""; 0]);
    }

    #[track_caller]
    pub fn assert_nothing_left(&self) {
        assert!(!self.labels.is_empty(), "the test never saw what the run made");
        assert_eq!(self.containers(), [""; 0], "{}", self.text("stderr"));
        let volumes = self.project.shell("docker volume ls --quiet");
        assert_eq!(volumes.lines().find(|volume| self.volumes.contains(*volume)), None);
        self.assert_no_process_left();
        assert_eq!(state_folders(self.project), Vec::<PathBuf>::new());
        assert_eq!(self.project.shell(r#"find "$TMPDIR" -mindepth 1; find . -name '.tmp*'"#), "");
    }

    /// The reports on disk are whole, say that the run did not finish, and hold just these scenarios.
    #[track_caller]
    pub fn assert_reports_of(&self, finished: &[&str]) {
        let results = self.project.results();
        let names = results["scenarios"].as_array().unwrap().iter().map(|scenario| scenario["name"].as_str().unwrap());
        assert_eq!(names.collect::<Vec<_>>(), finished);
        assert_eq!(results["unfinished"], true);
        let junit = self.project.output_file("junit_").unwrap();
        self.project.assert_valid_junit(&junit);
        let junit = fs::read_to_string(junit).unwrap();
        assert!(finished.iter().all(|name| junit.contains(&format!("name=\"{name}\""))), "{junit}");
        assert!(fs::read_to_string(self.project.output_file("report_").unwrap()).unwrap().contains("</html>"));
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Someone else's kind cluster, as far as labels can tell.
pub struct ForeignCluster<'a> {
    project: &'a Project,
    pub name: String,
}

impl<'a> ForeignCluster<'a> {
    pub fn new(project: &'a Project) -> Self {
        let name = project.shell("echo foreign-$$-$RANDOM").trim().to_owned();
        let label = format!("io.x-k8s.kind.cluster={name}");
        project.shell(&format!("docker create --name {name}-control-plane --label {label} busybox:1.37 true"));
        Self { project, name }
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        let state =
            self.project.shell(&format!("docker inspect -f '{{{{.State.Status}}}}' {}-control-plane", self.name));
        assert_eq!(state, "created\n");
    }
}

impl Drop for ForeignCluster<'_> {
    fn drop(&mut self) {
        let _ = self.project.command("docker").args(["rm", &format!("{}-control-plane", self.name)]).output();
    }
}

/// A command that runs `unkind` with a small disk of its own at `./small`, after the script `first`.
/// `None` where the machine allows no mount namespace.
pub fn with_small_disk(project: &Project, first: &str) -> Option<Command> {
    fs::create_dir_all(project.path("small")).unwrap();
    let command = |script: &str| {
        let mut command = project.command("unshare");
        command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
        command.args(["--mount", "sh", "-c", &format!("mount -t tmpfs -o size=256k small small || exit\n{script}")]);
        command
    };
    if !command("").output().is_ok_and(|output| output.status.success()) {
        eprintln!("skipped: the full disk, as this machine allows no mount namespace");
        return None;
    }
    let mut command = command(&format!("{first}\nexec \"$0\" \"$@\""));
    command.arg(binary());
    Some(command)
}
